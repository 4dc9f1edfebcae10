"""Whether a quantity, such as a word's rate, goes with a label: a permutation test that needs no shuffles.

The statistic is the sum over cells of label times residual. Under the null hypothesis, units could trade their
labels, and so could the cells of one unit. The tail of that distribution comes from a saddlepoint approximation,
which holds for rare words and small groups too (Dey et al. 2017).
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array, spans
from popvec.stats.permutation import Cells

_POINTS = 9  # on which a pool's labels are laid
_MOST_UNEVEN = 1.2  # how many times its shuffles' variance the units' sizes may give a statistic
_CAP_STEP = 3  # each cap on a cell's size is so many times the one below
_DOUBTFUL_DEVIATE = 2.5  # among many hypotheses, a smaller one decides nothing, and the normal tail serves
_FEW_HYPOTHESES = 2000
_CELLS_AT_A_TIME = 1 << 20
_ROUNDING = 1e-10


def sum_deviates(sums: Array, sizes: Array, cells: Cells, contrasts: Array, at_most: Array | None = None) -> Array:
    """For each quantity and contrast, the deviate of the quantity's rising with the contrast.

    `sums` has a row for each quantity and a column for each cell, and a quantity is its sum over the cell's size.
    Unless the sizes are all alike, the sums must be counts.
    `contrasts` has a row of numbers, one for each label. A deviate is no more than its item of `at_most`.

    If the cells are of a few kinds, each quantity must also rise without the kind that speaks most for that.
    """
    labels = contrasts.T[cells.labels].astype(np.float64)
    at_most = np.full((len(sums), len(contrasts)), np.inf) if at_most is None else at_most
    least = 0.5 if at_most.size <= _FEW_HYPOTHESES else _DOUBTFUL_DEVIATE
    deviates = _deviates(sums, sizes, cells.units, cells.strata, labels, at_most, least)
    if not cells.kinds.any():
        return deviates

    rows, columns = np.nonzero(deviates >= least)
    leading = _leading_kinds(sums, sizes, cells.kinds, labels, rows, columns)
    for kind in np.unique(leading[leading >= 0]):
        kept, (own_rows, own_columns) = cells.kinds != kind, (rows[leading == kind], columns[leading == kind])
        quantities, places = np.unique(own_rows, return_inverse=True)
        limits = np.full((len(quantities), len(contrasts)), -np.inf)
        limits[places, own_columns] = deviates[own_rows, own_columns]
        rest = sums[quantities][:, kept], sizes[kept], cells.units[kept], cells.strata[kept], labels[kept]
        deviates[own_rows, own_columns] = _deviates(*rest, limits, least)[places, own_columns]
    return deviates


def _leading_kinds(sums: Array, sizes: Array, kinds: Array, labels: Array, rows: Array, columns: Array) -> Array:
    """For each pair of a quantity and a contrast. A kind that is the whole of one side cannot be left out."""
    roots, is_kind = np.sqrt(sizes), kinds[:, None] == np.arange(kinds.max() + 1)
    centred, leading = labels - labels.mean(axis=0), np.full(len(rows), -1)
    for column in np.unique(columns):
        can_go = np.array([not own.all() and np.ptp(labels[~own, column]) > 0 for own in is_kind.T])
        residuals = sums[rows[columns == column]] / roots
        residuals -= residuals.sum(axis=1, keepdims=True) / roots.sum() * roots
        support = residuals @ (is_kind * centred[:, column, None])
        leading[columns == column] = np.where(can_go, support, -np.inf).argmax(axis=1) if can_go.any() else -1
    return leading


class _Runs(NamedTuple):
    """Runs of consecutive rows."""

    starts: Array
    lengths: Array

    @classmethod
    def of(cls, sorted_numbers: Array) -> "_Runs":
        bounds = np.flatnonzero(np.diff(sorted_numbers, prepend=-1, append=-1))
        return cls(bounds[:-1], np.diff(bounds))

    def sums(self, rows: Array) -> Array:
        return rows if len(self.starts) == len(rows) else np.add.reduceat(rows, self.starts)

    def means(self, rows: Array) -> Array:
        """Each row's run's."""
        return np.repeat(self.sums(rows) / self.lengths[:, None].astype(rows.dtype), self.lengths, axis=0)


class _Pools:
    """The *items* whose labels could be traded, in pools within which they could.

    Units are items, in a pool with those that begin in the same stratum and have about as many cells. The cells of a
    unit that has several are items too, in a pool of their own.
    """

    def __init__(self, units: Array, strata: Array) -> None:
        self._units = _Runs.of(units)
        starts, lengths = self._units
        pool_of_unit = strata[starts] * np.int64(64) + np.ceil(2 * np.log2(lengths)).astype(np.int64)
        self._unit_order = np.argsort(pool_of_unit, kind="stable")
        self._shared_cells = np.flatnonzero(np.repeat(lengths > 1, lengths))
        numbers = np.append(pool_of_unit[self._unit_order], pool_of_unit.max() + 1 + units[self._shared_cells])
        self.runs = _Runs.of(numbers)

    def totals(self, by_cell: Array) -> Array:
        """A row for each item, from a row for each cell."""
        return np.concatenate([self._units.sums(by_cell)[self._unit_order], by_cell[self._shared_cells]])

    def centred(self, by_item: Array) -> Array:
        """Less each pool's mean."""
        return by_item - self.runs.means(by_item)

    def labels(self, by_cell: Array) -> Array:
        """A unit has the mean of its cells' labels."""
        return self.centred(self.totals(by_cell) / self.totals(np.ones((len(by_cell), 1))))

    def variances(self, labels: Array) -> Array:
        """For each item, the variance of the label that it would draw from its pool."""
        sizes = np.repeat(self.runs.lengths, self.runs.lengths)[:, None]
        return self.runs.means(labels**2) * sizes / np.maximum(sizes - 1, 1)

    def distributions(self, labels: Array, variances: Array) -> tuple[Array, Array]:
        """Each pool's labels for one contrast, laid on a few even points without changing their mean or variance."""
        starts, lengths = self.runs
        least, most = np.minimum.reduceat(labels, starts), np.maximum.reduceat(labels, starts)
        pools, steps = np.repeat(np.arange(len(starts)), lengths), np.maximum(most - least, 1e-12) / (_POINTS - 1)
        places = (labels - least[pools]) / steps[pools]
        below = np.minimum(places.astype(np.int64), _POINTS - 2)
        chances = np.zeros((len(starts), _POINTS))
        np.add.at(chances, (pools, below), 1 - (places - below))
        np.add.at(chances, (pools, below + 1), places - below)
        chances /= lengths[:, None]
        points = least[:, None] + steps[:, None] * np.arange(_POINTS)
        return points * np.sqrt(variances[starts] / np.maximum(np.vecdot(chances, points**2), 1e-300))[:, None], chances


