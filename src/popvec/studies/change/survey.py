"""Every common word measured, so that any word can be judged against those of like frequency."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from popvec.corpus.targets import holds_only_a_number
from popvec.options.errors import InputError
from popvec.options.wording import counted, option
from popvec.runtime.arrays import Array, spans_by_size
from popvec.runtime.progress import Advance
from popvec.runtime.workspace import Workspace
from popvec.stats.correlation import Peers
from popvec.studies.change.measure import Measurer
from popvec.uses.vectors import is_large
from popvec.uses.windows import Sample

WINDOW, HALF_WEIGHT = 10, 1.5e-4  # these agree best with people's ratings of change
_PEERS = 200
# A word whose specificity is under this share of the usual goes with anything, as function words do. Its mean use
# then has no direction to speak of, and the cosine between two such means is mostly chance.
_LEAST_SPECIFICITY = 0.3
# The usual distance is this quantile of the peers'. It was set so that half of the words that people rate as changed
# stand out, and under a third of those that they rate as stable.
_USUAL_SHARE = 0.2
_WIDELY_DIFFERENT = 0.1  # two texts are so if the median word's distance exceeds chance by this share
_MOST_USES = 2000
_MOST_USES_IN_LARGE_TEXT = 1000
_MOST_USES_IF_UNEVEN = 20_000
_TASK_WORDS = 256
_TASK_CELLS = 1 << 21  # of the words' sums by block


class Measured(NamedTuple):
    """Arrays with an item for each of several words. A word that has nothing to compare has the distance NaN."""

    contrasts: Array
    distances: Array
    noises: Array
    sizes: Array
    specificities: Array
    means: Array  # each word's mean use, at length 1
    statistics: Array  # a column for each labelling, or none if the words were not tested

    def take(self, chosen: Array) -> "Measured":
        """Some of the words, without their mean uses."""
        arrays = self._replace(means=self.means[:, :0])
        return Measured(*(array[chosen] for array in arrays))

    @property
    def is_compared(self) -> Array:
        """Which of the words were used on both sides."""
        return ~np.isnan(self.distances)


class Standing(NamedTuple):
    """How words stand among their peers, the words of like frequency."""

    scores: Array  # the discounted distance, less what is `usual` for a word that has not changed
    usual: Array
    by_chance: Array  # the part of that which chance gives
    percentiles: Array  # of the score, among the peers'


class Survey:
    """`words` are the collection's numbers of those with `min_count` uses as evidence, commonest first."""

    def __init__(self, measurer: Measurer, min_count: int, tested: bool, workspace: Workspace) -> None:
        self.measurer = measurer
        collection, design = measurer.reader.collection, measurer.contrasts.design
        labels = design.division.codes
        self.tokens_by_label = np.bincount(labels + 1, design.text.lengths, len(design.division.labels) + 1)[1:]
        # Of a common word a sample is enough. It must be larger where one group has little of the text.
        unevenness = self.tokens_by_label.mean() / self.tokens_by_label[self.tokens_by_label > 0].min()
        most_uses = _MOST_USES_IN_LARGE_TEXT if is_large(collection) else _MOST_USES
        self.most_uses = int(min(most_uses * max(1, unevenness / 2), _MOST_USES_IF_UNEVEN))

        self.words, self.counts = self._common_words(min_count, workspace)
        self.names = collection.words.take(self.words).strings()
        with workspace.progress.stage("Comparing", len(self.words)) as advance:
            batches = measurer.reader.of_words(self.words, measurer.contrasts.blocks.chosen, self.most_uses, workspace)
            self.measured = measure_words(measurer, batches, len(self.words), tested, workspace, advance)

    def standing(self, measured: Measured) -> Standing:
        """For words that were compared. If no common word was, they are one another's peers."""
        reference = measured
        if self.measured.is_compared.any():
            reference = self.measured.take(np.flatnonzero(self.measured.is_compared))
        peers = Peers(reference.sizes, _PEERS)
        of_commoner_half = reference.specificities[reference.sizes >= np.median(reference.sizes)]
        least = max(_LEAST_SPECIFICITY * float(np.median(of_commoner_half)), 1e-9)

        # Where most words differ by no more than chance, a word that varies less than its peers need not outdo them.
        beyond_chance = float(np.median(reference.distances / np.maximum(reference.noises, 1e-12))) - 1
        is_all_chance = np.clip(1 - beyond_chance / _WIDELY_DIFFERENT, 0, 1)

        def standing(words: Measured) -> tuple[Array, Array, Array]:
            by_chance = peers.quantiles(reference.noises, words.sizes, 0.5)
            usual = np.maximum(peers.quantiles(reference.distances, words.sizes, _USUAL_SHARE), by_chance)
            quieter = np.maximum(by_chance - words.noises, 0) * is_all_chance
            usual, by_chance = usual - quieter, by_chance - quieter
            return words.distances * np.clip(words.specificities / least, 0, 1) - usual, usual, by_chance

        scores, usual, by_chance = standing(measured)
        return Standing(scores, usual, by_chance, peers.percentiles(standing(reference)[0], measured.sizes, scores))

    def side_frequencies(self, words: Array, contrasts: Array, workspace: Workspace) -> Array:
        """Each word's uses on the two sides of its contrast, repeated ones too."""
        design = self.measurer.contrasts.design
        # Records of one label and stratum lie on the same side of every contrast, and most strata are alike in that.
        pairs = design.division.codes + 1 + (design.strata.codes + 1) * np.int64(len(design.division.labels) + 1)
        _, examples, pairs = np.unique(pairs, return_index=True, return_inverse=True)
        sides = self.measurer.contrasts.side_of(examples[:, None], np.arange(len(self.measurer.contrasts.rows)))
        sides, kinds = np.unique(sides, axis=0, return_inverse=True)
        counts = design.text.counts_by_group(words, kinds[pairs], workspace)
        return np.column_stack([np.sum(counts * (sides.T[contrasts] == side), axis=1) for side in (0, 1)])

    def _common_words(self, min_count: int, workspace: Workspace) -> tuple[Array, Array]:
        """By falling frequency, with their counts under each label."""
        collection, division = self.measurer.reader.collection, self.measurer.contrasts.design.division
        candidates = np.flatnonzero(collection.frequencies >= min_count)
        counts = collection.counts_by_group(candidates, division.codes, workspace)
        counts = np.pad(counts, ((0, 0), (0, len(division.labels) - counts.shape[1])))
        order = np.argsort(-counts.sum(axis=1), kind="stable")
        order = order[counts[order].sum(axis=1) >= min_count]
        order = order[~holds_only_a_number(collection.words.take(candidates[order]).strings())]
        if not len(order):
            raise InputError(
                f"No word occurs {counted(min_count, 'time')}. Lower {option('min_count')}, or give more text.",
                option="min_count",
            )
        return candidates[order], counts[order]


