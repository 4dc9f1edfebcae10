"""From words' distances and permutations to their scores, and whether each stands out."""

import numpy as np

from popvec.analysis.change.rows import Verdict
from popvec.analysis.change.survey import Measured, Survey
from popvec.base.arrays import Array
from popvec.stats.corrections import SIGNIFICANCE, max_t
from popvec.stats.resampling import Bounds, StandardErrors

STANDS_OUT_FROM = 60  # the percentile; about two fifths of the words that people rated had changed
_LEAST_BELIEF = 0.02  # so that words which chance could explain still have an order


class Verdicts:
    """For words that were all compared and tested.

    A word's score is its excess over its peers. Among thousands of rare words some have a large one by chance, so an
    excess above zero is multiplied by the belief that it is real: 1 less the word's local false discovery rate.
    """

    def __init__(self, survey: Survey, measured: Measured, weights: Array | None) -> None:
        self._distances = measured.distances
        self._test = max_t(measured.statistics, weights)
        self.has_test = self._test.least_p <= SIGNIFICANCE
        self._standing = survey.standing(measured)
        self._beliefs = np.maximum(1 - self._test.local_fdr, _LEAST_BELIEF)
        self._is_significant = self._test.p_adjusted <= SIGNIFICANCE
        self.stands_out: Array = self._is_significant & (self._standing.percentiles >= STANDS_OUT_FROM)
        self.scores: Array = np.minimum(self._standing.excesses, self._standing.excesses * self._beliefs)

    def ranking(self) -> Array:
        """The words that stand out, and then the others, each by falling score."""
        return np.lexsort((-self.scores, ~self.stands_out))

    def of_word(self, at: int) -> Verdict:
        """Without an interval."""
        return Verdict(
            score=float(self.scores[at]),
            distance=float(self._distances[at]),
            percentile=float(self._standing.percentiles[at]),
            p=float(self._test.p[at]) if self.has_test else None,
            p_adjusted=float(self._test.p_adjusted[at]) if self.has_test else None,
            significant=bool(self._is_significant[at]),
            stands_out=bool(self.stands_out[at]),
        )

    def interval(self, at: int, distance_error: StandardErrors, shown: int) -> Bounds:
        """That of the excess, with its lower end shrunk as the score is, so that it covers both.

        Where the rows that are `shown` were picked from more, it is widened so that 95% of those rows' intervals hold
        (Benjamini and Yekutieli 2005), and it lies above zero only for a word that is significant among all.
        """
        # A distance is a sum of squares, whose root is nearer to normal.
        distance, share_shown = float(self._distances[at]), shown / len(self.scores)
        root = max(distance, 1e-12) ** 0.5
        root_error = distance_error._replace(errors=distance_error.errors / (2 * root))
        roots = root_error.interval(0, root, least=0, most=2**0.5, chance=SIGNIFICANCE * share_shown)
        if roots.low is None or roots.high is None or not self.has_test:
            return Bounds()
        excess, discount = float(self._standing.excesses[at]), float(self._standing.discounts[at])
        low, high = (excess + (end**2 - distance) * discount for end in (roots.low, roots.high))
        low = min(low, low * float(self._beliefs[at]))
        if share_shown < 1 and not self._is_significant[at]:
            low = min(low, 0.0)
        return Bounds(low, high)

    def counts(self) -> dict[str, int]:
        """How many words were tested, are significant, and stand out."""
        return {
            "tested": len(self.scores),
            "significant": int(self._is_significant.sum()),
            "stand_out": int(self.stands_out.sum()),
        }
