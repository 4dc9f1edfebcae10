"""Building sparse rows in one dense accumulator, a row at a time.

`sums` is the accumulator. `marks` has a bit for each touched column, and `upper` a bit for each touched
64-bit item of `marks`, so a short row comes out in order without a sort. All three are left as zeros.
"""

from typing import Any

import numpy as np
from llvmlite import ir

from popvec.counts.rows import SPARE_ENTRIES
from popvec.runtime.arrays import Array, Out
from popvec.runtime.hashing import GOLDEN
from popvec.runtime.intrinsics import bit_count, bits_of, item_pointer, mix, prefetch, trailing_zeros, unsigned
from popvec.runtime.jit import inline, intrinsic, kernel, numba

_ONE = np.uint64(1)
_AHEAD = 12  # occurrences whose windows are on their way from memory
_USUAL_WEIGHTS = (0, 12, 6, 4, 3, 2, 2, 2, 2, 1, 1)  # the loop for these is compiled apart, and unrolled
_USUAL_WINDOW = len(_USUAL_WEIGHTS) - 1
_FADED = 16  # exp(-16) is below what a float32 sum can show


@inline
def _mark(column: int, marks: Array, upper: Array) -> None:
    marks[unsigned(column >> 6)] |= _ONE << np.uint64(column & 63)
    upper[unsigned(column >> 12)] |= _ONE << np.uint64((column >> 6) & 63)


