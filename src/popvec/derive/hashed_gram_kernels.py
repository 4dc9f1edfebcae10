"""Finding words' n-grams in fastText's table, as its `Dictionary::computeSubwords` does."""

import numpy as np

from popvec.base.arrays import Array, Out
from popvec.base.jit import kernel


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
