"""word2vec's steps of negative sampling.

A window's words share their negatives, so a step is three small matrix products (Ji et al. 2016). GROUP output
rows at a time stay in registers while the input rows pass by.
"""

from typing import Any

import numpy as np

from popvec.runtime.arrays import Array, Out
from popvec.runtime.hashing import GOLDEN
from popvec.runtime.intrinsics import I64, LANES, TableRows, fetch_row, first_item, mix, spread, sum_of_lanes, unsigned
from popvec.runtime.jit import cgutils, inline, intrinsic, kernel, numba

GROUP = 6
SPARE_ROWS = 3  # each lane has a row of zeros, one for CBOW's mean, and one for a copy of that mean
STRETCH = 128  # tokens that share a pool of negatives

# The table below covers scores within ±_SCORE_LIMIT, at intervals of 1 / _RESOLUTION.
_SCORE_LIMIT = 10
_RESOLUTION = 512
_SCORES = (np.arange(2 * _SCORE_LIMIT * _RESOLUTION + 1) + 0.5) / _RESOLUTION - _SCORE_LIMIT
# For a true pair with each score: the loss, -log σ, and the size of its gradient, 1 - σ.
LOGISTIC = np.column_stack([np.logaddexp(0, -_SCORES), 1 / (1 + np.exp(_SCORES))]).astype(np.float32)


def _items(builder: Any, first: Any, start: Any) -> list[Any]:
    """Pointers to the GROUP items of an array from `start` on."""
    return [builder.gep(first, [builder.add(start, I64(n))]) for n in range(GROUP)]


@intrinsic
def _scores(_: Any, table: Any, row: Any, outputs: Any, first: Any, scores: Any, at: Any) -> Any:
    """scores[at:][:GROUP] = table[outputs[first:][:GROUP]] @ table[row]"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        rows = TableRows(context, builder, signature, args)
        numbers, scores = (first_item(context, builder, signature, args, n) for n in (2, 4))
        input_row = rows.row(args[1])
        totals = rows.totals(GROUP)
        others = [rows.row(builder.load(item)) for item in _items(builder, numbers, args[3])]
        with rows.each_slice() as at:
            values = rows.load(input_row, at)
            for total, other in zip(totals, others):
                rows.add_product(total, values, rows.load(other, at))
        for total, item in zip(totals, _items(builder, scores, args[5])):
            builder.store(sum_of_lanes(builder, builder.load(total)), item)

    return numba.void(table, numba.int64, outputs, numba.int64, scores, numba.int64), emit


@intrinsic
def _descend(_: Any, table: Any, inputs: Any, count: Any, outputs: Any, first: Any, steps: Any) -> Any:
    """With S the `count` by GROUP matrix in `steps`: inputs += S @ outputs, and outputs += S.T @ inputs."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        rows = TableRows(context, builder, signature, args)
        inputs, numbers, steps = (first_item(context, builder, signature, args, n) for n in (1, 3, 5))
        outputs = [rows.row(builder.load(item)) for item in _items(builder, numbers, args[4])]
        with rows.each_slice() as at:
            before = [rows.load(output, at) for output in outputs]
            changes = rows.totals(GROUP)
            with cgutils.for_range(builder, args[2]) as loop:
                input_row = rows.row(builder.load(builder.gep(inputs, [loop.index])))
                moved = values = rows.load(input_row, at)
                row_steps = _items(builder, steps, builder.mul(loop.index, I64(GROUP)))
                for item, other, change in zip(row_steps, before, changes):
                    step = spread(builder, builder.load(item), LANES)
                    moved = rows.plus_product(moved, step, other)
                    rows.add_product(change, step, values)
                rows.store(moved, input_row, at)
            for output, change in zip(outputs, changes):
                rows.store(builder.fadd(rows.load(output, at), builder.load(change)), output, at)

    return numba.void(table, inputs, numba.int64, outputs, numba.int64, steps), emit


