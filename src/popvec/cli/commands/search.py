"""popvec search"""

import functools
import os
from pathlib import Path
from typing import Annotated, Any

import popvec
from popvec.base.inputs import note_input
from popvec.base.paths import Names
from popvec.base.progress import counted
from popvec.base.terminal import say
from popvec.cli.commands import Purpose
from popvec.cli.findings import Outputs, with_outputs
from popvec.cli.options import (
    IdField,
    Quiet,
    VectorsPath,
    load_for_text,
    with_options,
)
from popvec.cli.output import show_filled
from popvec.cli.parsing import Argument, Option

PURPOSE = Purpose.USE


@with_options("read", stored=True)
@functools.partial(
    with_outputs, output_help="Write a table such as .csv; with --queries, any other name gets a TREC run."
)
def search(
    options: dict[str, Any],
    outputs: Outputs,
    path: VectorsPath,
    query: Annotated[list[str] | None, Argument("[QUERY]...", "The words to search for.")] = None,
    corpus: Annotated[list[str] | None, Option(metavar="INPUT", help="The documents. Repeatable.")] = None,
    index: Annotated[Path | None, Option(metavar="FILE", help="With --corpus, save the index; else use it.")] = None,
    ranking: Annotated[str, Option(help="mixed (BM25 and vectors), bm25, generalised or extended.")] = "mixed",
    queries: Annotated[Path | None, Option(metavar="FILE", help="Run these, from BEIR or TREC.")] = None,
    judgements: Annotated[
        Path | None, Option("--judgements", "--qrels", metavar="FILE", help="Score --queries by these, against BM25.")
    ] = None,
    n: Annotated[int | None, Option("-n", help="Documents for each query. Default: 10, or 1,000 in a run.")] = None,
    id_field: IdField = None,
    k1: Annotated[float, Option(metavar="X", help="BM25: how slowly repeats of a word stop counting.")] = 1.5,
    b: Annotated[float, Option(metavar="X", help="BM25: how much a long document is marked down.")] = 0.75,
    quiet: Quiet = False,
) -> None:
    """Search documents by their words and their meaning, or score a file of queries."""
    if (query and queries) or not (query or queries or (corpus and index)):
        raise popvec.SettingsError("Give a QUERY or --queries FILE; one of the two.")
    if (judgements and not queries) or (queries and not judgements and outputs.plot):
        raise popvec.SettingsError("Scores, and a plot of them, need both --queries and --judgements.")
    for word in query or ():
        if "." in word and os.path.isfile(word):  # noqa: PTH113
            raise popvec.SettingsError(
                f"{word} is a file, not a query. Give each input its own --corpus, or put a glob in quotes."
            )
    outputs.check(index if corpus else None, is_table=not queries)
    for file in filter(None, (queries, judgements)):
        note_input(file)  # they are read last, after the index is written

    model = load_for_text(path, options, corpus)
    if corpus:
        options["progress"] = not quiet
        documents = popvec.SearchIndex(model, Names(corpus), id_field=id_field, k1=k1, b=b, **options)
        if index:
            documents.save(index)
            say(f"Wrote {index}: {counted(len(documents), 'document')}.")
    elif index:
        documents = popvec.SearchIndex.load(model, index, k1=k1, b=b)
    else:
        raise popvec.SettingsError("Give the documents with --corpus INPUT, or a saved --index.")

    chosen: dict[str, Any] = {"ranking": ranking}
    if n is not None:
        chosen["n"] = n
    if query:
        hits = documents.search(" ".join(query), **chosen)
        outputs.write(hits)
        show_filled(hits.records(), outputs.as_json)
        outputs.show_methods(hits)
    elif queries:
        scored = documents.evaluate(queries, judgements, **chosen)
        outputs.write(scored)
        show_filled(scored.records() if judgements or outputs.output else scored.hits(), outputs.as_json)
        outputs.show_methods(scored)
