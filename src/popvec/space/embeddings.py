"""A vocabulary with its vectors."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import xxhash

from popvec.derive.spelling import Speller
from popvec.derive.vectors import SparseRows, Vectors
from popvec.options.errors import ModelError
from popvec.options.notices import warn
from popvec.options.presets import checked_measure
from popvec.options.settings import Settings
from popvec.options.wording import make_dense_vectors
from popvec.runtime.arrays import Array
from popvec.space.a_la_carte import ALaCarte, known_or_zipf
from popvec.space.measures import dense
from popvec.space.space import Space
from popvec.space.vocabulary import Vocabulary

if TYPE_CHECKING:
    from popvec.space.documents import Pooling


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
    _poolings: dict[tuple[str, bool], "Pooling"] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, vectors: Vectors, settings: Settings) -> "Embeddings":
        """The embeddings of vectors that were derived under these settings."""
        return cls(Vocabulary(vectors.words, settings, vectors.frequencies), vectors, settings)

    @classmethod
    def of_another_tool(cls, vectors: Vectors) -> "Embeddings":
        """The embeddings of a file of vectors, whose words are looked up as they stand."""
        return cls.of(vectors, Settings(keep_case=True, extract=True, split="auto", rules=2, subwords=False))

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

    def pooling(self, weights: str | None, plain: bool) -> "Pooling":
        """How documents' vectors are made, by these `weights` or else the model's own."""
        from popvec.space.documents import Pooling

        asked = str(weights or self.settings.document_weights), plain
        if asked not in self._poolings:
            self._poolings[asked] = Pooling.of(asked[0], self.space(plain), self.vocabulary.frequencies)
        return self._poolings[asked]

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

    def guess_vectors(self, spellings: Sequence[str]) -> Array:
        """A vector for each unseen word, from its character n-grams. It is zeros where they say nothing."""
        vectors = self.vectors
        if vectors.ngrams is not None:
            return vectors.ngrams.mean_vectors(spellings)
        if self._speller is None:
            return np.zeros((len(spellings), vectors.dim), np.float32)
        return self._speller.vectors(spellings)

    @functools.cached_property
    def a_la_carte(self) -> ALaCarte:
        """For vectors of words from their uses."""
        if isinstance(self.vectors.rows, SparseRows):
            raise ModelError(f"The model has no dense vectors. {make_dense_vectors()}")
        return ALaCarte(self.blended.rows, known_or_zipf(self.vocabulary.frequencies, len(self.vocabulary)))

    @functools.cached_property
    def _speller(self) -> Speller | None:
        subwords = self.vectors.subwords
        if subwords is None:
            return None
        return Speller(self.vectors.words, self.plain.rows, subwords.centre)

    def _guess(self, word: str, plain: bool) -> Array:
        if plain or self.vocabulary.is_stop_word(word):
            raise self.vocabulary.unknown(word)
        (vector,) = self.guess_vectors([self.vocabulary.spelling(word)])
        if not vector.any():
            raise self.vocabulary.unknown(word)
        slips = self.vocabulary.slips(word)
        if slips:
            warn(f"Did you mean {' or '.join(map(repr, slips[:3]))}?")
        warn(f"{word!r} is not in the vocabulary, so its vector is a guess from its spelling.")
        return vector
