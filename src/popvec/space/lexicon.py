"""Words with vectors: looking them up, and comparing them."""

import difflib
import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import xxhash

from popvec.base.arrays import Array
from popvec.base.errors import SettingsError, UnknownWordError
from popvec.base.methods import check_measure
from popvec.base.progress import log
from popvec.base.settings import Settings
from popvec.derive.spelling import Speller, unit
from popvec.derive.vectors import Vectors
from popvec.space.answers import Neighbour, Neighbours, Score
from popvec.space.measures import Matrix, dense
from popvec.space.space import DISTANCES, Space
from popvec.text.normalise import JOINED_BY, LONGEST_WORD, normalise, stemmed


class _Index:
    """Each word's row. For the few look-ups of one query, scanning the list beats making a dict."""

    def __init__(self, words: list[str]) -> None:
        self._words, self._scans_left = words, 12

    @functools.cached_property
    def table(self) -> dict[str, int]:
        self._scans_left = 0
        return dict(zip(self._words, range(len(self._words))))

    def get(self, word: str) -> int | None:
        if self._scans_left <= 0:
            return self.table.get(word)
        self._scans_left -= 1
        try:
            return self._words.index(word)
        except ValueError:
            return None

    def __contains__(self, word: str) -> bool:
        return self.get(word) is not None


