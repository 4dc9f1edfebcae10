"""Queries of several words and vectors, in batches, and among some of the vocabulary."""

import numbers
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from popvec.options import checks
from popvec.options.errors import InputError, SettingsError
from popvec.options.notices import warn
from popvec.options.wording import some_of
from popvec.runtime.arrays import Array, normalised, spans
from popvec.space import analogies
from popvec.space.embeddings import Embeddings
from popvec.space.measures import dense
from popvec.space.space import DISTANCES, Space

Term = str | int | Array  # a word, an id, or a vector
Terms = Term | Iterable[Term]
Among = int | Iterable[str] | None

_BATCH_CELLS = 1 << 24
_NO_ZERO = 1e-6  # keeps 3CosMul from dividing by zero, as in gensim


class Neighbour(NamedTuple):
    """A word, and its similarity to the query or, under a measure of distance, its distance."""

    word: str
    score: float


class Neighbours(list[Neighbour]):
    """Closest first. `from_spelling` names the words asked about whose vectors were guessed from their spelling."""

    def __init__(self, neighbours: Iterable[Neighbour] = (), from_spelling: tuple[str, ...] = ()) -> None:
        super().__init__(neighbours)
        self.from_spelling = from_spelling


class Score(float):
    """A float. `from_spelling` names the words asked about whose vectors were guessed from their spelling."""

    from_spelling: tuple[str, ...]

    def __new__(cls, value: float, from_spelling: tuple[str, ...] = ()) -> Self:
        """A score of this value, with the words whose vectors were guessed."""
        score = super().__new__(cls, value)
        score.from_spelling = from_spelling
        return score


class Context(NamedTuple):
    """A word that occurs near another. `count` is a sum of the model's window weights, and `score` is count * ppmi.

    It is `certain` if the model's counts prove that the two words meet.
    """

    word: str
    count: int  # type: ignore[assignment]
    ppmi: float
    score: float
    estimated: bool
    log_dice: float
    certain: bool


class SharedContext(NamedTuple):
    """A word that occurs near two others. `score` is the geometric mean of its two scores as a `Context`."""

    word: str
    count_a: int
    count_b: int
    ppmi_a: float
    ppmi_b: float
    score: float
    estimated: bool
    certain: bool


class Resolved(NamedTuple):
    """Terms as vectors, with the rows of those that are words, and the words whose vectors were guessed."""

    vectors: Array
    rows: list[int]
    guessed: tuple[str, ...]


