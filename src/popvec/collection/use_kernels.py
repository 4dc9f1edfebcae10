"""Copying the windows around tokens, and summing their words' vectors.

Rows of `table`, and of the sums of windows, are padded with zeros to a multiple of LANES.
"""

import numpy as np

from popvec.base.arrays import Array, Out
from popvec.base.float_rows import LANES, row_operations
from popvec.base.hashing import GOLDEN
from popvec.base.intrinsics import mix, prefetch, unsigned
from popvec.base.jit import inline, kernel

_CACHED_ROWS = 1000  # the commonest words come first, and stay in the cache
_add_scaled, _ = row_operations(LANES)


@kernel
def find_sampled(tokens: Array, first: int, stop: int, start: int, limits: Array, found: Out) -> int:
    """List the offsets whose place, start + offset, hashes under its word's limit, as `is_sampled` would take them."""
    count = 0
    for offset in range(first, stop):
        if tokens[offset] >= 0 and limits[unsigned(tokens[offset])]:
            found[count] = offset
            count += mix(np.uint64(start + offset) + GOLDEN) >> np.uint64(40) < limits[unsigned(tokens[offset])]
    return count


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

    `windows` starts as the row that stands for no word, and stays so beyond the ends of a document.
    """
    reach = windows.shape[1] // 2
    for number in range(len(places)):
        window = windows[slots[number]]
        for distance in range(1, reach + 1):
            token = tokens[unsigned(places[number] - distance)]
            if token < 0:
                break
            window[reach - distance] = rows[unsigned(token)]
        last = places[number] + lengths[number] - 1
        for distance in range(1, reach + 1):
            token = tokens[unsigned(last + distance)]
            if token < 0:
                break
            window[reach - 1 + distance] = rows[unsigned(token)]


@inline
def _add_window(window: Array, weights: Array, table: Array, left_out: int, total: Array) -> None:
    parts = table.shape[1] // LANES
    for position in range(len(weights)):
        row = window[position]
        if row != len(table) - 1 and row != left_out:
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
        _add_window(windows[number], weights, table, -1, sums[number])


@kernel
def sum_uses(
    windows: Array,
    weights: Array,
    table: Array,
    left_out: Array,
    slots: Array,
    factors: Array,
    use: Out,
    sums: Out,
) -> None:
    """Add each window's use to sums[slots[n]], times factors[n]. The row left_out[n] is no context in window n.

    A use is the window's sum, scaled to length 1 in all but its last column. After those columns, `sums` has
    three more: for the factors, for their squares, and for the number of uses.
    """
    width = sums.shape[1] - 3
    for number in range(len(windows)):
        _prefetch_window(windows[min(number + 1, len(windows) - 1)], table)
        for column in range(len(use)):
            use[column] = 0
        _add_window(windows[number], weights, table, left_out[number], use)
        squares = np.float32(0)
        for column in range(width - 1):
            squares += use[column] * use[column]
        if squares > 0:
            total, factor = sums[slots[number]], factors[number]
            scale = factor / np.sqrt(squares)
            for column in range(width):
                total[column] += scale * use[column]
            total[width] += factor
            total[width + 1] += factor * factor
            total[width + 2] += 1


@kernel
def sum_by_group(tokens: Array, groups: Array, rows: Array, table: Array, sums: Out) -> None:
    """sums[groups[n]] += table[rows[tokens[n]]], for each token that is a word and is in a group."""
    for place in range(len(tokens)):
        if tokens[place] >= 0 and groups[place] >= 0:
            total, vector = sums[groups[place]], table[rows[tokens[place]]]
            for column in range(len(total)):
                total[column] += vector[column]
