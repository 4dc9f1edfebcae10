"""How far apart a word's uses lie on two sides of a text, once the drift of the whole text is taken out.

All of a period's text differs from another's, in topic and in style, and every word's contexts inherit that. A use
is a weighted sum of context vectors at length 1, so it inherits the text's own difference times the weight that went
into it. That much is subtracted, afresh for each permutation, which keeps the test exact.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse

from popvec.analysis.change.design import Design
from popvec.base.arrays import Array, normalised, spans, starts_of
from popvec.base.workspace import Workspace
from popvec.collection.targets import Target
from popvec.collection.uses import text_sums, uses_of
from popvec.collection.windows import Sample, WindowReader
from popvec.stats.mean_difference import CentredCells, Differences, mean_differences
from popvec.stats.resampling import StandardErrors, jackknife_errors

_JACKKNIFE_GROUPS = 20
_SIDE_CELLS = 1 << 22  # of the matrix of blocks by divisions, at a time


class WordUses(NamedTuple):
    """A target's uses, and their weighted sums in each block that has any.

    A unit with n uses gets the weight √n in all, so that one talkative speaker cannot decide the result.
    """

    target: Target
    vectors: Array
    weights: Array
    labels: Array
    units: Array  # the unit of each use, as its blocks number them
    blocks: Array
    block_sums: Array
    block_weights: Array
    inheritance: float  # how much of the text's drift a use takes on


class Measurement(NamedTuple):
    """A word at the contrast where its sides differ most, for their variance."""

    contrast: int
    sides: Array  # the mean use on each
    distance: float  # 1 less their cosine
    size: float  # half the harmonic mean of the sides' numbers of uses, which decides how noisy the distance is
    specificity: float  # the mean cosine between two uses: near 0 for a word that goes with anything


class Measurer:
    """Holds the text's own drift under every labelling."""

    def __init__(self, reader: WindowReader, design: Design, workspace: Workspace) -> None:
        self.reader = reader
        self.design = design
        sums = text_sums(reader.collection, design.block_of_record, reader.contexts, workspace)
        text = CentredCells.of(sums[:, :-1], np.maximum(sums[:, -1], 1e-6), design.blocks.strata)
        self._drift = self._differences(text, design.labellings[:, :1], design.contrasts).vectors
        self._permuted_drift = np.concatenate(
            [
                self._differences(text, design.labellings[:, span], design.tested_contrasts).vectors
                for span in self._labelling_spans(len(sums))
            ]
        )
        by_label = np.zeros((len(design.division.labels), sums.shape[1]))
        np.add.at(by_label, design.blocks.labels, sums)
        self.drift_by_label = by_label[:, :-1] / np.maximum(by_label[:, -1:], 1e-6) - text.mean

    def uses(self, sample: Sample) -> WordUses | None:
        """None if no occurrence has a context. The sample must lie within the design's records."""
        with_weight, taken = uses_of(sample.windows, sample.target.own_words, self.reader.contexts)
        if not len(taken):
            return None
        design, target = self.design, sample.target.take(taken)
        records = self.reader.collection.records_at(target.places)
        _, cell_of_use, uses_in_cell = np.unique(
            design.cell_of_record[records], return_inverse=True, return_counts=True
        )
        weights = uses_in_cell.astype(np.float32)[cell_of_use] ** -0.5

        block_of_use = design.block_of_record[records]
        order = np.argsort(block_of_use, kind="stable")
        blocks, uses_in_block = np.unique(block_of_use, return_counts=True)
        starts = starts_of(uses_in_block)
        sums = scipy.sparse.csr_array((weights[order], order, starts), (len(blocks), len(order))) @ with_weight
        block_weights = np.add.reduceat(weights[order], starts[:-1])
        return WordUses(
            target,
            with_weight[:, :-1],
            weights,
            design.blocks.labels[block_of_use],
            design.blocks.units[block_of_use],
            blocks,
            sums[:, :-1],
            block_weights,
            inheritance=float(sums[:, -1].sum() / block_weights.sum()),
        )

    def measure(self, uses: WordUses) -> Measurement | None:
        """None if no stratum has uses on two sides."""
        cells = self._centred(uses)
        differences = self._differences(cells, self.design.labellings[uses.blocks, :1], self.design.contrasts)
        if not differences.information.any():
            return None
        statistics = _statistics(differences, self._drift, uses.inheritance)
        contrast = int(np.where(differences.information > 0, statistics, -1).argmax())
        sides = self._side_means(uses, cells, differences, contrast, contrast)

        count, on_first_side = len(uses.labels), float(self.design.contrasts[contrast][uses.labels].sum())
        own_share = float(uses.weights @ uses.weights / uses.weights.sum() ** 2)  # of each use paired with itself
        specificity = (float(cells.mean @ cells.mean) - own_share) / (1 - own_share)
        return Measurement(contrast, sides, _distance(sides), on_first_side * (1 - on_first_side / count), specificity)

    def permutation_statistics(self, uses: WordUses) -> Array:
        """Under each labelling, the true one first: the largest of the contrasts' statistics."""
        cells, contrasts = self._centred(uses), self.design.tested_contrasts
        largest = []
        for span in self._labelling_spans(len(uses.blocks)):
            differences = self._differences(cells, self.design.labellings[uses.blocks, span], contrasts)
            drift = self._permuted_drift[span.start * len(contrasts) : span.stop * len(contrasts)]
            largest.append(_statistics(differences, drift, uses.inheritance).reshape(-1, len(contrasts)).max(axis=1))
        return np.concatenate(largest)

    def distance_error(self, uses: WordUses, contrast: int) -> StandardErrors:
        """By a jackknife over groups of units. There is none if a side rests on a single group."""
        design = self.design
        units = np.unique(design.blocks.units[uses.blocks], return_inverse=True)[1]
        first_labels = design.blocks.labels[uses.blocks][np.unique(units, return_index=True)[1]]
        ranks = np.argsort(np.argsort(first_labels, kind="stable"))  # so that each group has its share of each label
        groups = (ranks % _JACKKNIFE_GROUPS)[units]
        distances = []
        for group in range(int(groups.max()) + 1):
            kept = groups != group
            if not kept.any():
                return StandardErrors.unknown(1)
            rest = uses._replace(
                blocks=uses.blocks[kept], block_sums=uses.block_sums[kept], block_weights=uses.block_weights[kept]
            )
            cells = self._centred(rest)
            differences = self._differences(cells, design.labellings[rest.blocks, :1], design.contrasts[[contrast]])
            if not differences.information[0]:
                return StandardErrors.unknown(1)
            distances.append(_distance(self._side_means(rest, cells, differences, 0, contrast)))
        return jackknife_errors(np.array(distances)[:, None])

    def _centred(self, uses: WordUses) -> CentredCells:
        return CentredCells.of(uses.block_sums, uses.block_weights, self.design.blocks.strata[uses.blocks])

    def _differences(self, cells: CentredCells, labellings: Array, contrasts: Array) -> Differences:
        return mean_differences(cells, self.design.sides(labellings, contrasts))

    def _side_means(
        self, uses: WordUses, cells: CentredCells, differences: Differences, at: int, contrast: int
    ) -> Array:
        """The word's mean use, moved each way by the difference that is its own."""
        gap = differences.vectors[at] - uses.inheritance * self._drift[contrast]
        first_share = differences.first_shares[at]
        return np.array([cells.mean + (1 - first_share) * gap, cells.mean - first_share * gap])

    def _labelling_spans(self, blocks: int) -> list[slice]:
        columns = max(blocks, self.reader.contexts.table.shape[1]) * len(self.design.tested_contrasts)
        return spans(self.design.labellings.shape[1], max(1, _SIDE_CELLS // columns))


def _statistics(differences: Differences, drift: Array, inheritance: float) -> Array:
    """|difference - inheritance · drift|² / variance, so that being commoner on one side is no evidence."""
    gaps = differences.vectors - np.float32(inheritance) * drift
    squares = np.einsum("ij,ij->i", gaps, gaps)
    return np.where(differences.information > 0, squares / (differences.variances + 1e-9), 0)


def _distance(sides: Array) -> float:
    first, second = normalised(sides)
    return max(0.0, 1 - float(first @ second))
