"""Each use of a word as a vector: the weighted sum of the vectors of the words around it.

The vectors come from one model, of all the text or of another, so no part of the text needs aligning with the rest.
They know nothing of groups or periods, so shuffling those is a fair test.
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from popvec.corpus.cache import Cache
from popvec.corpus.targets import is_sampled
from popvec.corpus.tokens import Tokens
from popvec.design.evidence import Evidence
from popvec.model.api import as_model
from popvec.model.model import Model
from popvec.options.errors import InputError
from popvec.options.paths import PathLike
from popvec.options.settings import Settings
from popvec.runtime.arrays import Array, aligned_zeros, normalised, spans
from popvec.runtime.workspace import Workspace
from popvec.space.measures import dense
from popvec.space.vocabulary import NO_ROW

WINDOW = 15
MIN_COUNT = 5  # of a word that is to be a context
SMALL_TEXT = 50_000  # tokens; to find subjects in it, rarer words must serve too
# More dimensions agree better with people's ratings. A large text gets fewer, to keep the work in proportion.
_DIMENSIONS_OF_SMALL_TEXT = 300
_DIMENSIONS_OF_LARGE_TEXT = 100
_LARGE_TEXT = 5_000_000  # tokens
_MOST_MODELLED_TOKENS = 16_000_000  # more would take longer than the analysis, and add only rare contexts
_LEAST_COVERAGE = 0.5  # of the tokens; under this, a model is likely of another language or cut differently
_ROWS = 4096
_SUMMED_TOKENS = 64  # at a time, so that their rows stay in the cache


def given_model(model: Model | PathLike | None, options: Mapping[str, Any]) -> Model | None:
    """The model that is to give the contexts' vectors, if there is one. It is checked before any text is read."""
    if model is None:
        return None
    opened = as_model(model, options.get("encoding_errors"))
    opened.embeddings.plain_dense_rows()
    return opened


class WordVectors(NamedTuple):
    """The vectors of contexts: table[rows[n]] is that of the collection's word words[n]. The commonest come first.

    What is made from the text and from them is kept in `cache`, under `key`.
    """

    words: Array
    table: Array
    rows: Array
    frequencies: Array  # of those words in that text
    tokens: int  # in all of it
    description: str  # for a methods section
    cache: Cache
    key: object = None


def vectors_for_subjects(text: Evidence, size: int, model: Model | None, workspace: Workspace) -> WordVectors:
    """For themes and dictionaries, in a text of so many tokens."""
    return word_vectors(text, model, workspace, 2 if size < SMALL_TEXT else MIN_COUNT)


def word_vectors(text: Evidence, model: Model | None, workspace: Workspace, min_count: int = MIN_COUNT) -> WordVectors:
    """A model's vectors, or else those of the text itself, which know nothing of any study and so serve them all."""
    if model is not None:
        (words, rows), table = shared_words(text, model, workspace), model.embeddings.plain_dense_rows()
        frequencies, description = text.frequencies, _describe_model(model)
        return WordVectors(words, table, rows, frequencies[words], int(frequencies.sum()), description, Cache())

    key = min_count, text.hides_repeats
    own = text.cache.arrays("vectors", lambda: _own_vectors(text, min_count, workspace), key)
    table = own["steps"] * own["scales"][:, None]
    description = (
        f"Vectors of {len(table):,} words in {table.shape[1]} dimensions were built from {int(own['modelled']):,} "
        "tokens of the text itself, by Random Positive-Only Projection and an SVD."
    )
    rows, tokens = np.arange(len(table)), int(own["tokens"])
    return WordVectors(own["words"], table, rows, own["frequencies"], tokens, description, text.cache, key)


def _own_vectors(text: Tokens, min_count: int, workspace: Workspace) -> dict[str, Any]:
    """The default model without spelling, and of a random sample if the text is very large.

    Each number is kept in one byte, so that the vectors take less room than the text.
    """
    chosen = text.lengths > 0
    sampled = chosen & is_sampled(np.arange(len(chosen)), _MOST_MODELLED_TOKENS / text.lengths.sum())
    if text.lengths[sampled].sum() > _MOST_MODELLED_TOKENS / 2:  # it may not be, among a few huge records
        chosen = sampled
    settings = Settings(
        **text.settings.of_stages("tokenise"), min_count=min_count, dim=_dimensions(text), subwords=False
    )
    with workspace.progress.stage("Vectors"):
        model = text.model_of(chosen, settings, workspace)
    words, rows = shared_words(text, model, workspace)
    vectors = model.embeddings.plain_dense_rows()[rows]
    scales = np.maximum(np.abs(vectors).max(axis=1), 1e-30) / np.float32(127)
    return {
        "words": words,
        "steps": np.rint(vectors / scales[:, None]).astype(np.int8),
        "scales": scales,
        "frequencies": text.frequencies[words],
        "tokens": text.frequencies.sum(),
        "modelled": model.contents.counts.tokens,
    }


def is_large(collection: Tokens) -> bool:
    """Whether the text is so large that an analysis should trade some precision for time."""
    return collection.size >= _LARGE_TEXT


