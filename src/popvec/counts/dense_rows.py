"""Dense float rows in the form of counts, so that they are stored and derived like any others."""

from collections.abc import Iterator

import numpy as np

from popvec.counts.counts import Segment, shard_bits
from popvec.counts.rows import PIECE, Rows
from popvec.counts.shard import Shard, Summary, pack, shard_bounds
from popvec.runtime.arrays import Array, spans, starts_of
from popvec.runtime.held import Held
from popvec.runtime.workspace import Workspace
from popvec.text.tokens.words import Words


def float_segment(words: Words, frequencies: Array, row_of: Array, dense: Array, workspace: Workspace) -> Segment:
    """Pack dense rows as a segment. `row_of` gives each word's row in `dense`, or -1 if it has none."""
    order = np.argsort(words.hashes)

    def rows_of(word_ids: Array) -> Iterator[Rows]:
        for span in spans(len(word_ids), max(1, PIECE // dense.shape[1])):
            rows = row_of[word_ids[span]]
            block = dense[rows] * (rows[:, None] >= 0)
            workspace.release(dense)
            filled = block != 0
            columns = np.nonzero(filled)[1].astype(np.uint32)
            bits = block[filled].view(np.uint32).astype(np.int64)
            yield Rows(starts_of(filled.sum(axis=1)), columns, bits)

    def pack_shard(word_ids: Array) -> tuple[list[Held[Shard]], Summary]:
        shard, summary = pack(words.take(word_ids), frequencies[word_ids], rows_of(word_ids))
        return [workspace.hold(shard)], summary

    bounds = shard_bounds(words.hashes[order], shard_bits(dense.size + 16 * words.size))
    tasks = ((word_ids,) for word_ids in np.split(order, bounds[1:-1]))
    return Segment.of(workspace.local(pack_shard, tasks))


def as_floats(values: Array) -> Array:
    """The floats whose bits `float_segment` stored as these values."""
    return values.astype(np.uint32).view(np.float32)
