"""Permuting the labels of independent units, within strata.

A *cell* is the part of one unit that has one label and lies in one stratum. Most units are a single cell, but a
speaker who appears on both sides has two.
"""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array, spans

_LEAST_BLOCKS_OF_A_KIND = 10
_PERMUTED_CELLS = 1 << 21  # at a time


class Cells(NamedTuple):
    """Each item's cell, and each cell's unit, stratum and label. Cells are in the order of their units."""

    of_item: Array
    units: Array
    strata: Array
    labels: Array

    @classmethod
    def of(cls, units: Array, strata: Array, labels: Array) -> "Cells":
        """From the unit, stratum and label of each item, all numbered from 0."""
        shape = tuple(int(numbers.max()) + 1 for numbers in (units, strata, labels))
        keys, of_item = np.unique(np.ravel_multi_index((units, strata, labels), shape), return_inverse=True)
        return cls(of_item, *np.unravel_index(keys, shape))

    def in_blocks(self, blocks: int, every_label_matters: bool) -> "Cells":
        """Pool very many units into about so many blocks of one size, at random among those of one label and stratum.

        If units are exchangeable then so are such blocks, and a test on them costs far less. The items of the result
        are these cells. If `every_label_matters`, even the rarest label is left with several blocks.
        """
        bounds = np.flatnonzero(np.diff(self.units, prepend=-1, append=-1))
        kinds = self.strata * (int(self.labels.max()) + 1) + self.labels
        kind_of_unit = kinds
        if len(bounds) - 1 < len(kinds):  # some unit has several cells, and is alike only to those with the same ones
            numbers: dict[bytes, int] = {}
            kind_of_unit = np.array(
                [numbers.setdefault(kinds[start:stop].tobytes(), len(numbers)) for start, stop in pairwise(bounds)]
            )
        _, kind_of_unit, sizes = np.unique(kind_of_unit, return_inverse=True, return_counts=True)
        # Rare kinds hold little of the evidence, so up to a twentieth of the units may be in blocks that fall short.
        ascending = np.sort(sizes)
        smallest = ascending[np.searchsorted(np.cumsum(ascending), len(kind_of_unit) / 20)]
        if every_label_matters:
            smallest = min(smallest, np.bincount(self.labels).min())
        block_size = max(1, min(len(kind_of_unit) // blocks, smallest // _LEAST_BLOCKS_OF_A_KIND))

        blocks_of_kind = np.maximum(1, np.rint(sizes / block_size).astype(np.int64))
        order = np.lexsort((np.random.default_rng(0).random(len(kind_of_unit)), kind_of_unit))
        block_of_unit = np.empty(len(order), np.int64)
        in_order = kind_of_unit[order]
        first_blocks = np.cumsum(blocks_of_kind) - blocks_of_kind
        block_of_unit[order] = first_blocks[in_order] + np.arange(len(order)) % blocks_of_kind[in_order]
        return Cells.of(np.repeat(block_of_unit, np.diff(bounds)), self.strata, self.labels)


def permuted_labels(cells: Cells, permutations: int) -> Array:
    """A row for each cell: its true label, and then its label in each permutation. They are the same on every run.

    Units whose cells lie in the same strata trade their labels, and a unit's own cells in one stratum trade places.
    So units with one label each are simply shuffled, and an author who writes on both sides swaps them.
    """
    bounds = np.flatnonzero(np.diff(cells.units, prepend=-1, append=-1))
    alike = defaultdict(list)
    for start, stop in pairwise(bounds.tolist()):
        alike[tuple(cells.strata[start:stop].tolist())].append(start)

    random = np.random.default_rng(0)
    labels = np.empty((len(cells.labels), 1 + permutations), np.uint8)
    labels[:, 0] = cells.labels
    for strata, starts in alike.items():
        members = np.add.outer(starts, np.arange(len(strata)))  # a row of cells for each unit
        for span in spans(permutations, max(1, _PERMUTED_CELLS // members.size)):
            partners = random.permuted(np.tile(np.arange(len(starts)), (span.stop - span.start, 1)), axis=1)
            traded = labels[members, 0][partners]
            for stratum in set(strata):
                within = np.flatnonzero(np.array(strata) == stratum)
                traded[:, :, within] = random.permuted(traded[:, :, within], axis=2)
            labels[members, 1 + span.start : 1 + span.stop] = traded.transpose(1, 2, 0)
    return labels
