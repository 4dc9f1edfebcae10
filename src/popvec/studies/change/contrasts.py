"""The ways in which a design's labels are divided into two sides, as they truly lie and under each shuffle."""

import functools

import numpy as np

from popvec.corpus.columns import ABSENT
from popvec.design.design import Blocks, Design
from popvec.options.wording import option
from popvec.runtime.arrays import Array
from popvec.runtime.memory import check_fits
from popvec.stats.permutation import permuted_labels

_BLOCKS = 128  # many thousands of units are pooled into about so many
_MOST_TESTED_SPLITS = 24


class Contrasts:
    """Periods are split at each point into earlier and later. Of three groups or more, each is set against the rest.

    `rows` has one for each contrast, with 1 for each label of its first side. `labellings` has each block's true
    label, and then its label in each shuffle.
    """

    def __init__(self, design: Design, blocks: Blocks, in_time_order: bool, shuffles: int) -> None:
        self.design, self.blocks, self.in_time_order = design, blocks, in_time_order
        size = len(blocks.cells.labels) * (shuffles + 8 * int(blocks.cells.strata.max()))
        remedy = f"Lower {option('shuffles')}, or name a {option('unit')}."
        check_fits(size, f"Shuffles of {len(blocks.cells.labels):,} units", remedy)
        self.labellings = permuted_labels(blocks.cells, shuffles)

        count = len(design.division.labels)
        self.rows = np.eye(count, dtype=np.float32)
        if in_time_order or count == 2:
            self.rows = np.tri(count - 1, count, dtype=np.float32)
        self.tested = self.rows
        if in_time_order and len(self.rows) > _MOST_TESTED_SPLITS:
            self.tested = self.rows[np.linspace(0, len(self.rows) - 1, _MOST_TESTED_SPLITS).round().astype(int)]

    @classmethod
    def of(cls, design: Design, in_time_order: bool, shuffles: int) -> list["Contrasts"]:
        """For each of the design's sets of units."""
        return [cls(design, blocks, in_time_order, shuffles) for blocks in design.blocks(_BLOCKS, not in_time_order)]

    def side_of(self, records: Array, contrasts: Array | int) -> Array:
        """Each record's side, 0 or 1, in its contrast; or ABSENT if its stratum has no text on the other side."""
        labels = self.design.division.codes[records]
        is_compared = (labels != ABSENT) & self._has_both_sides[self.design.strata.codes[records], contrasts]
        return np.where(is_compared, self.rows[contrasts, labels] == 0, ABSENT)

    @functools.cached_property
    def _has_both_sides(self) -> Array:
        """For each stratum and each contrast."""
        labels, strata = self.design.division.codes, self.design.strata.codes
        has_label = np.zeros((int(strata.max()) + 1, self.rows.shape[1]), np.float32)
        has_label[strata[labels != ABSENT], labels[labels != ABSENT]] = 1
        return (has_label @ self.rows.T > 0) & (has_label @ (1 - self.rows).T > 0)


def first_sides(labels: Array, contrasts: Array) -> Array:
    """From a row of labels for each block, a column for each labelling and contrast: 1 on the first side."""
    return np.take(contrasts.T, labels, axis=0).reshape(*labels.shape[:-1], -1)