def measure_words(
    measurer: Measurer,
    batches: Iterable[Sequence[Sample]],
    count: int,
    tested: bool,
    workspace: Workspace,
    advance: Advance = lambda _: None,
) -> Measured:
    """Measure `count` samples and, if they are `tested`, give their statistics under each permutation."""
    labellings = measurer.contrasts.labellings.shape[1] * tested
    found = Measured(
        np.zeros(count, np.int64),
        np.full(count, np.nan),
        np.zeros(count),
        np.zeros(count),
        np.zeros(count),
        np.zeros((count, measurer.reader.contexts.table.shape[1] - 1), np.float32),
        np.zeros((count, labellings), np.float32),
    )

    def measure_some(first: int, samples: Sequence[Sample]) -> None:
        these, sums = slice(first, first + len(samples)), measurer.block_sums(samples)
        measurements = measurer.measure(sums)
        for name in ("contrasts", "distances", "noises", "sizes", "specificities", "means"):
            getattr(found, name)[these] = getattr(measurements, name)
        if tested:
            found.statistics[these] = measurer.permutation_statistics(sums)

    blocks = measurer.contrasts.blocks.cells
    cells_in_a_row = found.means.shape[1] + 4 * int(blocks.strata.max())
    done = 0
    for batch in batches:
        uses = np.array([len(sample.windows) for sample in batch])
        cells = np.minimum(uses, len(blocks.labels)) * cells_in_a_row + uses * 2 * measurer.reader.window
        tasks = [(done + span.start, batch[span]) for span in spans_by_size(cells, _TASK_CELLS, _TASK_WORDS)]
        done += len(batch)
        for (_, samples), _ in zip(tasks, workspace.local(measure_some, tasks)):
            advance(len(samples))
        del batch, tasks  # before the next batch is read
    return found
