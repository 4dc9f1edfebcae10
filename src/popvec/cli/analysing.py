"""Commands that draw findings from a model: senses, synonyms and bias."""

import sys
from pathlib import Path
from typing import Annotated, Any

import popvec
from popvec.base.paths import Names
from popvec.base.progress import counted
from popvec.cli.findings import (
    OwnText,
    Plot,
    Resamples,
    Table,
    Unit,
    WordsFile,
    asked_words,
    check_outputs,
    show_filled,
    write_outputs,
)
from popvec.cli.options import AsJson, HowMany, Quiet, VectorsPath, WordErrors, load_for_text, with_options
from popvec.cli.output import say, show_json, show_rows
from popvec.cli.parsing import Argument, Option

SomeWords = Annotated[list[str] | None, Argument("[WORD]...", "The words to ask about.")]


def horizon(
    path: VectorsPath,
    word: str,
    n: HowMany = 50,
    output: Table = None,
    plot: Plot = None,
    errors: WordErrors = "strict",
    as_json: AsJson = False,
) -> None:
    """Show a word's neighbours as a tree, whose branches are its senses."""
    check_outputs(output, plot, [path])
    found = popvec.horizon(popvec.load(path, encoding_errors=errors), word, n)
    write_outputs(found, output, plot)
    if as_json or not sys.stdout.isatty():
        show_filled(found, as_json)
    else:
        show_rows([{"word": "│ " * (row.depth - 1) + row.word, "score": row.score} for row in found], False)


def synonyms(
    path: VectorsPath,
    words: SomeWords = None,
    listed: WordsFile = None,
    terms: Annotated[
        Path | None, Option(metavar="FILE", help="Propose terms for these concepts: a term list, or SKOS.")
    ] = None,
    label_language: Annotated[str | None, Option(metavar="TAG", help="Use SKOS labels in this language.")] = None,
    threshold: Annotated[float | None, Option(metavar="X", help="The least cosine. Default: by --per-word.")] = None,
    per_word: Annotated[float, Option(metavar="X", help="Related words that a word has on average.")] = 1.6,
    n: Annotated[int | None, Option("-n", help="The most for each word. Default: all, or 5 for a concept.")] = None,
    vocabulary: Annotated[int, Option(metavar="N", help="Use so many of the commonest words.")] = 30_000,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write .csv, .txt (Solr), or .ttl or .rdf (SKOS).")
    ] = None,
    format: Annotated[str | None, Option(help="csv, solr, elasticsearch or skos. Default: by extension.")] = None,
    plot: Plot = None,
    errors: WordErrors = "strict",
    as_json: AsJson = False,
) -> None:
    """List related words, for Solr or Elasticsearch; or propose new terms for a thesaurus."""
    from popvec.analysis.synonyms import output_format

    format = output_format(output, format)
    check_outputs(output, plot, [path, terms, listed], is_table=format == "csv")
    found = popvec.synonyms(
        popvec.load(path, encoding_errors=errors),
        asked_words(words, listed),
        terms=terms,
        threshold=threshold,
        per_word=per_word,
        n=n,
        vocabulary=vocabulary,
        label_language=label_language,
    )
    write_outputs(found, None, plot)
    if output:
        found.save(output, format)
        say(f"Wrote {output} as {format}.")
    if as_json or (format == "csv" and not output):
        show_filled(found, as_json)
    elif not output:
        print(found.text(format), end="")
    least = "" if found.summary["threshold"] is None else f" at a cosine of {found.summary['threshold']:.3f} or more"
    say(f"{counted(len(found), 'pair')}{least}.")
    if hidden := found.summary.get("hidden"):
        say(
            f"Of {counted(hidden['terms'], 'known term')}, hidden one at a time, {hidden['recall']:.0%} came back "
            f"in the top {hidden['n']}; the mean reciprocal rank is {hidden['mean_reciprocal_rank']:.2f}."
        )


@with_options("read", resources=("threads",), stored=True)
def bias(
    options: dict[str, Any],
    path: VectorsPath,
    words: SomeWords = None,
    listed: WordsFile = None,
    group_a: Annotated[str | None, Option(metavar="LIST", help="Scores above 0 lean here. Default: female.")] = None,
    group_b: Annotated[str | None, Option(metavar="LIST", help="Scores below 0 lean here. Default: male.")] = None,
    order: Annotated[str, Option(help="The score: first (occurs near them) or second (is like them).")] = "second",
    weat_x: Annotated[str | None, Option(metavar="LIST", help="WEAT: the targets expected to lean to a.")] = None,
    weat_y: Annotated[str | None, Option(metavar="LIST", help="WEAT: the targets expected to lean to b.")] = None,
    figures: Annotated[Path | None, Option(metavar="FILE", help="A table of words and real figures.")] = None,
    column: Annotated[str | None, Option(metavar="NAME", help="The column of --figures to correlate with.")] = None,
    n: Annotated[int, Option("-n", help="Without words: how many common words to list at each end.")] = 10,
    corpus: OwnText = None,
    unit: Unit = None,
    resamples: Resamples = 20,
    output: Table = None,
    plot: Plot = None,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Score words between two groups of words. A LIST is a file, or words with commas between."""
    check_outputs(output, plot, [path, listed, group_a, group_b, weat_x, weat_y, figures, *(corpus or ())])
    found = popvec.bias(
        load_for_text(path, options, corpus),
        asked_words(words, listed),
        a=group_a,
        b=group_b,
        x=weat_x,
        y=weat_y,
        figures=figures,
        column=column,
        order=order,
        n=n,
        corpus=corpus and Names(corpus),
        unit=unit,
        resamples=resamples,
        progress=not quiet,
        **options,
    )
    write_outputs(found, output, plot)
    summary = found.summary
    if as_json:
        show_json({"words": found.records(), **summary})
        return
    other = "first_order" if summary["order"] == "second" else "second_order"
    show_filled(
        found, False, ["word", "score", "low", "high", "p", "significant", other, "frequency", "figure", "target"]
    )
    for name in ("weat", "correlation"):
        if summary[name]:
            print()
            show_rows([{"test": name, **summary[name]}], False)
    say(f"Above 0 is nearer {', '.join(summary['a'][:4])}; below 0, nearer {', '.join(summary['b'][:4])}.")
