"""Corrections for testing many hypotheses at once."""

import numpy as np

from popvec.runtime.arrays import Array

SIGNIFICANCE = 0.05
_ROUNDING = 1e-12  # so that 25 in 500 is 5%, however it was worked out


def is_significant(p: Array | float) -> Array:
    """Whether each p is 5% or less. NaN is not."""
    return np.less_equal(p, SIGNIFICANCE + _ROUNDING)


def benjamini_hochberg(p: Array) -> Array:
    """For each p, the least false discovery rate at which it would be a finding."""
    order = np.argsort(p)[::-1]
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return adjusted


def holm(p: Array, tested: int) -> Array:
    """Which p-values pass Holm's step-down test. NaN never passes.

    `tested` counts every hypothesis that was ranked, and not only those whose p is given.
    """
    order = np.argsort(p)
    still_open = tested - np.arange(len(p))
    passed = np.zeros(len(p), np.bool_)
    passed[order] = np.logical_and.accumulate(is_significant(p[order] * still_open))
    return passed


def bonferroni(p: float | None, tested: int) -> bool:
    """Whether a p-value is significant as one of so many."""
    return p is not None and bool(is_significant(p * tested))
