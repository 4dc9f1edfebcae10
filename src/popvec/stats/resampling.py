"""Standard errors and intervals from resampling: half-samples, the bootstrap and the jackknife."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array, spans
from popvec.stats.corrections import SIGNIFICANCE
from popvec.stats.distributions import student_p, student_quantile

LEAST_UNITS = 4  # for an interval from halves or for a share
_BOOTSTRAP_CELLS = 1 << 20  # drawn at a time


class Bounds(NamedTuple):
    """A 95% interval. Both ends are None where there is none."""

    low: float | None = None
    high: float | None = None


class StandardErrors(NamedTuple):
    """Some statistics' standard errors, NaN where there is none, and their degrees of freedom."""

    errors: Array
    freedom: Array

    @classmethod
    def unknown(cls, statistics: int) -> "StandardErrors":
        """For a sample that is too small to give any."""
        return cls(np.full(statistics, np.nan), np.full(statistics, np.nan))

    def interval(
        self, place: int, value: float, least: float = -np.inf, most: float = np.inf, chance: float = SIGNIFICANCE
    ) -> Bounds:
        """Student's interval around the value of one statistic, cut to its range. It misses by this `chance`."""
        reach = self.errors[place] * student_quantile(chance, float(self.freedom[place]))
        if np.isnan(reach + value):
            return Bounds()
        return Bounds(*np.clip([value - reach, value + reach], least, most).tolist())

    def p_values(self, values: Array) -> Array:
        """Two-sided, against zero, for the first so many statistics."""
        errors, freedom = self.errors[: len(values)], self.freedom[: len(values)]
        return np.array(list(map(student_p, (values / np.maximum(errors, 1e-12)).tolist(), freedom.tolist())))


def random_halves(units: int, count: int) -> Iterator[Array]:
    """`count` masks, each of which takes a random half of the units. They are the same on every run."""
    random = np.random.default_rng(0)
    for _ in range(count):
        yield random.permutation(units) < units // 2


def half_sample_errors(replicates: Array, units: int) -> StandardErrors:
    """From a row of statistics for each of `random_halves`, with NaN where that half could not give one.

    Halves of a sample vary about as much as whole samples do.
    """
    usable = np.isfinite(replicates).sum(axis=0)
    enough = usable >= max(3, len(replicates) / 2)
    errors, freedom = StandardErrors.unknown(replicates.shape[1])
    taken = units // 2  # of an odd number, a little under half
    errors[enough] = np.nanstd(replicates[:, enough], axis=0, ddof=1) * np.sqrt(taken / (units - taken))
    freedom[enough] = 1 / (1 / (usable[enough] - 1) + 1 / (units - 1))
    return StandardErrors(errors, freedom)


def jackknife_errors(left_out: Array) -> StandardErrors:
    """From a row of statistics for each unit, computed without that unit. Rows that hold NaN are passed over."""
    left_out = left_out[np.isfinite(left_out).all(axis=1)]
    units, statistics = left_out.shape
    if units < 2:
        return StandardErrors.unknown(statistics)
    return StandardErrors(np.sqrt((units - 1) * left_out.var(axis=0)), np.full(statistics, units - 1))


def weighted_mean_error(values: Array, weights: Array, units: Array) -> StandardErrors:
    """The jackknife's standard error of a weighted mean, leaving out one unit's values at a time."""
    _, numbers = np.unique(units, return_inverse=True)
    if not numbers.any():
        return StandardErrors.unknown(1)
    sums, totals = np.bincount(numbers, values * weights), np.bincount(numbers, weights)
    return jackknife_errors(((sums.sum() - sums) / (totals.sum() - totals))[:, None])


def bootstrap(statistics: Sequence[Callable[[Array], Array]], items: int, resamples: int) -> Array:
    """A row for each statistic: its value on all the items, and then on each resample. They share the resamples.

    A statistic takes rows of items' numbers, and gives a value for each row.
    """
    draws = np.full((len(statistics), 1 + resamples), np.nan)
    if not items:
        return draws
    random = np.random.default_rng(0)
    for span in spans(1 + resamples, max(1, _BOOTSTRAP_CELLS // items)):
        samples = random.integers(items, size=(span.stop - span.start, items))
        if span.start == 0:
            samples[0] = np.arange(items)
        draws[:, span] = [statistic(samples) for statistic in statistics]
    return draws


def percentile_interval(draws: Array) -> Bounds:
    """The middle 95% of one row of `bootstrap`."""
    return Bounds(*np.nanpercentile(draws, [50 * SIGNIFICANCE, 100 - 50 * SIGNIFICANCE]).tolist())


def paired_bootstrap_p(differences: Array) -> float:
    """Two-sided, against zero, from the difference of two rows of `bootstrap`."""
    observed, *resampled = differences[~np.isnan(differences)]
    as_far = np.abs(np.array(resampled) - observed) >= abs(observed)
    return float((1 + as_far.sum()) / (1 + len(resampled)))
