"""What a search finds, and how well a ranking did: MAP and nDCG by trec_eval, and a paired test against BM25."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from popvec.options.errors import InputError, require
from popvec.options.notices import warn
from popvec.options.paths import PathLike, names_a_format
from popvec.options.wording import option, some_of
from popvec.results.findings import Findings, Presentation
from popvec.results.plots import BLUE, ORANGE, label, listing
from popvec.results.tables import flat_table
from popvec.runtime.arrays import Array
from popvec.runtime.atomic import check_same_kind, write_text
from popvec.runtime.inputs import tracking_inputs
from popvec.stats.corrections import bonferroni
from popvec.stats.two_samples import paired_test
from popvec.studies.search import trec
from popvec.studies.search.trec import Judgements, Run

_RUN_COLUMNS = "query", "rank", "id", "score"
_MEASURES = {"MAP": "AP", "nDCG@10": "nDCG@10"}
_LEAST_QUERIES = 7  # with fewer, no paired test reaches 2.5%


def plot_hits(figure: Any, found: Any) -> None:
    """A bar for each document."""
    rows, scale = found, f"{found.summary['ranking']} score"
    labels = [f"{label(row.id.rpartition('/')[2], 26)}  {row.text}" for row in rows]
    axes = listing(figure, labels, label(found.summary["query"], 60), scale, width=10)
    axes.barh(range(len(rows)), [row.score for row in rows], color=BLUE)


def plot_effectiveness(figure: Any, found: Any) -> None:
    """A bar for each query, by how much it gained."""
    gains = np.sort([score - bm25 for score, bm25 in found.summary["average_precisions"].values()])[::-1]
    figure.set_size_inches(7, 3.6)
    axes = figure.subplots()
    axes.bar(range(1, len(gains) + 1), gains, 1, color=np.where(gains >= 0, BLUE, ORANGE))
    axes.set(xlabel="queries, by gain", ylabel="average precision, less BM25's")
    scores = some_of([f"{row.measure} {row.score:.3f} against {row.bm25:.3f}" for row in found])
    axes.set_title(f"{found.summary['ranking']} against BM25: {scores}", loc="left")


class Hit(NamedTuple):
    """A document that was found. `text` is its beginning."""

    rank: int
    id: str
    score: float
    text: str


class Effectiveness(NamedTuple):
    """`p` is from a two-sided paired randomisation test over the queries. `significant` allows for both measures."""

    measure: str
    ranking: str
    score: float
    bm25: float
    difference: float
    p: float | None
    significant: bool
    queries: int


class Evaluated(Findings[Effectiveness]):
    """A row for each measure, or none without judgements. `run` holds each query's documents and scores."""

    def __init__(self, rows: Iterable[Effectiveness], run: trec.Run, **summary: Any) -> None:
        super().__init__(rows, Presentation(Effectiveness, plot_effectiveness), **summary)
        self.run = run

    def hits(self) -> list[dict[str, Any]]:
        """The run as rows."""
        rows = ((query, rank, *hit) for query, hits in self.run.items() for rank, hit in enumerate(hits, 1))
        return [dict(zip(_RUN_COLUMNS, row)) for row in rows]

    def save(self, path: PathLike) -> None:
        """Write the run: as a table if the extension names one, such as .csv, and otherwise in TREC's format."""
        path = Path(path)
        if names_a_format(path.suffix):
            self._save_table(path, flat_table(self.hits(), _RUN_COLUMNS))
            return
        with tracking_inputs(self.read_from):
            check_same_kind(path, rb"\S+\s+Q0\s", "a run file")
            write_text(path, trec.as_run(self.run, f"popvec-{self.summary['ranking']}"))


def usable_judgements(judgements: Judgements, queries: Mapping[str, str], ids: list[str]) -> Judgements:
    """Those of these queries, with a note of whatever does not match the queries or the documents' ids."""
    require("ir_measures", "search")
    judged = {query: dict(judgements[query]) for query in queries if judgements.get(query)}
    if not judged:
        raise InputError(
            f"No query has a judgement. The queries are {some_of(list(queries), 3)}; "
            f"the judgements are for {some_of(list(judgements), 3)}. Check their ids."
        )
    named = {document for grades in judged.values() for document in grades}
    absent = named.difference(ids)
    if absent == named:
        raise InputError(
            f"The corpus has none of the judged documents, such as {min(named)!r}: its ids are like {ids[0]!r}. Name "
            f"the right field with {option('id_field')}."
        )
    for count, what in (
        (len(queries) - len(judged), "of the queries have no judgements, and are not scored"),
        (len(judgements.keys() - queries.keys()), "of the judged queries are not among the queries"),
        (len(absent), "of the judged documents are not in the index"),
    ):
        if count:
            warn(f"{count:,} {what}.")
    if len(judged) < _LEAST_QUERIES:
        warn(f"These queries are too few to reach significance: it takes {_LEAST_QUERIES}.")
    return judged


def by_query(run: Run, judgements: Judgements) -> dict[str, Array]:
    """Each measure for each judged query. One that finds nothing scores 0."""
    library = require("ir_measures", "search")
    measures = {name: library.parse_measure(spelled) for name, spelled in _MEASURES.items()}
    scored = {query: dict(hits) for query, hits in run.items() if hits and query in judgements}
    results = library.iter_calc(measures.values(), judgements, scored)
    values = {(result.measure, result.query_id): result.value for result in results}
    return {
        name: np.array([values.get((measure, query), 0.0) for query in judgements])
        for name, measure in measures.items()
    }


def against_bm25(ranking: str, scores: Mapping[str, Array], bm25: Mapping[str, Array]) -> list[Effectiveness]:
    """A row for each measure, from both rankings' results of `by_query`."""
    rows = []
    for measure in scores:
        gains = scores[measure] - bm25[measure]
        p = None
        if ranking != "bm25" and len(gains) > 1:
            p = paired_test(gains).p
        means = float(scores[measure].mean()), float(bm25[measure].mean()), float(gains.mean())
        rows.append(Effectiveness(measure, ranking, *means, p, bonferroni(p, len(scores)), len(gains)))
    return rows
