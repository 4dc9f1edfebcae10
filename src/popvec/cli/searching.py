"""The search command."""

import os
from pathlib import Path
from typing import Annotated, Any

import popvec
from popvec.base.paths import Names
from popvec.base.progress import counted
from popvec.cli.findings import Plot, check_outputs, show_filled, write_outputs
from popvec.cli.options import AsJson, Quiet, VectorsPath, check_not_an_input, load_for_text, with_options
from popvec.cli.output import say, show_rows
from popvec.cli.parsing import Argument, Option


@with_options("read", resources=("threads",), stored=True)
def search(
    options: dict[str, Any],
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
    id_field: Annotated[str | None, Option(help="The field with each record's id. Default: id, or its place.")] = None,
    k1: Annotated[float, Option(metavar="X", help="BM25: how slowly repeats of a word stop counting.")] = 1.5,
    b: Annotated[float, Option(metavar="X", help="BM25: how much a long document is marked down.")] = 0.75,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write .csv or .tsv; with --queries, a TREC run.")
    ] = None,
    plot: Plot = None,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Search documents by their words and their meaning, or score a file of queries."""
    if not corpus and not index:
        raise popvec.SettingsError("Give the documents with --corpus INPUT, or a saved --index.")
    if (query and queries) or not (query or queries or (corpus and index)):
        raise popvec.SettingsError("Give a QUERY or --queries FILE; one of the two.")
    if (judgements and not queries) or (queries and not judgements and plot):
        raise popvec.SettingsError("Scores, and a plot of them, need both --queries and --judgements.")
    if files := [word for word in query or () if "." in word and os.path.isfile(word)]:  # noqa: PTH113
        raise popvec.SettingsError(
            f"{files[0]} is a file, not a query. Give each input its own --corpus, or put a glob in quotes."
        )
    inputs = [path, queries, judgements, options.get("metadata"), *(corpus or ())]
    check_outputs(output, plot, [*inputs, index], is_table=not queries)
    model = load_for_text(path, options, corpus)
    if corpus:
        if index:
            check_not_an_input(index, [str(name) for name in inputs if name])
        documents = popvec.SearchIndex(
            model, Names(corpus), id_field=id_field, k1=k1, b=b, progress=not quiet, **options
        )
        if index:
            documents.save(index)
            say(f"Wrote {index}: {counted(len(documents), 'document')}.")
    else:
        assert index is not None
        documents = popvec.SearchIndex.load(model, index, k1=k1, b=b)
    if query:
        hits = documents.search(" ".join(query), 10 if n is None else n, ranking=ranking)
        write_outputs(hits, output, plot)
        show_filled(hits, as_json)
    elif queries:
        scored = documents.evaluate(queries, judgements, 1000 if n is None else n, ranking=ranking)
        write_outputs(scored, output, plot)
        if judgements or output:
            show_filled(scored, as_json)
        else:
            show_rows(scored.hits(), as_json)