@intrinsic
def _nonzero_bits(_: Any, sums: Any, first: Any) -> Any:
    """A bit for each of the 64 sums from `first` on, set where the sum is not zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(context.get_value_type(sums.dtype), 64)
        values = builder.load(item_pointer(context, builder, signature, args, vector), align=4)
        return bits_of(builder, builder.icmp_unsigned("!=", values, vector(None)))

    return numba.uint64(sums, numba.int64), emit


@inline
def _drain_column(column: int, sums: Array, columns: Array, values: Array, at: int) -> int:
    """Move one sum to the entry at `at`, unless it is zero. Returns where the entries end."""
    value = sums[unsigned(column)]
    sums[unsigned(column)] = 0
    columns[unsigned(at)] = column
    values[unsigned(at)] = value
    return at + (value != 0)


@inline
def _drain_marked(sums: Array, marks: Array, upper: Array, columns: Array, values: Array, at: int) -> int:
    """Move the marked non-zero sums to the entries from `at` on. Returns where those end."""
    for top in range(len(upper)):
        marked_items = upper[top]
        upper[top] = 0
        while marked_items:
            item = unsigned(top * 64 + trailing_zeros(marked_items))
            marked_items &= marked_items - _ONE
            bits = marks[item]
            marks[item] = 0
            while bits:
                at = _drain_column(np.int64(item) * 64 + trailing_zeros(bits), sums, columns, values, at)
                bits &= bits - _ONE
    return at


@inline
def _drain_all(sums: Array, columns: Array, values: Array, at: int) -> int:
    """Like `_drain_marked`, but look at every column."""
    first = at
    whole_items = len(sums) // 64
    for item in range(whole_items):
        bits = _nonzero_bits(sums, item * 64)
        stop = at + bit_count(bits)
        while True:  # several at a time, since a processor cannot foresee where a loop over single bits ends
            for ahead in range(SPARE_ENTRIES):
                columns[unsigned(at + ahead)] = item * 64 + trailing_zeros(bits)
                bits &= bits - _ONE
            at += SPARE_ENTRIES
            if not bits:
                break
        at = stop
    for entry in range(first, at):
        column = columns[unsigned(entry)]
        values[unsigned(entry)] = sums[column]
        sums[column] = 0
    for column in range(whole_items * 64, len(sums)):
        at = _drain_column(column, sums, columns, values, at)
    return at


@inline
def _add_side(
    stream: Array, centre: int, step: int, window: int, weights: Array,
    marking: bool, sums: Array, marks: Array, upper: Array,
) -> None:  # fmt: skip
    for distance in range(1, window + 1):
        column = np.int64(stream[unsigned(centre + step * distance)])
        if column < 0:
            break
        sums[unsigned(column)] += weights[unsigned(distance)]
        if marking:
            _mark(column, marks, upper)


@inline
def _add_usual_window(stream: Array, centre: int, sums: Array) -> None:
    for step in (-1, 1):
        for distance in range(1, _USUAL_WINDOW + 1):
            column = np.int64(stream[unsigned(centre + step * distance)])
            if column < 0:
                break
            sums[unsigned(column)] += _USUAL_WEIGHTS[distance]


@inline
def _centre(stream: Array, positions: Array, occurrence: int, window: int) -> int:
    """An occurrence's place in the stream. This also sends for a later one's window."""
    coming = np.int64(positions[unsigned(min(occurrence + _AHEAD, len(positions) - 1))])
    prefetch(stream, coming - window)
    prefetch(stream, coming)
    prefetch(stream, coming + window)
    return np.int64(positions[unsigned(occurrence)])


@inline
def _add_by_place(
    stream: Array, centre: int, reach: int, marking: bool, sums: Array, marks: Array, upper: Array
) -> None:
    """Count the tokens within `reach` in the second half of the columns, each place shifting them its own way."""
    width = len(sums) // 2
    shift = width // (2 * reach)
    for side in range(2):
        for distance in range(1, reach + 1):
            column = np.int64(stream[unsigned(centre + (2 * side - 1) * distance)])
            if column < 0:
                break
            if column < width:
                column += (side * reach + distance - 1) * shift
                if column < width:
                    column += width
                sums[unsigned(column)] += 1
                if marking:
                    _mark(column, marks, upper)


@kernel
def sum_windows(
    stream: Array, positions: Array, firsts: Array, lasts: Array, weights: Array, first_step: int, reach: int,
    sums: Out, marks: Out, upper: Out, starts: Out, columns: Out, values: Out,
) -> None:  # fmt: skip
    """Row r sums the columns around positions[firsts[r] : lasts[r]], by weights[distance].

    `stream` holds each token's column, and -1 between documents and at both ends.
    The last column of `sums` takes the contexts that are left out. A `first_step` of 1 looks only to the right.
    Tokens within `reach` are also counted by their exact place.
    """
    window = len(weights) - 1
    is_usual = window == _USUAL_WINDOW and first_step < 0 and not reach
    for distance in range(len(weights) * is_usual):
        is_usual &= weights[distance] == _USUAL_WEIGHTS[distance]
    at = 0
    for row in range(len(firsts)):
        starts[row] = at
        # Marks pay only if the row will touch few of the columns.
        marking = (lasts[row] - firsts[row]) * (2 * window + 1) < len(sums) // 16
        first = firsts[row]
        if is_usual and not marking:
            for occurrence in range(first, lasts[row]):
                _add_usual_window(stream, _centre(stream, positions, occurrence, _USUAL_WINDOW), sums)
            first = lasts[row]
        for occurrence in range(first, lasts[row]):
            centre = _centre(stream, positions, occurrence, window)
            if first_step < 0:
                _add_side(stream, centre, -1, window, weights, marking, sums, marks, upper)
            _add_side(stream, centre, 1, window, weights, marking, sums, marks, upper)
            if reach:
                _add_by_place(stream, centre, reach, marking, sums, marks, upper)
            if weights[0]:
                sums[stream[centre]] += weights[0]
                if marking:
                    _mark(np.int64(stream[centre]), marks, upper)
        sums[len(sums) - 1] = 0
        if marking:
            at = _drain_marked(sums, marks, upper, columns, values, at)
        else:
            at = _drain_all(sums, columns, values, at)
    starts[len(firsts)] = at


@kernel
def multiply(
    left_starts: Array, left_columns: Array, left_values: Array,
    right_starts: Array, right_columns: Array, right_values: Array,
    sums: Out, marks: Out, upper: Out, starts: Out, columns: Out, values: Out,
) -> None:  # fmt: skip
    """The product of two sparse integer matrices."""
    at = 0
    for row in range(len(left_starts) - 1):
        starts[row] = at
        for term in range(left_starts[row], left_starts[row + 1]):
            source = np.int64(left_columns[unsigned(term)])
            factor = left_values[unsigned(term)]
            for entry in range(right_starts[unsigned(source)], right_starts[unsigned(source + 1)]):
                column = np.int64(right_columns[unsigned(entry)])
                sums[unsigned(column)] += factor * right_values[unsigned(entry)]
                _mark(column, marks, upper)
        at = _drain_marked(sums, marks, upper, columns, values, at)
    starts[len(left_starts) - 1] = at


@kernel
def digest(starts: Array, columns: Array, values: Array, word_hashes: Array, column_hashes: Array) -> int:
    """The sum of count * H(word, column), modulo 2^64."""
    total = np.uint64(0)
    for row in range(len(word_hashes)):
        word = word_hashes[row]
        for entry in range(starts[row], starts[row + 1]):
            column = columns[unsigned(entry)]
            key = column_hashes[column] if len(column_hashes) else np.uint64(column)
            total += np.uint64(values[unsigned(entry)]) * (mix(word + (key + _ONE) * GOLDEN) | _ONE)
    return total


@kernel
def pick_columns(starts: Array, columns: Array, values: Array, wanted: Array, cells: Out) -> None:
    """cells[r, k] = row r's value in column wanted[k], where it has one."""
    for row in range(len(cells)):
        for number in range(len(wanted)):
            low = starts[row]
            high = starts[row + 1]
            while low < high:
                middle = (low + high) >> 1
                if columns[middle] < wanted[number]:
                    low = middle + 1
                else:
                    high = middle
            if low < starts[row + 1] and columns[low] == wanted[number]:
                cells[row, number] = values[low]


@kernel
def scan(
    stream: Array, start: int, stop: int, steps: Array, decay: float, is_context: Array,
    index_starts: Array, index_columns: Array, index_values: Array, seen: Out, shares: Out, rows: Out,
) -> None:  # fmt: skip
    """For each context c of each token: row += step * (k * row(c) + (1 - k) * index(c)).

    k = exp(-seen[c] / decay) is kept in `shares`: the more often a context has been seen, the less of its learned row
    it passes on. Contexts on the left come first, and on each side the nearest.
    """
    for centre in range(start, stop):
        word = stream[centre]
        if word < 0:
            continue
        seen[word] += 1
        if seen[word] < _FADED * decay:
            shares[word] = np.exp(-seen[word] / decay)
        else:
            shares[word] = 0
        for direction in range(-1, 2, 2):
            for distance in range(1, len(steps)):
                context = stream[centre + direction * distance]
                if context < 0:
                    break
                if not is_context[context]:
                    continue
                learnt = steps[distance] * shares[context]
                if learnt:
                    for column in range(rows.shape[1]):
                        rows[word, column] += learnt * rows[context, column]
                for entry in range(index_starts[context], index_starts[context + 1]):
                    rows[word, index_columns[entry]] += (steps[distance] - learnt) * index_values[entry]