@intrinsic
def _blend(_: Any, target: Any, row: Any, keep: Any, source: Any, source_row: Any, factor: Any) -> Any:
    """target[row] = keep * target[row] + factor * source[source_row]. With keep 0, the target is not read."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        to, origin = (TableRows(context, builder, signature, args, n) for n in (0, 3))
        target_row = to.row(args[1])
        source_row = origin.row(args[4])
        keep, factor = (spread(builder, args[n], LANES) for n in (2, 5))
        with builder.if_else(builder.fcmp_ordered("==", args[2], args[2].type(0))) as (fresh, kept):
            with fresh, to.each_slice() as at:
                to.store(builder.fmul(factor, origin.load(source_row, at)), target_row, at)
            with kept, to.each_slice() as at:
                remainder = builder.fmul(keep, to.load(target_row, at))
                to.store(to.plus_product(remainder, factor, origin.load(source_row, at)), target_row, at)

    return numba.void(target, numba.int64, numba.float32, source, numba.int64, numba.float32), emit


@intrinsic
def _average(_: Any, table: Any, inputs: Any, count: Any, share: Any, mean: Any) -> Any:
    """Write the mean of the input rows to row `mean` and the next."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        rows = TableRows(context, builder, signature, args)
        inputs = first_item(context, builder, signature, args, 1)
        with rows.each_slice() as at:
            (total,) = rows.totals(1)
            with cgutils.for_range(builder, args[2]) as loop:
                input_row = rows.row(builder.load(builder.gep(inputs, [loop.index])))
                rows.add_product(total, spread(builder, args[3], LANES), rows.load(input_row, at))
            for target in (args[4], builder.add(args[4], I64(1))):
                rows.store(builder.load(total), rows.row(target), at)

    return numba.void(table, inputs, numba.int64, numba.float32, numba.int64), emit


@intrinsic
def _pass_back(_: Any, table: Any, inputs: Any, count: Any, mean: Any) -> Any:
    """Add the mean's change to each input row. Row `mean` has moved, and the next row is its copy from before."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        rows = TableRows(context, builder, signature, args)
        inputs = first_item(context, builder, signature, args, 1)
        with rows.each_slice() as at:
            after, before = (rows.load(rows.row(row), at) for row in (args[3], builder.add(args[3], I64(1))))
            change = builder.fsub(after, before)
            with cgutils.for_range(builder, args[2]) as loop:
                input_row = rows.row(builder.load(builder.gep(inputs, [loop.index])))
                rows.store(builder.fadd(rows.load(input_row, at), change), input_row, at)

    return numba.void(table, inputs, numba.int64, numba.int64), emit


@inline
def _random(key: Any, counter: int) -> Any:
    """64 random bits that depend only on the key and the counter."""
    return mix(np.uint64(key) + np.uint64(counter) * GOLDEN)


@inline
def _below(bits: Any, limit: int) -> int:
    """Turn random bits into a whole number from 0 to limit - 1."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))


@kernel
def thin(ids: Array, ranks: Array, chances: Array, key: int, seen: int, out: Out, length: int) -> tuple[int, int]:
    """Subsample: append the tokens that stay to out[:length], with one -1 after each document.

    Returns the new `seen` and `length`. `seen` counts the vocabulary's tokens so far. It decides each token's random
    draw, so the result does not depend on how the text is cut into blocks.
    """
    for token_id in ids:
        word = ranks[token_id] if token_id >= 0 else -1
        out[length] = word
        if word >= 0:
            seen += 1
            length += _below(_random(key, seen), 1 << 30) < chances[word]
        else:
            length += token_id < 0 and out[length - 1] >= 0
    return seen, length


@inline
def _step(
    table: Array, inputs: Array, count: int, outputs: Array, used: int, rate: float, logistic: Array, steps: Array
) -> float:
    """One gradient step. outputs[0] is the true output, and the rest are negatives. Returns the loss before it."""
    loss = np.float32(0)
    for first in range(0, used, GROUP):
        for number in range(count):
            _scores(table, inputs[unsigned(number)], outputs, first, steps, number * GROUP)
        for output in range(GROUP):
            sign = np.float32(1 if first + output == 0 else -1)
            is_used = np.float32(first + output < used)  # 0 for the padding of the last group
            for at in range(output, count * GROUP, GROUP):
                score = sign * steps[unsigned(at)]
                clipped = score if score > -_SCORE_LIMIT else np.float32(-_SCORE_LIMIT)  # NaN goes there too
                clipped = clipped if clipped < _SCORE_LIMIT else np.float32(_SCORE_LIMIT)
                entry = unsigned(np.int64((clipped + np.float32(_SCORE_LIMIT)) * np.float32(_RESOLUTION)))
                loss += is_used * (logistic[entry, 0] + (np.float32(0) if score > clipped else clipped - score))
                steps[unsigned(at)] = is_used * sign * np.float32(rate) * logistic[entry, 1]
        _descend(table, inputs, count, outputs, first, steps)
    return loss


