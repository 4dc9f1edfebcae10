"""Each document's score for a query's tokens: BM25, its translation models, and its mix with word vectors."""

import functools
from collections import Counter
from collections.abc import Sequence

import numpy as np
import scipy.sparse

from popvec.runtime.arrays import Array, spans
from popvec.space import measures
from popvec.space.embeddings import Embeddings
from popvec.space.neighbours import PER_WORD, Related
from popvec.space.vocabulary import NO_ROW, Vocabulary
from popvec.studies.search.postings import Postings

RANKINGS = ("mixed", "bm25", "generalised", "extended")
K1, B = 1.5, 0.75
VECTOR_SHARE = 0.6  # tuned on Cranfield and CISI
_VERY_SHORT, _LONGEST_HEADING = 0.2, 12  # a share of the mean length, and tokens


class Rankers:
    """BM25 is Lucene's: idf * tf / (tf + k1 * (1 - b + b * length / mean length))."""

    def __init__(self, postings: Postings, embeddings: Embeddings, k1: float, b: float) -> None:
        self.postings = postings
        self.embeddings = embeddings
        self.k1 = k1
        self.b = b
        self.size = len(postings.lengths)
        having = np.diff(postings.starts)
        self.terms = Vocabulary(postings.terms, embeddings.corpus_settings, having)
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
        """By the query's own words."""
        scores = np.zeros(self.size, np.float32)
        for token in tokens:
            term = self.terms.exact_row(token)
            if term is not None:
                span = self._span(term)
                np.add.at(scores, self.postings.documents[span], self._weights[span])
        return scores

    def generalised(self, tokens: Sequence[str]) -> Array:
        """BM25 in which related words add to a term's frequency."""
        return self._translated(tokens, extended=False)

    def extended(self, tokens: Sequence[str]) -> Array:
        """Like `generalised`, with related words counted in document frequencies and lengths too."""
        return self._translated(tokens, extended=True)

    @functools.cached_property
    def _related(self) -> tuple[Related, float]:
        related = Related(self.embeddings.plain)
        return related, float(related.thresholds(np.array([PER_WORD]))[0])

    def _translated(self, tokens: Sequence[str], extended: bool) -> Array:
        """Rekabsaz et al. 2016: a related word counts as its cosine's share of the query's term."""
        times = Counter(tokens)
        lengths = self.postings.lengths.astype(np.float64)
        has_shortened = set(times)  # each related word shortens a document once
        matches = []
        for token, shares in self._translations(list(times)).items():
            counts = np.zeros(self.size)
            for word, share in shares.items():
                documents, word_counts = self._occurrences(word)
                counts[documents] += share * word_counts
                if extended and word not in has_shortened:
                    lengths[documents] -= (1 - share) * word_counts
                    has_shortened.add(word)
            documents = np.flatnonzero(counts)
            having = documents if extended else self._occurrences(token)[0]
            matches.append((documents, counts[documents], times[token] * self._idf(len(having))))

        scores, damping = np.zeros(self.size, np.float32), self._damping(lengths)
        for documents, counts, idf in matches:
            scores[documents] += idf * counts / (counts + damping[documents])
        return scores

    def _translations(self, tokens: list[str]) -> dict[str, dict[str, float]]:
        """For each token: itself with the share 1, and its related words with their cosines."""
        related, threshold = self._related
        vocabulary = self.embeddings.vocabulary
        rows = vocabulary.rows_of_tokens(tokens)
        by_row = {
            row: {vocabulary.words[other]: cosine for other, cosine in zip(others, cosines)}
            for row, others, cosines in related.above(rows[rows != NO_ROW], threshold)
        }
        return {token: by_row.get(row, {}) | {token: 1.0} for token, row in zip(tokens, rows.tolist())}

    def _occurrences(self, word: str) -> tuple[Array, Array]:
        """The documents that hold a word, and how often each does."""
        term = self.terms.exact_row(word)
        span = slice(0) if term is None else self._span(term)
        return self.postings.documents[span], self.postings.counts[span]

    def mixed(self, tokens: Sequence[str]) -> Array:
        """Each score is divided by its standard deviation among the documents.

        A bare heading would have the best of both, and answers nothing. So a very short document is marked down.
        """
        words, vectors = self.bm25(tokens), self.vector_scores(tokens)
        scores = (1 - VECTOR_SHARE) * words / (words.std() or 1) + VECTOR_SHARE * vectors / (vectors.std() or 1)
        lengths = self.postings.lengths
        return scores * np.minimum(lengths / min(_VERY_SHORT * lengths.mean(), _LONGEST_HEADING), 1).astype(np.float32)

    @functools.cached_property
    def _documents(self) -> scipy.sparse.csr_array:
        """A row for each document, whose product with the model's vectors is its idf-weighted sum of unit vectors."""
        postings, lengths = self.postings, self.embeddings.blended.lengths(centred=False)
        rows = self.embeddings.vocabulary.rows_of_tokens(postings.terms)
        factors = np.where(rows >= 0, self._idfs / np.where(lengths > 0, lengths, np.inf)[rows], 0)
        having = np.diff(postings.starts)
        values = (np.repeat(factors, having) * postings.counts).astype(np.float32)
        places = postings.documents, np.repeat(np.maximum(rows, 0).astype(np.int32), having)
        return scipy.sparse.csr_array((values, places), (self.size, len(self.embeddings.vocabulary)))

    @functools.cached_property
    def norms(self) -> Array:
        """The length of each document's vector. Only these are kept, since a query can be scored through its words."""
        vectors = self.embeddings.blended.rows
        step = max(1, (1 << 23) // vectors.shape[1])
        return np.concatenate([measures.lengths(self._documents[s] @ vectors, False) for s in spans(self.size, step)])

    def vector_scores(self, tokens: Sequence[str]) -> Array:
        """The cosine of the query's and each document's idf-weighted sums of word vectors."""
        space, query = self.embeddings.blended, np.zeros(self.embeddings.vectors.dim, np.float32)
        for token, row in zip(tokens, self.embeddings.vocabulary.rows_of_tokens(list(tokens)).tolist()):
            length = space.lengths(centred=False)[row]
            if row != NO_ROW and length:
                documents, _ = self._occurrences(token)
                query += space.vector(row) * (self._idf(len(documents)) / length)
        return measures.ratio(self._documents @ (space.rows @ query), self.norms * np.linalg.norm(query))
