"""The constants of subwords, and vectors for unseen words. Queries import this, so it must not load a kernel."""

import functools
import re
from collections.abc import Sequence

import numpy as np

from popvec.runtime.arrays import Array, normalised, starts_of
from popvec.text.tokens.normalise import LONGEST_WORD

SHORTEST_GRAM = 4  # in characters, counting the marks at a word's two ends
LONGEST_GRAM = 6
GRAM_PRIOR = 3  # an n-gram's vector is its words' sum over (their number + this), so a rare one says little
BEGIN = "\x02"  # the marks at a word's two ends
FINISH = "\x03"
_MOST_SEARCHES = 600  # for more n-grams, one pass over the vocabulary is quicker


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

    def vectors(self, words: Sequence[str]) -> Array:
        """For each word, the normalised sum of its n-grams' vectors, or zeros if the vocabulary has none of them."""
        grams = [sorted(_grams(word)) for word in words]
        having = self._rows_having({gram for of_word in grams for gram in of_word})

        @functools.lru_cache(1 << 14)
        def gram_vector(gram: str) -> Array:
            rows = having[gram]
            return (normalised(self.plain[rows]) - self.centre).sum(axis=0) / (len(rows) + GRAM_PRIOR)

        totals = np.zeros((len(words), self.plain.shape[1]), np.float32)
        for total, of_word in zip(totals, grams):
            for gram in of_word:
                if having[gram]:
                    total += gram_vector(gram)
        return normalised(totals)

    def _rows_having(self, grams: set[str]) -> dict[str, list[int]]:
        having: dict[str, list[int]] = {gram: [] for gram in grams}
        if len(grams) > _MOST_SEARCHES:
            for row, word in enumerate(self.words):
                for gram in _grams(word) & grams:
                    having[gram].append(row)
            return having
        text, starts = self._marked
        for gram in grams:
            places = [match.start() for match in re.finditer(re.escape(gram), text)]
            having[gram] = sorted(set((np.searchsorted(starts, places, "right") - 1).tolist()))
        return having


def _grams(word: str) -> set[str]:
    if len(word) > LONGEST_WORD:
        return set()
    marked = BEGIN + word + FINISH
    sizes = range(SHORTEST_GRAM, LONGEST_GRAM + 1)
    return {marked[at : at + size] for size in sizes for at in range(len(marked) - size + 1)}
