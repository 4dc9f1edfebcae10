"""How far apart a word's uses lie on two sides of a text, once the drift of the whole text is taken out.

All of a period's text differs from another's, in topic and in style, and every word's contexts inherit that. A use
is a weighted sum of context vectors at length 1, so it inherits the text's own difference times the weight that went
into it. That much is subtracted, afresh for each permutation, which keeps the test exact.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array, aligned_zeros, normalised, scratch, spans, starts_of
from popvec.runtime.workspace import Workspace
from popvec.stats.regression import sum_by_unit
from popvec.stats.two_samples import CentredCells, Differences, mean_differences
from popvec.studies.change.contrasts import Contrasts, first_sides
from popvec.studies.change.permutation_kernels import AXES, largest_statistics
from popvec.uses.vectors import distance_weights, is_large, text_sums, without_own_words
from popvec.uses.windows import Sample, WindowReader

# The permutations take most of the time. Among senators, 150 axes find half as many words again as 50 do, and more add
# nothing.
_TESTED_AXES = 150
_TESTED_AXES_IN_LARGE_TEXT = 32
_FEW_USES = 5
_LIKE_LATER = 0.5  # how far a period's mean use must reach along the later one, to show it
_FEW_CONTRASTS = 3  # for these, BLAS's product with each contrast is quicker than a kernel's sum of each label
_SIDE_CELLS = 1 << 20  # of the matrix of blocks by divisions, at a time


class BlockSums(NamedTuple):
    """Several words' weighted uses, summed in each block that has any. Rows are padded with blocks of weight 0."""

    blocks: Array  # words by blocks
    sums: Array  # words by blocks by coordinates
    weights: Array
    counts: Array  # of uses
    inheritance: Array  # for each word, how much of the text's drift a use takes on
    own_share: Array  # for each word, the part of its mean use's squared length that is each use paired with itself


class Measurements(NamedTuple):
    """Each of several words, at the contrast where its sides differ most for their variance."""

    contrasts: Array
    sides: Array  # the mean use on each
    distances: Array  # 1 less their cosine; NaN for a word that no stratum has on two sides
    noises: Array  # the distance that chance alone would give
    sizes: Array  # half the harmonic mean of the sides' numbers of uses, which decides how noisy the distance is
    specificities: Array  # the mean cosine between two uses: near 0 for a word that goes with anything
    means: Array  # the mean use, at length 1


def _eligible(is_possible: Array, smaller_sides: Array) -> Array:
    """The contrasts that may be a word's best. One or two odd uses in a small group should not decide that."""
    is_founded = is_possible & (smaller_sides >= _FEW_USES)
    return np.where(is_founded.any(axis=1, keepdims=True), is_founded, is_possible)


def _padded(rows: Array) -> Array:
    padded = aligned_zeros((len(rows), AXES), np.float32)
    padded[:, : rows.shape[1]] = rows
    return padded


