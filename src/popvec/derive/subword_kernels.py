"""Hashing words' n-grams, and passing vectors from words to n-grams and back."""

import numpy as np

from popvec.base.arrays import Array, Out
from popvec.base.float_rows import row_operations
from popvec.base.hashing import GOLDEN
from popvec.base.intrinsics import mix, prefetch, unsigned
from popvec.base.jit import kernel
from popvec.derive.spelling import GRAM_PRIOR, LONGEST_GRAM, SHORTEST_GRAM

SLICE = 32  # dimensions at a time, so that a large vocabulary's share stays in the cache
_add_scaled, _clear = row_operations(SLICE)


@kernel
def list_grams(characters: Array, starts: Array, word_bits: int, pairs: Out) -> int:
    """List every n-gram of every marked word, and return how many there are.

    An item of `pairs` has the n-gram's hash in its high bits, and the word's number in its lowest `word_bits`.
    """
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


@kernel
def add_gram_vectors(starts: Array, members: Array, vectors: Array, gram: Out, sums: Out) -> None:
    """Add each n-gram's vector to the sums of its words, members[starts[g] : starts[g + 1]]."""
    for number in range(len(starts) - 1):
        _clear(gram, 0)
        for member in range(starts[number], starts[number + 1]):
            coming = np.int64(members[unsigned(min(member + 16, len(members) - 1))]) * SLICE
            for line in range(0, SLICE, 16):
                prefetch(vectors, coming + line)
                prefetch(sums, coming + line)
            _add_scaled(gram, 0, vectors, members[unsigned(member)], 1)
        share = 1 / (starts[number + 1] - starts[number] + GRAM_PRIOR)
        for member in range(starts[number], starts[number + 1]):
            _add_scaled(sums, members[unsigned(member)], gram, 0, share)


@kernel
def centre_slice(plain: Array, first: int, inverse_lengths: Array, centre: Array, vectors: Out) -> None:
    """Write SLICE columns, from `first` on, of the normalised and centred vectors."""
    for row in range(len(plain)):
        factor = inverse_lengths[row, 0]
        for column in range(min(SLICE, len(centre) - first)):
            vectors[row, column] = plain[row, unsigned(first + column)] * factor - centre[unsigned(first + column)]


@kernel
def blend(plain: Array, inverse_lengths: Array, centre: Array, shares: Array, out: Out) -> None:
    """Replace each row of `out` with its word's normalised, centred vector plus its share of that row."""
    for row in range(len(plain)):
        factor = inverse_lengths[row, 0]
        share = shares[row, 0]
        for column in range(len(centre)):
            out[row, column] = plain[row, column] * factor - centre[column] + share * out[row, column]
