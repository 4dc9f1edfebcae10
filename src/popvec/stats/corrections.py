"""Corrections for testing many hypotheses at once."""

from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array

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


def holm_adjusted(p: Array) -> Array:
    """Each p-value allowing for the others, by Holm's step-down test. NaN stays NaN."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    return adjusted


def bonferroni(p: float | None, tested: int) -> bool:
    """Whether a p-value is significant as one of so many."""
    return p is not None and p * tested <= SIGNIFICANCE


class MaxT(NamedTuple):
    """Each hypothesis's own p, its p allowing for all the others, and the least p that any could have reached.

    `local_fdr` is the share of hypotheses with a statistic like each one's that chance alone would account for.
    """

    p: Array
    p_adjusted: Array
    least_p: float
    local_fdr: Array


def max_t(statistics: Array, weights: Array | None = None) -> MaxT:
    """Westfall and Young's maxT.

    `statistics` has a row for each hypothesis and a column for each labelling, the true one first. They are sums
    of squares, each divided by its variance. `weights` share the 5% out unevenly among the hypotheses (Roeder and
    Wasserman 2009). They must not depend on the labels.
    """
    roots = np.cbrt(statistics)  # near enough to normal that all rows' tails are alike (Wilson and Hilferty)
    observed = roots[:, :1]
    p = np.mean(roots >= observed - _TIE / 10, axis=1)

    # The true labelling is standardised with the others, so that under the null hypothesis all are exchangeable.
    spreads = roots.std(axis=1, keepdims=True) + _LEAST_SPREAD
    standardised = (roots - roots.mean(axis=1, keepdims=True)) / spreads
    surprises = standardised * np.abs(standardised) / 2  # about -log p
    if weights is not None:
        surprises += np.log(weights, dtype=np.float32)[:, None]
    largest = np.sort(surprises.max(axis=0))
    as_large = len(largest) - np.searchsorted(largest, surprises[:, 0] - 5 * _TIE)

    repeats_the_truth = np.all(np.abs(roots - observed) < _TIE, axis=0)
    p_adjusted = np.maximum(p, as_large / len(largest))
    return MaxT(p, p_adjusted, float(repeats_the_truth.mean()), local_fdr(_pooled_p(standardised)))


def local_fdr(p: Array) -> Array:
    """Each p-value's local false discovery rate: 1 over the density of the p-values there, and at most 1.

    The density is Grenander's, which only assumes that it falls as p grows.
    """
    distinct, places, times = np.unique(p, return_inverse=True, return_counts=True)
    inverse_densities = len(p) * np.diff(distinct, prepend=0) / times
    return np.minimum(_rising(inverse_densities, times), 1)[places]


def _rising(values: Array, weights: Array) -> Array:
    """Isotonic regression, by pooling adjacent violators. SciPy's takes ten times as long to import as this to run."""
    pools: list[tuple[float, float, int]] = []  # each one's mean, weight and length
    for mean, weight in zip(values.tolist(), weights.tolist()):
        length = 1
        while pools and pools[-1][0] >= mean:
            earlier_mean, earlier_weight, earlier_length = pools.pop()
            mean = (mean * weight + earlier_mean * earlier_weight) / (weight + earlier_weight)
            weight, length = weight + earlier_weight, length + earlier_length
        pools.append((mean, weight, length))
    means, _, lengths = zip(*pools)
    return np.repeat(means, lengths)


def _pooled_p(standardised: Array) -> Array:
    """Against all the hypotheses' permutations together, which tells far smaller p-values apart."""
    null = np.sort(standardised[:, 1:], axis=None)
    return (1 + len(null) - np.searchsorted(null, standardised[:, 0] - np.float32(_TIE))) / (1 + len(null))


class Overall(NamedTuple):
    """One test of many hypotheses together. `effect_size` is an adjusted R²: a share of the variance between units."""

    p: float
    effect_size: float


def overall_test(totals: Array, most: float) -> Overall:
    """From a sum of squared standard scores under each labelling, the true one first.

    Such a score is its number of units times R², so `most` is the sum of those numbers.
    """
    by_chance = float(totals[1:].mean())
    explained = (float(totals[0]) - by_chance) / max(most - by_chance, 1e-9)
    return Overall(float(np.mean(totals >= totals[0] * (1 - _TIE / 100))), min(max(explained, 0.0), 1.0))
