"""The constants of subwords, and vectors for unseen words. Queries import this, so it must not load a kernel."""

import functools
import re
from collections.abc import Sequence

import numpy as np

from popvec.base.arrays import Array, normalised, starts_of
from popvec.text.tokens.normalise import LONGEST_WORD

SHORTEST_GRAM = 4  # in characters, counting the marks at a word's two ends
LONGEST_GRAM = 6
GRAM_PRIOR = 3  # an n-gram's vector is its words' sum over (their number + this), so a rare one says little
BEGIN = "\x02"  # the marks at a word's two ends
FINISH = "\x03"


class Speller:
    """Makes a vector for an unseen word from its character n-grams.

    No table of n-grams is stored, since a search of the vocabulary finds each one's words in a millisecond.
    """

    def __init__(self, words: Sequence[str], plain: Array, centre: Array) -> None:
        self.words = words
        self.plain = plain
        self.centre = centre

    @functools.cached_property
    def _marked(self) -> tuple[str, Array]:
        """All the words in one string, each between its marks, and where each starts."""
        lengths = np.fromiter(map(len, self.words), np.int64, len(self.words))
        return BEGIN + (FINISH + BEGIN).join(self.words) + FINISH, starts_of(lengths + 2)

    def vector(self, word: str) -> Array | None:
        """The normalised sum of the word's n-grams' vectors, or None if the vocabulary has none of them."""
        if len(word) > LONGEST_WORD:
            return None
        text, starts = self._marked
        marked = BEGIN + word + FINISH
        sizes = range(SHORTEST_GRAM, LONGEST_GRAM + 1)
        total = np.zeros(self.plain.shape[1], np.float32)
        for gram in sorted({marked[at : at + size] for size in sizes for at in range(len(marked) - size + 1)}):
            places = [match.start() for match in re.finditer(re.escape(gram), text)]
            rows = sorted(set((np.searchsorted(starts, places, "right") - 1).tolist()))
            total += (normalised(self.plain[rows]) - self.centre).sum(axis=0) / (len(rows) + GRAM_PRIOR)
        if not total.any():
            return None
        return normalised(total)
