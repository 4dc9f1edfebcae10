"""Counting one batch: sort its positions by word, then let each task own a shard's words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from popvec.base.arrays import Array, spans, spans_by_size, starts_of
from popvec.base.methods import METHODS
from popvec.base.settings import Settings
from popvec.base.workspace import Workspace
from popvec.counts.batch import Batch
from popvec.counts.counts import Segment, shard_bits
from popvec.counts.index_vectors import index_vectors
from popvec.counts.rows import PIECE, Rows, accumulator, multiply
from popvec.counts.shard import NO_KEYS, Shard, Summary, pack, shard_bounds
from popvec.text.tokens.words import Words, are_listed

_NEAREST_WEIGHT = 12  # divides by 1, 2, 3 and 4, so weights stay whole numbers close to 1 / distance
_MOST_SORTERS = 8  # each needs a counter for every word


def window_weights(settings: Settings) -> Array:
    """A context's weight at each distance. A word's own document is at distance 0."""
    if settings.context == "document":
        return np.ones(1, np.int64)
    nearest = _NEAREST_WEIGHT if settings.window_weights == "distance" else 1
    return np.array([0] + [max(1, round(nearest / distance)) for distance in range(1, settings.window + 1)], np.int64)


def are_targets(words: Words, settings: Settings) -> Array:
    return np.ones(words.size, np.bool_) if settings.targets is None else are_listed(words, settings.targets, settings)


def are_contexts(words: Words, settings: Settings) -> Array:
    only, stopped = settings.only_contexts, settings.stop_contexts
    allowed = np.ones(words.size, np.bool_) if only is None else are_listed(words, only, settings)
    return allowed & ~are_listed(words, stopped, settings) if stopped else allowed


@dataclass
class _Columns:
    """What the window kernel sums into, and how that becomes the stored row."""

    of_context: Array
    width: int
    keys: Array
    projection: Rows | None = None


def _columns(hashes: Array, order: Array, settings: Settings) -> _Columns:
    method = METHODS[settings.method]
    if method.index_vectors == "positive" and settings.nonzeros == 1 and not settings.alpha:
        return _Columns(index_vectors(hashes, settings).columns.view(np.int32), settings.width, NO_KEYS)
    keys, ranks = np.unique(hashes[order], return_inverse=True)
    of_context = np.empty(len(hashes), np.int32)
    of_context[order] = ranks
    if method.stores_exact_counts:
        return _Columns(of_context, len(keys), keys)
    # Counting exactly first, each index vector is added once to a row, not once for each co-occurrence.
    return _Columns(of_context, len(keys), NO_KEYS, index_vectors(keys, settings))


def count_batch(
    batch: Batch, settings: Settings, workspace: Workspace, least_bits: int, rightwards: bool
) -> tuple[Segment, Array]:
    """The batch's counts, and its documents' keys if they are the contexts. The batch is used up."""
    from popvec.counts import batch_kernels, sum_kernels

    stream, words = batch.stream, batch.words
    order, document_keys = np.argsort(words.hashes), NO_KEYS
    if settings.context == "document":
        keys = np.empty(len(stream) // 2, np.uint64)
        document_keys = keys[: batch_kernels.hash_documents(stream, words.hashes, keys)].copy()
        columns = _columns(document_keys, np.argsort(document_keys), settings)
        positions, firsts, frequencies = _sort_by_word(batch, order, np.zeros(words.size, np.int32), workspace)
        batch_kernels.fill_with_documents(stream, columns.of_context)
    else:
        columns = _columns(words.hashes, order, settings)
        column_of = np.where(are_contexts(words, settings), columns.of_context, np.int32(columns.width))
        positions, firsts, frequencies = _sort_by_word(batch, order, column_of, workspace)

    weights = window_weights(settings)
    occurs = frequencies > 0
    order, firsts, frequencies = order[occurs], firsts[occurs], frequencies[occurs]
    counted = np.where(are_targets(words, settings)[order], frequencies, 0)
    most_summed = np.minimum(counted * max(1, 2 * (len(weights) - 1)), columns.width)
    most_stored = np.minimum(most_summed * settings.nonzeros, settings.width) if columns.projection else most_summed

    most_in_a_cell = 2 * int(counted.max(initial=0)) * int(weights.sum())

    def rows_of(own: slice) -> Iterator[Rows]:
        for piece in spans_by_size(np.maximum(most_summed[own], most_stored[own]), PIECE):
            span = slice(own.start + piece.start, own.start + piece.stop)
            rows = Rows.buffers("counted", span.stop - span.start, most_summed[span].sum())
            lasts = firsts[span] + counted[span]
            sum_kernels.sum_windows(
                stream,
                positions,
                firsts[span],
                lasts,
                weights,
                1 if rightwards else -1,
                *accumulator(columns.width + 1, most_in_a_cell),
                *rows,
            )
            rows = rows.trimmed()
            yield (
                multiply(rows, columns.projection, settings.width, most_stored[span].sum())
                if columns.projection
                else rows
            )

    def count_shard(first: int, stop: int) -> tuple[list[Shard], Summary]:
        shard, summary = pack(
            words.take(order[first:stop]), frequencies[first:stop], rows_of(slice(first, stop)), columns.keys
        )
        return [shard], summary

    bounds = shard_bounds(words.hashes[order], max(least_bits, shard_bits(most_stored.sum() + 16 * len(order))))
    return Segment.of(workspace.keep(count_shard, zip(bounds[:-1], bounds[1:]))), document_keys  # noqa: RUF007


def _sort_by_word(batch: Batch, order: Array, column_of: Array, workspace: Workspace) -> tuple[Array, Array, Array]:
    """The targets' positions, grouped by word in that order, with each word's first and its frequency.

    On the way, the stream's ids become columns.
    """
    from popvec.counts import batch_kernels

    stream, first = batch.stream, batch.targets.start
    step = -(-len(batch.targets) // min(workspace.threads, _MOST_SORTERS))
    shares = [(first + span.start, first + span.stop) for span in spans(len(batch.targets), step)]
    cursors = np.zeros((len(shares), max(1, len(order))), np.uint32)
    workspace.each(lambda n: batch_kernels.count_ids(stream, *shares[n], cursors[n]), range(len(shares)))
    frequencies = cursors.sum(axis=0, dtype=np.int64)[order]
    firsts = starts_of(frequencies)
    cursor = np.zeros(cursors.shape[1], np.uint32)
    cursor[order] = firsts[:-1]
    for share in cursors:
        share[:], cursor = cursor, cursor + share
    positions = np.empty(firsts[-1], np.uint32)
    workspace.each(
        lambda n: batch_kernels.place_ids(stream, *shares[n], column_of, cursors[n], positions), range(len(shares))
    )
    for context_only in (stream[:first], stream[batch.targets.stop :]):
        context_only[context_only >= 0] = column_of[context_only[context_only >= 0]]
    return positions, firsts[:-1], frequencies
