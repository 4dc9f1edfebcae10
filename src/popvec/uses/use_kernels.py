"""Loops over a collection's tokens: copying windows and summing vectors.

Rows of `table`, and of the sums of windows, are padded with zeros to a multiple of LANES.
"""

from typing import Any

import numpy as np
from llvmlite import ir

from popvec.runtime.arrays import Array, Out
from popvec.runtime.hashing import GOLDEN
from popvec.runtime.intrinsics import (
    I32,
    I64,
    LANES,
    first_item,
    mix,
    prefetch,
    row_operations,
    spread,
    sum_of_lanes,
    unsigned,
)
from popvec.runtime.jit import cgutils, inline, intrinsic, kernel, numba

_CACHED_ROWS = 1000  # the commonest words come first, and stay in the cache
_LOOKAHEAD = 16
LINE_PAIRS = 32  # pairs of bytes in a cache line
_ALL_SHARES = 32_000  # so that one alone fits 16 bits, with room for rounding
_add_scaled, _ = row_operations(LANES)


@kernel
def find_sampled(tokens: Array, first: int, stop: int, start: int, limits: Array, found: Out) -> int:
    """List the offsets whose place, start + offset, hashes under its word's limit, as `is_sampled` would take them.

    Word w's limit is limits[w + 1], so that END has one too.
    """
    count = 0
    for offset in range(first, stop):
        found[unsigned(count)] = offset
        count += limits[unsigned(tokens[unsigned(offset)] + 1)] != 0
    kept = 0
    for number in range(count):
        offset = found[number]
        found[unsigned(kept)] = offset
        kept += mix(np.uint64(start + offset) + GOLDEN) >> np.uint64(40) < limits[unsigned(tokens[offset] + 1)]
    return kept


@kernel
def find_records(places: Array, ends: Array, record: int, records: Out) -> None:
    """The record of each of these rising places, none of which lies before `record`."""
    for number in range(len(places)):
        while ends[record + 1] < places[number]:
            record += 1
        records[number] = record


@kernel
def take_slots(words: Array, starts: Array, cursors: Out, slots: Out) -> None:
    """Give each occurrence its word's next slot, or the spare one at the very end if that word's are full."""
    for number in range(len(words)):
        word = words[number]
        if cursors[word] < starts[word + 1]:
            slots[number] = cursors[word]
            cursors[word] += 1
        else:
            slots[number] = starts[len(starts) - 1]


@kernel
def copy_windows(tokens: Array, places: Array, lengths: Array, rows: Array, slots: Array, windows: Out) -> None:
    """windows[slots[n]] gets the rows of the tokens on each side of occurrence n, in the order of the text.

    Beyond the ends of a document it gets the last of `rows`, which stands for no word.
    """
    reach = windows.shape[1] // 2
    for number in range(len(places)):
        coming = slots[min(number + _LOOKAHEAD, len(places) - 1)] * 2 * reach
        for item in range(0, 2 * reach + LANES - 1, LANES):
            prefetch(windows, coming + item)
        window, last = windows[slots[number]], places[number] + lengths[number] - 1
        before = after = 0  # each turns to -1 for good at an END
        for distance in range(1, reach + 1):
            left, right = tokens[unsigned(places[number] - distance)], tokens[unsigned(last + distance)]
            before, after = before | left >> 31, after | right >> 31
            window[unsigned(reach - distance)] = rows[left | before]
            window[unsigned(reach - 1 + distance)] = rows[right | after]


@inline
def _add_window(window: Array, weights: Array, table: Array, total: Array) -> None:
    parts = table.shape[1] // LANES
    for position in range(len(weights)):
        row = window[position]
        if row != len(table) - 1:
            for part in range(parts):
                _add_scaled(total, part, table, row * parts + part, weights[position])


@inline
def _prefetch_window(window: Array, table: Array) -> None:
    for row in window:
        if row > _CACHED_ROWS:
            for column in range(0, table.shape[1], LANES):
                prefetch(table, row * table.shape[1] + column)


@kernel
def sum_windows(windows: Array, weights: Array, table: Array, sums: Out) -> None:
    """sums[n] += Σ weights[k] · table[windows[n, k]]. The table's last row stands for no word."""
    for number in range(len(windows)):
        _prefetch_window(windows[min(number + 1, len(windows) - 1)], table)
        _add_window(windows[number], weights, table, sums[number])


@kernel
def group_uses(
    starts: Array, records: Array, cell_of_record: Array, block_of_record: Array, uses_in_cell: Out,
    place_of_block: Out, blocks: Out, places: Out, factors: Out,
) -> int:  # fmt: skip
    """For each word, whose uses lie between two `starts`: list in its row of `blocks` those in which it is used.

    Each use gets its block's place in that row, and the factor 1 / √(the word's uses in its cell). The two tallies
    start and end as zeros. The result is the length of the longest list.
    """
    longest = 0
    for word in range(len(starts) - 1):
        count = 0
        for use in range(starts[word], starts[word + 1]):
            block = block_of_record[records[use]]
            if not place_of_block[block]:
                blocks[word, count] = block
                count += 1
                place_of_block[block] = count
            places[use] = place_of_block[block] - 1
            uses_in_cell[cell_of_record[records[use]]] += 1
        for use in range(starts[word], starts[word + 1]):
            factors[use] = 1 / np.sqrt(np.float32(uses_in_cell[cell_of_record[records[use]]]))
        for use in range(starts[word], starts[word + 1]):
            uses_in_cell[cell_of_record[records[use]]] = place_of_block[block_of_record[records[use]]] = 0
        longest = max(longest, count)
    return longest


