"""Documents as points: their own telling words by TF-IDF, beside the mean of those words' vectors.

The first part keeps apart the subjects that hang on one word, and the second joins those that share few.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT, Column
from popvec.corpus.function_words import empty_words
from popvec.corpus.targets import is_sampled
from popvec.corpus.tokens import STRETCH, Tokens
from popvec.design.evidence import Evidence
from popvec.design.sources import names_publications, names_sources
from popvec.model.model import Model
from popvec.options.wording import some_of
from popvec.runtime.arrays import Array, normalised, spans_by_size, starts_of
from popvec.runtime.workspace import Workspace
from popvec.space.measures import dense
from popvec.stats.mixed_clustering import Points
from popvec.text.blocks import tokens_of_texts
from popvec.uses.vectors import SMALL_TEXT, vectors_for_subjects

_SAMPLED_DOCUMENTS, _LEAST_SAMPLED_DOCUMENTS, _SAMPLED_TOKENS = 25_000, 1000, 3_000_000
_MOST_WORDS = 20_000
_OWN_DIMENSIONS = 64  # the first; further ones add more noise than subject
# The share of a cosine that comes from the vectors. A text's own grow better with its tokens, and an encoder's know
# more than the words alone can show.
_OWN_VECTORS_SHARES = {200_000: 0.2, 1_000_000: 0.35}
_GIVEN_VECTORS_SHARE, _TAUGHT_VECTORS_SHARE = 0.35, 0.95
_MOSTLY_COPIED = 0.25  # a word is boilerplate if, beside other words, so few of its uses are outside repeated wording
_SHORT_DOCUMENT = 30  # tokens
_HAS_EDGES = 15  # tokens; a shorter document may well begin with its subject
_HEADING_SHARE, _LONGEST_HEADING = 0.1, 8  # of the mean length, and in tokens
_EDGE_TOKENS, _EDGE_SHARE = 8, 0.2  # the most of a document that is its head, or its foot
_NEARLY_ALL, _ENOUGH_USES = 0.9, 10
_WORTH_TELLING = 0.03  # the share of the documents
_MANY_WRITERS = 10
_FAR_ABOVE_THEIR_SHARE = 8  # times their share of the text
_MOST_NAMES = 300  # of more writers, many are called after common words
_MOST_LEFT_OUT = 0.3  # if more of the tokens are peculiar to single writers, those are their subjects


class Documents(NamedTuple):
    """Some `records` as points. `known` is the share of each one's content that lies in words which others use too.

    A copy or a bare heading may have a theme, but `shapes_none`.
    """

    records: Array
    points: Points
    known: Array
    shapes_none: Array

    def take(self, chosen: Array) -> "Documents":
        """Some of them."""
        return Documents(self.records[chosen], self.points.take(chosen), self.known[chosen], self.shapes_none[chosen])


class DocumentSpace:
    """The words, their weights and their vectors are settled on a `sample` of the documents, without regard to groups.

    `words` has the text's number for each column of the points' sparse part. `vector_share` is the dense part's share
    of a cosine.
    """

    def __init__(self, text: Collection, evidence: Evidence, model: Model | None, workspace: Workspace) -> None:
        self._text, self._evidence, self._workspace = text, evidence, workspace
        records = _sampled_records(text)
        self._least_length = min(_HEADING_SHARE * text.lengths[records].mean(), _LONGEST_HEADING)
        every, once = (self._counts(tokens, records) for tokens in (text, evidence))
        using = np.bincount(every.indices, minlength=text.words.size)
        self._is_furniture = _are_boilerplate(text, evidence) | _keep_to_the_edges(text, records)
        self._is_furniture |= _belong_to_writers(text, records, every)
        is_empty = empty_words(text)
        self._is_furniture &= ~is_empty  # "how" begins a question, and is no furniture
        self._is_content = ~self._is_furniture & ~is_empty
        common = np.flatnonzero(self._is_furniture & (using >= max(_ENOUGH_USES, _WORTH_TELLING * len(records))))
        if len(common):
            names = text.words.take(common[np.argsort(-using[common], kind="stable")]).strings()
            workspace.progress.notice(
                f"These words look like writers' names or set wording, so no theme rests on them: {some_of(names, 12)}."
            )
        is_small = text.size < SMALL_TEXT
        # Among a few subjects, one's word may be in half of the documents.
        is_telling = self._is_content & (using >= (2 if is_small else 3)) & (using <= 0.8 * len(records))
        self.words = np.sort(np.argsort(-using * is_telling, kind="stable")[: min(is_telling.sum(), _MOST_WORDS)])
        self._weights = np.log(len(records) / using[self.words]).astype(np.float32)
        self.description = ""
        self.vector_share = float(np.interp(text.size, list(_OWN_VECTORS_SHARES), list(_OWN_VECTORS_SHARES.values())))
        self._vector_words, self._vectors = self.words[:0], np.zeros((0, 1), np.float32)
        if len(self.words):
            self._take_vectors(model)
        counts = self._without_copies(every, once)[0]
        self._centre = self._mean_vectors(counts).mean(axis=0)
        self.sample = self._documents(records, every, once)

    def _take_vectors(self, model: Model | None) -> None:
        source = vectors_for_subjects(self._evidence, self._text.size, model, self._workspace)
        self.description, is_taught = source.description, bool(model and "encoder" in model.info()["tools"])
        # A taught vector's length is its weight, and an encoder makes use of function words too.
        is_used = ~self._is_furniture[source.words] if is_taught else np.isin(source.words, self.words)
        used = np.flatnonzero(is_used)[: 2 * _MOST_WORDS]
        self._vector_words, self._vectors = (
            source.words[used],
            dense(source.table[source.rows[used]]).astype(np.float32),
        )
        if model:
            self.vector_share = _TAUGHT_VECTORS_SHARE if is_taught else _GIVEN_VECTORS_SHARE
        if not is_taught:
            weights = self._weights[np.searchsorted(self.words, self._vector_words), None]
            self._vectors = normalised(self._vectors[:, : None if model else _OWN_DIMENSIONS]) * weights

    def runs_of_the_rest(self) -> list[Array]:
        """The records that are not in the sample, in runs that are small enough for `documents`."""
        is_left = self._text.lengths > 0
        is_left[self.sample.records] = False
        records = np.flatnonzero(is_left)
        return [records[span] for span in spans_by_size(self._text.lengths[records], STRETCH, _SAMPLED_DOCUMENTS)]

    def documents(self, records: Array) -> Documents:
        """Of these records, those that have a telling word."""
        return self._documents(records, self._counts(self._text, records), self._counts(self._evidence, records))

    def _documents(self, records: Array, every: sparse.csr_array, once: sparse.csr_array) -> Documents:
        counts, is_copy = self._without_copies(every, once)
        telling = counts[:, self.words]
        known = telling.sum(axis=1) / np.maximum(counts @ self._is_content.astype(np.float32), 1)
        telling.data *= self._weights[telling.indices]
        lengths = np.sqrt(telling.power(2).sum(axis=1))
        telling.data *= np.repeat(np.sqrt(1 - self.vector_share) / np.maximum(lengths, 1e-12), np.diff(telling.indptr))
        means = self._mean_vectors(counts)
        means = normalised(means - self._centre * np.any(means, axis=1, keepdims=True)) * np.float32(
            np.sqrt(self.vector_share)
        )
        is_heading = self._text.lengths[records] < self._least_length
        return Documents(records, Points(telling, means), known, is_copy | is_heading).take(np.flatnonzero(lengths > 0))

    def _without_copies(self, every: sparse.csr_array, once: sparse.csr_array) -> tuple[sparse.csr_array, Array]:
        """The logarithms of the counts outside repeated wording, and which records are mostly copies.

        Such a record needs all its counts. So does a short one, whose repeated wording is its own usual way to ask.
        """
        is_content = self._is_content.astype(np.float32)
        is_copy: Array = np.asarray(2 * (once @ is_content) < every @ is_content)
        counts, is_whole = once, (is_copy | (every.sum(axis=1) <= _SHORT_DOCUMENT)).astype(np.float32)
        if is_whole.any():
            counts = sparse.csr_array(once + sparse.diags_array(is_whole) @ (every - once))
        return sparse.csr_array((1 + np.log(counts.data), counts.indices, counts.indptr), counts.shape), is_copy

    def _mean_vectors(self, counts: sparse.csr_array) -> Array:
        return normalised(counts[:, self._vector_words] @ self._vectors)

    def _counts(self, tokens: Tokens, records: Array) -> sparse.csr_array:
        """A row for each record, and a column for each of the text's words."""
        blocks = []
        for own, words in _tokens_of(tokens, records):
            starts = starts_of(tokens.lengths[own]).astype(np.int32)
            block = sparse.csr_array((np.ones(len(words), np.float32), words, starts), (len(own), tokens.words.size))
            block.sum_duplicates()
            blocks.append(block)
        return sparse.vstack(blocks, format="csr")


