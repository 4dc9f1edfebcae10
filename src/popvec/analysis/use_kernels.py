"""Each use of a word as a vector, and how far apart its uses lie on the two sides of a shuffled text.

A cell is one unit's text in one period. A word has an entry for each cell that it occurs in: the mean of its
uses there, less its mean everywhere, times the weight sqrt(uses), so that no one cell can dominate.
"""

import numpy as np

from popvec.base.arrays import Array, Out
from popvec.base.intrinsics import prefetch, row_operations, unsigned
from popvec.base.jit import inline, kernel

LANES = 64
DIM = LANES - 2
_WEIGHT, _SQUARES = DIM, DIM + 1  # an entry's last lanes, so that they are summed with it
GROUP = 8  # shuffles whose labels share a 64-bit word
_add_scaled, _clear, _squared_length = row_operations(LANES)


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
    best, split, gap = 0.0, 0, 0.0
    _clear(earlier, 0)
    for period in range(first, first + periods - 1):
        if not sums[period, _WEIGHT]:
            continue
        early_weight, early_squares = early_weight + sums[period, _WEIGHT], early_squares + sums[period, _SQUARES]
        sums[period, _WEIGHT] = sums[period, _SQUARES] = 0
        _add_scaled(earlier, 0, sums, period, 1)
        share = early_weight / weight
        variance = early_squares * (1 - share) ** 2 + (squares - early_squares) * share**2
        length = _squared_length(earlier, 0)
        ratio = length / (variance + 1e-9) + 1e-9
        if weight - early_weight > 0.5 and ratio > best:
            best, split, gap = ratio, period - first + 1, np.sqrt(length) / (early_weight * (1 - share))
    return best, split, gap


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
            coming = np.int64(places[unsigned(min(occurrence + 4 * steps[word], len(places) - 1))])
            prefetch(stream, coming)
            prefetch(cell_at, coming)
            place = np.int64(places[occurrence])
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
                packed = labels[group, unsigned(np.int64(cells[unsigned(entry)]))]
                for draw in range(GROUP):
                    period = np.int64((packed >> np.uint64(8 * draw)) & np.uint64(255))
                    _add_scaled(sums, draw * periods + period, entries, entry, 1)
            for draw in range(GROUP):
                ratios[word, group * GROUP + draw], split, gap = _best_split(sums, draw * periods, periods, room)
                if group == 0 and draw == 0:
                    splits[word], gaps[word] = split, gap
