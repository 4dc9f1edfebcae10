"""Corrections for testing many hypotheses at once."""

from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array

SIGNIFICANCE = 0.05
_TIE = 1e-3  # a labelling and its mirror image give one statistic, but sum it in another order
_LEAST_SPREAD = 1e-2


def holm(p: Array, tested: int) -> Array:
    """Which p-values pass Holm's step-down test. NaN never passes.

    `tested` counts every hypothesis that was ranked, and not only those whose p is given.
    """
    order = np.argsort(p)
    still_open = tested - np.arange(len(p))
    passed = np.zeros(len(p), np.bool_)
    passed[order] = np.logical_and.accumulate(p[order] * still_open <= SIGNIFICANCE)
    return passed


def bonferroni(p: float | None, tested: int) -> bool:
    """Whether a p-value is significant as one of so many."""
    return p is not None and p * tested <= SIGNIFICANCE


class MaxT(NamedTuple):
    """Each hypothesis's own p, its p allowing for all the others, and the least p that any could have reached."""

    p: Array
    p_adjusted: Array
    least_p: float


def max_t(statistics: Array) -> MaxT:
    """Westfall and Young's maxT.

    `statistics` has a row for each hypothesis and a column for each labelling, the true one first. They are sums
    of squares, each divided by its variance.
    """
    roots = np.cbrt(statistics)  # near enough to normal that all rows' tails are alike (Wilson and Hilferty)
    observed = roots[:, :1]
    p = np.mean(roots >= observed - _TIE / 10, axis=1)

    # The true labelling is standardised with the others, so that under the null hypothesis all are exchangeable.
    spreads = roots.std(axis=1, keepdims=True) + _LEAST_SPREAD
    standardised = (roots - roots.mean(axis=1, keepdims=True)) / spreads
    largest = np.sort(standardised.max(axis=0))
    as_large = len(largest) - np.searchsorted(largest, standardised[:, 0] - _TIE)

    repeats_the_truth = np.all(np.abs(roots - observed) < _TIE, axis=0)
    return MaxT(p, np.maximum(p, as_large / len(largest)), float(repeats_the_truth.mean()))
