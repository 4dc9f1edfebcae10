"""Counting one batch. Its positions are sorted by word, and then each task counts the words of one shard."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from popvec.counts.batch import Batch
from popvec.counts.counts import Segment, shard_bits, stored_width
from popvec.counts.index_vectors import index_vectors
from popvec.counts.rows import PIECE, Rows, accumulator, multiply
from popvec.counts.shard import NO_KEYS, Shard, Summary, pack, shard_bounds
from popvec.options.methods import METHODS
from popvec.options.settings import Settings
from popvec.runtime.arrays import Array, drop_scratch, spans, spans_by_size, starts_of
from popvec.runtime.workspace import Workspace
from popvec.text.tokens.words import Words, are_listed

_NEAREST_WEIGHT = 12  # divides by 1, 2, 3 and 4, so weights stay whole numbers close to 1 / distance
_MOST_SORTERS = 8  # each needs a counter for every word


def window_weights(settings: Settings) -> Array:
    """A context's weight at each distance. A word's own document is at distance 0."""
    if settings.context == "document":
        return np.ones(1, np.int64)
    nearest = 1
    if settings.window_weights == "distance":
        nearest = _NEAREST_WEIGHT
    by_distance = [max(1, round(nearest / distance)) for distance in range(1, settings.window + 1)]
    return np.array([0, *by_distance], np.int64)


def are_targets(words: Words, settings: Settings) -> Array:
    """Whether the settings let each word have a row of counts."""
    if settings.targets is None:
        return np.ones(words.size, np.bool_)
    return are_listed(words, settings.targets, settings)


def are_contexts(words: Words, settings: Settings) -> Array:
    """Whether the settings let each word be counted as a context."""
    if settings.only_contexts is None:
        allowed = np.ones(words.size, np.bool_)
    else:
        allowed = are_listed(words, settings.only_contexts, settings)
    if settings.stop_contexts:
        return allowed & ~are_listed(words, settings.stop_contexts, settings)
    return allowed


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
        # Each index vector is a single 1, so co-occurrences can be counted straight into its column.
        width = stored_width(settings)
        assert width is not None
        return _Columns(index_vectors(hashes, settings).columns.view(np.int32), width, NO_KEYS)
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
    """The batch's counts, and its documents' keys if they are the contexts. This overwrites the batch's stream."""
    from popvec.counts import batch_kernels, sum_kernels

    drop_scratch()  # the tokeniser's buffers make room for the counts
    stream = batch.stream
    words = batch.words
    order = np.argsort(words.hashes)
    document_keys = NO_KEYS
    if settings.context == "document":
        keys = np.empty(len(stream) // 2, np.uint64)
        documents = batch_kernels.hash_documents(stream, words.hashes, keys)
        document_keys = keys[:documents].copy()
        columns = _columns(document_keys, np.argsort(document_keys), settings)
        positions, firsts, frequencies = _sort_by_word(batch, order, np.zeros(words.size, np.int32), workspace)
        batch_kernels.fill_with_documents(stream, columns.of_context)
    else:
        columns = _columns(words.hashes, order, settings)
        # Words that are not contexts go to one extra column, which the kernel discards.
        column_of = np.where(are_contexts(words, settings), columns.of_context, np.int32(columns.width))
        positions, firsts, frequencies = _sort_by_word(batch, order, column_of, workspace)

    weights = window_weights(settings)
    occurs = frequencies > 0
    order = order[occurs]
    firsts = firsts[occurs]
    frequencies = frequencies[occurs]
    counted = np.where(are_targets(words, settings)[order], frequencies, 0)

    # Upper bounds on each row's entries, before and after projection, and on any one count.
    most_summed = np.minimum(counted * max(1, 2 * (len(weights) - 1 + settings.positions)), columns.width)
    most_stored = most_summed
    if columns.projection:
        most_stored = np.minimum(most_summed * settings.nonzeros, settings.width)
    most_in_a_cell = 2 * int(counted.max(initial=0)) * int(weights.sum())
    first_step = 1 if rightwards else -1

    def rows_of(members: slice) -> Iterator[Rows]:
        for piece in spans_by_size(np.maximum(most_summed[members], most_stored[members]), PIECE):
            span = slice(members.start + piece.start, members.start + piece.stop)
            rows = Rows.buffers("counted", span.stop - span.start, most_summed[span].sum())
            lasts = firsts[span] + counted[span]
            sums, marks, upper = accumulator(columns.width + 1, most_in_a_cell)
            sum_kernels.sum_windows(
                stream, positions, firsts[span], lasts, weights, first_step, settings.positions,
                sums, marks, upper,
                rows.starts, rows.columns, rows.values,
            )  # fmt: skip
            rows = rows.trimmed()
            if columns.projection:
                rows = multiply(rows, columns.projection, settings.width, most_stored[span].sum())
            yield rows

    def count_shard(first: int, stop: int) -> tuple[list[Shard], Summary]:
        members = slice(first, stop)
        shard, summary = pack(words.take(order[members]), frequencies[members], rows_of(members), columns.keys)
        return [shard], summary

    bits = max(least_bits, shard_bits(most_stored.sum() + 16 * len(order)))
    bounds = shard_bounds(words.hashes[order], bits)
    return Segment.of(workspace.keep(count_shard, pairwise(bounds))), document_keys


def _sort_by_word(batch: Batch, order: Array, column_of: Array, workspace: Workspace) -> tuple[Array, Array, Array]:
    """A counting sort of the targets' positions by word, with the words in `order`.

    Returns the positions, where each word's run of them starts, and each word's frequency. On the way, the stream's
    ids are replaced with columns.
    """
    from popvec.counts import batch_kernels

    stream = batch.stream
    first = batch.targets.start
    step = -(-len(batch.targets) // min(workspace.threads, _MOST_SORTERS))
    parts = [(first + span.start, first + span.stop) for span in spans(len(batch.targets), step)]
    cursors = np.zeros((len(parts), max(1, len(order))), np.uint32)

    def count_part(part: int) -> None:
        start, stop = parts[part]
        batch_kernels.count_ids(stream, start, stop, cursors[part])

    workspace.each(count_part, range(len(parts)))
    frequencies = cursors.sum(axis=0, dtype=np.int64)[order]
    firsts = starts_of(frequencies)

    # Turn each part's counts into cursors: it writes a word's positions after those of the parts before it.
    cursor = np.zeros(cursors.shape[1], np.uint32)
    cursor[order] = firsts[:-1]
    for part_counts in cursors:
        next_cursor = cursor + part_counts
        part_counts[:] = cursor
        cursor = next_cursor
    positions = np.empty(firsts[-1], np.uint32)

    def place_part(part: int) -> None:
        start, stop = parts[part]
        batch_kernels.place_ids(stream, start, stop, column_of, cursors[part], positions)

    workspace.each(place_part, range(len(parts)))
    for margin in (stream[:first], stream[batch.targets.stop :]):  # these tokens are there as context only
        is_word = margin >= 0
        margin[is_word] = column_of[margin[is_word]]
    return positions, firsts[:-1], frequencies
