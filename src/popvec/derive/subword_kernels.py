"""Hashing words' n-grams, and passing vectors from words to n-grams and back."""

import numpy as np

from popvec.derive.spelling import GRAM_PRIOR, LONGEST_GRAM
from popvec.runtime.arrays import Array, Out
from popvec.runtime.hashing import GOLDEN
from popvec.runtime.intrinsics import mix, prefetch, row_operations, unsigned
from popvec.runtime.jit import kernel

SLICE = 32  # dimensions at a time, so that a large vocabulary's share stays in the cache
_add_scaled, _clear = row_operations(SLICE)


@kernel
def list_grams(characters: Array, starts: Array, shortest: int, word_bits: int, pairs: Out) -> int:
    """List every n-gram of every marked word, and return how many there are.

    An item of `pairs` has the n-gram's hash in its high bits, and the word's number in its lowest `word_bits`.
    """
    count = 0
    for word in range(len(starts) - 1):
        for first in range(starts[word], starts[word + 1] - shortest + 1):
            state = GOLDEN
            for size in range(1, min(LONGEST_GRAM, starts[word + 1] - first) + 1):
                state = mix(state ^ np.uint64(characters[first + size - 1]))
                if size >= shortest:
                    pairs[count] = (state << np.uint64(word_bits)) | np.uint64(word)
                    count += 1
    return count


@kernel
def group_grams(pairs: Array, word_bits: int, least_words: int, starts: Out, members: Out) -> int:
    """From sorted pairs, list the distinct words of each n-gram that has enough. Gives the number of those n-grams."""
    bits = np.uint64(word_bits)
    count = 0
    end = 0
    for at in range(len(pairs)):
        members[unsigned(end)] = pairs[at] & ((np.uint64(1) << bits) - np.uint64(1))
        is_last = at + 1 == len(pairs)
        if is_last or pairs[unsigned(at + 1)] != pairs[at]:
            end += 1
        if is_last or pairs[unsigned(at + 1)] >> bits != pairs[at] >> bits:
            if end - starts[unsigned(count)] >= least_words:
                count += 1
                starts[unsigned(count)] = end
            end = starts[unsigned(count)]
    return count


@kernel
def subtract_gram_vectors(
    starts: Array, members: Array, weights: Array, steps: Array, gram: Out, residuals: Out
) -> None:
    """For each n-gram in turn: its vector is its step times its words' weighted residuals, and comes off those."""
    for number in range(len(steps)):
        _clear(gram, 0)
        for member in range(starts[number], starts[number + 1]):
            coming = np.int64(members[unsigned(min(member + 24, len(members) - 1))]) * SLICE
            for line in range(0, SLICE, 16):
                prefetch(residuals, coming + line)
            word = members[unsigned(member)]
            _add_scaled(gram, 0, residuals, word, weights[word])
        for member in range(starts[number], starts[number + 1]):
            _add_scaled(residuals, members[unsigned(member)], gram, 0, -steps[number])


@kernel
def blend_fitted(
    plain: Array, first: int, inverse_lengths: Array, centre: Array, shares: Array, residuals: Array, out: Out
) -> None:
    """Write SLICE columns, from `first` on, of each centred vector plus its share of what its n-grams account for."""
    for row in range(len(plain)):
        for line in range(0, SLICE + 1, 16):
            prefetch(plain, (row + 8) * len(centre) + first + line)
            prefetch(out, (row + 8) * len(centre) + first + line)
        factor = inverse_lengths[row, 0]
        share = shares[row]
        for column in range(min(SLICE, len(centre) - first)):
            centred = plain[row, unsigned(first + column)] * factor - centre[unsigned(first + column)]
            out[row, unsigned(first + column)] = centred + share * (centred - residuals[row, column])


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
        for line in range(0, SLICE + 1, 16):
            prefetch(plain, (row + 8) * len(centre) + first + line)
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


@kernel
def add_grams(text: Array, starts: Array, shortest: int, longest: int, table: Array, sums: Out, counts: Out) -> None:
    """The hash is 32-bit FNV-1a, but of signed bytes. Neither mark at a word's ends is an n-gram by itself."""
    for word in range(len(counts)):
        stop = starts[word + 1]
        total = sums[word]
        for first in range(starts[word], stop):
            if text[first] & 0xC0 == 0x80:
                continue
            state, characters = np.int64(2166136261), 0
            for at in range(first, stop):
                state = ((state ^ np.int64(text[at])) * 16777619) & 0xFFFFFFFF
                if at + 1 < stop and text[at + 1] & 0xC0 == 0x80:
                    continue
                characters += 1
                if characters > longest:
                    break
                is_mark = characters == 1 and (first == starts[word] or at + 1 == stop)
                if characters >= shortest and not is_mark:
                    row = table[state % len(table)]
                    counts[word] += 1
                    for column in range(len(total)):
                        total[column] += row[column]


@kernel
def add_to_clusters(points: Array, clusters: Array, totals: Out) -> None:
    """Add as many of each point's first numbers as fit to its cluster's row, whose last column counts the points."""
    width = totals.shape[1] - 1
    for row in range(len(points)):
        total, point = totals[clusters[row]], points[row]
        for column in range(width):
            total[column] += point[column]
        total[width] += 1