@kernel
def draw_negatives(key: int, ceilings: Array, aliases: Array, negatives: Out) -> None:
    """Fill `negatives` with words drawn from the alias table."""
    for place in range(len(negatives)):
        bits = _random(key, place)
        word = _below(bits, len(aliases))
        negatives[place] = word if (bits & np.uint64(0xFFFFFFFF)) < ceilings[word] else aliases[word]


@inline
def _assign_slots(wanted: Array, first: int, stop: int, slots: Array, rows: Array, count: int) -> int:
    """Replace each row in wanted[first:stop] with its slot, giving new rows the next free ones. Returns the count."""
    for place in range(first, min(stop, len(wanted))):
        row = wanted[place]
        if row >= 0:
            is_new = slots[row] == 0
            rows[count] = row
            slots[row] = wanted[place] = count if is_new else slots[row]
            count += is_new
    return count


@kernel
def renumber(inputs: Out, outputs: Out, pool: Out, window: int, slots: Out, rows: Out, needed: Out) -> None:
    """Renumber a chunk's rows as slots of its lane's table, in the order in which they are first needed.

    `rows` gets the original row of each slot, and `needed` the number of slots in use after each stretch. `slots`
    holds zeros, and is left so.
    """
    count = SPARE_ROWS
    pool_size = len(pool) // len(needed)  # for each stretch
    for stretch in range(len(needed)):
        first = 0
        if stretch:
            first = stretch * STRETCH + 2 * window
        stop = (stretch + 1) * STRETCH + 2 * window
        count = _assign_slots(inputs, first, stop, slots, rows, count)
        count = _assign_slots(outputs, first, stop, slots, rows, count)
        count = _assign_slots(pool, stretch * pool_size, (stretch + 1) * pool_size, slots, rows, count)
        needed[stretch] = count
    for slot in range(SPARE_ROWS, count):
        slots[rows[slot]] = 0


@kernel
def train_chunk(
    weights: Array, rows: Array, needed: Array, table: Out, spare: int, input_rows: Array, output_rows: Array,
    pool: Array, window: int, negatives: int, is_cbow: bool, rate: float, key: int, logistic: Array,
    inputs: Out, outputs: Out, steps: Out, loads: Out,
) -> tuple[float, int]:  # fmt: skip
    """Take a step for each token but the `window` at each end. Returns the loss, and the number of predictions.

    Each stretch of tokens has its own part of the pool of negatives, and first copies the rows that it needs, so
    they are still in the cache when it uses them. `loads` counts the scores that each row took part in.
    """
    copied = SPARE_ROWS
    pool_size = len(pool) // len(needed)  # for each stretch
    first_drawn = 0
    drawn = 0
    loss = 0.0
    predictions = 0
    for centre in range(window, len(input_rows) - window):
        if (centre - window) % STRETCH == 0:
            stretch = (centre - window) // STRETCH
            for slot in range(copied, needed[stretch]):
                fetch_row(weights, rows[min(slot + 2, len(rows) - 1)])
                _blend(table, slot, 0, weights, rows[slot], 1)
            copied = needed[stretch]
            first_drawn = stretch * pool_size
        if input_rows[centre] < 0:
            continue

        # The inputs are the words within a random reach of the centre.
        reach = 1 + _below(_random(key, -centre), window)
        count = 0
        for step in (-1, 1):
            for distance in range(1, reach + 1):
                if input_rows[centre + step * distance] < 0:
                    break
                inputs[count] = input_rows[centre + step * distance]
                count += 1
        if not count:
            continue

        # The outputs are the centre, then the negatives that differ from it, then padding.
        outputs[0] = output_rows[centre]
        used = 1
        for _ in range(negatives):
            outputs[used] = pool[first_drawn + drawn]
            used += outputs[used] != outputs[0]
            drawn = drawn + 1 if drawn + 1 < pool_size else 0
        for output in range(used, len(outputs)):
            outputs[output] = spare

        fetch_row(table, max(0, output_rows[centre + 1]))
        fetch_row(table, max(0, input_rows[min(centre + window + 1, len(input_rows) - 1)]))
        scored = 1 if is_cbow else count
        for number in range(count):
            loads[inputs[number]] += used
        for output in range(used):
            loads[outputs[output]] += scored
        predictions += scored
        first = inputs[0]
        if is_cbow:
            _average(table, inputs, count, 1 / count, spare + 1)
            inputs[0] = spare + 1
        loss += _step(table, inputs, scored, outputs, used, rate, logistic, steps)
        if is_cbow:  # as in word2vec and gensim, each word takes the mean's whole step
            inputs[0] = first
            _pass_back(table, inputs, count, spare + 1)
    return loss, predictions


