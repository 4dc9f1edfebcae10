"""word2vec's steps of negative sampling.

A window's words share their negatives, so a step is three small matrix products (Ji et al. 2016). GROUP output
rows at a time stay in registers while the input rows pass by.
"""

from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

from popvec.base.arrays import Array, Out
from popvec.base.float_rows import LANES, TableRows, fetch_row, sum_of_lanes
from popvec.base.hashing import GOLDEN
from popvec.base.intrinsics import I64, first_item, mix, spread, unsigned
from popvec.base.jit import inline, kernel

GROUP = 6
SPARE_ROWS = 3  # each lane has these: zeros, CBOW's mean, and its copy
STRETCH = 128  # tokens that share a pool of negatives

_REACH, _STEPS = 10, 512  # the table below covers scores within ±_REACH, in so many steps to the unit
_SCORES = (np.arange(2 * _REACH * _STEPS + 1) + 0.5) / _STEPS - _REACH
# For a true pair of each score: the loss, -log σ, and the size of its slope, 1 - σ.
LOGISTIC = np.column_stack([np.logaddexp(0, -_SCORES), 1 / (1 + np.exp(_SCORES))]).astype(np.float32)


def _items(builder: Any, first: Any, start: Any) -> list[Any]:
    return [builder.gep(first, [builder.add(start, I64(n))]) for n in range(GROUP)]


@intrinsic
def _scores(_: Any, table: Any, row: Any, outputs: Any, first: Any, scores: Any, at: Any) -> Any:
    """scores[at:][:GROUP] = table[outputs[first:][:GROUP]] @ table[row]"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        rows = TableRows(context, builder, signature, args)
        numbers, scores = (first_item(context, builder, signature, args, n) for n in (2, 4))
        own, totals = rows.row(args[1]), rows.totals(GROUP)
        others = [rows.row(builder.load(item)) for item in _items(builder, numbers, args[3])]
        with rows.each_slice() as at:
            values = rows.load(own, at)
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
            before, changes = [rows.load(output, at) for output in outputs], rows.totals(GROUP)
            with cgutils.for_range(builder, args[2]) as loop:
                own = rows.row(builder.load(builder.gep(inputs, [loop.index])))
                moved = values = rows.load(own, at)
                for item, other, change in zip(
                    _items(builder, steps, builder.mul(loop.index, I64(GROUP))), before, changes
                ):
                    step = spread(builder, builder.load(item), LANES)
                    moved = rows.plus_product(moved, step, other)
                    rows.add_product(change, step, values)
                rows.store(moved, own, at)
            for output, change in zip(outputs, changes):
                rows.store(builder.fadd(rows.load(output, at), builder.load(change)), output, at)

    return numba.void(table, inputs, numba.int64, outputs, numba.int64, steps), emit


@intrinsic
def _blend(_: Any, target: Any, row: Any, keep: Any, source: Any, source_row: Any, factor: Any) -> Any:
    """target[row] = keep * target[row] + factor * source[source_row]. With keep 0, the target is not read."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        to, origin = (TableRows(context, builder, signature, args, n) for n in (0, 3))
        own, other = to.row(args[1]), origin.row(args[4])
        keep, factor = (spread(builder, args[n], LANES) for n in (2, 5))
        with builder.if_else(builder.fcmp_ordered("==", args[2], args[2].type(0))) as (fresh, kept):
            with fresh, to.each_slice() as at:
                to.store(builder.fmul(factor, origin.load(other, at)), own, at)
            with kept, to.each_slice() as at:
                to.store(to.plus_product(builder.fmul(keep, to.load(own, at)), factor, origin.load(other, at)), own, at)

    return numba.void(target, numba.int64, numba.float32, source, numba.int64, numba.float32), emit


