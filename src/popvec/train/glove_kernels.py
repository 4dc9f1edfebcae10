"""GloVe's steps."""

from typing import Any

import numpy as np

from popvec.runtime.arrays import Array, Out
from popvec.runtime.intrinsics import LANES, TableRows, fetch_row, spread, sum_of_lanes, unsigned
from popvec.runtime.jit import intrinsic, kernel, numba


@intrinsic
def _products(_: Any, table: Any, left: Any, right: Any) -> Any:
    """Two rows' dot product, and their squared lengths."""
    kind = numba.types.UniTuple(numba.float32, 3)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows = TableRows(context, builder, signature, args)
        first = rows.row(args[1])
        second = rows.row(args[2])
        totals = rows.totals(3)
        with rows.each_slice() as at:
            a, b = rows.load(first, at), rows.load(second, at)
            for total, pair in zip(totals, ((a, b), (a, a), (b, b))):
                rows.add_product(total, *pair)
        return context.make_tuple(builder, kind, [sum_of_lanes(builder, builder.load(total)) for total in totals])

    return kind(table, numba.int64, numba.int64), emit


@intrinsic
def _exchange(_: Any, table: Any, left: Any, right: Any, left_step: Any, right_step: Any) -> Any:
    """Each of two rows gains its step times the other."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        rows = TableRows(context, builder, signature, args)
        _, left, right, left_step, right_step = args
        first = rows.row(left)
        second = rows.row(right)
        with rows.each_slice() as at:
            a, b = rows.load(first, at), rows.load(second, at)
            rows.store(rows.plus_product(a, spread(builder, left_step, LANES), b), first, at)
            rows.store(rows.plus_product(b, spread(builder, right_step, LANES), a), second, at)

    return numba.void(table, numba.int64, numba.int64, numba.float32, numba.float32), emit


# The columns of `state`: a row's bias, and AdaGrad's sums of squared steps for the row and for its bias.
BIAS, ROW_SQUARES, BIAS_SQUARES = range(3)


@kernel
def fit_tile(
    table: Out, state: Out, first_word: int, first_context: int, words: Array, contexts: Array, logs: Array,
    weights: Array, rate: float, dim: int,
) -> float:  # fmt: skip
    """Take an AdaGrad step for each entry, and return the loss.

    Like Stanford's code, this sums squared steps. But it keeps one sum for a whole row, not one for each dimension.
    """
    loss = 0.0
    one = np.float32(1)
    per_dimension = np.float32(1 / dim)
    for entry in range(len(words)):
        fetch_row(table, first_context + contexts[min(entry + 2, len(words) - 1)])
        word = unsigned(first_word + words[entry])
        context = unsigned(first_context + contexts[entry])
        product, word_square, context_square = _products(table, word, context)
        error = product + state[word, BIAS] + state[context, BIAS] - logs[entry]
        loss += weights[entry] * error * error
        step = -np.float32(rate) * weights[entry] * error
        word_step = step / np.sqrt(one + state[word, ROW_SQUARES])
        context_step = step / np.sqrt(one + state[context, ROW_SQUARES])
        _exchange(table, word, context, word_step, context_step)
        for row, other_square in ((word, context_square), (context, word_square)):
            state[row, BIAS] += step / np.sqrt(one + state[row, BIAS_SQUARES])
            state[row, ROW_SQUARES] += step * step * other_square * per_dimension
            state[row, BIAS_SQUARES] += step * step
    return loss
