"""popvec synonyms"""

import functools
from pathlib import Path
from typing import Annotated, Any

import popvec
from popvec.analysis.synonyms.rows import output_format
from popvec.base.paths import Names
from popvec.base.progress import counted
from popvec.base.terminal import say
from popvec.cli.commands import Purpose
from popvec.cli.findings import Outputs, with_outputs
from popvec.cli.options import (
    SomeWords,
    WordList,
    with_options,
)
from popvec.cli.output import show_filled, show_text
from popvec.cli.parsing import Argument, Option
from popvec.cli.word_lists import asked_words

PURPOSE = Purpose.USE


@with_options("read", stored=True)
@functools.partial(with_outputs, output_help="Write a table such as .csv; .txt (Solr); or .ttl or .rdf (SKOS).")
def synonyms(
    options: dict[str, Any],
    outputs: Outputs,
    path: Annotated[Path, Argument("MODEL", "A model, a file of vectors, or an edited review sheet (.csv, .xlsx).")],
    words: SomeWords = None,
    listed: WordList = None,
    terms: Annotated[
        Path | None, Option(metavar="FILE", help="Propose terms for these concepts: a term list, or SKOS.")
    ] = None,
    label_language: Annotated[str | None, Option(metavar="TAG", help="Use SKOS labels in this language.")] = None,
    threshold: Annotated[float | None, Option(metavar="X", help="The least cosine. Default: by --per-word.")] = None,
    per_word: Annotated[float, Option(metavar="X", help="Related words that a word has on average.")] = 1.6,
    n: Annotated[int | None, Option("-n", help="The most for each word. Default: all, or 5 for a concept.")] = None,
    vocabulary: Annotated[int, Option(metavar="N", help="Use so many of the commonest words.")] = 30_000,
    format: Annotated[str | None, Option(help="csv, solr, elasticsearch or skos. Default: by extension.")] = None,
    contrasts: Annotated[bool, Option("--contrasts", help="Write contrasts to a search engine's file too.")] = False,
    corpus: Annotated[
        list[str] | None, Option(metavar="INPUT", help="Add a passage for each word, for a review. Repeatable.")
    ] = None,
) -> None:
    """List related words, for Solr or Elasticsearch; or propose new terms for a thesaurus."""
    format = output_format(outputs.output, format)
    outputs.check(is_table=format == "csv")
    found = popvec.synonyms(
        path,
        asked_words(words, listed),
        terms=terms,
        threshold=threshold,
        per_word=per_word,
        n=n,
        vocabulary=vocabulary,
        label_language=label_language,
        contrasts=contrasts,
        corpus=corpus and Names(corpus),
        **options,
    )
    outputs._replace(output=None).write(found)
    if outputs.output:
        found.save(outputs.output, format)
        say(f"Wrote {outputs.output} as {format.replace('csv', 'a table')}.")
    if outputs.as_json or (format == "csv" and not outputs.output):
        show_filled(found.records(), outputs.as_json)
    elif not outputs.output:
        show_text(found.text(format))
    _summarise(len(found), found.summary)
    left_out = sum(row.kind == "contrast" for row in found)
    if left_out and format == "solr" and not contrasts:
        say(f"{counted(left_out, 'contrast')} among them were left out of the file. --contrasts keeps them.")
    outputs.show_methods(found)


def _summarise(pairs: int, summary: dict[str, Any]) -> None:
    if summary["threshold"] is None:
        say(f"{counted(pairs, 'pair')}.")
    else:
        say(f"{counted(pairs, 'pair')} at a cosine of {summary['threshold']:.3f} or more.")
    hidden = summary.get("hidden")
    if hidden:
        say(
            f"Of {counted(hidden['terms'], 'known term')}, hidden one at a time, {hidden['recall']:.0%} came back "
            f"in the top {hidden['n']}; the mean reciprocal rank is {hidden['mean_reciprocal_rank']:.2f}."
        )