@intrinsic
def _average(_: Any, table: Any, inputs: Any, count: Any, share: Any, mean: Any) -> Any:
    """Write the mean of the input rows to row `mean` and the next."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        rows, inputs = TableRows(context, builder, signature, args), first_item(context, builder, signature, args, 1)
        with rows.each_slice() as at:
            (total,) = rows.totals(1)
            with cgutils.for_range(builder, args[2]) as loop:
                own = rows.row(builder.load(builder.gep(inputs, [loop.index])))
                rows.add_product(total, spread(builder, args[3], LANES), rows.load(own, at))
            for target in (args[4], builder.add(args[4], I64(1))):
                rows.store(builder.load(total), rows.row(target), at)

    return numba.void(table, inputs, numba.int64, numba.float32, numba.int64), emit


@intrinsic
def _pass_back(_: Any, table: Any, inputs: Any, count: Any, mean: Any) -> Any:
    """Add row `mean` less the next to each input row."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        rows, inputs = TableRows(context, builder, signature, args), first_item(context, builder, signature, args, 1)
        with rows.each_slice() as at:
            change = builder.fsub(*(rows.load(rows.row(row), at) for row in (args[3], builder.add(args[3], I64(1)))))
            with cgutils.for_range(builder, args[2]) as loop:
                own = rows.row(builder.load(builder.gep(inputs, [loop.index])))
                rows.store(builder.fadd(rows.load(own, at), change), own, at)

    return numba.void(table, inputs, numba.int64, numba.int64), emit


@inline
def _random(key: Any, counter: int) -> Any:
    return mix(np.uint64(key) + np.uint64(counter) * GOLDEN)


@inline
def _below(bits: Any, limit: int) -> int:
    return np.int64(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))


@kernel
def thin(ids: Array, ranks: Array, chances: Array, key: int, seen: int, out: Out, length: int) -> tuple[int, int]:
    """Append the tokens that stay to out[:length], with one -1 after each document. Gives `seen` and `length` anew.

    A token's fate depends on how many of the vocabulary came before it, so not on how the text is cut into blocks.
    """
    for own in ids:
        word = ranks[own] if own >= 0 else -1
        out[length] = word
        if word >= 0:
            seen += 1
            length += _below(_random(key, seen), 1 << 30) < chances[word]
        else:
            length += own < 0 and out[length - 1] >= 0
    return seen, length


@inline
def _step(
    table: Array, inputs: Array, count: int, outputs: Array, used: int, rate: float, logistic: Array, steps: Array
) -> float:
    """outputs[0] is the true one, and the rest are negatives. Gives the loss before the step."""
    loss = np.float32(0)
    for first in range(0, used, GROUP):
        for number in range(count):
            _scores(table, inputs[unsigned(number)], outputs, first, steps, number * GROUP)
        for output in range(GROUP):
            sign = np.float32(1 if first + output == 0 else -1)
            counts = np.float32(first + output < used)
            for at in range(output, count * GROUP, GROUP):
                score = sign * steps[unsigned(at)]
                within = score if score > -_REACH else np.float32(-_REACH)  # NaN goes there too
                within = within if within < _REACH else np.float32(_REACH)
                entry = unsigned(np.int64((within + np.float32(_REACH)) * np.float32(_STEPS)))
                loss += counts * (logistic[entry, 0] + (np.float32(0) if score > within else within - score))
                steps[unsigned(at)] = counts * sign * np.float32(rate) * logistic[entry, 1]
        _descend(table, inputs, count, outputs, first, steps)
    return loss


@kernel
def draw_negatives(key: int, ceilings: Array, aliases: Array, negatives: Out) -> None:
    for place in range(len(negatives)):
        bits = _random(key, place)
        word = _below(bits, len(aliases))
        negatives[place] = word if (bits & np.uint64(0xFFFFFFFF)) < ceilings[word] else aliases[word]


@inline
def _number(wanted: Array, first: int, stop: int, slots: Array, rows: Array, count: int) -> int:
    for place in range(first, min(stop, len(wanted))):
        row = wanted[place]
        if row >= 0:
            rows[count], is_new = row, slots[row] == 0
            slots[row] = wanted[place] = count if is_new else slots[row]
            count += is_new
    return count


@kernel
def renumber(inputs: Out, outputs: Out, pool: Out, window: int, slots: Out, rows: Out, needed: Out) -> None:
    """Turn a chunk's rows into those of its lane's table, in the order of need, and list in `rows` what they were.

    `needed` gets how many there are after each stretch. `slots` holds zeros, and is left so.
    """
    count, own = SPARE_ROWS, len(pool) // len(needed)
    for stretch in range(len(needed)):
        first, stop = stretch * STRETCH + 2 * window if stretch else 0, (stretch + 1) * STRETCH + 2 * window
        count = _number(inputs, first, stop, slots, rows, count)
        count = _number(outputs, first, stop, slots, rows, count)
        needed[stretch] = count = _number(pool, stretch * own, (stretch + 1) * own, slots, rows, count)
    for slot in range(SPARE_ROWS, count):
        slots[rows[slot]] = 0


