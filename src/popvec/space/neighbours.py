"""Choosing words by their scores: the few that describe a vector, and all whose cosine passes a threshold."""

from collections.abc import Iterator, Sequence

import numpy as np

from popvec.options import checks
from popvec.runtime.arrays import Array, normalised, spans
from popvec.space.space import Space

NEIGHBOURS = 5
_CANDIDATES = 40
PER_WORD = 1.6  # the mean number of synonyms in WordNet
VOCABULARY = 30_000
MOST_PER_WORD = 100
_SAMPLE = 3000
_ROWS = 500


def best_words(scores: Array, words: Sequence[str], count: int = NEIGHBOURS) -> list[str]:
    """The words of highest score. A score of -inf bars a word."""
    return [words[row] for row in _top(scores, count)]


def peculiar_words(here: Array, elsewhere: Array, words: Sequence[str]) -> list[str]:
    """Of the words that are nearest here, those that are also much nearer than elsewhere.

    This follows Gonen et al. 2020. Both arrays hold a cosine for each word. In `here`, -inf bars a word.
    """
    near = _top(here, _CANDIDATES)
    near = near[here[near] > elsewhere[near]]
    nearness_and_lead = here[near] + (here[near] - elsewhere[near])
    return [words[row] for row in near[np.argsort(-nearness_and_lead, kind="stable")][:NEIGHBOURS]]


def _top(scores: Array, count: int) -> Array:
    if len(scores) <= count:
        rows = np.arange(len(scores))
    else:
        rows = np.sort(np.argpartition(-scores, count)[:count])
    rows = rows[np.isfinite(scores[rows])]
    return rows[np.argsort(-scores[rows], kind="stable")]


class Related:
    """After Rekabsaz, Lupu and Hanbury (2017).

    Cosines to the `vocabulary` commonest words. Rarer words' neighbours are mostly noise."""

    def __init__(self, space: Space, vocabulary: int = VOCABULARY) -> None:
        self.space = space
        self.size = min(checks.whole_number("vocabulary", vocabulary, least=2), space.rows.shape[0])
        self._normalised = None
        if isinstance(space.rows, np.ndarray):
            self._normalised = normalised(space.rows[: self.size])

    def cosines(self, rows: Array) -> Iterator[tuple[Array, Array]]:
        """Groups of rows, each with its table of cosines. A word is not related to itself."""
        for span in spans(len(rows), max(1, _ROWS * VOCABULARY // max(self.size, VOCABULARY))):
            group = rows[span]
            if self._normalised is None:
                table = self.space.cosines(group, np.arange(self.size))
            else:
                table = normalised(self.space.rows[group]) @ self._normalised.T
            inside = np.flatnonzero(group < self.size)
            table[inside, group[inside]] = -np.inf
            yield group, table

    def thresholds(self, per_word: Array) -> Array:
        """The cosines at which a word has so many related words on average, from an even sample of the words."""
        sample = np.unique(np.linspace(0, self.size - 1, _SAMPLE).astype(np.int64))
        wanted = np.maximum(np.rint(per_word * len(sample)).astype(np.int64), 1)
        best = np.empty(0, np.float32)
        for _, table in self.cosines(sample):
            floor = -np.inf
            if len(best) >= wanted.max():
                floor = best[0]
            best = np.sort(np.append(best, table[table > floor]))[-wanted.max() :]
        if not len(best):
            return np.ones(len(wanted))
        # Just under, since a pair's cosine rounds differently in its two directions.
        return best[-np.minimum(wanted, len(best))].astype(np.float64) - 1e-6

    def above(self, rows: Array, threshold: float) -> Iterator[tuple[int, Array, Array]]:
        """For each row: its related rows, closest first, and their cosines."""
        for group, table in self.cosines(rows):
            for row, cosines in zip(group.tolist(), table):
                found = np.flatnonzero(cosines >= threshold)
                found = found[np.argsort(-cosines[found], kind="stable")]
                yield row, found, cosines[found]
