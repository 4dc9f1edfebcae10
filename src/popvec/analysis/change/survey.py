"""Every common word measured, so that any word can be judged against those of like frequency."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from popvec.analysis.change.measure import Measurement, Measurer
from popvec.base.arrays import Array, normalised, spans
from popvec.base.errors import InputError
from popvec.base.progress import counted
from popvec.base.wording import option
from popvec.base.workspace import Workspace
from popvec.collection.windows import Sample
from popvec.stats.correlation import Peers

_PEERS = 200
# Below this specificity a word goes with anything, as function words do. Its mean use then has no direction to
# speak of, and the cosine between two such means is mostly chance.
_LEAST_SPECIFICITY = 0.03
_MOST_USES, _MOST_USES_IF_UNEVEN = 2000, 20_000
_TASK_WORDS = 64


class Measured(NamedTuple):
    """Arrays with an item for each of several words. A word that has nothing to compare has the distance NaN."""

    distances: Array
    sizes: Array
    specificities: Array
    means: Array  # each word's mean use, at length 1
    statistics: Array  # a column for each labelling, or none if the words were not tested

    @property
    def is_compared(self) -> Array:
        """Which of the words were used on both sides."""
        return ~np.isnan(self.distances)

    @property
    def discounts(self) -> Array:
        """From 0 for a word that goes with anything, up to 1."""
        return np.clip(self.specificities / _LEAST_SPECIFICITY, 0, 1)


class Scores(NamedTuple):
    """The discounted distance less the peers' median, and its percentile among the peers."""

    scores: Array
    percentiles: Array


class Survey:
    """`words` are the collection's numbers of those with `min_count` uses, commonest first."""

    def __init__(self, measurer: Measurer, min_count: int, tested: bool, workspace: Workspace) -> None:
        self.measurer = measurer
        collection, design = measurer.reader.collection, measurer.design
        self.tokens_by_label = np.bincount(
            design.division.codes[design.chosen], collection.lengths[design.chosen], len(design.division.labels)
        )
        # Of a common word a sample is enough. It must be larger where one group has little of the text.
        unevenness = self.tokens_by_label.mean() / self.tokens_by_label[self.tokens_by_label > 0].min()
        self.most_uses = int(min(_MOST_USES * max(1, unevenness / 2), _MOST_USES_IF_UNEVEN))

        self.words, self.counts = self._common_words(min_count)
        self.names = collection.words.take(self.words).strings()
        with workspace.progress.stage("Comparing", len(self.words)):
            batches = measurer.reader.of_words(self.words, design.chosen, self.most_uses, workspace)
            self.measured = self.measure(batches, len(self.words), tested, workspace)

    def measure(self, batches: Iterable[Sequence[Sample]], count: int, tested: bool, workspace: Workspace) -> Measured:
        """Measure `count` samples and, if they are `tested`, give their statistics under each permutation."""
        measurer = self.measurer
        labellings = measurer.design.labellings.shape[1] * tested
        found = Measured(
            np.full(count, np.nan),
            np.zeros(count),
            np.zeros(count),
            np.zeros((count, measurer.reader.contexts.table.shape[1] - 1), np.float32),
            np.zeros((count, labellings), np.float32),
        )

        def measure_some(first: int, samples: Sequence[Sample]) -> None:
            for at, sample in enumerate(samples, first):
                uses = measurer.uses(sample)
                if uses is None:
                    continue
                found.means[at] = normalised(uses.block_sums.sum(axis=0))
                measurement = measurer.measure(uses)
                if measurement is not None:
                    _record(found, at, measurement)
                    if tested:
                        found.statistics[at] = measurer.permutation_statistics(uses)

        done = 0
        for batch in batches:
            tasks = [(done + span.start, batch[span]) for span in spans(len(batch), _TASK_WORDS)]
            done += len(batch)
            workspace.each(lambda task: measure_some(*task), tasks)
            del batch, tasks  # before the next batch is read
        return found

    def scores(self, measured: Measured) -> Scores:
        """For words that were compared. If no common word was, they are one another's peers."""
        reference = self.measured if self.measured.is_compared.any() else measured
        compared = reference.is_compared
        peers = Peers(reference.sizes[compared], _PEERS)
        distances = reference.distances[compared]
        usual_for_peers = peers.medians(distances, reference.sizes[compared])
        peers_scores = distances * reference.discounts[compared] - usual_for_peers
        scores = measured.distances * measured.discounts - peers.medians(distances, measured.sizes)
        return Scores(scores, peers.percentiles(peers_scores, measured.sizes, scores))

    def score_per_distance(self, measured: Measured) -> Array:
        """How much each word's score moves with its distance."""
        return measured.discounts

    def _common_words(self, min_count: int) -> tuple[Array, Array]:
        """By falling frequency, with their counts under each label."""
        collection, division = self.measurer.reader.collection, self.measurer.design.division
        candidates = np.flatnonzero(collection.frequencies >= min_count)
        numbers = np.full(collection.words.size + 1, len(candidates), np.int32)
        numbers[candidates] = np.arange(len(candidates))
        # The last row takes the other words, and the first column the records that have no label.
        counts = np.zeros((len(candidates) + 1, len(division.labels) + 1), np.int64)
        for stretch in collection.stretches():
            rows = numbers[collection.tokens(stretch.start, stretch.stop)]
            cells = rows * np.int64(counts.shape[1]) + collection.by_token(division.codes + 1, stretch)
            counts += np.bincount(cells, minlength=counts.size).reshape(counts.shape)
        counts = counts[:-1, 1:]
        order = np.argsort(-counts.sum(axis=1), kind="stable")
        order = order[counts[order].sum(axis=1) >= min_count]
        if not len(order):
            raise InputError(
                f"No word occurs {counted(min_count, 'time')}. Lower {option('min_count')}, or give more text.",
                option="min_count",
            )
        return candidates[order], counts[order]


def _record(found: Measured, at: int, measurement: Measurement) -> None:
    found.distances[at] = measurement.distance
    found.sizes[at] = measurement.size
    found.specificities[at] = measurement.specificity
