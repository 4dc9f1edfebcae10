"""Each use of a word as a vector, and how far apart its uses lie on the two sides of a shuffled text.

A cell is one unit's text in one period. A word has an entry for each cell that it occurs in: the mean of its
uses there, less its mean everywhere, times the weight sqrt(uses), so that no one cell can dominate.
"""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from popvec.base.arrays import Array, Out
from popvec.base.float_rows import floats_at, row_operations, sum_of_lanes
from popvec.base.intrinsics import I64, first_item, mix, prefetch, unsigned
from popvec.base.jit import inline, kernel

LANES = 64
DIM = LANES - 2
_WEIGHT, _SQUARES = DIM, DIM + 1  # an entry's last lanes, so that they are summed with it
GROUP = 8  # shuffles whose labels share a 64-bit word
_add_scaled, _clear = row_operations(LANES)


@intrinsic
def _squared_length(_: Any, rows: Any, row: Any) -> Any:
    """Of the first DIM lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = builder.load(floats_at(context, builder, signature, args, 0, LANES), align=4)
        vector = builder.fmul(vector, vector.type([1.0] * DIM + [0.0] * (LANES - DIM)))
        return sum_of_lanes(builder, builder.fmul(vector, vector))

    return numba.float32(rows, numba.int64), emit


@intrinsic
def _deal(_: Any, sums: Any, periods: Any, entries: Any, entry: Any, labels: Any) -> Any:
    """For each shuffle s, add the entry to sums[s * periods + the s-th byte of labels]. All loads go first."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = builder.load(floats_at(context, builder, signature, args, 2, LANES), align=4)
        rows = builder.bitcast(first_item(context, builder, signature, args, 0), vector.type.as_pointer())
        for first in range(0, GROUP, 4):
            targets = []
            for shuffle in range(first, first + 4):
                label = builder.and_(builder.lshr(args[4], I64(8 * shuffle)), I64(255))
                targets.append(builder.gep(rows, [builder.add(builder.mul(args[1], I64(shuffle)), label)]))
            for target, total in [(target, builder.load(target, align=4)) for target in targets]:
                builder.store(builder.fadd(total, vector), target, align=4)

    return numba.void(sums, numba.int64, entries, numba.int64, numba.uint64), emit


@inline
def _use(stream: Array, place: int, context_rows: Array, contexts: Array, weights: Array, out: Array) -> float:
    """Sum the contexts around a place into out[0], and give the factor that makes the sum a unit vector."""
    _clear(out, 0)
    for step in (-1, 1):
        for distance in range(1, len(weights)):
            other = stream[unsigned(place + step * distance)]
            if other < 0:
                break
            if other != stream[unsigned(place)]:
                _add_scaled(out, 0, contexts, context_rows[unsigned(other)], weights[distance])
    squares = _squared_length(out, 0)
    return 1 / np.sqrt(squares) if squares > 0 else 0.0


@kernel
def uses(
    stream: Array, places: Array, context_rows: Array, contexts: Array, weights: Array, room: Out, out: Out
) -> None:
    for number in range(len(places)):
        _add_scaled(out, number, room, 0, _use(stream, places[number], context_rows, contexts, weights, room))


@inline
def _centre(entries: Array, count: int, means: Array, word: int) -> None:
    """Turn sums of uses, with their number in the weight's lane, into entries."""
    total = 0.0
    for entry in range(count):
        weight = np.sqrt(entries[entry, _WEIGHT])
        entries[entry, _WEIGHT] = 0
        _add_scaled(entries, entry, entries, entry, 1 / weight - 1)
        _add_scaled(means, word, entries, entry, 1)
        entries[entry, _WEIGHT] = weight
        total += weight
    for lane in range(DIM):
        means[word, lane] /= max(total, 1)
    for entry in range(count):
        weight, entries[entry, _WEIGHT] = entries[entry, _WEIGHT], 0
        _add_scaled(entries, entry, means, word, -weight)
        entries[entry, _SQUARES] = _squared_length(entries, entry)
        entries[entry, _WEIGHT] = weight


@inline
def _best_split(sums: Array, first: int, periods: int, earlier: Array) -> tuple[float, int, float]:
    """The largest squared gap between the two sides' means over its variance; that split; and the gap."""
    weight = squares = early_weight = early_squares = 0.0
    for period in range(first, first + periods):
        weight, squares = weight + sums[period, _WEIGHT], squares + sums[period, _SQUARES]
    best_length, best_variance, best_weight, split = -1.0, 1.0, 0.0, 0
    _clear(earlier, 0)
    for period in range(first, first + periods - 1):
        own = sums[unsigned(period), _WEIGHT]
        early_weight, early_squares = early_weight + own, early_squares + sums[unsigned(period), _SQUARES]
        late_weight = weight - early_weight
        _add_scaled(earlier, 0, sums, period, 1)
        variance = early_squares * late_weight**2 + (squares - early_squares) * early_weight**2 + 1e-6
        length = np.float64(_squared_length(earlier, 0))
        if (own > 0) & (late_weight > 0.5) & (length * best_variance > best_length * variance):
            best_length, best_variance, best_weight, split = length, variance, early_weight, period - first + 1
    if not split:
        return 0.0, 0, 0.0
    gap = np.sqrt(best_length) * weight / (best_weight * (weight - best_weight))
    return best_length * weight**2 / best_variance, split, gap


@inline
def _sampled(places: Array, first: int, step: int, stop: int) -> int:
    """Any one of the next `step` places: the first each time could miss one of two groups that take turns."""
    offset = ((mix(np.uint64(first)) >> np.uint64(32)) * np.uint64(step)) >> np.uint64(32)
    return np.int64(places[unsigned(min(first + np.int64(offset), stop - 1))])


@kernel
def shuffled_gaps(
    stream: Array, places: Array, firsts: Array, lasts: Array, steps: Array,
    context_rows: Array, contexts: Array, weights: Array, cell_at: Array, labels: Array, periods: int,
    slots: Out, cells: Out, entries: Out, sums: Out, room: Out,
    means: Out, ratios: Out, splits: Out, gaps: Out,
) -> None:  # fmt: skip
    """For each word, `_best_split` under every labelling of the cells. The first labelling is the true one.

    `slots` holds -1 for each cell, and is left so.
    """
    for word in range(len(firsts)):
        count = 0
        for occurrence in range(firsts[word], lasts[word], steps[word]):
            coming = _sampled(places, occurrence + 4 * steps[word], steps[word], len(places))
            prefetch(stream, coming)
            prefetch(cell_at, coming)
            place = _sampled(places, occurrence, steps[word], lasts[word])
            cell, factor = cell_at[place], _use(stream, place, context_rows, contexts, weights, room)
            if cell >= 0 and factor > 0:
                if slots[cell] < 0:
                    slots[cell], cells[count] = count, cell
                    _clear(entries, count)
                    count += 1
                _add_scaled(entries, slots[cell], room, 0, factor)
                entries[slots[cell], _WEIGHT] += 1
        for entry in range(count):
            slots[cells[entry]] = -1
        _centre(entries, count, means, word)
        for group in range(len(labels)):
            for row in range(GROUP * periods):
                _clear(sums, row)
            for entry in range(count):
                prefetch(labels, group * labels.shape[1] + cells[unsigned(min(entry + 16, count - 1))])
                _deal(sums, periods, entries, entry, labels[unsigned(group), unsigned(cells[unsigned(entry)])])
            for draw in range(GROUP):
                ratios[word, group * GROUP + draw], split, gap = _best_split(sums, draw * periods, periods, room)
                if group == 0 and draw == 0:
                    splits[word], gaps[word] = split, gap
