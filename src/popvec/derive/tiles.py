"""Sparse matrices in the layout that `product_kernels` multiply."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popvec.counts.rows import Rows
from popvec.counts.shard import PackedRows, check_unpacked
from popvec.derive import product_kernels as kernels
from popvec.derive.product_kernels import BLOCK
from popvec.derive.weighting import RootFactors
from popvec.runtime.arrays import Array, scratch, starts_of


class Tiles(NamedTuple):
    """A sparse matrix cut into blocks of columns. `starts` has a place for each block and, within it, each row."""

    starts: Array
    entries: Array


def blocks_in(columns: int) -> int:
    """How many blocks it takes to hold so many columns."""
    return -(-columns // BLOCK)


class TileBuilder:
    """Takes rows in order, and keeps the weights whose absolute value exceeds `floor`."""

    def __init__(self, rows: int, columns: int, most_entries: int, floor: float = 0.0) -> None:
        self._rows = rows
        self._blocks = blocks_in(columns)
        self._floor = floor
        self._starts = np.zeros(rows * self._blocks + 1, np.uint32)
        self._entries = scratch("tiles", most_entries + 1, np.uint32)
        self._rows_added = 0

    def add_weights(self, rows: Rows) -> None:
        """Append rows that are weighted already."""
        kernels.tile_rows(*rows, self._floor, self._blocks, self._starts_for(len(rows.starts) - 1), self._entries)

    def add_counts(self, rows: PackedRows, factors: RootFactors) -> None:
        """Append rows with the default weighting. Each is unpacked, weighted and tiled while it is in the cache."""
        weights = scratch("weights", len(rows.values), np.float32)
        starts = self._starts_for(len(rows.sizes))
        check_unpacked(
            kernels.tile_root_weights(*rows, *factors, weights, self._floor, self._blocks, starts, self._entries)
        )

    def finish(self) -> Tiles:
        """The tiles, which lie in this thread's scratch."""
        tiles = Tiles(np.empty_like(self._starts), scratch("tiles by block", int(self._starts[-1]), np.uint32))
        kernels.order_by_block(self._starts, self._entries, self._rows, *tiles)
        return tiles

    def _starts_for(self, rows: int) -> Array:
        """The place of the next rows' tiles, which now count as added."""
        starts = self._starts[self._rows_added * self._blocks :]
        self._rows_added += rows
        return starts


def transposed(tiles: Tiles, rows: int, stripes: list[slice]) -> list[Tiles]:
    """Each stripe of columns, as rows. A stripe begins at a block's edge."""
    block_sizes = np.diff(tiles.starts).reshape(-1, rows).sum(axis=1)
    unused = np.empty(len(tiles.entries), np.uint32)
    result = []
    for stripe in stripes:
        first_block = stripe.start // BLOCK
        stripe_size = int(block_sizes[first_block : blocks_in(stripe.stop)].sum())
        entries, unused = np.split(unused, [stripe_size])
        starts = np.empty(stripe.stop - stripe.start + 1, np.uint32)
        cursors = np.empty(BLOCK, np.uint32)
        kernels.transpose_tiles(tiles.starts, tiles.entries, rows, first_block, cursors, starts, entries)
        result.append(Tiles(starts, entries))
    return result


def side_by_side(parts: Sequence[Tiles]) -> Tiles:
    """One matrix with the blocks of all these, which have the same rows. It lies in this thread's scratch."""
    offsets = starts_of(np.array([len(part.entries) for part in parts])).astype(np.uint32)
    starts = np.concatenate([*(part.starts[:-1] + offset for part, offset in zip(parts, offsets)), offsets[-1:]])
    entries = scratch("tiles", int(offsets[-1]), np.uint32)
    return Tiles(starts, np.concatenate([part.entries for part in parts], out=entries))
