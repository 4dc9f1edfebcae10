"""The constants of subwords, and vectors for unseen words. Queries use this, so it needs no kernel."""

import functools
import re
from collections.abc import Sequence

import numpy as np

from popvec.base.arrays import Array, normalised, starts_of
from popvec.text.tokens.normalise import LONGEST_WORD

SHORTEST_GRAM, LONGEST_GRAM = 4, 6  # in characters, the marks at a word's two ends among them
GRAM_PRIOR = 3  # an n-gram's vector is its words' sum over (their number + this), so a rare one says little
BEGIN, FINISH = "\x02", "\x03"


class Speller:
    """No table of n-grams is stored: a search of the vocabulary finds each one's words in a millisecond."""

    def __init__(self, words: Sequence[str], plain: Array, centre: Array) -> None:
        self.words, self.plain, self.centre = words, plain, centre

    @functools.cached_property
    def _marked(self) -> tuple[str, Array]:
        lengths = np.fromiter(map(len, self.words), np.int64, len(self.words))
        return BEGIN + (FINISH + BEGIN).join(self.words) + FINISH, starts_of(lengths + 2)

    def vector(self, word: str) -> Array | None:
        """The unit sum of the word's n-grams' vectors, or None if the vocabulary has none of them."""
        if len(word) > LONGEST_WORD:
            return None
        (text, starts), marked = self._marked, BEGIN + word + FINISH
        sizes = range(SHORTEST_GRAM, LONGEST_GRAM + 1)
        total = np.zeros(self.plain.shape[1], np.float32)
        for gram in sorted({marked[at : at + size] for size in sizes for at in range(len(marked) - size + 1)}):
            places = [match.start() for match in re.finditer(re.escape(gram), text)]
            rows = sorted(set((np.searchsorted(starts, places, "right") - 1).tolist()))
            total += (normalised(self.plain[rows]) - self.centre).sum(axis=0) / (len(rows) + GRAM_PRIOR)
        return normalised(total) if total.any() else None
