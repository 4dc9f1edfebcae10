"""An index from character n-grams to the words that contain them."""

from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array, starts_of
from popvec.derive import subword_kernels as kernels
from popvec.derive.spelling import BEGIN, FINISH, LONGEST_GRAM


class Grams(NamedTuple):
    """The words of n-gram g are members[starts[g] : starts[g + 1]]. N-grams are in the order of their hashes."""

    starts: Array
    members: Array


def most_grams(words: list[str], shortest: int) -> int:
    """An upper bound on the number of n-grams in all these words."""
    return (LONGEST_GRAM - shortest + 1) * sum(map(len, words))


def index_grams(words: list[str], shortest: int, least_words: int) -> Grams:
    """The n-grams of `shortest` characters or more that at least `least_words` of the words share."""
    characters = np.frombuffer((BEGIN + (FINISH + BEGIN).join(words) + FINISH).encode("utf-32-le"), np.uint32)
    word_starts = starts_of(np.fromiter(map(len, words), np.int64, len(words)) + 2)
    word_bits = len(words).bit_length()
    pairs = np.empty(most_grams(words, shortest), np.uint64)
    pairs = pairs[: kernels.list_grams(characters, word_starts, shortest, word_bits, pairs)]
    pairs.sort()
    starts = np.zeros(len(pairs) // least_words + 1, np.int64)
    members = np.empty(len(pairs), np.uint32)
    count = kernels.group_grams(pairs, word_bits, least_words, starts, members)
    return Grams(starts[: count + 1], members[: starts[count]])
