"""Loops over a collection's tokens: copying windows, summing vectors, and finding repeated wording.

Rows of `table`, and of the sums of windows, are padded with zeros to a multiple of LANES.
"""

import numpy as np

from popvec.runtime.arrays import Array, Out
from popvec.runtime.hashing import GOLDEN
from popvec.runtime.intrinsics import LANES, mix, prefetch, row_operations, unsigned
from popvec.runtime.jit import inline, kernel

_CACHED_ROWS = 1000  # the commonest words come first, and stay in the cache
_LOOKAHEAD = 16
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
