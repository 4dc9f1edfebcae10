"""Permuting the labels of independent units, within strata.

A *cell* is the part of one unit that has one label and lies in one stratum. Most units are a single cell, but a
speaker who appears on both sides has two.
"""

import math
from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array, spans

_LEAST_LABELLINGS = 40
_LEAST_BLOCKS_OF_A_SORT = 10
_MOST_BLOCKS = 4096
_PERMUTED_CELLS = 1 << 21  # at a time


class Cells(NamedTuple):
    """Each item's cell, and each cell's unit, stratum, label and kind. Cells are in the order of their units.

    A *kind* is one of a few values that lie within the groups, on no one of which a finding may rest.
    """

    of_item: Array
    units: Array
    strata: Array
    labels: Array
    kinds: Array

    @classmethod
    def of(cls, units: Array, strata: Array, labels: Array, kinds: Array | None = None) -> "Cells":
        """From the unit, stratum and label of each item, all numbered from 0. A cell is of its first item's kind."""
        shape = tuple(int(numbers.max()) + 1 for numbers in (units, strata, labels))
        keys, firsts, of_item = np.unique(np.ravel_multi_index((units, strata, labels), shape), True, True)
        own_kinds = np.zeros_like(keys) if kinds is None else kinds[firsts]
        return cls(of_item, units[firsts], strata[firsts], labels[firsts], own_kinds)

    @property
    def has_test(self) -> bool:
        """Whether the labels could lie in so many ways that the true way, or its mirror image, has a chance of 5%."""
        return self.log_labellings >= math.log(_LEAST_LABELLINGS) - 1e-9

    @property
    def log_labellings(self) -> float:
        """The logarithm of the number of ways in which `permuted_labels` can lay the labels."""
        bounds = np.flatnonzero(np.diff(self.units, prepend=-1, append=-1))
        by_unit = [(self.strata[start:stop], self.labels[start:stop]) for start, stop in pairwise(bounds.tolist())]
        alike = Counter(strata.tobytes() for strata, _ in by_unit)
        same = Counter((strata.tobytes(), labels.tobytes()) for strata, labels in by_unit)
        within = Counter(zip(self.units.tolist(), self.strata.tolist()))
        return sum(
            math.lgamma(count + 1) * sign
            for counts, sign in ((alike, 1), (same, -1), (within, 1))
            for count in counts.values()
        )

    def in_blocks(self, blocks: int, every_label_matters: bool) -> "Cells":
        """Pool very many units into about so many blocks of one size, at random among those of one sort.

        Units are of one sort if they have the same labels, strata and kinds. If units are exchangeable then so are
        such blocks, and a test on them costs far less. The items of the result are these cells. If
        `every_label_matters`, even the rarest label is left with several blocks.
        """
        bounds = np.flatnonzero(np.diff(self.units, prepend=-1, append=-1))
        sorts = (self.kinds * (int(self.strata.max()) + 1) + self.strata) * (int(self.labels.max()) + 1) + self.labels
        sort_of_unit = sorts
        if len(bounds) - 1 < len(sorts):  # some unit has several cells, and is alike only to those with the same ones
            numbers: dict[bytes, int] = {}
            sort_of_unit = np.array(
                [numbers.setdefault(sorts[start:stop].tobytes(), len(numbers)) for start, stop in pairwise(bounds)]
            )
        _, sort_of_unit, sizes = np.unique(sort_of_unit, return_inverse=True, return_counts=True)
        # Rare sorts hold little of the evidence, so up to a twentieth of the units may be in blocks that fall short.
        ascending = np.sort(sizes)
        smallest = ascending[np.searchsorted(np.cumsum(ascending), len(sort_of_unit) / 20)]
        if every_label_matters:
            smallest = min(smallest, np.bincount(self.labels).min())
        block_size = max(
            1, len(sort_of_unit) // _MOST_BLOCKS, min(len(sort_of_unit) // blocks, smallest // _LEAST_BLOCKS_OF_A_SORT)
        )

        blocks_of_sort = np.maximum(1, np.rint(sizes / block_size).astype(np.int64))
        order = np.lexsort((np.random.default_rng(0).random(len(sort_of_unit)), sort_of_unit))
        block_of_unit = np.empty(len(order), np.int64)
        in_order = sort_of_unit[order]
        first_blocks = np.cumsum(blocks_of_sort) - blocks_of_sort
        block_of_unit[order] = first_blocks[in_order] + np.arange(len(order)) % blocks_of_sort[in_order]
        return Cells.of(np.repeat(block_of_unit, np.diff(bounds)), self.strata, self.labels, self.kinds)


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
