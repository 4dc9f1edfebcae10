"""Two samples: tests and effect sizes for a few numbers, and differences between mean vectors."""

from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array

_MOST_PARTITIONS = 99_999
NO_INFORMATION = 1e-5  # as a share of the weight: below this, only rounding puts both sides in one stratum


class PermutationTest(NamedTuple):
    """A p-value, and how many rearrangements it rests on."""

    p: float
    permutations: int


def effect_size(x: Array, y: Array) -> float:
    """The difference of the means over the standard deviation of all the finite values, with ddof 0."""
    x, y = x[np.isfinite(x)], y[np.isfinite(y)]
    if not len(x) or not len(y):
        return np.nan
    return float((x.mean() - y.mean()) / (np.append(x, y).std() or np.nan))


def greater_mean_test(x: Array, y: Array) -> PermutationTest:
    """Whether x has the greater mean. One-sided, and exact if the partitions are few enough to list."""
    from scipy import stats

    def difference(first: Array, second: Array, axis: int) -> Array:
        return first.mean(axis=axis) - second.mean(axis=axis)

    test = stats.permutation_test(
        (x, y), difference, n_resamples=_MOST_PARTITIONS, alternative="greater", batch=5000, random_state=0
    )
    return PermutationTest(float(test.pvalue), len(test.null_distribution))


def paired_test(differences: Array) -> PermutationTest:
    """Whether the mean of paired differences is zero. Two-sided, by flipping their signs."""
    from scipy import stats

    test = stats.permutation_test((differences,), np.mean, permutation_type="samples", batch=500, random_state=0)
    return PermutationTest(float(test.pvalue), len(test.null_distribution))


class CentredCells(NamedTuple):
    """Cells' weighted sums of vectors, less what their stratum's mean would give."""

    residuals: Array  # cells by coordinates
    by_stratum: Array  # for each stratum a row of its cells' weights, and then for each a row of their squares
    mean: Array  # of all the cells

    @classmethod
    def of(cls, sums: Array, weights: Array, strata: Array, out: Array | None = None) -> "CentredCells":
        """`strata` has a number for each cell. The residuals go in `out`, if there is one."""
        present, numbers = np.unique(strata, return_inverse=True)
        is_member = (strata[..., None, :] == present[:, None]).astype(sums.dtype)
        weights_in, sums_in = is_member * weights[..., None, :], is_member @ sums
        means = sums_in / _positive(weights_in.sum(axis=-1, keepdims=True))
        if len(present) > 1:
            means = np.take_along_axis(means, numbers.reshape(*strata.shape, 1), axis=-2)
        residuals = np.multiply(weights[..., None], means, out=out)
        np.subtract(sums, residuals, out=residuals)
        squares_in = is_member * np.vecdot(residuals, residuals)[..., None, :]
        mean = sums_in.sum(axis=-2) / _positive(weights.sum(axis=-1, keepdims=True))
        return cls(residuals, np.concatenate([weights_in, squares_in], axis=-2), mean)


class Differences(NamedTuple):
    """For each division, the first side's mean less the second's is `totals` times `scales`."""

    totals: Array  # coordinates by divisions: the sum of the first side's residuals
    scales: Array  # 0 where no stratum has both sides
    variances: Array  # of the difference, summed over its coordinates, were the sides alike
    first_shares: Array  # the first side's share of the weight

    @property
    def vectors(self) -> Array:
        """The differences themselves."""
        return self.totals * self.scales[..., None, :]

    def wald_statistics(self, expected: Array, multiples: Array) -> Array:
        """|difference - multiple · expected|² / variance. `expected` has a column for each division.

        The square is expanded, so that no array as large as `totals` is made.
        """
        squares = (
            self.scales**2 * _column_products(self.totals, self.totals)
            - 2 * self.scales * multiples * _column_products(self.totals, expected)
            + multiples**2 * _column_products(expected, expected)
        )
        return np.maximum(squares, 0) * (self.scales > 0) / (self.variances + 1e-9)


def mean_differences(cells: CentredCells, is_first: Array) -> Differences:
    """The difference between two sides' weighted means, within strata, for many divisions into sides at once.

    It is the coefficient of the side in a weighted regression that has an intercept for each stratum. `is_first` has a
    row for each cell and a column for each division, with 1 on the first side, or else 0. Every array may have a
    leading axis for several independent problems. A cell of weight 0 is padding.
    """
    strata = cells.by_stratum.shape[-2] // 2
    on_first_side, in_all = cells.by_stratum @ is_first, cells.by_stratum.sum(axis=-1, keepdims=True)
    first_weights, first_squares = on_first_side[..., :strata, :], on_first_side[..., strata:, :]
    weights, squares = in_all[..., :strata, :], in_all[..., strata:, :]
    shares, total_weight = first_weights / _positive(weights), _positive(weights.sum(axis=-2))

    information = (first_weights * (1 - shares)).sum(axis=-2)
    scales = (information > NO_INFORMATION * total_weight) / _positive(information)
    # The sandwich estimator: each cell's squared residual, times the square of its distance from its stratum's share.
    spreads = (first_squares * (1 - shares) ** 2 + (squares - first_squares) * shares**2).sum(axis=-2)
    first_shares = first_weights.sum(axis=-2) / total_weight
    return Differences(cells.residuals.mT @ is_first, scales, np.maximum(spreads, 0) * scales**2, first_shares)


def _column_products(left: Array, right: Array) -> Array:
    return np.einsum("...ij,...ij->...j", left, right)


def _positive(values: Array) -> Array:
    return np.maximum(values, 1e-12)
