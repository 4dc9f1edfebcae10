"""The sparse-by-dense product, where the SVD spends its time.

The product is bound by how fast the second-level cache delivers rows of the dense factor. So that factor
is cut into panels of PANEL columns and blocks of BLOCK rows, which fit there, and is rounded to 16-bit
floats, two to a uint32: columns j and j + PANEL / 2. A panel's sums, as 32-bit floats, fit AVX2's registers.
A sparse entry is one uint32: a float32 whose lowest bits hold its column within the block.
"""

from typing import Any

import numpy as np
from llvmlite import ir

from popvec.base.arrays import Array, Out
from popvec.base.intrinsics import I32, I64, copy_items, emit_prefetch, first_item, prefetch, spread, unsigned
from popvec.base.jit import cgutils, intrinsic, kernel, numba

PANEL = 64
BLOCK_BITS = 11
BLOCK = 1 << BLOCK_BITS
_HALF = PANEL // 2
_COLUMN = BLOCK - 1
_AHEAD = 48  # entries whose rows of the panel are on their way to the cache


@intrinsic
def _add_row(
    _: Any, entries: Any, start: Any, stop: Any, panel: Any, first: Any, out: Any, row: Any, ahead: Any
) -> Any:
    """out[row] += entries[start:stop] @ panel[first:]. LLVM splits the vectors to fit any processor."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        entries, panel, out = (first_item(context, builder, signature, args, position) for position in (0, 3, 5))
        _, start, stop, _, first, _, row, ahead = args
        floats = ir.VectorType(ir.FloatType(), _HALF)
        integers = ir.VectorType(I32, _HALF)
        block = builder.gep(panel, [builder.mul(first, I64(_HALF))])
        targets = []
        for offset in (0, _HALF):
            place = builder.add(builder.mul(row, I64(PANEL)), I64(offset))
            targets.append(builder.bitcast(builder.gep(out, [place]), floats.as_pointer()))
        totals = [cgutils.alloca_once_value(builder, builder.load(target, align=4)) for target in targets]

        def panel_row(entry: Any) -> Any:
            column = builder.zext(builder.and_(entry, I32(_COLUMN)), I64)
            return builder.gep(block, [builder.mul(column, I64(_HALF))])

        with cgutils.for_range_slice(builder, start, stop, I64(1)) as (index, _):
            coming = panel_row(builder.load(builder.gep(entries, [builder.add(index, ahead)])))
            for line in range(0, _HALF, 16):
                emit_prefetch(builder, builder.gep(coming, [I64(line)]))
            entry = builder.load(builder.gep(entries, [index]))
            pairs = builder.load(builder.bitcast(panel_row(entry), integers.as_pointer()), align=4)
            value = spread(builder, builder.bitcast(entry, ir.FloatType()), _HALF)
            # The upper float is used as it lies: `pack_panel` allowed for the bits below it.
            for total, half in zip(totals, (builder.shl(pairs, integers([16] * _HALF)), pairs)):
                term = builder.fmul(builder.bitcast(half, floats), value, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for total, target in zip(totals, targets):
            builder.store(builder.load(total), target, align=4)

    return numba.void(entries, numba.int64, numba.int64, panel, numba.int64, out, numba.int64, numba.int64), emit


@kernel
def add_product(starts: Array, entries: Array, panel: Array, out: Out) -> None:
    """out += tiles @ panel. `starts` has a place for each block and, within it, each row."""
    rows = len(out)
    blocks = (len(starts) - 1) // rows
    for block in range(blocks):
        for row in range(rows):
            for line in range(0, PANEL, 16):
                prefetch(out, (row + 3) * PANEL + line)
            start = np.int64(starts[unsigned(block * rows + row)])
            stop = np.int64(starts[unsigned(block * rows + row + 1)])
            if start < stop:
                _add_row(entries, start, stop, panel, block * BLOCK, out, row, min(_AHEAD, len(entries) - stop))


@kernel
def pack_panel(bits: Array, left: int, panel: Out) -> None:
    """Round PANEL columns of a float32 matrix, given as its bits, to pairs of 16-bit floats."""
    for row in range(len(panel)):
        for column in range(_HALF):
            lower = np.uint32(bits[row, unsigned(left + column)] + 0x8000) >> 16
            upper = np.int64(bits[row, unsigned(left + _HALF + column)])
            # At least 2^-100, since arithmetic on subnormal floats is very slow.
            size = max(upper & 0x7FFFFFFF, 27 << 23) + 0x8000 - np.int64(lower)
            panel[row, column] = (upper & 0x80000000) | (size & 0x7FFF0000) | np.int64(lower)


@kernel
def unpack_panel(panel: Array, left: int, bits: Out) -> None:
    """Write a panel to the PANEL columns from `left` on of a float32 matrix, given as its bits."""
    for row in range(len(panel)):
        for column in range(_HALF):
            bits[row, unsigned(left + column)] = panel[row, column] << 16
            bits[row, unsigned(left + _HALF + column)] = panel[row, column]


@kernel
def scale(starts: Array, columns: Array, counts: Array, by_row: Array, by_column: Array, out: Out) -> None:
    """For each entry: out = count * by_row[its row] * by_column[its column]."""
    for row in range(len(by_row)):
        factor = by_row[row]
        for entry in range(starts[row], starts[row + 1]):
            out[unsigned(entry)] = counts[unsigned(entry)] * factor * by_column[columns[unsigned(entry)]]


@kernel
def tile_rows(
    starts: Array, columns: Array, bits: Array, floor: int, blocks: int, tile_starts: Out, entries: Out
) -> None:
    """Append rows to tiles that end at tile_starts[0]; the rest of it starts as zeros.

    Here `tile_starts` has a place for each row and, within it, each block. `order_by_block` turns that round.
    Only entries larger than `floor`, the bits of a float32, are kept.
    """
    at = np.int64(tile_starts[0])
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            column = np.int64(columns[unsigned(entry)])
            value = np.int64(bits[unsigned(entry)])
            entries[unsigned(at)] = (value & ~_COLUMN) | (column & _COLUMN)
            at += (value & 0x7FFFFFFF) > floor
            tile_starts[unsigned(row * blocks + (column >> BLOCK_BITS) + 1)] = at
    # A block with no entries ends where the one before it does.
    for place in range(1, (len(starts) - 1) * blocks + 1):
        tile_starts[place] = max(tile_starts[place], tile_starts[place - 1])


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
            cursors[unsigned(entries[unsigned(entry)] & _COLUMN)] += 1
        for column in range(min(BLOCK, columns - left)):
            new_starts[left + column] = at
            size = np.int64(cursors[column])
            cursors[column] = at
            at += size
        for row in range(rows):
            for entry in range(starts[first_tile + row], starts[first_tile + row + 1]):
                packed = np.int64(entries[unsigned(entry)])
                new_entries[cursors[unsigned(packed & _COLUMN)]] = (packed & ~_COLUMN) | row
                cursors[unsigned(packed & _COLUMN)] += 1
    new_starts[columns] = at
