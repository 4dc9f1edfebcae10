"""Sorting a batch's positions by word."""

import numpy as np

from popvec.runtime.arrays import Array, Out
from popvec.runtime.hashing import GOLDEN
from popvec.runtime.intrinsics import mix, prefetch, unsigned
from popvec.runtime.jit import kernel


@kernel
def count_ids(stream: Array, start: int, stop: int, frequencies: Out) -> None:
    """Add each word's occurrences in stream[start:stop] to its frequency."""
    for place in range(start, stop):
        word = stream[unsigned(place)]
        if word >= 0:
            frequencies[unsigned(word)] += 1


@kernel
def place_ids(stream: Out, start: int, stop: int, column_of: Array, cursors: Out, positions: Out) -> None:
    """Write each position at its word's cursor, and turn the word's id into its column."""
    for place in range(start, stop):
        prefetch(positions, cursors[stream[unsigned(min(place + 16, stop - 1))]])
        word = stream[unsigned(place)]
        if word >= 0:
            positions[cursors[unsigned(word)]] = place
            cursors[unsigned(word)] += 1
            stream[unsigned(place)] = column_of[unsigned(word)]


@kernel
def hash_documents(stream: Array, word_hashes: Array, keys: Out) -> int:
    """Write the key of each document that has tokens, and return their number. The hash is part of the format."""
    count = 0
    state = GOLDEN
    in_document = False
    for word in stream:
        if word >= 0:
            state = mix(state ^ word_hashes[word])
            in_document = True
        elif in_document:
            keys[count] = state
            state = GOLDEN
            in_document = False
            count += 1
    return count


@kernel
def fill_with_documents(stream: Out, column_of_document: Array) -> None:
    """Replace each token with the column of its document."""
    document = np.int64(-1)
    for place in range(1, len(stream)):
        if stream[place] >= 0:
            document += stream[place - 1] < 0
            stream[place] = column_of_document[document]
