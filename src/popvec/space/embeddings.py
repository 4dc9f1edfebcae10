"""A vocabulary with its vectors, and the questions that need nothing more."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import xxhash

from popvec.base import checks
from popvec.base.arrays import Array, normalised
from popvec.base.errors import ModelError
from popvec.base.presets import checked_measure
from popvec.base.progress import log
from popvec.base.settings import Settings
from popvec.base.wording import make_dense_vectors
from popvec.derive.spelling import Speller
from popvec.derive.vectors import SparseRows, Vectors
from popvec.space.answers import Neighbour, Neighbours, Score
from popvec.space.measures import dense
from popvec.space.space import DISTANCES, Space
from popvec.space.vocabulary import Vocabulary


class Found(NamedTuple):
    """Some words' vectors, and the words for which those are guesses from spelling."""

    vectors: list[Array]
    guessed: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Embeddings:
    """`vectors` has a row for each word of `vocabulary`, and `settings` says how they were made."""

    vocabulary: Vocabulary
    vectors: Vectors
    settings: Settings

    @classmethod
    def of(cls, vectors: Vectors, settings: Settings) -> "Embeddings":
        """The embeddings of vectors that were derived under these settings."""
        return cls(Vocabulary(vectors.words, settings, vectors.frequencies), vectors, settings)

    @classmethod
    def of_another_tool(cls, vectors: Vectors) -> "Embeddings":
        """The embeddings of a file of vectors, whose words are looked up as they stand."""
        return cls.of(vectors, Settings(keep_case=True, extract=True, subwords=False))

    @property
    def is_foreign(self) -> bool:
        """Whether these vectors came from another tool's file."""
        return self.vectors.frequencies is None

    @functools.cached_property
    def blended(self) -> Space:
        """The vectors that queries use, with any share that spelling has in them."""
        rows = self.vectors.rows
        if isinstance(rows, SparseRows):
            import scipy.sparse

            shape = len(self.vocabulary), self.vectors.dim
            matrix = scipy.sparse.csr_array((rows.values, rows.columns, rows.starts), shape)
            return Space(matrix, self.settings.nonzeros / self.settings.width)
        return Space(rows.view(np.ndarray))

    @functools.cached_property
    def plain(self) -> Space:
        """The vectors without spelling. Findings use these, or male would be like female by its letters."""
        if self.vectors.subwords is None:
            return self.blended
        return Space(self.vectors.subwords.plain.view(np.ndarray))

    def space(self, plain: bool) -> Space:
        """The plain vectors, or the blended ones."""
        if plain:
            return self.plain
        return self.blended

    def plain_dense_rows(self, name: str = "The model") -> Array:
        """The plain vectors, for a use that sparse rows cannot serve. `name` is what a message calls the model."""
        if isinstance(self.vectors.rows, SparseRows):
            raise ModelError(f"{name} has no dense vectors. {make_dense_vectors()}")
        return self.plain.rows

    @property
    def corpus_settings(self) -> Settings:
        """For text that is searched. Another tool's vectors say nothing of case, so there it is ignored."""
        return replace(self.settings, where=(), keep_case=self.settings.keep_case and not self.is_foreign)

    @property
    def fingerprint(self) -> str:
        """Tells one model's vectors from another's, by a sample of them."""
        words = len(self.vocabulary)
        sample = dense(self.blended.rows[:: max(1, words // 64)])
        return xxhash.xxh3_64_hexdigest(sample.tobytes(), seed=words)

    def measure(self, asked: str | None) -> str:
        """The measure that was asked for, or else the model's own."""
        return checked_measure(asked or self.settings.measure, self.settings)

    def look_up(self, words: Sequence[str], plain: bool) -> Found:
        """The vectors of typed words. One that has no row gets a guess from its spelling, if the model can give one."""
        vectors = []
        guessed = []
        for word in words:
            row = self.vocabulary.row(word)
            if row is None:
                vectors.append(self._guess(word, plain))
                guessed.append(word)
            else:
                vectors.append(self.space(plain).vector(row))
        return Found(vectors, tuple(guessed))

    def similar(self, word: str, n: int, measure: str | None, plain: bool) -> Neighbours:
        """The `n` nearest other words."""
        (query,), guessed = self.look_up([word], plain)
        return Neighbours(self._nearest(query, [word], n, self.measure(measure), plain), guessed)

    def similarity(self, a: str, b: str, measure: str | None, plain: bool) -> Score:
        """How alike two words are."""
        (first, second), guessed = self.look_up([a, b], plain)
        (score,) = self.space(plain).paired(first[None], second[None], self.measure(measure))
        return Score(score, guessed)

    def analogy(self, words: Sequence[str], n: int, measure: str | None, plain: bool) -> Neighbours:
        """For three words a, b and c: the words nearest to b - a + c."""
        vectors, guessed = self.look_up(words, plain)
        measure = self.measure(measure)
        if measure not in DISTANCES:
            vectors = list(normalised(np.array(vectors)))
        a, b, c = vectors
        return Neighbours(self._nearest(b - a + c, words, n, measure, plain), guessed)

    @functools.cached_property
    def _speller(self) -> Speller | None:
        subwords = self.vectors.subwords
        if subwords is None:
            return None
        return Speller(self.vectors.words, self.plain.rows, subwords.centre)

    def _guess(self, word: str, plain: bool) -> Array:
        vector = None
        if self._speller and not plain and not self.vocabulary.is_stop_word(word):
            vector = self._speller.vector(self.vocabulary.spelling(word))
        if vector is None:
            raise self.vocabulary.unknown(word)
        log.warning("%r is not in the vocabulary, so its vector is a guess from its spelling.", word)
        return vector

    def _nearest(self, query: Array, asked: Sequence[str], n: int, measure: str, plain: bool) -> list[Neighbour]:
        n = checks.whole_number("n", n)
        if not query.any():
            log.warning(
                "The vector asked about is all zeros, as for a word that has no contexts, so nothing is near it."
            )
        excluded = [row for row in map(self.vocabulary.row, asked) if row is not None]
        nearest = self.space(plain).nearest(query, measure, n, excluded)
        return [Neighbour(self.vocabulary.words[row], score) for row, score in nearest]
