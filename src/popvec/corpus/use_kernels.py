"""Loops over a collection's tokens: copying windows, summing vectors, and finding repeated wording.

Rows of `table`, and of the sums of windows, are padded with zeros to a multiple of LANES.
"""

from typing import Any

import numpy as np
from llvmlite import ir

from popvec.runtime.arrays import Array, Out
from popvec.runtime.hashing import GOLDEN
from popvec.runtime.intrinsics import (
    I8,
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
STEP_LANES = 104  # their sums fit the registers of AVX2 and of NEON, and 100 or 300 dimensions waste few
CACHE_LINE = 64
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
def copy_windows(
    tokens: Array, places: Array, lengths: Array, rows: Array, nothing: int, slots: Array, windows: Out
) -> None:
    """windows[slots[n]] gets the rows of the tokens on each side of occurrence n, in the order of the text.

    Beyond the ends of a document it gets `nothing`, the row that stands for no word.
    """
    reach = windows.shape[1] // 2
    for number in range(len(places)):
        coming = slots[min(number + _LOOKAHEAD, len(places) - 1)] * 2 * reach
        for item in range(0, 2 * reach + LANES - 1, LANES):
            prefetch(windows, coming + item)
        window, last = windows[slots[number]], places[number] + lengths[number] - 1
        before = after = 0  # each turns negative for good at an END
        for distance in range(1, reach + 1):
            left, right = tokens[unsigned(places[number] - distance)], tokens[unsigned(last + distance)]
            before, after = before | left, after | right
            window[unsigned(reach - distance)] = nothing if before < 0 else rows[unsigned(left)]
            window[unsigned(reach - 1 + distance)] = nothing if after < 0 else rows[unsigned(right)]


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
def _sum_steps(_: Any, steps: Any, offsets: Any, factors: Any, count: Any, column: Any, out: Any) -> Any:
    """out[column:] = Σ factors[n] · steps[offsets[n] + column:], for STEP_LANES bytes. Gives the sum of its squares."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        steps, offsets, factors, out = (first_item(context, builder, signature, args, at) for at in (0, 1, 2, 5))
        floats, small = ir.VectorType(ir.FloatType(), 8), ir.VectorType(I8, 8)
        totals = [cgutils.alloca_once_value(builder, floats([0.0] * 8)) for _ in range(STEP_LANES // 8)]
        with cgutils.for_range(builder, args[3]) as loop:
            offset = builder.add(builder.load(builder.gep(offsets, [loop.index])), args[4])
            row = builder.bitcast(builder.gep(steps, [offset]), small.as_pointer())
            factor = spread(builder, builder.load(builder.gep(factors, [loop.index])), 8)
            for part, total in enumerate(totals):
                values = builder.sitofp(builder.load(builder.gep(row, [I64(part)]), align=1), floats)
                term = builder.fmul(values, factor, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        result, squares = builder.bitcast(builder.gep(out, [args[4]]), floats.as_pointer()), floats([0.0] * 8)
        for part, total in enumerate(map(builder.load, totals)):
            builder.store(total, builder.gep(result, [I64(part)]), align=4)
            squares = builder.fadd(squares, builder.fmul(total, total))
        return sum_of_lanes(builder, squares)

    return numba.float32(steps, offsets, factors, numba.int64, numba.int64, out), emit


@kernel
def sum_uses(
    windows: Array, weights: Array, steps: Array, scales: Array, left_out: Array, slots: Array, factors: Array,
    offsets: Out, row_factors: Out, use: Out, sums: Out, totals: Out,
) -> None:  # fmt: skip
    """Add each window's use, at length 1, to sums[slots[n]], times factors[n]. Row left_out[n] is no context for it.

    A row's vector is its `steps` times the first of its `scales`; the second is its weight. Each slot's `totals` are of
    the contexts' weight in the uses, the factors, their squares, and the number of uses.
    """
    stride = steps.shape[1]
    for number in range(len(windows)):
        for row in windows[min(number + 2, len(windows) - 1)]:
            prefetch(scales, 2 * row)
            for column in range(0, stride, CACHE_LINE):
                prefetch(steps, row * stride + column)
        weight, count = np.float32(0), 0
        for position in range(len(weights)):
            row = unsigned(windows[number, position])
            factor = np.float32(0) if row == left_out[number] else weights[position]
            offsets[unsigned(count)], row_factors[unsigned(count)] = row * stride, factor * scales[row, 0]
            count += factor * scales[row, 0] != 0
            weight += factor * scales[row, 1]
        squares = np.float32(0)
        for column in range(0, sums.shape[1], STEP_LANES):
            squares += _sum_steps(steps, offsets, row_factors, count, column, use)
        if squares > 0:
            slot, factor = slots[number], factors[number]
            scale, total = factor / np.sqrt(squares), sums[slot]
            for column in range(len(total)):
                total[column] += scale * use[column]
            totals[slot, 0] += scale * weight
            totals[slot, 1] += factor
            totals[slot, 2] += factor * factor
            totals[slot, 3] += 1


@kernel
def sum_tokens(
    tokens: Array, rows: Array, steps: Array, scales: Array, ends: Array, groups: Array, offsets: Out, factors: Out,
    part: Out, sums: Out,
) -> None:  # fmt: skip
    """Add to sums[groups[r]] the vectors, and last the weights, of the tokens from ends[r] to ends[r + 1]."""
    stride, width = steps.shape[1], sums.shape[1] - 1
    for record in range(len(groups)):
        for first in range(ends[record], ends[record + 1] if groups[record] >= 0 else 0, len(offsets)):
            count, total = 0, sums[groups[record]]
            for token in tokens[first : min(first + len(offsets), ends[record + 1])]:
                if token >= 0:
                    row = rows[token]
                    offsets[count], factors[count] = row * stride, scales[row, 0]
                    total[width] += scales[row, 1]
                    count += 1
                    for column in range(0, stride, CACHE_LINE):
                        prefetch(steps, row * stride + column)
            for column in range(0, width, STEP_LANES):
                _sum_steps(steps, offsets, factors, count, column, part)
            for column in range(width):
                total[column] += part[column]


@kernel
def count_by_group(tokens: Array, numbers: Array, ends: Array, groups: Array, counts: Out) -> None:
    """Count each token from ends[r] to ends[r + 1] in counts[numbers[token + 1], groups[r]]."""
    for record in range(len(groups)):
        for place in range(ends[record], ends[record + 1]):
            counts[unsigned(numbers[unsigned(tokens[unsigned(place)] + 1)]), groups[record]] += 1


@kernel
def sketch_records(tokens: Array, slots: Array, columns: Array, weights: Array, sketches: Out) -> None:
    """Add each token's weight to its word's column, in the row slots[n] if that is not negative."""
    for place in range(len(tokens)):
        if tokens[place] >= 0 and slots[place] >= 0:
            sketches[slots[place], columns[tokens[place]]] += weights[tokens[place]]


@kernel
def hash_wordings(tokens: Array, labels: Array, longest: int, hashes: Out, lengths: Out) -> None:
    """For the wording that begins at tokens[n + 1]: its hash together with labels[n], and its length, or 0 for none.

    A wording is `longest` tokens of one record, or the whole of a shorter record.
    """
    for place in range(len(labels)):
        total, length = np.uint64(labels[place] + 1), 0
        while length < longest and tokens[place + 1 + length] >= 0:
            total = (total ^ (total >> np.uint64(29))) * GOLDEN + np.uint64(tokens[place + 1 + length])
            length += 1
        hashes[place] = mix(total)
        lengths[place] = length if labels[place] >= 0 and (length == longest or tokens[place] < 0) else 0


@kernel
def mark_seen(hashes: Array, lengths: Array, start: int, share: int, shares: int, seen: Out, bits: Out) -> None:
    """Set the bits of the places of each wording that the table `seen` holds, and add the others to it.

    Only the hashes of one of several `shares` are looked at. The table keeps 32 bits of each, and 0 in a free slot.
    """
    size = np.uint64(len(seen))
    for offset in range(len(hashes)):
        ahead = hashes[min(offset + _LOOKAHEAD, len(hashes) - 1)]
        prefetch(seen, np.int64((ahead >> np.uint64(32)) * size >> np.uint64(32)))
        key = np.uint32(hashes[offset]) | np.uint32(1)
        if lengths[offset] == 0 or (shares > 1 and np.int64(key >> np.uint32(1)) % shares != share):
            continue
        slot = np.int64((hashes[offset] >> np.uint64(32)) * size >> np.uint64(32))
        while seen[slot] != 0 and seen[slot] != key:
            slot = slot + 1 if slot + 1 < len(seen) else 0
        if seen[slot] == key:
            for place in range(start + offset, start + offset + lengths[offset]):
                bits[place >> 3] |= 1 << (place & 7)
        seen[slot] = key
