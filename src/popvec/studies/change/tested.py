"""The words that a comparison tests: their scores, whether each stands out, and how each finding differs."""

from collections.abc import Iterator

import numpy as np

from popvec.corpus.targets import Target
from popvec.design.design import Design
from popvec.options.errors import InputError
from popvec.options.wording import option, some_of
from popvec.runtime.arrays import Array
from popvec.runtime.workspace import Workspace
from popvec.stats.distributions import normal_tail
from popvec.stats.tails import crossed_tail_deviates, tail_deviates
from popvec.stats.verdicts import Verdicts
from popvec.studies import testing
from popvec.studies.change.contrasts import Contrasts
from popvec.studies.change.describe import Describer
from popvec.studies.change.measure import Measurer
from popvec.studies.change.rows import Shift, Verdict
from popvec.studies.change.survey import Measured, Standing, Survey, measure_words
from popvec.uses.windows import Sample

_PLAUSIBLE_DEVIATE = 1.64  # a word with a smaller one is no finding, and needs no further test


class TestedWords:
    """The targets that were `asked` about or, if there are none, the survey's common words.

    Two groups, or two centuries, use nearly every word a little differently. So a word must differ by more than
    chance, and by more than is usual among words of like frequency, which is what its score measures.
    """

    def __init__(self, survey: Survey, asked: list[Target], further: list[Contrasts], workspace: Workspace) -> None:
        self._survey, self._asked, self._workspace = survey, asked, workspace
        self._describer, contrasts = Describer(survey), survey.measurer.contrasts
        measured = survey.measured
        if asked:
            measured = measure_words(survey.measurer, self._samples(np.arange(len(asked))), len(asked), True, workspace)
            alone = [target.name for target, is_compared in zip(asked, measured.is_compared) if not is_compared]
            if alone:
                listing = some_of(alone, 30)
                workspace.progress.notice(f"Used in one group or period only, and so not compared: {listing}.")
        self._compared = np.flatnonzero(measured.is_compared)
        if not len(self._compared):
            raise InputError(
                f"No word to compare occurs in more than one group or period. Check the words and {option('by')}."
            )
        self._measured = measured.take(self._compared)
        self._standing = survey.standing(self._measured)
        self._errors, self._growth = _errors_of_scores(self._measured, self._standing)
        beyond_chance = tail_deviates(self._measured.statistics, self._measured.sizes)
        deviates = np.minimum(beyond_chance, self._standing.scores / self._errors)

        reader = survey.measurer.reader
        if further and len(plausible := np.flatnonzero(deviates >= _PLAUSIBLE_DEVIATE)):
            others = (self._measured_by(Measurer(reader, it, workspace), plausible) for it in further)
            statistics = [self._measured.statistics[plausible], *(np.nan_to_num(it.statistics) for it in others)]
            crossed = crossed_tail_deviates(statistics, self._measured.sizes[plausible])
            deviates[plausible] = np.minimum(deviates[plausible], crossed)
        if contrasts.blocks.cells.kinds.any() and len(plausible := np.flatnonzero(deviates >= _PLAUSIBLE_DEVIATE)):
            without_a_kind = self._deviates_by(Measurer(reader, contrasts, workspace, without_a_kind=True), plausible)
            deviates[plausible] = np.minimum(deviates[plausible], np.nan_to_num(without_a_kind))
        # Most words are too rare to be found anyway, so an even share of the 5% would be wasted on them.
        self._weights = np.ones(len(deviates)) if asked else np.sqrt(np.maximum(self._measured.sizes, 1))
        self.verdicts = Verdicts.of(deviates, has_test=contrasts.blocks.cells.has_test, weights=self._weights)

    def _deviates_by(self, measurer: Measurer, words: Array) -> Array:
        """Against chance alone. NaN for a word that is not on two sides there."""
        measured = self._measured_by(measurer, words)
        return np.where(measured.is_compared, tail_deviates(measured.statistics, measured.sizes), np.nan)

    def _measured_by(self, measurer: Measurer, words: Array) -> Measured:
        is_chosen = measurer.contrasts.blocks.chosen
        batches = (
            [sample.take(is_chosen[sample.records]) for sample in batch]
            for batch in self._samples(self._compared[words])
        )
        return measure_words(measurer, batches, len(words), True, self._workspace)

    def shifts(self, shown: int) -> tuple[list[Shift], list[Shift]]:
        """The first so many words, and the rest: the findings by falling score, and then the others by rising p.

        Those that are shown and every finding are described.
        """
        verdicts, scores, contrasts = self.verdicts, self._standing.scores, self._measured.contrasts
        doubts = np.where(verdicts.significant, 0, normal_tail(verdicts.deviates) / self._weights)
        ranking = np.lexsort((-scores, doubts))
        found = int(verdicts.significant.sum())
        names = [target.name for target in self._asked] or self._survey.names
        sides = self._describer.counted_sides(contrasts, self._frequencies())
        shifts = [
            Shift(names[number], verdict, contrast, counted, [], [])
            for number, verdict, contrast, counted in zip(
                self._compared.tolist(), self._of_words(), contrasts.tolist(), sides
            )
        ]
        shifts = [shifts[at] for at in ranking.tolist()]

        done = 0
        for batch in self._samples(self._compared[ranking[: max(shown, found)]]):
            these = slice(done, done := done + len(batch))
            shifts[these] = self._describer.described(shifts[these], batch, self._workspace)
        for rank, at in enumerate(ranking if self._asked and self._survey.measurer.contrasts.in_time_order else ()):
            target, contrast = self._asked[self._compared[at]], shifts[rank].contrast
            timeline, senses = self._describer.timeline(target, contrast), self._describer.senses(target, contrast)
            shifts[rank] = shifts[rank]._replace(timeline=timeline, senses=senses)
        for rank, verdict in enumerate(self._within_periods(ranking[:found])):
            shifts[rank] = shifts[rank]._replace(within_periods=verdict)
        return shifts[:shown], shifts[shown:]

    def _of_words(self) -> list[Verdict]:
        verdicts, standing = self.verdicts, self._standing
        low, high = verdicts.intervals(standing.scores, self._errors, self._growth)
        numbers = (
            standing.scores,
            self._measured.distances,
            standing.percentiles,
            low,
            high,
            verdicts.p,
            verdicts.p_adjusted,
        )
        columns = (np.where(np.isnan(column), np.array(None), column).tolist() for column in numbers)
        return list(map(Verdict, *columns, verdicts.significant.tolist()))

    def _within_periods(self, findings: Array) -> list[str | None]:
        reader, contrasts = self._survey.measurer.reader, self._survey.measurer.contrasts

        def deviates_under(design: Design) -> Array | None:
            within = Contrasts.of(design, False, contrasts.labellings.shape[1] - 1)[0]
            if not within.blocks.cells.has_test:
                return None
            return self._deviates_by(Measurer(reader, within, self._workspace), findings)

        return testing.within_periods(contrasts.design, deviates_under, len(findings), self._workspace)

    def _frequencies(self) -> Array:
        """Each word's uses on its two sides."""
        contrasts = self._measured.contrasts
        if not self._asked:
            return self._survey.side_frequencies(self._survey.words[self._compared], contrasts, self._workspace)
        targets = (self._asked[number] for number in self._compared)
        return np.array(list(map(self._describer.side_frequencies, targets, contrasts)))

    def _samples(self, numbers: Array) -> Iterator[list[Sample]]:
        """The samples on which these words are measured, in batches."""
        survey, measurer = self._survey, self._survey.measurer
        if self._asked:
            targets = (self._describer.as_evidence(self._asked[number]).sample(survey.most_uses) for number in numbers)
            return ([measurer.reader.of_target(target)] for target in targets)
        chosen = measurer.contrasts.blocks.chosen
        return measurer.reader.of_words(survey.words[numbers], chosen, survey.most_uses, self._workspace)


def _errors_of_scores(measured: Measured, standing: Standing) -> tuple[Array, Array]:
    """The standard error of a usual word's distance, as of a noncentral chi-square; and how its square grows beyond."""
    shuffled = measured.statistics[:, 1:]
    relative_spread = np.median(shuffled.std(axis=1) / np.maximum(shuffled.mean(axis=1), 1e-9))
    errors = relative_spread * np.sqrt(standing.by_chance * (2 * standing.usual - standing.by_chance)) + 1e-9
    return errors, 2 * relative_spread**2 * standing.by_chance
