"""The words that a comparison tests: their scores, whether each stands out, and whether that holds within periods."""

from collections.abc import Iterator

import numpy as np

from popvec.corpus.design import design_within
from popvec.corpus.sides import TimeStrata, verdict_within_periods
from popvec.corpus.targets import Target
from popvec.corpus.windows import Sample
from popvec.options.errors import InputError
from popvec.options.wording import option, some_of
from popvec.runtime.arrays import Array
from popvec.runtime.workspace import Workspace
from popvec.stats.corrections import SIGNIFICANCE, max_t, overall_test
from popvec.stats.resampling import Bounds, StandardErrors
from popvec.studies.change.describe import Describer
from popvec.studies.change.measure import Measurer
from popvec.studies.change.rows import Shift, Verdict
from popvec.studies.change.survey import Measured, Survey

STANDS_OUT_FROM = 60  # the percentile; about two fifths of the words that people rated had changed
_LEAST_BELIEF = 0.02  # so that words which chance could explain still have an order
_MOST_DESCRIBED = 50  # of the words that stand out, unless more rows were asked for


class Verdicts:
    """For words that were all compared and tested.

    A word's score is its excess over its peers. Among thousands of rare words some have a large one by chance, so an
    excess above zero is multiplied by the belief that it is real: 1 less the word's local false discovery rate.
    """

    def __init__(self, survey: Survey, measured: Measured, weights: Array | None, workspace: Workspace) -> None:
        self._distances = measured.distances
        standing = workspace.start(survey.standing, measured)
        self._test = max_t(measured.statistics, weights)
        self.has_test = self._test.least_p <= SIGNIFICANCE
        # A word cannot be explained more than wholly, though its statistic has no bound where few cells are compared.
        totals = np.minimum(measured.statistics, measured.cells[:, None], dtype=np.float32).sum(
            axis=0, dtype=np.float64
        )
        self.overall = overall_test(totals, measured.cells.sum()) if self.has_test else None
        self._standing = standing.result()
        self._beliefs = np.maximum(1 - self._test.local_fdr, _LEAST_BELIEF)
        self._is_significant = self._test.p_adjusted <= SIGNIFICANCE
        self.stands_out: Array = self._is_significant & (self._standing.percentiles >= STANDS_OUT_FROM)
        self.scores: Array = np.minimum(self._standing.excesses, self._standing.excesses * self._beliefs)

    def ranking(self) -> Array:
        """The words that stand out, and then the others, each by falling score."""
        return np.lexsort((-self.scores, ~self.stands_out))

    def of_words(self) -> list[Verdict]:
        """Without intervals."""
        p, p_adjusted = (values if self.has_test else np.full(len(values), None) for values in self._test[:2])
        none = np.full(len(p), None)
        columns = self.scores, self._distances, self._standing.percentiles, none, none, p, p_adjusted
        return list(map(Verdict, *(column.tolist() for column in (*columns, self._is_significant, self.stands_out))))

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


class WithinPeriods:
    """The design of `measurer`, with the periods as its strata."""

    def __init__(self, measurer: Measurer, periods: TimeStrata, units: Array, workspace: Workspace) -> None:
        within = design_within(measurer.design, periods.strata, units)
        self._measurer = Measurer(measurer.reader, within, workspace) if within else None

    def verdict(self, sample: Sample) -> str:
        """By the word's own p, since the whole comparison has already allowed for the other words."""
        return verdict_within_periods(self._p(sample))

    def _p(self, sample: Sample) -> float | None:
        measurer = self._measurer
        if measurer is None:
            return None
        is_kept = measurer.design.chosen[sample.records]
        if not is_kept.any():
            return None
        sums = measurer.block_sums([sample.take(is_kept)])
        test = max_t(measurer.permutation_statistics(sums))
        return float(test.p[0]) if test.least_p <= SIGNIFICANCE else None


