"""The sparse-by-dense product, where the SVD spends its time.

The product is bound by how fast the second-level cache delivers rows of the dense factor. So that factor
is cut into panels of PANEL columns and blocks of BLOCK rows, which fit there, and is rounded to 16-bit
floats, two to a uint32: columns j and j + PANEL / 2. A panel's sums, as 32-bit floats, fit AVX2's registers.
A sparse entry is one uint32: a float32 whose lowest bits hold its column within the block.
"""

from typing import Any

import numpy as np
from llvmlite import ir

from popvec.counts.codec_kernels import decode_row
from popvec.runtime.arrays import Array, Out
from popvec.runtime.intrinsics import I32, I64, copy_items, emit_prefetch, first_item, prefetch, spread, unsigned
from popvec.runtime.jit import cgutils, inline, intrinsic, kernel, numba

PANEL = 64
BLOCK_BITS = 11
BLOCK = 1 << BLOCK_BITS
_HALF = PANEL // 2
COLUMN_MASK = BLOCK - 1
_AHEAD = 48  # entries whose rows of the panel are on their way to the cache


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
        if not decode_row(data, offsets[row], np.int64(0), size, len(renumbered), columns, counts):
            return False
        row_sum = 0
        for entry in range(size):
            row_sum += counts[entry]
        by_row = np.float64(max(row_sum, 1)) ** row_power
        for entry in range(size):
            column = renumbered[columns[entry]]
            columns[entry] = column
            weights[entry] = counts[entry] * by_row * by_column[column]
        for entry in range(size):  # by itself, this loop takes several at a time
            weights[entry] = np.sqrt(weights[entry])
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
            column = builder.zext(builder.and_(entry, I32(COLUMN_MASK)), I64)
            return builder.gep(block, [builder.mul(column, I64(_HALF))])

        with cgutils.for_range_slice(builder, start, stop, I64(1)) as (index, _):
            coming = panel_row(builder.load(builder.gep(entries, [builder.add(index, ahead)])))
            for line in range(0, _HALF, 16):
                emit_prefetch(builder, builder.gep(coming, [I64(line)]))
            entry = builder.load(builder.gep(entries, [index]))
            pairs = builder.load(builder.bitcast(panel_row(entry), integers.as_pointer()), align=4)
            value = spread(builder, builder.bitcast(entry, ir.FloatType()), _HALF)
            # The upper float is used as it lies: `pack_panels` allowed for the bits below it.
            for total, half in zip(totals, (builder.shl(pairs, integers([16] * _HALF)), pairs)):
                term = builder.fmul(builder.bitcast(half, floats), value, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for total, target in zip(totals, targets):
            builder.store(builder.load(total), target, align=4)

    return numba.void(entries, numba.int64, numba.int64, panel, numba.int64, out, numba.int64, numba.int64), emit


@kernel
def multiply(starts: Array, entries: Array, first_rows: Array, panels: Array, sums: Out, out: Out) -> None:
    """out = tiles @ panels. Block b of the tiles' columns meets the panels' rows from first_rows[b] on.

    `sums` is room for one panel of the result.
    """
    rows, width = out.shape
    lines_for_a_row = -(-BLOCK * _HALF // 16 // max(rows, 1))  # so the next block arrives while this one is used
    for left in range(0, width, PANEL):
        for place in range(len(sums)):
            sums[place] = 0
        for block in range(len(first_rows)):
            first = left // PANEL * panels.shape[1] + first_rows[block]
            for row in range(rows):
                for line in range(row * lines_for_a_row, (row + 1) * lines_for_a_row):
                    prefetch(panels, (first + BLOCK) * _HALF + 16 * line)
                for line in range(0, PANEL, 16):
                    prefetch(sums, (row + 3) * PANEL + line)
                start = np.int64(starts[unsigned(block * rows + row)])
                stop = np.int64(starts[unsigned(block * rows + row + 1)])
                if start < stop:
                    _add_row(entries, start, stop, panels, first, sums, row, min(_AHEAD, len(entries) - stop))
        for row in range(rows):
            copy_items(out, row * width + left, sums, row * PANEL, min(PANEL, width - left))


@kernel
def sketch_rows(starts: Array, entries: Array, first_rows: Array, places: Array, signs: Array, out: Out) -> None:
    """Like `multiply`, by the matrix whose row r has signs[r] in the column places[r], and zeros in the rest."""
    rows = len(out)
    for row in range(rows):
        sums = out[row]
        for column in range(len(sums)):
            sums[column] = 0
        for block in range(len(first_rows)):
            for at in range(starts[block * rows + row], starts[block * rows + row + 1]):
                source = unsigned(first_rows[block] + (entries[unsigned(at)] & COLUMN_MASK))
                sums[unsigned(places[source])] += signs[source] * np.uint32(entries[unsigned(at)]).view(np.float32)


@kernel
def pack_panels(bits: Array, first: int, panels: Out) -> None:
    """Round a float32 matrix, given as its bits, to pairs of 16-bit floats in the panels' rows from `first` on."""
    for row in range(len(bits)):
        for panel in range(bits.shape[1] // PANEL):
            for column in range(_HALF):
                lower = np.uint32(bits[row, unsigned(panel * PANEL + column)] + 0x8000) >> 16
                upper = np.int64(bits[row, unsigned(panel * PANEL + _HALF + column)])
                # At least 2^-100, since arithmetic on subnormal floats is very slow.
                size = max(upper & 0x7FFFFFFF, 27 << 23) + 0x8000 - np.int64(lower)
                pair = (upper & 0x80000000) | (size & 0x7FFF0000) | np.int64(lower)
                panels[panel, unsigned(first + row), column] = pair


@kernel
def unpack_panels(panels: Array, first: int, bits: Out) -> None:
    """Write the panels' rows from `first` on to a float32 matrix, given as its bits."""
    for row in range(len(bits)):
        for panel in range(len(panels)):
            for column in range(_HALF):
                pair = panels[panel, unsigned(first + row), column]
                bits[row, unsigned(panel * PANEL + column)] = pair << 16
                bits[row, unsigned(panel * PANEL + _HALF + column)] = pair


@kernel
def scale(starts: Array, columns: Array, counts: Array, by_row: Array, by_column: Array, out: Out) -> None:
    """For each entry: out = count * by_row[its row] * by_column[its column]."""
    for row in range(len(by_row)):
        factor = by_row[row]
        for entry in range(starts[row], starts[row + 1]):
            out[unsigned(entry)] = counts[unsigned(entry)] * factor * by_column[columns[unsigned(entry)]]