def _sampled_records(text: Collection) -> Array:
    records = np.flatnonzero(text.lengths)
    share = min(_SAMPLED_DOCUMENTS / len(records), _SAMPLED_TOKENS / text.lengths.sum())
    return records[is_sampled(records, max(share, _LEAST_SAMPLED_DOCUMENTS / len(records)))]


def _tokens_of(text: Tokens, records: Array) -> Iterator[tuple[Array, Array]]:
    """Some of the records at a time, with their tokens in a row."""
    ends = text.stream.ends
    for own in np.split(records, np.flatnonzero(np.diff(ends[records] // STRETCH)) + 1):
        tokens = text.tokens(int(ends[own[0]]) + 1, int(ends[own[-1] + 1]) + 1)
        is_own = np.zeros(own[-1] + 1 - own[0], np.bool_)
        is_own[own - own[0]] = True
        yield own, tokens[np.repeat(is_own, np.diff(ends[own[0] : own[-1] + 2])) & (tokens >= 0)]


def _are_boilerplate(text: Collection, evidence: Evidence) -> Array:
    shares = evidence.frequencies / np.maximum(text.frequencies, 1)
    return (shares < _MOSTLY_COPIED * np.median(shares)) & (text.frequencies >= _ENOUGH_USES)


def _keep_to_the_edges(text: Collection, records: Array) -> Array:
    """As a signature, a greeting or "Read more" does: nearly all its uses are at documents' heads and feet."""
    uses, at_an_edge = np.zeros((2, text.words.size), np.int64)
    for own, words in _tokens_of(text, records):
        lengths = text.lengths[own]
        is_counted = np.repeat(lengths >= _HAS_EDGES, lengths)
        offsets = np.arange(len(words)) - np.repeat(starts_of(lengths)[:-1], lengths)
        from_an_end = np.minimum(offsets, np.repeat(lengths - 1, lengths) - offsets)
        is_at_an_edge = from_an_end < np.repeat(np.minimum(_EDGE_TOKENS, _EDGE_SHARE * lengths).astype(int), lengths)
        uses += np.bincount(words[is_counted], minlength=len(uses))
        at_an_edge += np.bincount(words[is_counted & is_at_an_edge], minlength=len(uses))
    return (uses >= _ENOUGH_USES) & (at_an_edge >= _NEARLY_ALL * uses)


def _belong_to_writers(text: Collection, records: Array, counts: sparse.csr_array) -> Array:
    """The names in a field of writers; and, among many writers, the words that one alone uses most of."""
    belong, uses = np.zeros(text.words.size, np.bool_), counts.sum(axis=0)
    for column in (column for column in text.other_columns if names_sources(column.name)):
        is_signed = column.codes[records] != ABSENT
        writers = np.unique(column.codes[records[is_signed]], return_inverse=True)[1]
        if len(column.values) <= _MOST_NAMES:
            belong |= _are_names(text, column, records, counts)
        if len(writers) and _MANY_WRITERS <= writers.max() + 1 <= len(writers) / 2:
            signed = np.ones(len(writers), np.float32), (writers, np.flatnonzero(is_signed))
            by_writer = sparse.csr_array(signed, (writers.max() + 1, len(records))) @ counts
            # A prolific writer has most uses of many an ordinary word.
            needed = np.maximum(_FAR_ABOVE_THEIR_SHARE * by_writer.sum(axis=1) / by_writer.sum(), 0.5)
            beside_needed = sparse.diags_array(1 / needed) @ by_writer
            is_ones_own = beside_needed.max(axis=0).toarray().ravel() > uses
            if uses[is_ones_own].sum() < _MOST_LEFT_OUT * uses.sum():
                belong |= is_ones_own
    return belong


def _are_names(text: Collection, column: Column, records: Array, counts: sparse.csr_array) -> Array:
    """A word in a publication's name, such as "stress" or "times", is one only if hardly any other uses it."""
    is_name, own_uses = np.zeros(text.words.size, np.bool_), np.zeros(text.words.size)
    is_of_publications, codes = names_publications(column.name), column.codes[records]
    for code, name in enumerate(tokens_of_texts(column.values, text.settings)):
        rows = text.vocabulary.rows_of_tokens([*name, *(f"{token}'s" for token in name)])
        rows = np.unique(rows[rows >= 0])
        is_name[rows] = True
        if is_of_publications:
            own_uses[rows] += counts[np.flatnonzero(codes == code)][:, rows].sum(axis=0)
    return is_name & (own_uses >= _NEARLY_ALL * counts.sum(axis=0)) if is_of_publications else is_name
