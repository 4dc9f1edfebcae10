"""From words' distances and permutations to their scores, and whether each stands out."""

import numpy as np

from popvec.analysis.change.rows import Verdict
from popvec.analysis.change.survey import Measured, Survey
from popvec.base.arrays import Array
from popvec.base.progress import Progress, counted
from popvec.stats.corrections import SIGNIFICANCE, max_t
from popvec.stats.resampling import StandardErrors

STANDS_OUT_FROM = 60  # the percentile; about two fifths of the words that people rated had changed
_LEAST_BELIEF = 0.02  # so that words which chance could explain still have an order


class Verdicts:
    """For words that were all compared and tested.

    A word's score is its excess over its peers. Among thousands of rare words some have a large one by chance, so an
    excess above zero is multiplied by the belief that it is real: 1 less the word's local false discovery rate.
    """

    def __init__(self, survey: Survey, measured: Measured, progress: Progress) -> None:
        self._distances = measured.distances
        self._test = max_t(measured.statistics)
        if self._test.least_p > SIGNIFICANCE:
            progress.notice(
                f"With {counted(survey.measurer.design.units, 'unit')} there are too few to reach significance: "
                f"no p can be under {self._test.least_p:.2f}. The ranking is a lead, not a finding."
            )
        self._standing = survey.standing(measured)
        self._beliefs = np.maximum(1 - self._test.local_fdr, _LEAST_BELIEF)
        self._is_significant = self._test.p_adjusted <= SIGNIFICANCE
        self.stands_out: Array = self._is_significant & (self._standing.percentiles >= STANDS_OUT_FROM)
        self.scores: Array = np.minimum(self._standing.excesses, self._standing.excesses * self._beliefs)

    def of_word(self, at: int, distance_error: StandardErrors) -> Verdict:
        """The interval is that of the excess, with its lower end shrunk as the score is, so that it covers both."""
        error = distance_error._replace(errors=distance_error.errors * self._standing.discounts[at])
        low, high = error.interval(0, self._standing.excesses[at])
        if low is not None:
            low = min(low, low * float(self._beliefs[at]))
        return Verdict(
            score=float(self.scores[at]),
            distance=float(self._distances[at]),
            percentile=float(self._standing.percentiles[at]),
            low=low,
            high=high,
            p=float(self._test.p[at]),
            p_adjusted=float(self._test.p_adjusted[at]),
            significant=bool(self._is_significant[at]),
            stands_out=bool(self.stands_out[at]),
        )

    def counts(self) -> dict[str, int]:
        """How many words were tested, are significant, and stand out."""
        return {
            "tested": len(self.scores),
            "significant": int(self._is_significant.sum()),
            "stand_out": int(self.stands_out.sum()),
        }
