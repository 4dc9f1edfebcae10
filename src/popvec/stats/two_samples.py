"""Tests and effect sizes for two small samples of numbers."""

from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array

_MOST_PARTITIONS = 99_999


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
