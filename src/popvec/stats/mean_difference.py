"""The difference between two sides' weighted mean vectors, within strata, for many divisions into sides at once.

It is the coefficient of the side in a weighted regression that has an intercept for each stratum.
"""

from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array

_NO_INFORMATION = 1e-3  # in units of weight: no stratum has both sides


class CentredCells(NamedTuple):
    """Cells' weighted sums of vectors, less what their stratum's mean would give."""

    residuals: Array
    weights: Array
    strata: Array  # a row for each cell, with 1 in its stratum's column
    mean: Array  # of all the cells

    @classmethod
    def of(cls, sums: Array, weights: Array, strata: Array) -> "CentredCells":
        """`strata` has a number for each cell."""
        membership = np.ones((len(strata), 1), sums.dtype)
        if strata.any():
            membership = (strata[:, None] == np.unique(strata)).astype(sums.dtype)
        means = (membership.T @ sums) / (weights @ membership)[:, None]
        residuals = sums - weights[:, None] * (membership @ means)
        return cls(residuals, weights, membership, sums.sum(axis=0) / weights.sum())


class Differences(NamedTuple):
    """For each division: the first side's mean less the second's; and more that is known of it."""

    vectors: Array
    variances: Array  # of that difference, summed over its coordinates, were the sides alike
    first_shares: Array  # the first side's share of the weight
    information: Array  # weight_1 * weight_2 / weight, summed over the strata; 0 if nothing can be compared


def mean_differences(cells: CentredCells, is_first: Array) -> Differences:
    """`is_first` has a row for each cell and a column for each division, with 1 on the first side, or else 0."""
    squares = np.einsum("ij,ij->i", cells.residuals, cells.residuals)
    weights_in, squares_in = cells.strata.T * cells.weights, cells.strata.T * squares
    first_weights, first_squares = weights_in @ is_first, squares_in @ is_first  # a row for each stratum
    weights, all_squares = weights_in.sum(axis=1, keepdims=True), squares_in.sum(axis=1, keepdims=True)
    shares = first_weights / weights

    information = (first_weights * (1 - shares)).sum(axis=0)
    information[information < _NO_INFORMATION + 1e-5 * weights.sum()] = 0
    scales = 1 / np.where(information > 0, information, np.inf)
    vectors = is_first.T @ cells.residuals
    vectors *= scales[:, None]
    # The sandwich estimator: each cell's squared residual, times the square of its distance from its stratum's share.
    variances = (first_squares * (1 - shares) ** 2 + (all_squares - first_squares) * shares**2).sum(axis=0) * scales**2
    return Differences(vectors, variances, first_weights.sum(axis=0) / weights.sum(), information)
