"""Laying out weighted rows as the tiles that `product_kernels` multiply."""

import numpy as np

from popvec.base.arrays import Array, Out
from popvec.base.intrinsics import copy_items, prefetch, unsigned
from popvec.base.jit import inline, kernel
from popvec.counts.codec_kernels import decode_row
from popvec.derive.product_kernels import BLOCK, BLOCK_BITS, COLUMN_MASK


@inline
def _append_row(
    columns: Array, weights: Array, start: int, stop: int, floor: float, first_tile: int, blocks: int,
    tile_starts: Array, entries: Array,
) -> None:  # fmt: skip
    """Append one row's weights that exceed `floor` in absolute value. Its tiles' ends start as zeros.

    Here `tile_starts` has a place for each row and, within it, each block. `order_by_block` turns that round.
    """
    floor_bits = np.int64(np.float32(floor).view(np.uint32))
    at = np.int64(tile_starts[unsigned(first_tile)])
    for entry in range(start, stop):
        column = np.int64(columns[unsigned(entry)])
        bits = np.int64(np.float32(weights[unsigned(entry)]).view(np.uint32))
        entries[unsigned(at)] = (bits & ~COLUMN_MASK) | (column & COLUMN_MASK)
        at += (bits & 0x7FFFFFFF) > floor_bits
        tile_starts[unsigned(first_tile + (column >> BLOCK_BITS) + 1)] = at
    # A block with no entries ends where the one before it does.
    end = tile_starts[unsigned(first_tile)]
    for place in range(first_tile + 1, first_tile + blocks + 1):
        end = max(end, tile_starts[unsigned(place)])
        tile_starts[unsigned(place)] = end


@kernel
def tile_rows(
    starts: Array, columns: Array, weights: Array, floor: float, blocks: int, tile_starts: Out, entries: Out
) -> None:
    """Append rows to the tiles that end at tile_starts[0]."""
    for row in range(len(starts) - 1):
        _append_row(columns, weights, starts[row], starts[row + 1], floor, row * blocks, blocks, tile_starts, entries)


@kernel
def tile_root_weights(
    data: Array, offsets: Array, sizes: Array, renumbered: Array, columns: Out, counts: Out,
    row_power: float, by_column: Array, weights: Out,
    floor: float, blocks: int, tile_starts: Out, entries: Out,
) -> bool:  # fmt: skip
    """Like `tile_rows`, from `PackedRows` of counts, which are weighted on the way as `RootFactors` describes."""
    for row in range(len(sizes)):
        size = sizes[row]
        if not decode_row(data, offsets[row], np.int64(0), size, renumbered, columns, counts):
            return False
        row_sum = 0
        for entry in range(size):
            row_sum += counts[entry]
        by_row = np.float64(max(row_sum, 1)) ** row_power
        for entry in range(size):
            weights[entry] = np.sqrt(np.float32(counts[entry] * by_row * by_column[columns[entry]]))
        _append_row(columns, weights, np.int64(0), size, floor, row * blocks, blocks, tile_starts, entries)
    return True


@kernel
def order_by_block(starts: Array, entries: Array, rows: int, new_starts: Out, new_entries: Out) -> None:
    """Put each block's tiles together, so that the product reads its entries in one stream."""
    blocks = (len(starts) - 1) // rows
    at = 0
    for block in range(blocks):
        for row in range(rows):
            prefetch(starts, (row + 16) * blocks + block)
            prefetch(entries, np.int64(starts[unsigned(min(row + 8, rows - 1) * blocks + block)]))
            start = np.int64(starts[unsigned(row * blocks + block)])
            size = np.int64(starts[unsigned(row * blocks + block + 1)]) - start
            new_starts[unsigned(block * rows + row)] = at
            copy_items(new_entries, at, entries, start, size)
            at += size
    new_starts[blocks * rows] = at


@kernel
def transpose_tiles(
    starts: Array, entries: Array, rows: int, first_block: int, cursors: Out, new_starts: Out, new_entries: Out
) -> None:
    """The columns from `first_block` on, as rows. There are at most BLOCK rows, so they make one block."""
    columns = len(new_starts) - 1
    at = 0
    for left in range(0, columns, BLOCK):
        first_tile = (first_block + (left >> BLOCK_BITS)) * rows
        for column in range(BLOCK):
            cursors[column] = 0
        for entry in range(starts[first_tile], starts[first_tile + rows]):
            cursors[unsigned(entries[unsigned(entry)] & COLUMN_MASK)] += 1
        for column in range(min(BLOCK, columns - left)):
            new_starts[left + column] = at
            size = np.int64(cursors[column])
            cursors[column] = at
            at += size
        for row in range(rows):
            for entry in range(starts[first_tile + row], starts[first_tile + row + 1]):
                packed = np.int64(entries[unsigned(entry)])
                new_entries[cursors[unsigned(packed & COLUMN_MASK)]] = (packed & ~COLUMN_MASK) | row
                cursors[unsigned(packed & COLUMN_MASK)] += 1
    new_starts[columns] = at
