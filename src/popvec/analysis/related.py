"""Related words: those whose cosine passes a threshold (after Rekabsaz, Lupu and Hanbury 2017)."""

from collections.abc import Iterator

import numpy as np

from popvec.base.arrays import Array, spans
from popvec.base.errors import SettingsError
from popvec.derive.spelling import unit
from popvec.space.lexicon import Lexicon

PER_WORD = 1.6  # the mean number of synonyms in WordNet
VOCABULARY = 30_000
MOST_PER_WORD = 100
_SAMPLE = 3000
_ROWS = 500


class Related:
    """Cosines of plain vectors to the `vocabulary` commonest words. Rarer words' neighbours are mostly noise."""

    def __init__(self, model: Lexicon, vocabulary: int = VOCABULARY) -> None:
        if vocabulary < 2:
            raise SettingsError(f"--vocabulary must be at least 2, not {vocabulary}.")
        self.space, self.size = model._space(plain=True), min(vocabulary, len(model))
        self._units = unit(self.space.rows[: self.size]) if isinstance(self.space.rows, np.ndarray) else None

    def cosines(self, rows: Array) -> Iterator[tuple[Array, Array]]:
        """Groups of rows, each with its table of cosines. A word is not related to itself."""
        for span in spans(len(rows), max(1, _ROWS * VOCABULARY // max(self.size, VOCABULARY))):
            own = rows[span]
            if self._units is None:
                table = self.space.cosines(own, np.arange(self.size))
            else:
                table = unit(self.space.rows[own]) @ self._units.T
            inside = np.flatnonzero(own < self.size)
            table[inside, own[inside]] = -np.inf
            yield own, table

    def thresholds(self, per_word: Array) -> Array:
        """The cosines at which a word has so many related words on average, from an even sample of the words."""
        if not 0 < per_word.min() <= per_word.max() <= MOST_PER_WORD:
            raise SettingsError(f"--per-word must be above 0 and at most {MOST_PER_WORD}.")
        sample = np.unique(np.linspace(0, self.size - 1, _SAMPLE).astype(np.int64))
        wanted = np.maximum(np.rint(per_word * len(sample)).astype(np.int64), 1)
        best = np.empty(0, np.float32)
        for _, table in self.cosines(sample):
            floor = best[0] if len(best) >= wanted.max() else -np.inf
            best = np.sort(np.append(best, table[table > floor]))[-wanted.max() :]
        # Just under, since a pair's cosine rounds differently in its two directions.
        return best[-np.minimum(wanted, len(best))].astype(np.float64) - 1e-6 if len(best) else np.ones(len(wanted))

    def above(self, rows: Array, threshold: float) -> Iterator[tuple[int, Array, Array]]:
        """For each row: its related rows, closest first, and their cosines."""
        for own, table in self.cosines(rows):
            for row, cosines in zip(own.tolist(), table):
                found = np.flatnonzero(cosines >= threshold)
                found = found[np.argsort(-cosines[found], kind="stable")]
                yield row, found, cosines[found]
