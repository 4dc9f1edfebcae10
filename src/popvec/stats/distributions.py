"""The normal distribution, Student's t and Fisher's F.

SciPy has them, but importing it would take as long as a study of one word does.
"""

import functools
import math
from statistics import NormalDist

import numpy as np

from popvec.runtime.arrays import Array

_MOST_TERMS = 2000
_TINY = 1e-300


def normal_tail(deviates: Array) -> Array:
    """The chance of a standard normal value as large as each, and never quite 0."""
    halves = np.fromiter(map(math.erfc, (deviates.ravel() / math.sqrt(2)).tolist()), np.float64, deviates.size) / 2
    return np.maximum(halves, _TINY).reshape(deviates.shape)


def normal_deviate(chances: Array) -> Array:
    """The inverse of `normal_tail`."""
    within = np.clip(chances, _TINY, 1 - 1e-9).ravel().tolist()
    return -np.fromiter(map(NormalDist().inv_cdf, within), np.float64, chances.size).reshape(chances.shape)


def student_p(t: float, freedom: float) -> float:
    """Two-sided."""
    return f_tail(t * t, 1, freedom)


def f_tail(f: float, numerator_freedom: float, denominator_freedom: float) -> float:
    """The chance of an F this large or larger."""
    a, b = denominator_freedom / 2, numerator_freedom / 2
    if math.isnan(f + a + b):
        return math.nan
    x = a / (a + b * f)
    if not 0 < x < 1:
        return float(x >= 1)
    rest = b * f / (a + b * f)
    front = math.exp(math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + a * math.log(x) + b * math.log(rest))
    if x < (a + 1) / (a + b + 2):
        return front * _beta_fraction(x, a, b) / a
    return 1 - front * _beta_fraction(rest, b, a) / b


@functools.lru_cache(1024)
def student_quantile(chance: float, freedom: float) -> float:
    """The t whose two-sided p is `chance`."""
    if math.isnan(freedom) or freedom <= 0:
        return math.nan
    low, high = 1e-6, 1e15
    while high > low * (1 + 1e-12):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if student_p(middle, freedom) > chance else (low, middle)
    return low


def _beta_fraction(x: float, a: float, b: float) -> float:
    """The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method."""
    value, numerators, denominators = 1.0, 1.0, 0.0
    for term in range(1, _MOST_TERMS):
        m = term // 2
        coefficient = (-(a + m) * (a + b + m) if term % 2 else m * (b - m)) * x / ((a + term - 1) * (a + term))
        numerators = (1 + coefficient / numerators) or _TINY
        denominators = 1 / ((1 + coefficient * denominators) or _TINY)
        value *= numerators * denominators
        if abs(numerators * denominators - 1) < 1e-15:
            break
    return 1 / value