@intrinsic
def _add_difference(_: Any, total: Any, after: Any, row: Any, before: Any, before_row: Any) -> Any:
    """total[0] += after[row] - before[before_row]. Returns the squared lengths of that difference and of the total."""
    kind = numba.types.UniTuple(numba.float32, 2)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, new, old = (TableRows(context, builder, signature, args, n) for n in (0, 1, 3))
        total = sums.row(I64(0))
        after = new.row(args[2])
        before = old.row(args[4])
        squares = sums.totals(2)
        with sums.each_slice() as at:
            change = builder.fsub(new.load(after, at), old.load(before, at))
            summed = builder.fadd(sums.load(total, at), change)
            sums.store(summed, total, at)
            for square, values in zip(squares, (change, summed)):
                sums.add_product(square, values, values)
        return context.make_tuple(builder, kind, [sum_of_lanes(builder, builder.load(square)) for square in squares])

    return kind(total, after, numba.int64, before, numba.int64), emit


@kernel
def add_changes(
    weights: Out, tables: Array, rows: Array, loads: Array, counts: Array, size: int, stiffness: float,
    share: int, shares: int, changed: Out, total: Out, latest: Out, earlier: Out,
) -> None:  # fmt: skip
    """Add the lanes' changes to one share of the rows. `latest` holds zeros, and is left so.

    Orthogonal changes are independent, and should be added. Parallel changes may be one correction that each lane
    has made in full, and their sum would overshoot. So the sum is scaled by Σ|change|² / |Σ change|², which averages
    those (after Adasum, Maleki et al. 2021). But a lane takes a row no more than 1 - exp(-stiffness * load) of
    the way to where it would settle, so the sum of a rare word's small steps is never cut by much.
    """
    # List the changed rows of this share, and link each one's copies: from `latest[row]`, through `earlier`, to 0.
    count = 0
    for lane in range(len(counts)):
        for place in range(lane * size + SPARE_ROWS, lane * size + counts[lane]):
            row = rows[place]
            if (_below(_random(0, row >> 4), shares) == share) & (loads[place] > 0):
                earlier[place] = latest[row]
                changed[count] = row
                count += latest[row] == 0
                latest[row] = place
    for number in range(count):
        row = changed[number]
        coming = changed[min(number + 2, count - 1)]
        fetch_row(tables, latest[coming])
        fetch_row(weights, coming)
        place = np.int64(latest[row])
        latest[row] = 0
        if not earlier[place]:  # only one lane changed this row, so its copy is the result
            _blend(weights, row, 0, tables, place, 1)
            continue
        _blend(total, 0, 0, total, 1, 0)  # clear the total
        sum_of_squares = square_of_sum = total_load = total_progress = 0.0
        while place:
            fetch_row(tables, earlier[place])
            square, square_of_sum = _add_difference(total, tables, place, weights, row)
            sum_of_squares += square
            total_load += stiffness * loads[place]
            total_progress -= np.expm1(np.float32(-stiffness * loads[place]))
            place = np.int64(earlier[place])
        adasum_scale = sum_of_squares / (square_of_sum + 1e-30)
        # How far one lane would have gone with all the load, over how far the lanes went between them.
        least_scale = -np.expm1(-total_load) / total_progress
        _blend(weights, row, 1, total, 0, min(1.0, max(adasum_scale, least_scale)))
