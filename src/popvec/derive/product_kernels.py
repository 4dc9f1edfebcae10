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
COLUMN_MASK = BLOCK - 1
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
    for left in range(0, width, PANEL):
        for place in range(len(sums)):
            sums[place] = 0
        for block in range(len(first_rows)):
            first = left // PANEL * panels.shape[1] + first_rows[block]
            for row in range(rows):
                for line in range(0, PANEL, 16):
                    prefetch(sums, (row + 3) * PANEL + line)
                start = np.int64(starts[unsigned(block * rows + row)])
                stop = np.int64(starts[unsigned(block * rows + row + 1)])
                if start < stop:
                    _add_row(entries, start, stop, panels, first, sums, row, min(_AHEAD, len(entries) - stop))
        for row in range(rows):
            copy_items(out, row * width + left, sums, row * PANEL, min(PANEL, width - left))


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
