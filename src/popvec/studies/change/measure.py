"""How far apart a word's uses lie on two sides of a text, once the drift of the whole text is taken out.

All of a period's text differs from another's, in topic and in style, and every word's contexts inherit that. A use
is a weighted sum of context vectors at length 1, so it inherits the text's own difference times the weight that went
into it. That much is subtracted, afresh for each permutation, which keeps the test exact.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popvec.corpus.design import Design
from popvec.corpus.uses import distance_weights, is_large, text_sums, without_own_words
from popvec.corpus.windows import Sample, WindowReader
from popvec.runtime.arrays import Array, aligned_zeros, normalised, scratch, spans, starts_of
from popvec.runtime.workspace import Workspace
from popvec.stats.resampling import StandardErrors, jackknife_errors
from popvec.stats.two_samples import CentredCells, Differences, mean_differences
from popvec.studies.change.permutation_kernels import AXES, largest_statistics

_JACKKNIFE_GROUPS = 20
# The permutations take most of the time. Among senators, 150 axes find half as many words again as 50 do, and more add
# nothing.
_TESTED_AXES = 150
_TESTED_AXES_IN_LARGE_TEXT = 32
_FEW_USES = 5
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
    cells: Array  # for each word, how many it is used in


class Measurements(NamedTuple):
    """Each of several words, at the contrast where its sides differ most for their variance."""

    contrasts: Array
    sides: Array  # the mean use on each
    distances: Array  # 1 less their cosine; NaN for a word that no stratum has on two sides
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
    """Holds the text's own drift under every labelling."""

    def __init__(self, reader: WindowReader, design: Design, workspace: Workspace) -> None:
        self.reader = reader
        self.design = design
        self._tested_axes = _TESTED_AXES_IN_LARGE_TEXT if is_large(reader.collection) else _TESTED_AXES
        if len(design.tested_contrasts) > _FEW_CONTRASTS:
            self._tested_axes = AXES
        sums = text_sums(reader.collection, design.block_of_record, reader.contexts, workspace)
        text = CentredCells.of(sums[:, :-1], sums[:, -1], design.blocks.strata)
        self._drift = self._differences(text, design.labellings[:, :1], design.contrasts).vectors
        leading = CentredCells.of(sums[:, :-1][:, : self._tested_axes], sums[:, -1], design.blocks.strata)
        permuted = [
            self._differences(leading, design.labellings[:, span], design.tested_contrasts).vectors
            for span in self._labelling_spans(len(sums))
        ]
        self._permuted_drift = np.concatenate(permuted, axis=1)
        by_label = np.zeros((len(design.division.labels), sums.shape[1]))
        np.add.at(by_label, design.blocks.labels, sums)
        self.drift_by_label = by_label[:, :-1] / np.maximum(by_label[:, -1:], 1e-6) - text.mean

    def use_weights(self, records: Array) -> Array:
        """A unit with n uses of a word gets the weight √n in all, so that one talkative speaker cannot decide."""
        _, cells, uses = np.unique(self.design.cell_of_record[records], return_inverse=True, return_counts=True)
        return uses.astype(np.float32)[cells] ** -0.5

    def block_sums(self, samples: Sequence[Sample]) -> BlockSums:
        """The samples must lie within the design's records. Their uses are weighted as by `use_weights`."""
        from popvec.corpus import use_kernels

        design, contexts, block_count = self.design, self.reader.contexts, len(self.design.blocks.labels)
        sizes = np.array([len(sample.windows) for sample in samples])
        records = np.concatenate([sample.records for sample in samples], dtype=np.int32)
        windows, left_out = zip(*map(self._without_target, samples))

        blocks = np.zeros((len(samples), max(1, min(sizes.max(), block_count))), np.int64)
        places, factors = np.empty(len(records), np.int64), np.empty(len(records), np.float32)
        tallies = scratch("uses in cells", len(design.cell_of_record), np.int32), np.zeros(block_count, np.int32)
        of_record = design.cell_of_record, design.block_of_record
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
        return BlockSums(blocks, sums, weights, counts, inheritance, own_share, squared_weights.sum(axis=1))

    def measure(self, words: BlockSums, contrast: int | None = None) -> Measurements:
        """At one contrast, or else at each word's best."""
        design, each = self.design, np.arange(len(words.blocks))
        cells = self._centred(words)
        is_first = design.sides(design.labellings[words.blocks, :1], design.contrasts)
        differences = mean_differences(cells, is_first)
        statistics = differences.wald_statistics(self._drift, words.inheritance[:, None])
        smaller_sides, sizes = self._compared_uses(words, is_first)
        is_eligible = _eligible(differences.scales > 0, smaller_sides)
        best = np.where(is_eligible, statistics, -1).argmax(axis=1)
        if contrast is not None:
            best[:] = contrast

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
            sizes[each, best],
            specificities,
            normalised(cells.mean),
        )

    def permutation_statistics(self, words: BlockSums) -> Array:
        """For each word and each labelling, the true one first: the largest of the contrasts' statistics."""
        labellings, contrasts = self.design.labellings, self.design.tested_contrasts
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
        contrasts, (labellings, drift, drift_squares) = self.design.tested_contrasts, self._by_labelling
        # Each stratum's weight and squares lie side by side.
        pairs = cells.by_stratum.reshape(len(largest), 2, -1, words.blocks.shape[1]).transpose(0, 3, 2, 1)
        by_stratum = np.ascontiguousarray(pairs, np.float32).reshape(words.blocks.size, -1)
        residuals = _padded(cells.residuals.reshape(words.blocks.size, -1))
        labels = contrasts.shape[1]
        last_labels = labels - 1 - contrasts[:, ::-1].argmax(axis=1)
        sums = aligned_zeros((labels, AXES), np.float32), np.empty((labels + 1, by_stratum.shape[1]), np.float32)
        design = np.ascontiguousarray(words.blocks), labellings, last_labels, bool(contrasts[-1, 0])
        largest_statistics(residuals, by_stratum, *design, drift, drift_squares, words.inheritance, *sums, largest)
        return largest

    @functools.cached_property
    def _by_labelling(self) -> tuple[Array, Array, Array]:
        drift = _padded(self._permuted_drift.T)
        return np.ascontiguousarray(self.design.labellings.T), drift, np.vecdot(drift, drift)

    def distance_error(self, word: BlockSums, contrast: int) -> StandardErrors:
        """For one word, by a jackknife over groups of units. There is none if a side rests on a single group."""
        blocks = self.design.blocks
        _, first_blocks, units = np.unique(blocks.units[word.blocks[0]], return_index=True, return_inverse=True)
        # Units are taken in the order of their labels, so that each group has its share of each.
        ranks = np.argsort(np.argsort(blocks.labels[word.blocks[0, first_blocks]], kind="stable"))
        groups = (ranks % _JACKKNIFE_GROUPS)[units]
        is_kept = groups != np.arange(groups.max() + 1)[:, None]
        copies = BlockSums(*(np.repeat(array, len(is_kept), axis=0) for array in word))
        replicates = copies._replace(sums=copies.sums * is_kept[..., None], weights=copies.weights * is_kept)
        distances = self.measure(replicates, contrast).distances
        if np.isnan(distances).any():
            return StandardErrors.unknown(1)
        return jackknife_errors(distances[:, None].astype(np.float64))

    def _compared_uses(self, words: BlockSums, is_first: Array) -> tuple[Array, Array]:
        """For each word and contrast, the uses on its smaller side, and its size as in `Measurements`.

        Uses count only in strata that have the word on both sides.
        """
        strata = self.design.blocks.strata
        by_stratum = (strata[words.blocks][:, None] == np.arange(strata.max() + 1)[:, None]) * words.counts[:, None]
        first = by_stratum @ is_first
        both = by_stratum.sum(axis=2, keepdims=True)
        second = both - first
        smaller_sides = np.minimum((first * (second > 0)).sum(axis=1), (second * (first > 0)).sum(axis=1))
        return smaller_sides, (first * second / np.maximum(both, 1)).sum(axis=1)

    @functools.cached_property
    def _all_sides(self) -> Array:
        return self.design.sides(self.design.labellings, self.design.tested_contrasts)

    def _permuted_sides(self, blocks: Array, span: slice) -> Array:
        """With few blocks the sides of all are worked out once, and a word only copies its rows."""
        labellings, contrasts = self.design.labellings, self.design.tested_contrasts
        if labellings.size * len(contrasts) <= 8 * _SIDE_CELLS:
            return self._all_sides[:, span.start * len(contrasts) : span.stop * len(contrasts)][blocks]
        return self.design.sides(labellings[blocks, span], contrasts)

    def _without_target(self, sample: Sample) -> tuple[Array, int]:
        """The windows, and a row that is to be left out of them. One word's is left to the kernel, which is quicker."""
        contexts, own_words = self.reader.contexts, sample.target.own_words
        if len(own_words) == 1:
            return sample.windows, contexts.rows[own_words[0]]
        return without_own_words(sample.windows, own_words, contexts), contexts.nothing

    def _centred(self, words: BlockSums) -> CentredCells:
        return CentredCells.of(words.sums, words.weights, self.design.blocks.strata[words.blocks])

    def _differences(self, cells: CentredCells, labellings: Array, contrasts: Array) -> Differences:
        return mean_differences(cells, self.design.sides(labellings, contrasts))

    def _labelling_spans(self, blocks: int) -> list[slice]:
        columns = max(blocks, self._tested_axes) * len(self.design.tested_contrasts)
        return spans(self.design.labellings.shape[1], max(1, _SIDE_CELLS // columns))
