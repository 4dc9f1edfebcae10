"""Incremental semantic analysis (after Baroni, Lenci and Onnis 2007)."""

import numpy as np

from popvec.counts.batch import Batch
from popvec.counts.counts import Segment
from popvec.counts.dense_rows import float_segment
from popvec.counts.index_vectors import index_vectors
from popvec.counts.window import are_contexts, are_targets, window_weights
from popvec.options.errors import SettingsError
from popvec.options.settings import Settings
from popvec.options.wording import option
from popvec.runtime.arrays import Array, spans, starts_of
from popvec.runtime.workspace import Workspace

_SLICE = 64  # columns never mix, so each task scans the whole text for a few of them
_STRETCH = 1 << 20  # tokens between chances to be interrupted


def learn_isa(batch: Batch, settings: Settings, workspace: Workspace) -> Segment:
    """Scan the text in order. Every word learns a row, but dense rows are large, so only the vocabulary's are kept."""
    from popvec.counts import batch_kernels, sum_kernels

    words = batch.words
    stream = batch.stream
    needed = stream.nbytes + words.size * (workspace.threads * (4 * _SLICE + 32) + 48 * settings.nonzeros)
    workspace.budget.check_stage(needed, f"{option('method', 'isa')}", f"use fewer {option('threads')}")
    frequencies = np.zeros(words.size, np.uint32)
    batch_kernels.count_ids(stream, 0, len(stream), frequencies)
    kept = (frequencies >= settings.min_count) & are_targets(words, settings)
    index = index_vectors(words.hashes, settings)
    is_context = are_contexts(words, settings)
    weights = window_weights(settings)
    steps = (settings.impact * weights / weights.max()).astype(np.float32)
    dense = workspace.array((max(1, int(kept.sum())), settings.width), np.float32)

    def learn(columns: slice) -> None:
        inside = (index.columns >= columns.start) & (index.columns < columns.stop)
        index_starts = starts_of(inside.reshape(words.size, -1).sum(axis=1))
        index_columns = index.columns[inside] - np.uint32(columns.start)
        index_values = index.values[inside].astype(np.float32)
        times_seen = np.zeros(words.size, np.int64)
        shares = np.ones(words.size, np.float32)
        rows: Array = np.zeros((words.size, columns.stop - columns.start), np.float32)
        for span in spans(len(stream), _STRETCH):
            sum_kernels.scan(
                stream, span.start, span.stop, steps, settings.decay, is_context,
                index_starts, index_columns, index_values, times_seen, shares, rows,
            )  # fmt: skip
        if not np.abs(rows).max() < 1e15:  # written so that NaN fails too
            raise SettingsError(
                f"The rows of {option('method', 'isa')} grew without bound. Lower {option('impact')} or "
                f"{option('decay')}."
            )
        rows = rows[kept]
        for span in spans(len(rows), 1 << 13):
            dense[span, columns] = rows[span]
            workspace.release(dense)

    workspace.each(learn, spans(settings.width, _SLICE))
    row_of = np.where(kept, np.cumsum(kept) - 1, -1)
    return float_segment(words, frequencies, row_of, dense, workspace)