class Lexicon:
    """The queries of a `Model` that need only its vectors. Words pass through the model's own normalisation."""

    def __init__(self, vectors: Vectors, settings: Settings) -> None:
        self._vectors, self._settings = vectors, settings
        self._rows = _Index(vectors.words)
        self._spaces: dict[bool, Space] = {}

    @property
    def words(self) -> list[str]:
        """The vocabulary, by falling frequency and then by text."""
        return self._vectors.words

    @property
    def dim(self) -> int:
        return self._vectors.dim

    @property
    def vectors(self) -> Matrix:
        """A row for each of `words`: a read-only NumPy array or, with `dim=0`, a SciPy CSR array."""
        return self._space().rows

    @property
    def plain_vectors(self) -> Matrix:
        """`vectors` without the share that spelling has in them."""
        return self._space(plain=True).rows

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        """Whether the word is in the vocabulary. Others may still get a vector from their spelling."""
        return isinstance(word, str) and self._row(word) is not None

    def __getitem__(self, word: str) -> Array:
        return self._look_up([word], plain=False)[0][0]

    def similar(self, word: str, n: int = 10, *, measure: str | None = None, plain: bool = False) -> Neighbours:
        """The `n` nearest other words. `plain` leaves spelling out."""
        (query,), guessed = self._look_up([word], plain)
        return Neighbours(self._nearest(query, [word], n, self._measure(measure), plain), guessed)

    def similarity(self, a: str, b: str, *, measure: str | None = None, plain: bool = False) -> Score:
        (first, second), guessed = self._look_up([a, b], plain)
        return Score(self._space(plain).paired(first[None], second[None], self._measure(measure))[0], guessed)

    def analogy(
        self, a: str, b: str, c: str, n: int = 10, *, measure: str | None = None, plain: bool = False
    ) -> Neighbours:
        """`a` is to `b` as `c` is to these, by 3CosAdd."""
        (vectors, guessed), measure = self._look_up([a, b, c], plain), self._measure(measure)
        first, second, third = vectors if measure in DISTANCES else unit(np.array(vectors))
        return Neighbours(self._nearest(second - first + third, [a, b, c], n, measure, plain), guessed)

    def _space(self, plain: bool = False) -> Space:
        arrays = self._vectors.arrays
        plain = plain and "plain" in arrays
        if plain not in self._spaces:
            if self._vectors.is_sparse:
                import scipy.sparse

                rows = scipy.sparse.csr_array(
                    (arrays["values"], arrays["columns"], arrays["starts"]), (len(self), self.dim)
                )
            else:
                rows = arrays["plain" if plain else "vectors"].view(np.ndarray)
            self._spaces[plain] = Space(rows, self._settings.nonzeros / self._settings.width)
        return self._spaces[plain]

    @functools.cached_property
    def _speller(self) -> Speller | None:
        arrays = self._vectors.arrays
        return Speller(self.words, arrays["plain"].view(np.ndarray), arrays["centre"]) if "plain" in arrays else None

    def _normalised(self, word: str) -> str:
        """The word as the vocabulary spells it, if it is there, and otherwise as a build would."""
        if not isinstance(word, str):
            raise TypeError(f"A word is a str, not {type(word).__name__}.")
        if word in self._rows:
            return word
        settings = self._settings
        typed = normalise(word, settings).strip()
        pieces = [piece for piece in re.split(r"[\s_-]+", typed) if piece not in (settings.stop_words or ())]
        own, phrase = stemmed([typed], settings)[0], JOINED_BY.join(stemmed(pieces, settings))
        spellings = [own, typed, typed.replace(" ", JOINED_BY), *([phrase] if settings.phrases else [])]
        if self._is_foreign:  # how its text was cased is not known
            spellings += [spelling.lower() for spelling in spellings]
        if settings.layer == "lemma-pos":  # the commonest of its parts of speech
            spellings += sorted((f"{typed}-{tag}" for tag in "nvjr"), key=lambda tagged: self._rows.get(tagged) or 0)
        return next((spelling for spelling in spellings if spelling in self._rows), own)

    @property
    def _is_foreign(self) -> bool:
        return "frequencies" not in self._vectors.arrays

    @property
    def _corpus_settings(self) -> Settings:
        """For text that is searched. Another tool's vectors say nothing of case, so there it is ignored."""
        return replace(self._settings, where=(), keep_case=self._settings.keep_case and not self._is_foreign)

    @property
    def _fingerprint(self) -> str:
        """Tells one model's vectors from another's, by a sample of them."""
        sample = dense(self.vectors[:: max(1, len(self) // 64)])
        return xxhash.xxh3_64_hexdigest(sample.tobytes(), seed=len(self))

    def _rows_of_tokens(self, tokens: list[str]) -> Array:
        """Each normalised token's row, or -1."""
        rows = np.fromiter(map(self._rows.table.get, tokens, itertools.repeat(-1)), np.int64, len(tokens))
        for place in np.flatnonzero(rows < 0).tolist() if self._is_foreign else ():
            rows[place] = self._rows.table.get(tokens[place].lower(), -1)
        for place in np.flatnonzero(rows < 0).tolist() if self._settings.layer == "lemma-pos" else ():
            rows[place] = self._rows.table.get(self._normalised(tokens[place]), -1)
        return rows

    def _row(self, word: str) -> int | None:
        return self._rows.get(self._normalised(word))

    def _measure(self, measure: str | None) -> str:
        measure = (measure or self._settings.measure).lower()
        check_measure(measure, self._settings)
        return measure

    def _look_up(self, words: Sequence[str], plain: bool) -> tuple[list[Array], tuple[str, ...]]:
        """The words' vectors, and the words for which those are guesses."""
        vectors, guessed = [], []
        for word in words:
            if (row := self._row(word)) is not None:
                vectors.append(self._space(plain).vector(row))
                continue
            if normalise(word, self._settings) in (self._settings.stop_words or ()):
                raise UnknownWordError(word, reason="it is one of the model's stop words")
            vector = self._speller.vector(self._normalised(word)) if self._speller and not plain else None
            if vector is None:
                raise self._unknown(word)
            log.warning("%r is not in the vocabulary, so its vector is a guess from its spelling.", word)
            vectors.append(vector)
            guessed.append(word)
        return vectors, tuple(guessed)

    def _unknown(self, word: str) -> UnknownWordError:
        spelled = self._normalised(word)[:LONGEST_WORD]
        alike = [other for other in self.words if abs(len(other) - len(spelled)) <= 2]
        cased = [other for other in alike if other.casefold() == spelled.casefold()]
        near = difflib.get_close_matches(spelled, alike, 20, 0.6)
        # Equally near spellings go by frequency, which is the likelier intent.
        near.sort(
            key=lambda other: (
                -round(difflib.SequenceMatcher(None, other, spelled).ratio(), 1),
                self._rows.table[other],
            )
        )
        return UnknownWordError(word[:LONGEST_WORD], list(dict.fromkeys(cased + near))[:5])

    def _nearest(self, query: Array, asked: list[str], n: int, measure: str, plain: bool) -> list[Neighbour]:
        check_how_many(n)
        excluded = [row for row in map(self._row, asked) if row is not None]
        if not query.any():
            log.warning(
                "The vector asked about is all zeros, as for a word that has no contexts, so nothing is near it."
            )
        return [
            Neighbour(self.words[row], score) for row, score in self._space(plain).nearest(query, measure, n, excluded)
        ]


def check_how_many(n: int) -> None:
    if n < 1:
        raise SettingsError(f"-n must be at least 1, not {n}.")