class TestedWords:
    """The targets that were `asked` about or, if there are none, the survey's common words."""

    def __init__(self, survey: Survey, asked: list[Target], workspace: Workspace) -> None:
        self._survey, self._asked, self._workspace = survey, asked, workspace
        self._describer = Describer(survey)
        measured = survey.measured
        if asked:
            samples = ([self._sample_of(target)] for target in asked)
            measured = survey.measure(samples, len(asked), tested=True, workspace=workspace)
            alone = [target.name for target, is_compared in zip(asked, measured.is_compared) if not is_compared]
            if alone:
                listing = some_of(alone, 30)
                workspace.progress.notice(f"Used in one group or period only, and so not compared: {listing}.")
        self._compared = np.flatnonzero(measured.is_compared)
        if not len(self._compared):
            raise InputError(
                f"No word to compare occurs in more than one group or period. Check the words and {option('by')}."
            )
        self._contrasts = measured.contrasts[self._compared]
        # Most words are too rare to be found anyway, so an even share of the 5% would be wasted on them. With these
        # weights, an eighth more of the differences that were planted among presidents are found.
        weights = None if asked else np.sqrt(np.minimum(survey.counts.sum(axis=1)[self._compared], survey.most_uses))
        self.verdicts = Verdicts(survey, measured.take(self._compared), weights, workspace)

    def shifts(
        self, shown: int, in_time_order: bool, within_periods: WithinPeriods | None
    ) -> tuple[list[Shift], list[Shift]]:
        """The first so many words of the ranking, and the rest. Only those and any that stand out are described."""
        ranking, frequencies = self.verdicts.ranking().tolist(), self._frequencies()
        names = [target.name for target in self._asked] or self._survey.names
        verdicts, contrasts = self.verdicts.of_words(), self._contrasts.tolist()
        sides, numbers = self._describer.counted_sides(self._contrasts, frequencies), self._compared.tolist()
        shifts = [Shift(names[numbers[at]], verdicts[at], contrasts[at], sides[at], [], []) for at in ranking]

        measurer = self._survey.measurer
        described = ranking[: max(shown, min(int(self.verdicts.stands_out.sum()), _MOST_DESCRIBED))]

        def describe(shift: Shift, at: int, sample: Sample) -> Shift:
            sums = measurer.block_sums([sample])
            low, high = self.verdicts.interval(at, measurer.distance_error(sums, shift.contrast), len(described))
            mean_uses = measurer.measure(sums, shift.contrast).sides[0]
            shift = shift._replace(
                verdict=shift.verdict._replace(low=low, high=high),
                sides=self._describer.sides(sample, shift.contrast, mean_uses, shift.sides),
            )
            if within_periods and shift.verdict.stands_out:
                shift = shift._replace(within_periods=within_periods.verdict(sample))
            if self._asked and in_time_order:
                target = self._asked[self._compared[at]]
                timeline = self._describer.timeline(target, shift.contrast)
                shift = shift._replace(timeline=timeline, senses=self._describer.senses(target, shift.contrast))
            return shift

        done = 0
        for batch in self._samples(self._compared[described]):
            these = slice(done, done := done + len(batch))
            shifts[these] = list(self._workspace.local(describe, zip(shifts[these], described[these], batch)))
        return shifts[:shown], shifts[shown:]

    def _frequencies(self) -> Array:
        """Each word's uses on its two sides."""
        if not self._asked:
            return self._survey.side_frequencies(self._survey.words[self._compared], self._contrasts, self._workspace)
        targets = (self._asked[number] for number in self._compared)
        return np.array(list(map(self._describer.side_frequencies, targets, self._contrasts)))

    def _samples(self, numbers: Array) -> Iterator[list[Sample]]:
        """The samples on which these words were measured, in batches."""
        if self._asked:
            return ([self._sample_of(self._asked[number])] for number in numbers)
        survey, measurer = self._survey, self._survey.measurer
        return measurer.reader.of_words(
            survey.words[numbers], measurer.design.chosen, survey.most_uses, self._workspace
        )

    def _sample_of(self, target: Target) -> Sample:
        evidence = self._describer.as_evidence(target)
        return self._survey.measurer.reader.of_target(evidence.sample(self._survey.most_uses))
