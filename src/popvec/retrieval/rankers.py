"""Each document's score for a query's tokens: BM25, its translation models, and its mix with word vectors."""

import functools
from collections import Counter
from collections.abc import Sequence

import numpy as np
import scipy.sparse

from popvec.analysis.related import PER_WORD, Related
from popvec.base.arrays import Array, spans
from popvec.model import Model
from popvec.retrieval.postings import Postings
from popvec.space import measures

RANKINGS = ("mixed", "bm25", "generalised", "extended")
K1, B = 1.5, 0.75
VECTOR_SHARE = 0.6  # tuned on Cranfield and CISI


class Rankers:
    """BM25 is Lucene's: idf * tf / (tf + k1 * (1 - b + b * length / mean length))."""

    def __init__(self, postings: Postings, model: Model, k1: float, b: float) -> None:
        self.postings, self.model, self.k1, self.b = postings, model, k1, b
        self.size = len(postings.lengths)
        self.numbers = {term: number for number, term in enumerate(postings.terms)}
        having = np.diff(postings.starts)
        self._idfs = self._idf(having)
        damping = self._damping(postings.lengths).astype(np.float32)[postings.documents]
        counts = postings.counts.astype(np.float32)
        self._weights = np.repeat(self._idfs.astype(np.float32), having) * counts / (counts + damping)

    def _idf(self, having: Array | int) -> Array:
        return np.log1p((self.size - having + 0.5) / (having + 0.5))

    def _damping(self, lengths: Array) -> Array:
        return self.k1 * (1 - self.b + self.b * lengths / lengths.mean())

    def _span(self, term: int) -> slice:
        return slice(self.postings.starts[term], self.postings.starts[term + 1])

    def bm25(self, tokens: Sequence[str]) -> Array:
        scores = np.zeros(self.size, np.float32)
        for token in tokens:
            if (term := self.numbers.get(token)) is not None:
                span = self._span(term)
                np.add.at(scores, self.postings.documents[span], self._weights[span])
        return scores

    def generalised(self, tokens: Sequence[str]) -> Array:
        return self._translated(tokens, extended=False)

    def extended(self, tokens: Sequence[str]) -> Array:
        return self._translated(tokens, extended=True)

    @functools.cached_property
    def _related(self) -> tuple[Related, float]:
        related = Related(self.model)
        return related, float(related.thresholds(np.array([PER_WORD]))[0])

    def _translated(self, tokens: Sequence[str], extended: bool) -> Array:
        """Rekabsaz et al. 2016: a related word counts as its cosine's share of the query's term."""
        postings, (related, threshold), times = self.postings, self._related, Counter(tokens)
        rows = self.model._rows_of_tokens(list(times))
        near = {row: rest for row, *rest in related.above(rows[rows >= 0], threshold)}
        lengths, found, shortened = postings.lengths.astype(np.float64), [], set(times)
        for token, row in zip(times, rows.tolist()):
            others, cosines = near.get(row, ((), ()))
            counts, having = np.zeros(self.size), 0
            for word, share in [(token, 1.0), *((self.model.words[o], c) for o, c in zip(others, cosines))]:
                if (term := self.numbers.get(word)) is None:
                    continue
                documents, own = postings.documents[self._span(term)], postings.counts[self._span(term)]
                counts[documents] += share * own
                having = len(documents) if word == token else having
                if extended and word not in shortened:  # each word shortens a document once
                    lengths[documents] -= (1 - share) * own
                    shortened.add(word)
            documents = np.flatnonzero(counts)
            found.append(
                (documents, counts[documents], times[token] * self._idf(len(documents) if extended else having))
            )
        scores, damping = np.zeros(self.size, np.float32), self._damping(lengths)
        for documents, counts, idf in found:
            scores[documents] += idf * counts / (counts + damping[documents])
        return scores

    def mixed(self, tokens: Sequence[str]) -> Array:
        """Each score is divided by its standard deviation among the documents."""
        words, vectors = self.bm25(tokens), self.vector_scores(tokens)
        return (1 - VECTOR_SHARE) * words / (words.std() or 1) + VECTOR_SHARE * vectors / (vectors.std() or 1)

    @functools.cached_property
    def _documents(self) -> scipy.sparse.csr_array:
        """A row for each document, whose product with the model's vectors is its idf-weighted sum of unit vectors."""
        postings, lengths = self.postings, self.model._space().lengths(centred=False)
        rows = self.model._rows_of_tokens(postings.terms)
        factors = np.where(rows >= 0, self._idfs / np.where(lengths > 0, lengths, np.inf)[rows], 0)
        having = np.diff(postings.starts)
        values = (np.repeat(factors, having) * postings.counts).astype(np.float32)
        places = postings.documents, np.repeat(np.maximum(rows, 0).astype(np.int32), having)
        return scipy.sparse.csr_array((values, places), (self.size, len(self.model)))

    @functools.cached_property
    def norms(self) -> Array:
        """The length of each document's vector. Only these are kept, since a query can be scored through its words."""
        vectors = self.model.vectors
        step = max(1, (1 << 23) // vectors.shape[1])
        return np.concatenate([measures.lengths(self._documents[s] @ vectors, False) for s in spans(self.size, step)])

    def vector_scores(self, tokens: Sequence[str]) -> Array:
        space, query = self.model._space(), np.zeros(self.model.dim, np.float32)
        for token, row in zip(tokens, self.model._rows_of_tokens(list(tokens)).tolist()):
            if row >= 0 and (length := space.lengths(centred=False)[row]):
                term = self.numbers.get(token)
                query += space.vector(row) * ((self._idf(0) if term is None else self._idfs[term]) / length)
        return measures.ratio(self._documents @ (space.rows @ query), self.norms * np.linalg.norm(query))
