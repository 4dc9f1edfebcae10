"""Rows of vectors, and the questions that they answer."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from popvec.runtime.arrays import Array, normalised, spans, spans_by_size
from popvec.runtime.workspace import all_cores
from popvec.space import measures
from popvec.space.measures import Matrix

_BLOCK_ENTRIES = 1 << 20
_NARROW = 4096
_CENTRED = {"cosine": False, "pearson": True}
DISTANCES = ("l1",)  # lower is closer


class Space:
    """A dense or sparse matrix of vectors, and their similarities under each measure.

    `index_density` is the share of an index vector's entries that are not zero. Only the measure "l1" needs it.
    """

    def __init__(self, rows: Matrix, index_density: float = 1.0) -> None:
        self.rows = rows
        self.index_density = index_density
        self._lengths: dict[bool, Array] = {}

    def vector(self, row: int) -> Array:
        """A dense copy of one row."""
        return np.array(measures.dense(self.rows[row : row + 1])[0])

    def lengths(self, centred: bool) -> Array:
        """Each row's length, or its length once its mean is taken away. They are computed once."""
        if centred not in self._lengths:
            if not centred and isinstance(self.rows, np.ndarray):
                self._lengths[centred] = measures.lengths(self.rows, centred)  # quicker than starting threads
            else:
                self._lengths[centred] = self._by_block(lambda rows: measures.lengths(rows, centred))
        return self._lengths[centred]

    def scores(self, query: Array, measure: str, first: int | None = None) -> Array:
        """The query against every row, or the `first` so many."""
        if measure not in _CENTRED:
            return self._by_block(self._scorer(query, measure))[:first]
        centred = _CENTRED[measure]
        if centred:
            query = query - query.mean(dtype=np.float64)
        else:
            query = query.astype(np.float64)
        direction = (query / (np.linalg.norm(query) or 1)).astype(np.float32)
        rows = self.rows
        if first is not None:  # even a slice of all the rows would copy a sparse matrix
            rows = rows[:first]
        return measures.ratio(rows @ direction, self.lengths(centred)[:first])

    def nearest(self, query: Array, measure: str, count: int, excluded: list[int]) -> list[tuple[int, float]]:
        """The `count` nearest rows that are not excluded, with their scores. Ties go to the earlier row."""
        scores = self.scores(query, measure)
        order_by = scores
        if measure not in DISTANCES:
            order_by = -scores
        last = min(count + len(excluded), len(scores)) - 1
        candidates = np.flatnonzero(order_by <= np.partition(order_by, last)[last])
        rows = candidates[np.argsort(order_by[candidates], kind="stable")][: last + 1].tolist()
        return [(row, float(scores[row])) for row in rows if row not in excluded][:count]

    def table(self, queries: Array, measure: str) -> Array:
        """A row of `scores` for each query."""
        if measure != "cosine" or not isinstance(self.rows, np.ndarray):
            return np.array([self.scores(query, measure) for query in queries])
        lengths = self.lengths(centred=False)
        table = normalised(queries) @ self.rows.T
        table /= np.where(lengths > 0, lengths, np.inf).astype(np.float32)
        return np.clip(table, -1, 1, out=table)

    def paired(self, left: Matrix, right: Matrix, measure: str) -> Array:
        """Each row of `left` against the same row of `right`."""
        if measure in _CENTRED:
            return measures.paired_correlation(left, right, _CENTRED[measure])
        pairs = ((measures.dense(left[n : n + 1])[0], right[n : n + 1]) for n in range(left.shape[0]))
        return np.array([self._scorer(query, measure)(row)[0] for query, row in pairs])

    def cosines(self, some: Array, among: Array) -> Array:
        """A table of cosines, with a row for each of `some` and a column for each of `among`."""
        left = self._for_product(some)
        table = np.empty((len(some), len(among)), np.float32)
        for span in spans(len(among), 4096):
            right = self._for_product(among[span])
            norms = np.outer(measures.lengths(left, False), measures.lengths(right, False))
            table[:, span] = measures.ratio(measures.dense(left @ right.T), norms)
        return table

    def _for_product(self, chosen: Array) -> Matrix:
        """The chosen rows. Narrow ones are made dense, since BLAS then beats a sparse product."""
        if self.rows.shape[1] <= _NARROW:
            return measures.dense(self.rows[chosen])
        return self.rows[chosen]

    def _scorer(self, query: Array, measure: str) -> Callable[[Matrix], Array]:
        if measure == "kendall":
            return measures.kendall(query)
        return measures.manhattan(query, self.index_density)

    def _by_block(self, function: Callable[[Matrix], Array]) -> Array:
        rows = self.rows
        if isinstance(rows, np.ndarray):
            blocks = spans(len(rows), max(1, _BLOCK_ENTRIES // rows.shape[1]))
        else:
            blocks = spans_by_size(np.diff(rows.indptr), _BLOCK_ENTRIES)
        with ThreadPoolExecutor(all_cores()) as pool:
            return np.concatenate(list(pool.map(lambda span: function(_block(rows, span)), blocks)))


def _block(rows: Matrix, span: slice) -> Matrix:
    """Consecutive rows without a copy, which SciPy's own slicing makes."""
    if isinstance(rows, np.ndarray):
        return rows[span]
    starts = rows.indptr[span.start : span.stop + 1]
    entries = slice(starts[0], starts[-1])
    shape = len(starts) - 1, rows.shape[1]
    return type(rows)((rows.data[entries], rows.indices[entries], starts - starts[0]), shape)
