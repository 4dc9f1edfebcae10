"""First-order relations: how often two words occur near each other."""

from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array
from popvec.base.errors import ModelError
from popvec.base.methods import METHODS
from popvec.base.settings import Settings
from popvec.base.workspace import Workspace
from popvec.counts.combine import as_one_segment
from popvec.counts.counts import Counts, Segment, stored_width
from popvec.counts.index_vectors import index_vectors
from popvec.counts.rows import Rows
from popvec.counts.shard import Shard, own_columns, shard_bounds
from popvec.counts.window import are_contexts, are_targets
from popvec.text.words import Words


class FirstOrder(NamedTuple):
    """Some words against every context that reaches the minimum count."""

    contexts: Words
    counts: Array  # a row for each word
    ppmi: Array  # unsmoothed, in bits


def why_no_pairs(settings: Settings) -> str:
    if settings.context != "window":
        return "has documents for contexts"
    return "has signed rows, which are not counts" if METHODS[settings.method].signed else ""


def first_order(counts: Counts, settings: Settings, words: list[str], workspace: Workspace) -> FirstOrder:
    if lack := why_no_pairs(settings):
        raise ModelError(
            f"This model {lack}. To list the words near a word, build with --method pop or count and a window."
        )
    (segment,) = as_one_segment(counts, settings, workspace).segments
    asked = Words.of(words)
    rows = [_row_of(segment, asked.take(np.array([n])), stored_width(settings)) for n in range(asked.size)]
    read = _estimated if stored_width(settings) else _exact
    contexts, together, word_totals, context_shares = read(segment, settings, asked, rows, workspace)
    expected = word_totals[:, None] * context_shares
    ppmi = np.log2(np.maximum(together / np.where(expected > 0, expected, np.inf), 1))
    return FirstOrder(contexts, together, ppmi)


def _row_of(segment: Segment, word: Words, width: int | None) -> tuple[Array, Array]:
    """The word's keys, or columns, and its counts in them."""
    shard = segment.shards[int(np.diff(shard_bounds(word.hashes, segment.bits)).argmax())].get()
    rows = shard.rows(np.flatnonzero(shard.hashes == word.hashes[0])[:1], own_columns(shard, width))
    return (rows.columns.astype(np.uint64) if width else shard.keys[rows.columns]), rows.values.copy()


def _look_up(keys: Array, values: Array, wanted: Array) -> Array:
    places = np.searchsorted(keys, wanted)
    return np.append(values, 0)[places] * (np.append(keys, np.uint64(0))[places] == wanted)


def _candidates(shard: Shard, settings: Settings) -> Array:
    return np.flatnonzero((shard.frequencies >= settings.min_count) & are_contexts(shard.words, settings))


def _exact(
    segment: Segment, settings: Settings, _: Words, rows: list[tuple[Array, Array]], workspace: Workspace
) -> tuple[Words, Array, Array, Array]:
    from popvec.counts import sum_kernels

    shards = (held.get() for held in segment.shards)
    contexts = Words.joined([shard.words.take(_candidates(shard, settings)) for shard in shards])

    def column_sums(number: int) -> tuple[Array, int]:
        shard = segment.shards[number].get()
        sums = np.zeros(len(shard.keys), np.int64)
        for piece in shard.pieces(np.arange(shard.words.size), own_columns(shard, None)):
            sum_kernels.add_to_columns(piece.columns, piece.values, sums)
        return _look_up(shard.keys, sums, contexts.hashes), int(sums.sum())

    sums, total = np.zeros(contexts.size), 0
    for own_sums, own_total in workspace.local(column_sums, ((n,) for n in range(len(segment.shards)))):
        sums, total = sums + own_sums, total + own_total
    together = np.array([_look_up(*row, contexts.hashes) for row in rows])
    return contexts, together, np.array([values.sum() for _, values in rows]), sums / total


def _estimated(
    segment: Segment, settings: Settings, asked: Words, rows: list[tuple[Array, Array]], workspace: Workspace
) -> tuple[Words, Array, Array, Array]:
    """A cell holds its context's count and those of any that collide, so each cell read is an upper bound.

    Windows are symmetric, so the context's row gives more bounds. The estimate is the least of them all.
    """
    own = index_vectors(asked.hashes, settings)
    own_places, own_values = own.columns.reshape(asked.size, -1), own.values.reshape(asked.size, -1)
    mirrored = are_contexts(asked, settings)

    def estimate(number: int) -> tuple[Words, Array, Array, Array]:
        shard = segment.shards[number].get()
        everyone, chosen = np.arange(shard.words.size), _candidates(shard, settings)
        index = index_vectors(shard.hashes, settings)
        sums, cells, done = np.zeros(len(everyone)), np.zeros((own_places.size, len(everyone)), np.int64), 0
        for piece in shard.pieces(everyone, own_columns(shard, settings.width)):
            span = slice(done, done := done + len(piece.sizes))
            sums[span] = piece.sum_by_row(piece.values)
            cells[:, span] = _columns(piece, own_places.ravel(), settings.width)
        bounds = [_look_up(*row, index.columns.astype(np.uint64)) // index.values for row in rows]
        least = np.array(bounds).reshape(asked.size, len(everyone), settings.nonzeros).min(axis=2)
        reverse = (cells.reshape(*own_values.shape, len(everyone)) // own_values[:, :, None]).min(axis=1)
        has_reverse = mirrored[:, None] & are_targets(shard.words, settings)
        # Where every word has a row, that row's sum is in proportion to the word's sum as a context.
        weights = (sums if settings.targets is None else shard.frequencies) * are_contexts(shard.words, settings)
        totals = np.array([weights.sum(), weights @ index.sum_by_row(index.values)], np.float64)
        together = np.where(has_reverse, np.minimum(least, reverse), least)
        return shard.words.take(chosen), together[:, chosen], weights[chosen], totals

    words, together, weights, totals = zip(*workspace.local(estimate, ((n,) for n in range(len(segment.shards)))))
    total, projected_total = np.sum(totals, axis=0)
    word_totals = np.array([values.sum() for _, values in rows]) * total / projected_total
    return Words.joined(words), np.concatenate(together, axis=1), word_totals, np.concatenate(weights) / total


def _columns(rows: Rows, wanted: Array, width: int) -> Array:
    """Some columns of these rows, each as a dense row."""
    distinct, places = np.unique(wanted, return_inverse=True)
    is_wanted = np.zeros(width, np.bool_)
    is_wanted[distinct] = True
    cells, entries = np.zeros((len(distinct), len(rows.sizes)), np.int64), np.flatnonzero(is_wanted[rows.columns])
    owners = np.searchsorted(rows.starts, entries, "right") - 1
    cells[np.searchsorted(distinct, rows.columns[entries]), owners] = rows.values[entries]
    return cells[places]
