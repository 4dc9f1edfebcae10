"""What a difference consists of: each side's rate, neighbours and passages, a time line, and the senses that moved."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from popvec.corpus.passages import Passages
from popvec.corpus.targets import Target
from popvec.runtime.arrays import Array, normalised, spans
from popvec.runtime.workspace import Workspace
from popvec.space.neighbours import best_words, peculiar_words
from popvec.stats.resampling import weighted_mean_error
from popvec.studies.change.rows import Moment, SenseShift, Shift, Side
from popvec.studies.change.survey import Survey
from popvec.uses.clusters import Features, cluster_uses, features_of
from popvec.uses.vectors import uses_of
from popvec.uses.windows import Sample

LEAST_USES = 5  # in a period, for a position on the time line
_MOST_DESCRIBED_USES = 50_000
_MOST_CLUSTERED_USES = 5000
_PASSAGES = 2
_MOST_CANDIDATE_USES = 100  # on a side, among which the most typical are sought
_WORDS_AT_A_TIME = 16
_LEAST_NEIGHBOUR_USES = 3  # on a side, for a word to be a neighbour there
_LEAST_SENSE_SHIFT = 0.15  # in its share of the uses
_NEARLY_ABSENT = 0.2  # a sense came or went if its smaller share is at most this much of its larger


class _WordUses(NamedTuple):
    """The occurrences that have a context, and for each of them its vector, its context's weight and its record."""

    target: Target
    vectors: Array
    context_weights: Array
    records: Array