class Queries:
    """The questions to one of a model's two spaces, under one measure."""

    def __init__(self, embeddings: Embeddings, measure: str | None, plain: bool) -> None:
        self._embeddings = embeddings
        self._plain = plain
        self._space = embeddings.space(plain)
        self._measure = embeddings.measure(measure)

    def resolve(self, terms: Terms | None) -> Resolved:
        """One term, or each of several."""
        vectors, rows = [np.empty((0, self._embeddings.vectors.dim), np.float32)], []
        guessed: list[str] = []
        for term in _listed(terms):
            if isinstance(term, np.ndarray):
                vectors.append(self._checked_vector(term)[None])
                continue
            if matches := self._matching(term):
                vectors.append(normalised(dense(self._space.rows[matches])).mean(axis=0, dtype=np.float32)[None])
                rows += matches
                continue
            found = self._embeddings.look_up([term], self._plain)
            vectors.append(found.vectors[0][None])
            guessed += found.guessed
            if not found.guessed:
                rows.append(self._embeddings.vocabulary.required_row(term))
        return Resolved(np.concatenate(vectors), rows, tuple(guessed))

    def _matching(self, term: Term) -> list[int]:
        """The rows of the words that a pattern such as rail* stands for, with a note of them."""
        vocabulary = self._embeddings.vocabulary
        if not isinstance(term, str) or "*" not in term or vocabulary.exact_row(term) is not None:
            return []
        matches = vocabulary.rows_matching(term).tolist()
        if not matches:
            raise vocabulary.unknown(term)
        warn(f"{term} stands for {some_of([vocabulary.words[row] for row in matches], 12)}.")
        return matches

    def similar(self, positive: Terms, negative: Terms | None, n: int, among: Among, combine: str) -> Neighbours:
        """The words nearest to the positive terms and farthest from the negative ones."""
        n = checks.whole_number("n", n)
        plus, minus = self.resolve(positive), self.resolve(negative)
        if not len(plus.vectors) + len(minus.vectors):
            raise checks.refusal("positive", "is empty, and so is the rest. Give a word or a vector to ask about.")
        space, rows = self._among(among)
        if checks.one_of("combine", combine, ("add", "multiply")) == "add":
            query = self._added(plus.vectors, minus.vectors)
            if not query.any():
                warn("The vector asked about is all zeros, as for a word that has no contexts, so nothing is near it.")
            scores = space.scores(query, self._measure)
        else:
            scores = self._multiplied(space, plus.vectors, minus.vectors)
        return Neighbours(self._best(scores, rows, plus.rows + minus.rows, n), plus.guessed + minus.guessed)

    def analogy(self, a: Term, b: Term, c: Term, n: int) -> Neighbours:
        """By the default rule, or by adding where the measure is a distance."""
        if self._measure in DISTANCES:
            return self.similar([b, c], [a], n, None, "add")
        asked, share = self.resolve([a, b, c]), analogies.plain_share(a, b)  # type: ignore[arg-type]
        similarities = self._space.table(asked.vectors, self._measure)
        if share and self._embeddings.vectors.subwords and not self._plain and not asked.guessed:
            plain = Queries(self._embeddings, self._measure, plain=True).resolve([a, b, c]).vectors
            similarities += share * (self._embeddings.plain.table(plain, self._measure) - similarities)
        scores = analogies.analogy_scores(similarities, analogies.rarities(self._embeddings), asked.rows)
        best = self._best(scores, np.arange(len(scores)), asked.rows, checks.whole_number("n", n))
        return Neighbours(best, asked.guessed)

    def similar_to_each(self, terms: Terms, n: int, among: Among) -> list[Neighbours]:
        """Like `similar` for each term by itself. Cosines of dense vectors come from one product of matrices."""
        n = checks.whole_number("n", n)
        space, rows = self._among(among)
        queries, answers = [self.resolve(term) for term in _listed(terms)], []
        for span in spans(len(queries), max(1, _BATCH_CELLS // space.rows.shape[0])):
            table = space.table(np.concatenate([query.vectors for query in queries[span]]), self._measure)
            for query, scores in zip(queries[span], table):
                answers.append(Neighbours(self._best(scores, rows, query.rows, n), query.guessed))
        return answers

    def similarity(self, a: Terms, b: Terms) -> Score:
        """Of two terms, or of the means of two lists of them."""
        first, second = self.resolve(a), self.resolve(b)
        if not len(first.vectors) or not len(second.vectors):
            raise InputError("A list of words to compare is empty. Give one word or more in each.")
        left, right = (self._added(side.vectors, side.vectors[:0])[None] for side in (first, second))
        return Score(self._space.paired(left, right, self._measure)[0], first.guessed + second.guessed)

    def scores(self, term: Terms, others: Terms | None) -> Array:
        """A term's similarity to each of the others, or to every word."""
        vectors = self.resolve(term).vectors
        space = self._space
        if others is not None:
            space = Space(self.resolve(others).vectors, space.index_density)
        return space.scores(self._added(vectors, vectors[:0]), self._measure)

    def rank(self, word: Term, other: str) -> int:
        """1 if `other` is the word's nearest neighbour, 2 if it is the next, and so on."""
        closeness = self._closeness(self.scores(word, None))
        is_closer = closeness > closeness[self._embeddings.vocabulary.required_row(other)]
        is_closer[self.resolve(word).rows] = False
        return int(is_closer.sum()) + 1

    def by_centrality(self, words: Sequence[str]) -> Neighbours:
        """The words with their similarity to their own mean, the most central first."""
        if isinstance(words, str) or len(words) < 3:
            raise SettingsError("Give a list of three words or more, for one of them to be odd.", option="words")
        vectors, _, guessed = self.resolve(words)
        scores = self.scores(list(vectors), list(vectors))
        order = np.argsort(-self._closeness(scores), kind="stable")
        return Neighbours([Neighbour(words[at], float(scores[at])) for at in order], guessed)

    def _checked_vector(self, vector: Array) -> Array:
        dim = self._embeddings.vectors.dim
        if vector.shape != (dim,) or not np.isfinite(vector).all():
            raise InputError(
                f"A vector must be {dim} finite numbers, like the model's; this has the shape {vector.shape}."
            )
        return vector.astype(np.float32)

    def _added(self, plus: Array, minus: Array) -> Array:
        """Each term counts alike, whatever its length. One term alone stays as it is."""
        if self._measure not in DISTANCES and len(plus) + len(minus) > 1:
            plus, minus = normalised(plus), normalised(minus)
        return (plus.sum(axis=0) - minus.sum(axis=0)) / max(1, len(plus) - len(minus))

    def _multiplied(self, space: Space, plus: Array, minus: Array) -> Array:
        """3CosMul (Levy and Goldberg 2014), with similarities shifted to lie between 0 and 1."""
        if self._measure in DISTANCES:
            raise checks.refusal("combine", "multiply needs a similarity, and this measure is a distance.")
        shifted = (1 + space.table(np.concatenate([plus, minus]), self._measure)) / 2
        return shifted[: len(plus)].prod(axis=0) / (shifted[len(plus) :].prod(axis=0) + _NO_ZERO)

    def _among(self, among: Among) -> tuple[Space, Array]:
        """The words that may be answers: their space, and their rows in the model."""
        size = len(self._embeddings.vocabulary)
        if among is None:
            return self._space, np.arange(size)
        if isinstance(among, numbers.Integral):
            rows = np.arange(min(checks.whole_number("among", among), size))
            return Space(self._space.rows[: len(rows)], self._space.index_density), rows
        from popvec.space.lists import known_words

        rows = np.sort(known_words(self._embeddings.vocabulary, among, "the candidates").rows)  # type: ignore[arg-type]
        return Space(self._space.rows[rows], self._space.index_density), rows

    def _closeness(self, scores: Array) -> Array:
        if self._measure in DISTANCES:
            return -scores
        return scores

    def _best(self, scores: Array, rows: Array, asked: list[int], n: int) -> list[Neighbour]:
        """Ties go to the earlier row."""
        closeness = self._closeness(scores)
        count = min(n + len(asked), len(scores))
        candidates = np.flatnonzero(closeness >= np.partition(closeness, -count)[-count])
        best = candidates[np.argsort(-closeness[candidates], kind="stable")][:count]
        words = self._embeddings.vocabulary.words
        return [Neighbour(words[rows[at]], float(scores[at])) for at in best if rows[at] not in asked][:n]


def _listed(terms: Terms | None) -> list[Any]:
    if terms is None:
        return []
    if isinstance(terms, str) or not isinstance(terms, Iterable):
        return [terms]
    if isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind == "f":
        return [terms]
    listed = list(terms)
    if listed and all(isinstance(item, float | np.floating) for item in listed):
        return [np.array(listed)]
    return listed


def joined_terms(*sources: Terms | None) -> list[Term]:
    """The terms of several arguments, as one list."""
    return [term for source in sources for term in _listed(source)]