def _dimensions(collection: Tokens) -> int:
    if is_large(collection):
        return _DIMENSIONS_OF_LARGE_TEXT
    return _DIMENSIONS_OF_SMALL_TEXT


def _describe_model(model: Model) -> str:
    size = f"{len(model):,} words in {model.dim} dimensions"
    if encoder := model.info()["tools"].get("encoder"):
        return f"Vectors of {size} were taken from a model that had learned from the sentence encoder {encoder}."
    if model.embeddings.is_foreign or "extended" in model.contents.tools:
        return f"Vectors of {size} were taken from a ready-made model."
    return (
        f"Vectors of {size} were taken from a model that popvec built from {model.contents.counts.tokens:,} tokens "
        f'with the method "{model.settings.method}".'
    )


@dataclass(frozen=True)
class ContextVectors:
    """A row of `table` for each of a collection's words that a model has, and a last one of zeros for the rest."""

    rows: Array  # by the collection's numbers of words
    padded: Array  # the table as the kernels take it
    width: int

    @classmethod
    def _of_zeros(cls, words: Array, width: int, all_words: int) -> "ContextVectors":
        from popvec.runtime.intrinsics import LANES

        rows = np.full(all_words, len(words), np.int32)
        rows[words] = np.arange(len(words))
        return cls(rows, aligned_zeros((len(words) + 1, -(-width // LANES) * LANES), np.float32), width)

    @property
    def table(self) -> Array:
        """The vectors."""
        return self.padded[:, : self.width]

    @classmethod
    def of_rows(cls, collection: Tokens, words: Array, vectors: Array) -> "ContextVectors":
        """A given vector for each of these words."""
        contexts = cls._of_zeros(words, vectors.shape[1], collection.words.size)
        contexts.table[:-1] = vectors
        return contexts

    @classmethod
    def of_table(cls, vectors: Array) -> "ContextVectors":
        """Any vectors, for the sake of `sums`."""
        contexts = cls._of_zeros(np.arange(len(vectors)), vectors.shape[1], len(vectors))
        contexts.table[:-1] = vectors
        return contexts

    @classmethod
    def unchanged(cls, collection: Tokens, source: WordVectors) -> "ContextVectors":
        """The vectors as they are."""
        words, vectors, model_rows = source.words, source.table, source.rows
        contexts = cls._of_zeros(words, vectors.shape[1], collection.words.size)
        for span in spans(len(words), _ROWS):
            contexts.table[span] = vectors[model_rows[span]]
        return contexts

    @classmethod
    def weighted(
        cls, collection: Tokens, source: WordVectors, half_weight: float, workspace: Workspace
    ) -> "ContextVectors":
        """Centred on this text's average word, at length 1, and then weighted by SIF to play down common words.

        A word of the relative frequency `half_weight` gets half weight (Arora, Liang and Ma 2017). The last column
        holds that weight. The others are this text's principal axes, the greatest first.
        """
        words, vectors, model_rows = source.words, source.table, source.rows
        weights = (half_weight / (half_weight + source.frequencies / source.tokens)).astype(np.float32)
        shares = (weights * source.frequencies / (weights @ source.frequencies)).astype(np.float32)

        def directions(span: slice) -> Array:
            block = normalised(dense(vectors[model_rows[span]]).astype(np.float32))
            workspace.release(vectors)
            return block

        def principal_axes() -> dict[str, Any]:
            centre = sum(shares[span] @ directions(span) for span in blocks)
            scatter = sum(_weighted_scatter(directions(span) - centre, shares[span]) for span in blocks)
            axes = np.linalg.eigh(np.asarray(scatter, np.float64)).eigenvectors[:, ::-1][:, : _dimensions(collection)]
            return {"centre": centre, "axes": axes.astype(np.float32)}

        blocks = spans(len(words), _ROWS)
        principal = source.cache.arrays("axes", principal_axes, source.key, half_weight)
        centre, axes = principal["centre"], principal["axes"]
        contexts = cls._of_zeros(words, axes.shape[1] + 1, collection.words.size)
        for span in blocks:
            contexts.table[span, :-1] = normalised((directions(span) - centre) @ axes) * weights[span, None]
        contexts.table[:-1, -1] = weights
        return contexts

    @functools.cached_property
    def in_bytes(self) -> tuple[Array, Array]:
        """`weighted` rows at a byte for each number, and each row's scale and weight. Summing very many is then quick.

        A cache line's 64 numbers lie in pairs of 16 bits. Number j is the pair itself, and number 32 + j is its lower
        byte shifted up; each is to be multiplied by the scale.
        """
        from popvec.uses.use_kernels import LINE_PAIRS

        vectors, weights = self.table[:, :-1], self.table[:, -1]
        lines = -(-vectors.shape[1] // (2 * LINE_PAIRS))
        pairs = aligned_zeros((len(vectors), lines * LINE_PAIRS), np.int16)
        scales = np.maximum(vectors.max(axis=1), -vectors.min(axis=1)) / np.float32(126)
        for span in spans(len(vectors), _ROWS):
            steps = np.zeros((span.stop - span.start, 2 * pairs.shape[1]), np.float32)
            np.divide(
                vectors[span], np.where(scales[span] > 0, scales[span], 1)[:, None], out=steps[:, : self.width - 1]
            )
            upper, lower = np.moveaxis(steps.reshape(len(steps), lines, 2, LINE_PAIRS), 2, 0)
            lower = np.rint(lower).astype(np.int16) & 255
            upper = np.rint(upper - lower / np.float32(256)).astype(np.int16)  # which allows for the byte below it
            pairs[span] = (upper << 8 | lower).reshape(len(steps), -1)
        return pairs, np.column_stack([scales / 256, weights])

    def room_for_sums(self, rows: int) -> tuple[Array, Array, Array, Array]:
        """What a kernel needs in order to sum so many rows of `in_bytes` at a time."""
        offsets, factors, shares = (np.empty(rows, kind) for kind in (np.int64, np.float32, np.int16))
        return offsets, factors, shares, np.empty(2 * self.in_bytes[0].shape[1], np.float32)

    @property
    def nothing(self) -> int:
        """The row that stands for no word."""
        return len(self.table) - 1

    @property
    def words(self) -> Array:
        """The collection's number for the word of each row but the last."""
        known = np.flatnonzero(self.rows != self.nothing)
        return known[np.argsort(self.rows[known])]

    def sums(self, windows: Array, weights: Array) -> Array:
        """For each window, the sum of its words' rows, by the weight of each position."""
        from popvec.uses import use_kernels

        sums = aligned_zeros((len(windows), self.padded.shape[1]), np.float32)
        use_kernels.sum_windows(windows, weights.astype(np.float32), self.padded, sums)
        return sums[:, : self.width]


def shared_words(collection: Tokens, model: Model, workspace: Workspace) -> tuple[Array, Array]:
    """The collection's words that the model has, commonest first, and their rows there."""
    parts = spans(collection.words.size, 1 << 16)
    look_up = model.vocabulary.rows_in_any_case
    rows = np.concatenate([look_up(collection.words.take(np.arange(s.start, s.stop)).strings()) for s in parts])
    words = np.flatnonzero((rows != NO_ROW) & (collection.frequencies > 0))
    coverage = collection.frequencies[words].sum() / collection.frequencies.sum()
    if not coverage:
        raise InputError("The model has none of this text's words. Check its language, and how it was cut into tokens.")
    if coverage < _LEAST_COVERAGE:
        workspace.progress.notice(f"Only {coverage:.0%} of this text's tokens have a vector. The rest are no contexts.")
    words = words[np.argsort(-collection.frequencies[words], kind="stable")]
    return words, rows[words]


def _weighted_scatter(centred: Array, shares: Array) -> Array:
    return (centred * shares[:, None]).T @ centred


def text_sums(collection: Tokens, groups: Array, contexts: ContextVectors, workspace: Workspace) -> Array:
    """For each group of records, the sum of its tokens' rows. `groups` is -1 for a record that is in none."""
    from popvec.uses import use_kernels

    in_bytes = contexts.in_bytes

    def of_stretch(stretch: slice) -> tuple[Array, Array]:
        records, cuts = collection.records_in(stretch)
        present, numbers = np.unique(np.append(-1, groups[records]), return_inverse=True)
        sums = np.zeros((len(present) - 1, contexts.width))
        tokens, room = collection.tokens(stretch.start, stretch.stop), contexts.room_for_sums(_SUMMED_TOKENS)
        use_kernels.sum_tokens(tokens, contexts.rows, *in_bytes, cuts, numbers[1:] - 1, *room, sums)
        return present[1:], sums

    totals = np.zeros((int(groups.max()) + 1, contexts.table.shape[1]), np.float32)
    for present, sums in workspace.local(of_stretch, ((stretch,) for stretch in collection.stretches())):
        totals[present] += sums
    return totals


def distance_weights(window: int) -> Array:
    """1 / √distance, for each position of a window."""
    distances = np.arange(1, window + 1)
    return (np.concatenate([distances[::-1], distances]) ** -0.5).astype(np.float32)


class Uses(NamedTuple):
    """The uses that have any context. `vectors` have length 1, and then a column of their contexts' total weight."""

    vectors: Array
    taken: Array  # which of the windows they are


def without_own_words(windows: Array, own_words: Array, contexts: ContextVectors) -> Array:
    """A target's own words are no context for it."""
    is_own = np.zeros(len(contexts.table), np.bool_)
    is_own[contexts.rows[own_words]] = True
    return np.where(is_own[windows], np.int32(contexts.nothing), windows)


def uses_of(windows: Array, own_words: Array, contexts: ContextVectors) -> Uses:
    """`contexts` must be `weighted`."""
    sums = contexts.sums(without_own_words(windows, own_words, contexts), distance_weights(windows.shape[1] // 2))
    lengths = np.linalg.norm(sums[:, :-1], axis=1)
    taken = np.flatnonzero(lengths > 0)
    return Uses(sums[taken] / lengths[taken, None], taken)