class Describer:
    """A word's neighbours are the common words whose mean use is nearest to its own."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._measurer = survey.measurer
        self._contrasts = survey.measurer.contrasts
        self._collection, self._division = self._contrasts.design.text, self._contrasts.design.division
        self._passages = Passages(self._collection)
        self._rare_under: dict[bytes, Array] = {}

    def as_evidence(self, target: Target) -> Target:
        """The occurrences in the records that take part, without those in repeated wording."""
        is_chosen = self._contrasts.blocks.chosen[self._collection.records_at(target.places)]
        return target.take(is_chosen & self._contrasts.design.evidence.includes(target.places))

    def side_frequencies(self, target: Target, contrast: int) -> Array:
        """How many of these occurrences lie on each side."""
        sides = self._contrasts.side_of(self._collection.records_at(target.places), contrast)
        return np.bincount(sides + 1, minlength=3)[1:]

    def counted_sides(self, contrasts: Array, frequencies: Array) -> list[tuple[Side, Side]]:
        """For each word, each side's frequency and rate alone."""
        lengths = self._collection.lengths
        tokens = {
            contrast: np.bincount(self._contrasts.side_of(np.arange(len(lengths)), contrast) + 1, lengths, 3)[
                1:
            ].tolist()
            for contrast in set(contrasts.tolist())
        }
        return [
            (Side(first, _rate(first, in_first), [], []), Side(second, _rate(second, in_second), [], []))
            for (first, second), (in_first, in_second) in zip(
                frequencies.tolist(), map(tokens.__getitem__, contrasts.tolist())
            )
        ]

    def described(self, shifts: Sequence[Shift], samples: Sequence[Sample], workspace: Workspace) -> list[Shift]:
        """With each side's neighbours, and as passages the uses that are most typical of it."""
        tasks = ((shifts[span], samples[span]) for span in spans(len(shifts), _WORDS_AT_A_TIME))
        found = [of_word for some in workspace.local(self._neighbours_and_uses, tasks) for of_word in some]
        typical = [uses for sides in found for _, uses in sides]
        places, lengths = (np.concatenate([getattr(uses, name) for uses in typical]) for name in ("places", "lengths"))
        passages = iter(self._passages.at_each(places, lengths))

        def described(side: Side, neighbours: list[str], uses: Target) -> Side:
            return side._replace(neighbours=neighbours, passages=list(islice(passages, len(uses.places))))

        return [
            shift._replace(sides=(described(shift.sides[0], *first), described(shift.sides[1], *second)))
            for shift, (first, second) in zip(shifts, found)
        ]

    def _neighbours_and_uses(
        self, shifts: Sequence[Shift], samples: Sequence[Sample]
    ) -> list[list[tuple[list[str], Target]]]:
        directions = normalised(self._measurer.measure(self._measurer.block_sums(samples)).sides).astype(np.float32)
        nearness = (directions.reshape(2 * len(shifts), -1) @ self._survey.measured.means.T).reshape(len(shifts), 2, -1)
        found = []
        for shift, sample, (first, second), near in zip(shifts, samples, directions, nearness):
            is_first = self._contrasts.rows[shift.contrast] > 0
            side_of_use, sides = self._contrasts.side_of(sample.records, shift.contrast), []
            for side, (labels, axis) in enumerate([(is_first, first - second), (~is_first, second - first)]):
                here = np.where(self._barred(sample.target, labels), -np.inf, near[side])
                own = np.flatnonzero(side_of_use == side)
                uses = self._uses(sample.take(own[:: -(-len(own) // _MOST_CANDIDATE_USES) or 1]))
                order = np.argsort(-uses.vectors @ axis, kind="stable")
                typical = order[np.sort(np.unique(uses.records[order], return_index=True)[1])[:_PASSAGES]]
                sides.append((peculiar_words(here, near[1 - side], self._survey.names), uses.target.take(typical)))
            found.append(sides)
        return found

    def timeline(self, target: Target, contrast: int) -> list[Moment]:
        """Each period's mean use, without that period's drift, on the axis from the earlier use to the later."""
        blocks = self._contrasts.blocks
        uses = self._uses(self._measurer.reader.of_target(self.as_evidence(target).sample(_MOST_DESCRIBED_USES)))
        counts = np.bincount(self._labels(target.places) + 1, minlength=len(self._division.labels) + 1)[1:].tolist()
        labels = self._division.codes[uses.records]
        use_weights, units = (
            self._measurer.use_weights(uses.records),
            blocks.cells.units[blocks.of_record[uses.records]],
        )
        vectors = uses.vectors - uses.context_weights[:, None] * self._measurer.drift_by_label[labels]
        is_earlier = self._contrasts.rows[contrast][labels] > 0
        earlier, later = (np.average(vectors[side], 0, use_weights[side]) for side in (is_earlier, ~is_earlier))
        axis = later - earlier
        positions = (vectors - earlier) @ axis / (axis @ axis or 1)

        moments, first_direction = [], None
        for number, (period, name) in enumerate(zip(self._division.labels, self._division.names)):
            is_period = np.arange(len(counts)) == number
            rate = _rate(counts[number], float(self._survey.tokens_by_label[number]))
            moment = Moment(period, counts[number], None, None, [], label=name, rate=rate)
            within = labels == number
            if within.sum() >= LEAST_USES:
                weights = use_weights[within]
                direction = normalised(np.average(vectors[within], 0, weights))
                if first_direction is None:
                    first_direction = direction
                position = float(np.average(positions[within], weights=weights))
                bounds = weighted_mean_error(positions[within], weights, units[within]).interval(0, position)
                nearness = np.where(self._barred(target, is_period), -np.inf, self._survey.measured.means @ direction)
                moment = moment._replace(
                    position=round(position, 6),
                    distance=round(max(0.0, 1 - float(direction @ first_direction)), 6),
                    neighbours=best_words(nearness, self._survey.names),
                    low=bounds.low,
                    high=bounds.high,
                )
            moments.append(moment)
        return moments

    def senses(self, target: Target, contrast: int) -> list[SenseShift]:
        """The sense whose share rose most and the one whose share fell most, if they moved enough to name."""
        sample = self.as_evidence(target).sample(_MOST_CLUSTERED_USES)
        measurer = self._measurer

        def describe(uses: Target) -> Features:
            return features_of(measurer.reader, uses, lambda places: measurer.drift_by_label[self._labels(places)])

        with Workspace(threads=1) as workspace:  # this is on one of the job's own threads already
            clusters = cluster_uses(describe, sample, workspace)
        labels = self._labels(sample.places[clusters.taken])
        is_earlier = self._contrasts.rows[contrast][labels] > 0
        if is_earlier.all() or not is_earlier.any():
            return []
        before, after = (
            np.bincount(clusters.senses[side], minlength=len(clusters.topics)) / side.sum()
            for side in (is_earlier, ~is_earlier)
        )
        everywhere = np.ones(len(self._division.labels), np.bool_)
        neighbours = clusters.neighbours(
            self._survey.measured.means, self._survey.names, self._barred(target, everywhere)
        )
        gains = after - before
        return [
            SenseShift(
                _trend(before[sense], after[sense]), neighbours[sense], float(before[sense]), float(after[sense])
            )
            for sense in (int(gains.argmax()), int(gains.argmin()))
            if abs(gains[sense]) >= _LEAST_SENSE_SHIFT
        ]

    def _uses(self, sample: Sample) -> _WordUses:
        with_weight, taken = uses_of(sample.windows, sample.target.own_words, self._measurer.reader.contexts)
        target = sample.target.take(taken)
        return _WordUses(target, with_weight[:, :-1], with_weight[:, -1], sample.records[taken])

    def _labels(self, places: Array) -> Array:
        return self._division.codes[self._collection.records_at(places)]

    def _barred(self, target: Target, labels: Array) -> Array:
        """The common words that are the target itself, or are hardly used under these labels."""
        if labels.tobytes() not in self._rare_under:
            self._rare_under[labels.tobytes()] = self._survey.counts @ labels < _LEAST_NEIGHBOUR_USES
        return self._rare_under[labels.tobytes()] | np.isin(self._survey.words, target.own_words)


def _rate(frequency: int, tokens: float) -> float | None:
    return 1e6 * frequency / tokens if tokens else None


def _trend(before: float, after: float) -> str:
    if before <= _NEARLY_ABSENT * after:
        return "came"
    if after <= _NEARLY_ABSENT * before:
        return "went"
    if after > before:
        return "grew"
    return "shrank"
