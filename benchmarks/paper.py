"""The PoP paper's experiments on one corpus: MEN's words are counted once for a window, then projected many times."""

import functools
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import scipy.sparse
import scipy.stats

import popvec
from popvec.counts.index_vectors import index_vectors
from popvec.counts.rows import Rows, multiply
from popvec.derive.recipe import weighted_matrix
from popvec.derive.survey import Columns
from popvec.derive.weighting import weigh
from popvec.options.settings import Settings
from popvec.runtime.workspace import Workspace, all_cores
from popvec.space import measures
from popvec.studies.evaluate.gold import read_gold

SEEDS = range(10)
Scores = dict[str, float]
Spread = tuple[float, float, float]  # mean, least and greatest over the seeds


def over_seeds(experiment: Callable[[int], Scores]) -> dict[str, Spread]:
    with ThreadPoolExecutor(min(4, all_cores())) as pool:
        results = list(pool.map(experiment, SEEDS))
    columns = {name: [result[name] for result in results] for name in results[0]}
    return {name: (statistics.mean(values), min(values), max(values)) for name, values in columns.items()}


class Counted:
    """Exact counts of the gold set's words, in flat windows."""

    def __init__(
        self, corpus: str | Path, gold_file: Path, window: int, also: Iterable[str] = (), **options: int
    ) -> None:
        gold = read_gold(gold_file)
        targets = [*{word for pair in gold.items for word in pair}, *also]
        model = popvec.build(corpus, preset="paper", method="count", window=window, targets=targets, **options)
        with Workspace() as workspace:
            matrix = weighted_matrix(model.contents.counts, None, model.settings, workspace)
            vocabulary = matrix.vocabulary
            everyone = vocabulary.select(np.arange(len(model)))
            pieces = [(rows.columns.copy(), rows.values.copy()) for rows in everyone.pieces(matrix.columns)]
        self.rows = Rows(np.append(0, vocabulary.sizes.cumsum()), *map(np.concatenate, zip(*pieces)))
        self.keys, self.frequencies = matrix.columns.keys, vocabulary.frequencies[vocabulary.ranks]
        self.row_of = {word: row for row, word in enumerate(vocabulary.packed.strings())}
        covered = [n for n, pair in enumerate(gold.items) if all(word in self.row_of for word in pair)]
        self.pairs = np.array([[self.row_of[word] for word in gold.items[n]] for n in covered])
        self.ratings = np.array(gold.ratings)[covered]

    def exact(self, weighting: str = "none") -> scipy.sparse.csr_array:
        return weighted(self.rows, len(self.keys), weighting)

    def projected(
        self, method: str, width: int, nonzeros: int, seed: int, alpha: float = 0.5
    ) -> Callable[..., np.ndarray]:
        """Gives the rows under any weighting."""
        index = index_vectors(
            self.keys, Settings(method=method, width=width, nonzeros=nonzeros, alpha=alpha, seed=seed)
        )
        rows = Rows(*map(np.copy, multiply(self.rows, index, width, len(self.row_of) * width)))
        return functools.cache(lambda weighting="none": weighted(rows, width, weighting).toarray())

    def likeness(self, vectors: measures.Matrix, measure: str) -> np.ndarray:
        first, second = self.pairs.T
        if measure != "kendall":
            centred = measure == "pearson"
            vectors = vectors.astype(np.float64)
            sums, lengths = vectors.sum(axis=1) * centred, measures.lengths(vectors, centred)
            products = (
                measures.dense(vectors @ vectors.T)[first, second] - sums[first] * sums[second] / vectors.shape[1]
            )
            return measures.ratio(products, lengths[first] * lengths[second])
        partners, result = defaultdict(list), np.empty(len(first))
        for number, row in enumerate(first.tolist()):
            partners[row].append(number)
        for row, numbers in partners.items():
            result[numbers] = measures.kendall(measures.dense(vectors[row : row + 1])[0])(vectors[second[numbers]])
        return result

    def score(self, vectors: measures.Matrix, measure: str) -> float:
        return float(scipy.stats.spearmanr(self.likeness(vectors, measure), self.ratings).statistic)


def weighted(rows: Rows, width: int, weighting: str) -> scipy.sparse.csr_array:
    sums = np.bincount(rows.columns, np.abs(rows.values), width)
    columns = Columns(np.arange(width), sums, None, 0, width)
    values = weigh(rows, columns, Settings(weighting=weighting, smoothing=1), False).values.copy()
    return scipy.sparse.csr_array(
        (values, rows.columns.astype(np.int32), rows.starts.astype(np.int32)), (len(rows.sizes), width)
    )


def share_not_orthogonal(vectors: int, width: int, nonzeros: int, seed: int) -> float:
    index = index_vectors(np.arange(vectors, dtype=np.uint64), Settings(width=width, nonzeros=nonzeros, seed=seed))
    places = index.columns.reshape(vectors, nonzeros)
    users = np.zeros((width, vectors), np.bool_)
    users[places, np.arange(vectors)[:, None]] = True
    packed = np.packbits(users, axis=1)
    meeting = sum(
        int(np.bitwise_count(np.bitwise_or.reduce(packed[part], axis=1)).sum()) for part in np.array_split(places, 50)
    )
    return (meeting - vectors) / (vectors * (vectors - 1))