class Measurer:
    """Holds the text's own drift under every labelling.

    `without_a_kind`, each word is measured without the kind of block that does most to set its sides apart.
    """

    def __init__(
        self, reader: WindowReader, contrasts: Contrasts, workspace: Workspace, without_a_kind: bool = False
    ) -> None:
        self.reader = reader
        self.contrasts = contrasts
        self._without_a_kind = without_a_kind
        self._tested_axes = _TESTED_AXES_IN_LARGE_TEXT if is_large(reader.collection) else _TESTED_AXES
        if len(contrasts.tested) > _FEW_CONTRASTS:
            self._tested_axes = AXES
        sums = text_sums(reader.collection, contrasts.blocks.of_record, reader.contexts, workspace)
        if self._without_a_kind:  # each kind's own drift is taken out, so that what is left is the same without any one
            by_kind = sum_by_unit(sums, contrasts.blocks.cells.kinds)
            means = by_kind[:, :-1] / np.maximum(by_kind[:, -1:], 1e-6)
            self._drift_of_kinds = means - np.average(means, 0, by_kind[:, -1])
            sums = sums.copy()
            sums[:, :-1] -= sums[:, -1:] * self._drift_of_kinds[contrasts.blocks.cells.kinds]
        text = CentredCells.of(sums[:, :-1], sums[:, -1], contrasts.blocks.cells.strata)
        self._drift = self._differences(text, contrasts.labellings[:, :1], contrasts.rows).vectors
        leading = CentredCells.of(sums[:, :-1][:, : self._tested_axes], sums[:, -1], contrasts.blocks.cells.strata)
        permuted = [
            self._differences(leading, contrasts.labellings[:, span], contrasts.tested).vectors
            for span in self._labelling_spans(len(sums))
        ]
        self._permuted_drift = np.concatenate(permuted, axis=1)
        by_label = np.zeros((len(contrasts.rows.T), sums.shape[1]))
        np.add.at(by_label, contrasts.blocks.cells.labels, sums)
        self.drift_by_label = by_label[:, :-1] / np.maximum(by_label[:, -1:], 1e-6) - text.mean

    def use_weights(self, records: Array) -> Array:
        """A unit with n uses of a word gets the weight √n in all, so that one talkative speaker cannot decide."""
        _, cells, uses = np.unique(
            self.contrasts.blocks.cell_of_record[records], return_inverse=True, return_counts=True
        )
        return uses.astype(np.float32)[cells] ** -0.5

    def block_sums(self, samples: Sequence[Sample]) -> BlockSums:
        """The samples must lie within the design's records. Their uses are weighted as by `use_weights`."""
        from popvec.uses import use_kernels

        contrasts, contexts, block_count = self.contrasts, self.reader.contexts, len(self.contrasts.blocks.cells.labels)
        sizes = np.array([len(sample.windows) for sample in samples])
        records = np.concatenate([sample.records for sample in samples], dtype=np.int32)
        windows, left_out = zip(*map(self._without_target, samples))

        blocks = np.zeros((len(samples), max(1, min(sizes.max(), block_count))), np.int64)
        places, factors = np.empty(len(records), np.int64), np.empty(len(records), np.float32)
        tallies = (
            scratch("uses in cells", len(contrasts.blocks.cell_of_record), np.int32),
            np.zeros(block_count, np.int32),
        )
        of_record = contrasts.blocks.cell_of_record, contrasts.blocks.of_record
        longest = use_kernels.group_uses(starts_of(sizes), records, *of_record, *tallies, blocks, places, factors)
        blocks = blocks[:, : max(1, longest)]

        by_distance = distance_weights(self.reader.window)
        sums = np.zeros((*blocks.shape, contexts.width - 1), np.float32)
        totals = np.zeros((*blocks.shape, 4), np.float32)
        use_kernels.sum_uses(
            np.concatenate(
                windows, out=scratch("windows", len(records) * len(by_distance), np.int32).reshape(-1, len(by_distance))
            ),
            by_distance,
            *contexts.in_bytes,
            np.repeat(np.array(left_out, np.int32), sizes),
            np.repeat(np.arange(len(samples)) * blocks.shape[1], sizes) + places,
            factors,
            *contexts.room_for_sums(len(by_distance)),
            sums.reshape(blocks.size, -1),
            totals.reshape(blocks.size, -1),
        )
        context_weights, weights, squared_weights, counts = np.moveaxis(totals, -1, 0)
        total_weights = np.maximum(weights.sum(axis=1), 1e-12)
        inheritance, own_share = (
            context_weights.sum(axis=1) / total_weights,
            squared_weights.sum(axis=1) / total_weights**2,
        )
        words = BlockSums(blocks, sums, weights, counts, inheritance, own_share)
        return self._without_leading_kinds(words) if self._without_a_kind else words

    def _without_leading_kinds(self, words: BlockSums) -> BlockSums:
        """A kind that is the whole of one side cannot be left out."""
        cells = self.contrasts.blocks.cells
        kinds, inherited = cells.kinds[words.blocks], words.weights * words.inheritance[:, None]
        words.sums[...] -= inherited[..., None] * self._drift_of_kinds[kinds]
        measured = self.measure(words)
        is_first = self.contrasts.rows[measured.contrasts[:, None], cells.labels[words.blocks]]
        leaning = np.vecdot(self._centred(words).residuals, (measured.sides[:, 0] - measured.sides[:, 1])[:, None])
        centred = is_first - np.average(is_first, 1, words.weights + 1e-12, keepdims=True)
        is_kind = np.arange(cells.kinds.max() + 1)[:, None] == cells.kinds
        support = np.einsum("wb,kwb->wk", leaning * centred, is_kind[:, words.blocks])
        others_on_first_side = self.contrasts.rows[:, cells.labels] @ ~is_kind.T
        can_go = (others_on_first_side > 0) & (others_on_first_side < np.sum(~is_kind, axis=1))
        is_kept = kinds != np.where(can_go[measured.contrasts], support, -np.inf).argmax(axis=1, keepdims=True)
        return words._replace(
            sums=words.sums * is_kept[..., None], weights=words.weights * is_kept, counts=words.counts * is_kept
        )

    def measure(self, words: BlockSums) -> Measurements:
        """At each word's best contrast."""
        contrasts, each = self.contrasts, np.arange(len(words.blocks))
        cells = self._centred(words)
        is_first = first_sides(contrasts.labellings[words.blocks, :1], contrasts.rows)
        differences = mean_differences(cells, is_first)
        statistics = differences.wald_statistics(self._drift, words.inheritance[:, None])
        smaller_sides, sizes = self._compared_uses(words, is_first)
        is_eligible = _eligible(differences.scales > 0, smaller_sides)
        best = np.where(is_eligible, statistics, -1).argmax(axis=1)
        if contrasts.in_time_order and len(contrasts.rows) > 1:
            best = self._change_points(words, differences, statistics, is_eligible)

        # Each side is the word's mean use, moved by its share of the difference that is the word's own.
        scales, first_shares = differences.scales[each, best, None], differences.first_shares[each, best, None]
        gaps = differences.totals[each, :, best] * scales - words.inheritance[:, None] * self._drift.T[best]
        sides = np.stack([cells.mean + (1 - first_shares) * gaps, cells.mean - first_shares * gaps], axis=1)
        distances = np.maximum(1 - np.vecdot(normalised(sides[:, 0]), normalised(sides[:, 1])), 0)

        specificities = (np.vecdot(cells.mean, cells.mean) - words.own_share) / np.maximum(1 - words.own_share, 1e-6)
        return Measurements(
            best,
            sides,
            np.where(scales[:, 0] > 0, distances, np.nan),
            distances / np.maximum(statistics[each, best], 1e-9),
            sizes[each, best],
            specificities,
            normalised(cells.mean),
        )

    def _change_points(
        self, words: BlockSums, differences: Differences, statistics: Array, is_eligible: Array
    ) -> Array:
        """For each word, the split that explains most of its uses, before a period that shows the later use."""
        is_label = (
            self.contrasts.blocks.cells.labels[words.blocks][:, None]
            == np.arange(1, self.contrasts.rows.shape[1])[:, None]
        )
        uses, weights = (np.vecdot(is_label, array[:, None]) for array in (words.counts, words.weights))
        sums = is_label.astype(np.float32) @ words.sums
        later_sums, later_weights = (np.cumsum(array[:, ::-1], axis=1)[:, ::-1] for array in (sums, weights))
        is_like_later = (
            np.vecdot(sums, later_sums) * later_weights >= _LIKE_LATER * np.vecdot(later_sums, later_sums) * weights
        )
        for shows_it in (uses > 0, uses >= _FEW_USES, is_like_later):
            is_eligible = np.where(
                (is_eligible & shows_it).any(axis=1, keepdims=True), is_eligible & shows_it, is_eligible
            )
        explained = (statistics - 1) * differences.variances / np.maximum(differences.scales, 1e-12)
        return np.where(is_eligible, explained, -np.inf).argmax(axis=1)

    def permutation_statistics(self, words: BlockSums) -> Array:
        """For each word and each labelling, the true one first: the largest of the contrasts' statistics."""
        labellings, contrasts = self.contrasts.labellings, self.contrasts.tested
        cells = self._centred(words._replace(sums=words.sums[..., : self._tested_axes]))
        largest = np.empty((len(words.blocks), labellings.shape[1]), np.float32)
        width = words.blocks.shape[1]
        if len(contrasts) > _FEW_CONTRASTS:
            return self._by_labels(words, cells, largest)
        for span in self._labelling_spans(width):
            drift = self._permuted_drift[:, span.start * len(contrasts) : span.stop * len(contrasts)]
            # A few words at a time, so that their arrays stay in the cache.
            for few in spans(len(largest), max(1, _SIDE_CELLS // (2 * drift.shape[1] * max(width, len(drift))))):
                their_cells = CentredCells(*(array[few] for array in cells))
                differences = mean_differences(their_cells, self._permuted_sides(words.blocks[few], span))
                statistics = differences.wald_statistics(drift, words.inheritance[few, None])
                largest[few, span] = statistics.reshape(len(statistics), -1, len(contrasts)).max(axis=2)
        return largest

    def _by_labels(self, words: BlockSums, cells: CentredCells, largest: Array) -> Array:
        contrasts, (labellings, drift, drift_squares) = self.contrasts.tested, self._by_labelling
        # Each stratum's weight and squares lie side by side.
        pairs = cells.by_stratum.reshape(len(largest), 2, -1, words.blocks.shape[1]).transpose(0, 3, 2, 1)
        by_stratum = np.ascontiguousarray(pairs, np.float32).reshape(words.blocks.size, -1)
        residuals = _padded(cells.residuals.reshape(words.blocks.size, -1))
        labels = contrasts.shape[1]
        last_labels = labels - 1 - contrasts[:, ::-1].argmax(axis=1)
        sums = aligned_zeros((labels, AXES), np.float32), np.empty((labels + 1, by_stratum.shape[1]), np.float32)
        arrangement = np.ascontiguousarray(words.blocks), labellings, last_labels, bool(contrasts[-1, 0])
        largest_statistics(residuals, by_stratum, *arrangement, drift, drift_squares, words.inheritance, *sums, largest)
        return largest

    @functools.cached_property
    def _by_labelling(self) -> tuple[Array, Array, Array]:
        drift = _padded(self._permuted_drift.T)
        return np.ascontiguousarray(self.contrasts.labellings.T), drift, np.vecdot(drift, drift)

    def _compared_uses(self, words: BlockSums, is_first: Array) -> tuple[Array, Array]:
        """For each word and contrast, the uses on its smaller side, and its size as in `Measurements`.

        Uses count only in strata that have the word on both sides.
        """
        strata = self.contrasts.blocks.cells.strata
        by_stratum = (strata[words.blocks][:, None] == np.arange(strata.max() + 1)[:, None]) * words.counts[:, None]
        first = by_stratum @ is_first
        both = by_stratum.sum(axis=2, keepdims=True)
        second = both - first
        smaller_sides = np.minimum((first * (second > 0)).sum(axis=1), (second * (first > 0)).sum(axis=1))
        return smaller_sides, (first * second / np.maximum(both, 1)).sum(axis=1)

    @functools.cached_property
    def _all_sides(self) -> Array:
        return first_sides(self.contrasts.labellings, self.contrasts.tested)

    def _permuted_sides(self, blocks: Array, span: slice) -> Array:
        """With few blocks the sides of all are worked out once, and a word only copies its rows."""
        labellings, contrasts = self.contrasts.labellings, self.contrasts.tested
        if labellings.size * len(contrasts) <= 8 * _SIDE_CELLS:
            return self._all_sides[:, span.start * len(contrasts) : span.stop * len(contrasts)][blocks]
        return first_sides(labellings[blocks, span], contrasts)

    def _without_target(self, sample: Sample) -> tuple[Array, int]:
        """The windows, and a row that is to be left out of them. One word's is left to the kernel, which is quicker."""
        contexts, own_words = self.reader.contexts, sample.target.own_words
        if len(own_words) == 1:
            return sample.windows, contexts.rows[own_words[0]]
        return without_own_words(sample.windows, own_words, contexts), contexts.nothing

    def _centred(self, words: BlockSums) -> CentredCells:
        room = scratch("residuals", words.sums.size, np.float32).reshape(words.sums.shape)
        return CentredCells.of(words.sums, words.weights, self.contrasts.blocks.cells.strata[words.blocks], room)

    def _differences(self, cells: CentredCells, labellings: Array, contrasts: Array) -> Differences:
        return mean_differences(cells, first_sides(labellings, contrasts))

    def _labelling_spans(self, blocks: int) -> list[slice]:
        columns = max(blocks, self._tested_axes) * len(self.contrasts.tested)
        return spans(self.contrasts.labellings.shape[1], max(1, _SIDE_CELLS // columns))