@kernel
def train_chunk(
    weights: Array, rows: Array, needed: Array, table: Out, spare: int, input_rows: Array, output_rows: Array,
    pool: Array, window: int, negatives: int, is_cbow: bool, rate: float, key: int, logistic: Array,
    inputs: Out, outputs: Out, steps: Out, loads: Out,
) -> tuple[float, int]:  # fmt: skip
    """One step for each token but the `window` at each end. Gives the loss, and the number of predictions.

    Each stretch of tokens has its own part of the pool of negatives, and first copies the rows that it needs, so
    they are still in the cache when it uses them. `loads` counts the scores that each row took part in.
    """
    copied, own, first_drawn = SPARE_ROWS, len(pool) // len(needed), 0
    loss, predictions, drawn = 0.0, 0, 0
    for centre in range(window, len(input_rows) - window):
        if (centre - window) % STRETCH == 0:
            stretch = (centre - window) // STRETCH
            for slot in range(copied, needed[stretch]):
                fetch_row(weights, rows[min(slot + 2, len(rows) - 1)])
                _blend(table, slot, 0, weights, rows[slot], 1)
            copied, first_drawn = needed[stretch], stretch * own
        if input_rows[centre] < 0:
            continue
        reach, count = 1 + _below(_random(key, -centre), window), 0
        for step in (-1, 1):
            for distance in range(1, reach + 1):
                if input_rows[centre + step * distance] < 0:
                    break
                inputs[count] = input_rows[centre + step * distance]
                count += 1
        if not count:
            continue
        outputs[0], used = output_rows[centre], 1
        for _ in range(negatives):
            outputs[used] = pool[first_drawn + drawn]
            used += outputs[used] != outputs[0]
            drawn = drawn + 1 if drawn + 1 < own else 0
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
    """total[0] += after[row] - before[before_row]. Gives the squared lengths of that difference and of the total."""
    kind = numba.types.UniTuple(numba.float32, 2)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, new, old = (TableRows(context, builder, signature, args, n) for n in (0, 1, 3))
        total, after, before, squares = sums.row(I64(0)), new.row(args[2]), old.row(args[4]), sums.totals(2)
        with sums.each_slice() as at:
            change = builder.fsub(new.load(after, at), old.load(before, at))
            sums.store(summed := builder.fadd(sums.load(total, at), change), total, at)
            for square, values in zip(squares, (change, summed)):
                sums.add_product(square, values, values)
        return context.make_tuple(builder, kind, [sum_of_lanes(builder, builder.load(square)) for square in squares])

    return kind(total, after, numba.int64, before, numba.int64), emit


@kernel
def add_changes(
    weights: Out, tables: Array, rows: Array, loads: Array, counts: Array, size: int, stiffness: float,
    share: int, shares: int, own: Out, total: Out, latest: Out, earlier: Out,
) -> None:  # fmt: skip
    """Add the lanes' changes to one share of the rows. `latest` holds zeros, and is left so.

    Changes at right angles are separate lessons, and add. Changes that agree may be one lesson that each lane has
    learned in full, and their sum would overshoot. So the sum is scaled by Σ|change|² / |Σ change|², which averages
    those (after Adasum, Maleki et al. 2021). But a lane takes a row no more than 1 - exp(-stiffness * load) of
    the way to where it would settle, so the sum of a rare word's small steps is never cut by much.
    """
    count = 0
    for lane in range(len(counts)):
        for place in range(lane * size + SPARE_ROWS, lane * size + counts[lane]):
            row = rows[place]
            if (_below(_random(0, row >> 4), shares) == share) & (loads[place] > 0):
                own[count], earlier[place] = row, latest[row]
                count += latest[row] == 0
                latest[row] = place
    for number in range(count):
        row, coming = own[number], own[min(number + 2, count - 1)]
        fetch_row(tables, latest[coming])
        fetch_row(weights, coming)
        place, latest[row] = np.int64(latest[row]), 0
        if not earlier[place]:
            _blend(weights, row, 0, tables, place, 1)
            continue
        _blend(total, 0, 0, total, 1, 0)
        apart = together = whole = parts = 0.0
        while place:
            fetch_row(tables, earlier[place])
            length, together = _add_difference(total, tables, place, weights, row)
            apart, whole = apart + length, whole + stiffness * loads[place]
            parts -= np.expm1(np.float32(-stiffness * loads[place]))
            place = np.int64(earlier[place])
        _blend(weights, row, 1, total, 0, min(1.0, max(apart / (together + 1e-30), -np.expm1(-whole) / parts)))