def _deviates(
    sums: Array, sizes: Array, units: Array, strata: Array, labels: Array, at_most: Array, least: float
) -> Array:
    pools, is_in_stratum = _Pools(units, strata), (strata == np.unique(strata)[:, None]).astype(np.float32)
    labels = pools.labels(labels - is_in_stratum.T @ (is_in_stratum @ labels / is_in_stratum.sum(axis=1)[:, None]))
    variances, deviates = pools.variances(labels), np.zeros(at_most.shape)
    distributions = functools.cache(lambda column: pools.distributions(labels[:, column], variances[:, column]))
    caps = _caps(sums, sizes, pools, labels, variances)
    for cap in np.unique(caps):
        # A cell's rate counts by the root of its size, so that the longest do not decide.
        roots, is_wanted = np.sqrt(np.minimum(sizes, cap)).astype(np.float32), caps == cap
        shares, wanted = is_in_stratum * roots / (is_in_stratum @ roots)[:, None], np.flatnonzero(is_wanted.any(axis=1))
        for rows in (wanted[span] for span in spans(len(wanted), max(1, _CELLS_AT_A_TIME // len(sizes)))):
            weighted = np.multiply(sums[rows].T, (roots / sizes)[:, None], dtype=np.float32, order="C")
            residuals = pools.centred(pools.totals(weighted - shares.T @ (is_in_stratum @ weighted))).T
            rounding = _ROUNDING * np.einsum("cq,cq->q", weighted, weighted)[:, None] * variances.max(axis=0)
            found = (
                residuals
                @ labels.astype(np.float32)
                / np.sqrt(residuals**2 @ variances.astype(np.float32) + rounding + 1e-30)
            )
            is_doubtful = is_wanted[rows] & (np.minimum(found, at_most[rows]) >= least)
            for column in np.flatnonzero(is_doubtful.any(axis=0)).tolist():
                chosen = is_doubtful[:, column]
                found[chosen, column] = _sharpened(
                    found[chosen, column], residuals[chosen], pools, *distributions(column)
                )
            deviates[rows] = np.where(is_wanted[rows], found, deviates[rows])
    return np.minimum(deviates, at_most)


def _sharpened(normal_deviates: Array, residuals: Array, pools: _Pools, points: Array, chances: Array) -> Array:
    from popvec.stats import saddlepoint_kernels

    deviates = normal_deviates.astype(np.float64)
    saddlepoint_kernels.sharpen(np.ascontiguousarray(residuals), pools.runs.lengths, points, chances, deviates)
    return deviates


def _caps(counts: Array, sizes: Array, pools: _Pools, labels: Array, variances: Array) -> Array:
    """For each quantity and contrast, the size beyond which a cell counts for no more.

    A writer's habits do not even out in a long text, so a long unit's residual varies more than a short one's. If a
    small group had the long units, shuffles would understate its variance. Two caps each prevent that, and the higher
    is taken: one under which the groups' units weigh alike, and the size at which habit begins to outweigh chance.
    """
    steps = math.ceil(math.log(sizes.max() / sizes.min(), _CAP_STEP))
    caps = sizes.max() / float(_CAP_STEP) ** np.arange(steps, -1, -1)
    weights = pools.totals(np.minimum(sizes[:, None], caps))
    is_even = (labels**2).T @ weights <= _MOST_UNEVEN * variances.T @ weights
    for_contrasts = np.maximum.reduce(is_even * np.arange(len(caps)), axis=1)
    if for_contrasts.min() == steps:
        return np.full((len(counts), labels.shape[1]), caps[-1])

    rates = counts @ sizes**-0.5 / np.sum(sizes**0.5)
    squared_errors = np.vecdot(counts, counts) - 2 * rates * (counts @ sizes) + rates**2 * np.sum(sizes**2)
    habits = np.maximum(squared_errors - rates * sizes.sum(), 1e-30) / np.sum(sizes**2)  # the variance of units' rates
    for_quantities = np.searchsorted(caps, rates / habits, "right") - 1
    return caps[np.maximum(for_quantities[:, None], for_contrasts)]
