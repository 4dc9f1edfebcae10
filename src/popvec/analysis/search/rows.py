"""What a search finds, and how well a ranking did."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from popvec.analysis.search import trec
from popvec.analysis.search.plot import plot_effectiveness
from popvec.base.atomic import check_same_kind, write_text
from popvec.base.inputs import tracking_inputs
from popvec.base.paths import PathLike
from popvec.results.findings import Findings
from popvec.results.methods import Methods
from popvec.results.tables import WRITERS, flat_table

_RUN_COLUMNS = "query", "rank", "id", "score"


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

    def __init__(self, rows: Iterable[Effectiveness], run: trec.Run, methods: Methods, **summary: Any) -> None:
        super().__init__(rows, Effectiveness, plot_effectiveness, methods, **summary)
        self.run = run

    def hits(self) -> list[dict[str, Any]]:
        """The run as rows."""
        rows = ((query, rank, *hit) for query, hits in self.run.items() for rank, hit in enumerate(hits, 1))
        return [dict(zip(_RUN_COLUMNS, row)) for row in rows]

    def save(self, path: PathLike) -> None:
        """Write the run: as a table if the extension names one, such as .csv, and otherwise in TREC's format."""
        path = Path(path)
        if path.suffix.lower() in WRITERS:
            self._save_table(path, flat_table(self.hits(), _RUN_COLUMNS))
            return
        with tracking_inputs(self.read_from):
            check_same_kind(path, rb"\S+\s+Q0\s", "a run file")
            write_text(path, trec.as_run(self.run, f"popvec-{self.summary['ranking']}"))
