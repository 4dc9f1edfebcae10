"""From test statistics to p-values, their correction, verdicts and intervals, in the same way for every study.

A statistic comes here as a *deviate*: the standard normal z that has the same one-sided p.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array
from popvec.stats.corrections import SIGNIFICANCE, benjamini_hochberg, is_significant
from popvec.stats.distributions import normal_deviate, normal_tail

_TELLING_DEVIATE = 1.0  # a smaller one, divided into an estimate, says too little about its standard error


class Verdicts(NamedTuple):
    """Each array has an item for each hypothesis. Where there is no test, the numbers are NaN and nothing is found.

    A hypothesis is `significant` just when its deviate reaches its `critical` one. So an interval of so many standard
    errors excludes zero just then, and such intervals hold for 95% of the findings (Benjamini and Yekutieli 2005).
    """

    deviates: Array
    p: Array
    p_adjusted: Array
    significant: Array
    critical: Array
    has_test: bool

    @classmethod
    def of(cls, deviates: Array, sides: int = 1, has_test: bool = True, weights: Array | None = None) -> "Verdicts":
        """The false discovery rate is held to 5%. With two `sides`, the deviates are sizes, in either direction.

        `weights` share the 5% out unevenly (Genovese, Roeder and Wasserman 2006). They must not depend on the labels.
        """
        if not has_test:
            nothing = np.full(deviates.shape, np.nan)
            return cls(deviates, nothing, nothing, np.zeros(deviates.shape, np.bool_), nothing, False)
        p, weights = (
            np.minimum(sides * normal_tail(deviates), 1),
            np.ones(1) if weights is None else weights / weights.mean(),
        )
        adjusted = np.clip(benjamini_hochberg((p / weights).ravel()).reshape(p.shape), p, 1)
        significant = is_significant(adjusted)
        levels = np.minimum(weights * max(1, significant.sum()) / p.size, 1) * SIGNIFICANCE
        return cls(deviates, p, adjusted, significant, np.broadcast_to(normal_deviate(levels / sides), p.shape), True)

    def take(self, chosen: Array | tuple[Array, ...]) -> "Verdicts":
        """Some of the hypotheses, still corrected for all."""
        deviates, p, p_adjusted, significant, critical = (np.asarray(array)[chosen] for array in self[:-1])
        return Verdicts(deviates, p, p_adjusted, significant, critical, self.has_test)

    def overall(self) -> dict[str, float | bool | None] | None:
        """Whether any hypothesis is false, by Simes's test. It is significant just when there is a finding."""
        if not self.has_test:
            return None
        return {"p": float(self.p_adjusted.min()), "significant": bool(self.significant.any()), "effect_size": None}

    def standard_errors(self, estimates: Array, plain_errors: Array) -> Array:
        """Those that the test implies: an estimate over its deviate (Miettinen 1976).

        Where the deviate is too small to imply one, the `plain_errors` serve, and a positive estimate is within one of
        zero.
        """
        sizes, is_telling = np.maximum(estimates, 0), self.deviates >= _TELLING_DEVIATE
        return np.where(is_telling, sizes / np.where(is_telling, self.deviates, 1), np.maximum(plain_errors, sizes))

    def intervals(self, estimates: Array, plain_errors: Array, growth: Array | float = 0) -> tuple[Array, Array]:
        """The ends of each estimate's interval. The deviates must be those of these estimates' being above zero.

        An estimate's variance may have a `growth` for each unit by which the truth exceeds zero. The interval then
        holds each value from which the estimate lies within the critical number of that value's standard errors.
        """
        reach, shift = self.critical * self.standard_errors(estimates, plain_errors), self.critical**2 * growth / 2
        half = np.sqrt(shift**2 + 2 * shift * np.maximum(estimates, 0) + reach**2)
        return estimates + shift - half, estimates + shift + half


def allowing_for_crossed_units(ratios: Sequence[Array]) -> Array:
    """A squared difference over its variance, from that ratio under each of a design's `unit_sets`.

    Crossed units each add to the variance, less what they share (Cameron, Gelbach and Miller 2011).
    """
    first, *others = (1 / np.maximum(ratio, 1e-12) for ratio in ratios)
    added = sum(np.maximum(own - shared, 0) for own, shared in zip(others[::2], others[1::2]))
    return 1 / np.max([first + added, *others[::2]], axis=0)