@intrinsic
def _sum_line(_: Any, pairs: Any, offsets: Any, shares: Any, column: Any, out: Any) -> Any:
    """Sum one cache line of each of several rows of `pairs`, into twice as many floats. Gives their squared length.

    Each product keeps its upper 16 bits, which processors find for 16 numbers at once. The shares add up to less than
    2^15, so no sum overflows.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs, offsets, shares, out = (first_item(context, builder, signature, args, at) for at in (0, 1, 2, 4))
        count = context.make_array(signature.args[2])(context, builder, args[2]).nitems
        short, wide, floats = (ir.VectorType(item, LINE_PAIRS) for item in (ir.IntType(16), I32, ir.FloatType()))
        # Each product is rounded down, by a half on average.
        start = spread(builder, builder.trunc(builder.lshr(count, I64(1)), short.element), LINE_PAIRS)
        totals = [cgutils.alloca_once_value(builder, start) for _ in range(2)]
        with cgutils.for_range(builder, count) as loop:
            offset = builder.add(builder.load(builder.gep(offsets, [loop.index])), args[3])
            line = builder.load(builder.bitcast(builder.gep(pairs, [offset]), short.as_pointer()), align=2)
            share = builder.sext(spread(builder, builder.load(builder.gep(shares, [loop.index])), LINE_PAIRS), wide)
            for total, values in zip(totals, (line, builder.shl(line, short([8] * LINE_PAIRS)))):
                product = builder.lshr(builder.mul(builder.sext(values, wide), share), wide([16] * LINE_PAIRS))
                builder.store(builder.add(builder.load(total), builder.trunc(product, short)), total)
        result = builder.bitcast(builder.gep(out, [builder.mul(args[3], I64(2))]), floats.as_pointer())
        upper, lower = (builder.sitofp(builder.load(total), floats) for total in totals)
        builder.store(upper, result, align=4)
        builder.store(lower, builder.gep(result, [I64(1)]), align=4)
        return sum_of_lanes(builder, builder.fadd(builder.fmul(upper, upper), builder.fmul(lower, lower)))

    return numba.float32(pairs, offsets, shares, numba.int64, out), emit


@inline
def _sum_rows(pairs: Array, offsets: Array, factors: Array, total: Any, shares: Array, out: Array) -> tuple[Any, Any]:
    """The rows at these offsets, times factors that add up to `total`: `out` times a unit. And out's squared length."""
    unit = total / np.float32(_ALL_SHARES)
    inverse = 1 / unit
    for number in range(len(factors)):
        shares[number] = np.int16(factors[number] * inverse + np.float32(0.5))
    squares = np.float32(0)
    for column in range(0, pairs.shape[1], LINE_PAIRS):
        squares += _sum_line(pairs, offsets, shares, column, out)
    return unit * np.float32(1 << 16), squares


@kernel
def sum_uses(
    windows: Array, weights: Array, pairs: Array, scales: Array, left_out: Array, slots: Array, factors: Array,
    offsets: Out, row_factors: Out, shares: Out, use: Out, sums: Out, totals: Out,
) -> None:  # fmt: skip
    """Add each window's use, at length 1, to sums[slots[n]], times factors[n]. Row left_out[n] is no context for it.

    `pairs` and `scales` are as `ContextVectors.in_bytes` gives them. Each slot's `totals` are of the contexts' weight
    in the uses, the factors, their squares, and the number of uses.
    """
    stride = pairs.shape[1]
    for number in range(len(windows)):
        weight = total = np.float32(0)
        ahead = min(number + 1, len(windows) - 1)
        for position in range(len(weights)):
            coming, row = np.int64(windows[ahead, position]), np.int64(windows[number, position])
            prefetch(scales, 2 * coming)
            prefetch(pairs, coming * stride)
            prefetch(pairs, coming * stride + LINE_PAIRS)
            factor = weights[position] * np.float32(row != left_out[number])
            offsets[position], row_factors[position] = row * stride, factor * scales[unsigned(row), 0]
            total += row_factors[position]
            weight += factor * scales[unsigned(row), 1]
        if total > 0:
            unit, squares = _sum_rows(pairs, offsets, row_factors, total, shares, use)
            slot, factor = slots[number], factors[number]
            scale, summed = factor / np.sqrt(max(squares, np.float32(1))), sums[slot]
            for column in range(len(summed)):
                summed[column] += scale * use[column]
            totals[slot, 0] += scale * weight / unit
            totals[slot, 1] += factor
            totals[slot, 2] += factor * factor
            totals[slot, 3] += 1


@kernel
def sum_tokens(
    tokens: Array, rows: Array, pairs: Array, scales: Array, ends: Array, groups: Array, offsets: Out, factors: Out,
    shares: Out, part: Out, sums: Out,
) -> None:  # fmt: skip
    """Add to sums[groups[r]] the vectors, and last the weights, of the tokens from ends[r] to ends[r + 1]."""
    stride, width = pairs.shape[1], sums.shape[1] - 1
    for record in range(len(groups)):
        for first in range(ends[record], ends[record + 1] if groups[record] >= 0 else 0, len(offsets)):
            count, summed, total, weight = 0, sums[groups[record]], np.float32(0), np.float32(0)
            for token in tokens[first : min(first + len(offsets), ends[record + 1])]:
                if token >= 0:
                    row = np.int64(rows[token])
                    prefetch(pairs, row * stride)
                    prefetch(pairs, row * stride + LINE_PAIRS)
                    offsets[count], factors[count] = row * stride, scales[row, 0]
                    total, weight, count = total + scales[row, 0], weight + scales[row, 1], count + 1
            if total > 0:
                unit, _ = _sum_rows(pairs, offsets[:count], factors[:count], total, shares[:count], part)
                for column in range(width):
                    summed[column] += unit * part[column]
                summed[width] += weight
