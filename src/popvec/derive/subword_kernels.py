"""Hashing words' n-grams, and passing vectors from words to n-grams and back."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from popvec.base.arrays import Array, Out
from popvec.base.hashing import GOLDEN
from popvec.base.intrinsics import first_item, mix, prefetch, spread, unsigned
from popvec.base.jit import kernel
from popvec.derive.spelling import GRAM_PRIOR, LONGEST_GRAM, SHORTEST_GRAM

SLICE = 32  # dimensions at a time, so that a large vocabulary's share stays in the cache


@kernel
def list_grams(characters: Array, starts: Array, word_bits: int, pairs: Out) -> int:
    """For each n-gram of each marked word: its hash above the word's number. Gives how many."""
    count = 0
    for word in range(len(starts) - 1):
        for first in range(starts[word], starts[word + 1] - SHORTEST_GRAM + 1):
            state = GOLDEN
            for size in range(1, min(LONGEST_GRAM, starts[word + 1] - first) + 1):
                state = mix(state ^ np.uint64(characters[first + size - 1]))
                if size >= SHORTEST_GRAM:
                    pairs[count] = (state << np.uint64(word_bits)) | np.uint64(word)
                    count += 1
    return count


@intrinsic
def _add_scaled(_: Any, target: Any, row: Any, source: Any, source_row: Any, factor: Any) -> Any:
    """target[row] += factor * source[source_row], as vector instructions: LLVM unrolls a plain loop into scalars."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        floats = ir.VectorType(ir.FloatType(), SLICE)
        to, origin = (
            builder.gep(
                builder.bitcast(first_item(context, builder, signature, args, n), floats.as_pointer()), [args[n + 1]]
            )
            for n in (0, 2)
        )
        term = builder.fmul(builder.load(origin, align=4), spread(builder, args[4], SLICE))
        builder.store(builder.fadd(builder.load(to, align=4), term), to, align=4)

    return numba.void(target, numba.int64, source, numba.int64, numba.float32), emit


@kernel
def add_gram_vectors(starts: Array, members: Array, vectors: Array, gram: Out, sums: Out) -> None:
    """Add each n-gram's vector to the sums of its words, members[starts[g] : starts[g + 1]]."""
    for number in range(len(starts) - 1):
        _add_scaled(gram, 0, gram, 0, -1)
        for member in range(starts[number], starts[number + 1]):
            coming = np.int64(members[unsigned(min(member + 16, len(members) - 1))]) * SLICE
            for line in range(0, SLICE, 16):
                prefetch(vectors, coming + line)
                prefetch(sums, coming + line)
            _add_scaled(gram, 0, vectors, members[unsigned(member)], 1)
        share = 1 / (starts[number + 1] - starts[number] + GRAM_PRIOR)
        for member in range(starts[number], starts[number + 1]):
            _add_scaled(sums, members[unsigned(member)], gram, 0, share)
