"""The words that a comparison tests, and all that is found of each."""

import itertools
from collections.abc import Iterator

import numpy as np

from popvec.analysis.change.describe import Describer
from popvec.analysis.change.rows import Shift
from popvec.analysis.change.survey import Survey
from popvec.analysis.change.verdicts import Verdicts
from popvec.analysis.change.within_periods import WithinPeriods
from popvec.base.arrays import Array
from popvec.base.errors import InputError
from popvec.base.progress import some_of
from popvec.base.wording import option
from popvec.base.workspace import Workspace
from popvec.collection.targets import Target
from popvec.collection.windows import Sample

_MOST_DESCRIBED = 50  # of the words that stand out, unless more rows were asked for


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
        self.verdicts = Verdicts(survey, measured.take(self._compared), weights)

    def shifts(
        self, shown: int, in_time_order: bool, within_periods: WithinPeriods | None
    ) -> tuple[list[Shift], list[Shift]]:
        """The first so many words of the ranking, and the rest. Only those and any that stand out are described."""
        ranking, frequencies = self.verdicts.ranking().tolist(), self._frequencies()
        names = [target.name for target in self._asked] or self._survey.names
        shifts = []
        for at in ranking:
            contrast = int(self._contrasts[at])
            sides = self._describer.counted_sides(contrast, frequencies[at])
            shifts.append(Shift(names[self._compared[at]], self.verdicts.of_word(at), contrast, sides, [], []))

        measurer = self._survey.measurer
        described = ranking[: max(shown, min(int(self.verdicts.stands_out.sum()), _MOST_DESCRIBED))]
        for rank, (at, sample) in enumerate(zip(described, self._samples(self._compared[described]))):
            shift, sums = shifts[rank], measurer.block_sums([sample])
            low, high = self.verdicts.interval(at, measurer.distance_error(sums, shift.contrast), len(described))
            mean_uses = measurer.measure(sums, shift.contrast).sides[0]
            shift = shift._replace(
                verdict=shift.verdict._replace(low=low, high=high),
                sides=self._describer.sides(sample, shift.contrast, mean_uses, frequencies[at]),
            )
            if within_periods and shift.verdict.stands_out:
                shift = shift._replace(within_periods=within_periods.verdict(sample))
            if self._asked and in_time_order:
                target = self._asked[self._compared[at]]
                timeline = self._describer.timeline(target, shift.contrast)
                shift = shift._replace(timeline=timeline, senses=self._describer.senses(target, shift.contrast))
            shifts[rank] = shift
        return shifts[:shown], shifts[shown:]

    def _frequencies(self) -> Array:
        """Each word's uses on its two sides."""
        if not self._asked:
            return self._survey.side_frequencies(self._survey.words[self._compared], self._contrasts)
        targets = (self._asked[number] for number in self._compared)
        return np.array(list(map(self._describer.side_frequencies, targets, self._contrasts)))

    def _samples(self, numbers: Array) -> Iterator[Sample]:
        """The samples on which these words were measured."""
        if self._asked:
            return (self._sample_of(self._asked[number]) for number in numbers)
        survey, measurer = self._survey, self._survey.measurer
        batches = measurer.reader.of_words(
            survey.words[numbers], measurer.design.chosen, survey.most_uses, self._workspace
        )
        return itertools.chain.from_iterable(batches)

    def _sample_of(self, target: Target) -> Sample:
        evidence = self._describer.as_evidence(target)
        return self._survey.measurer.reader.of_target(evidence.sample(self._survey.most_uses))
