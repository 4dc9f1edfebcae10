"""The unit of counts that is stored, spilled and moved: the packed rows of the words in a range of hashes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array, scratch, spans_by_size, starts_of
from popvec.base.errors import ModelError
from popvec.base.hashing import MASK, mix
from popvec.counts.rows import PIECE, Rows, unchanged_columns
from popvec.text.tokens.words import Words, gather_runs

NO_KEYS = np.empty(0, np.uint64)
_PADDING = 8  # the codec loads and stores eight bytes at a time


class Shard(NamedTuple):
    """Words in rising order of hash, each with its frequency and its row."""

    text: Array
    text_starts: Array
    hashes: Array
    frequencies: Array
    sizes: Array  # entries in each row
    row_starts: Array
    data: Array
    keys: Array  # for exact counts, each column's context as a rising hash; empty for a projection

    @property
    def words(self) -> Words:
        return Words(self.text, self.text_starts, self.hashes)

    def take(self, chosen: Array) -> "Shard":
        data, row_starts = gather_runs(self.data, self.row_starts, chosen, _PADDING)
        return Shard(
            *self.words.take(chosen), self.frequencies[chosen], self.sizes[chosen], row_starts, data, self.keys
        )

    def part(self, number: int, bits: int) -> "Shard":
        """The rows whose words belong to shard `number` of 2^bits."""
        first, stop = shard_bounds(self.hashes, bits)[number : number + 2]
        return self if stop - first == len(self.hashes) else self.take(np.arange(first, stop))

    def rows(self, chosen: Array, renumbered: Array, into: Rows | None = None) -> Rows:
        """Unpack some rows, by default into this thread's scratch. `renumbered` maps their columns."""
        from popvec.counts import codec_kernels

        starts = starts_of(self.sizes[chosen])
        _, columns, values = into or Rows.buffers("unpacked", 0, starts[-1])
        if not codec_kernels.decode(self.data, self.row_starts, chosen, starts, renumbered, columns, values):
            raise ModelError("The model's counts are malformed. Restore it from a copy, or build again.")
        return Rows(starts, columns, values).trimmed()

    def pieces(self, chosen: Array, renumbered: Array) -> Iterator[Rows]:
        """The chosen rows, a bounded number of entries at a time. Each piece overwrites the last."""
        for span in spans_by_size(self.sizes[chosen], PIECE):
            yield self.rows(chosen[span], renumbered)


class Summary(NamedTuple):
    words: int
    entries: int
    digest: int


def shard_bounds(hashes: Array, bits: int) -> Array:
    """Where each of 2^bits shards starts among rising hashes, and where the last ends."""
    lowest = np.arange(1 << bits, dtype=np.uint64) << np.uint64(64 - bits)
    return np.append(np.searchsorted(hashes, lowest), len(hashes))


def pack(words: Words, frequencies: Array, pieces: Iterable[Rows], keys: Array = NO_KEYS) -> tuple[Shard, Summary]:
    """A shard from the words' rows, which come in order. It keeps only the keys that its rows use."""
    from popvec.counts import sum_kernels

    digest = int((frequencies.astype(np.uint64) * (mix(words.hashes) | np.uint64(1))).sum())
    used = np.zeros(len(keys), np.bool_)

    def noted() -> Iterator[Rows]:
        nonlocal digest
        done = 0
        for rows in pieces:
            digest += int(sum_kernels.digest(*rows, words.hashes[done : (done := done + len(rows.starts) - 1)], keys))
            if len(keys):
                used[rows.columns] = True
            yield rows

    shard = Shard(*words, frequencies.astype(np.int64), *_encode(noted()), keys)
    if not used.all():
        renumbered = (np.cumsum(used) - 1).astype(np.uint32)
        shard = Shard(*shard[:4], *_encode(shard.pieces(np.arange(words.size), renumbered)), keys[used])
    return shard, Summary(words.size, int(shard.sizes.sum()), digest & MASK)


def own_columns(shard: Shard, width: int | None) -> Array:
    """The renumbering that changes nothing. `width` is None for exact counts."""
    return np.arange(len(shard.keys), dtype=np.uint32) if width is None else unchanged_columns(width)


def _encode(pieces: Iterable[Rows]) -> tuple[Array, Array, Array]:
    from popvec.counts import codec_kernels

    sizes, lengths, packed = [np.empty(0, np.int64)], [np.empty(0, np.int64)], []
    for rows in pieces:
        data, row_starts = scratch("packed", 14 * len(rows.columns) + _PADDING, np.uint8), np.empty_like(rows.starts)
        codec_kernels.encode(*rows, row_starts, data)
        sizes.append(rows.sizes)
        lengths.append(np.diff(row_starts))
        packed.append(data[: row_starts[-1]].copy())
    return (
        np.concatenate(sizes),
        starts_of(np.concatenate(lengths)),
        np.concatenate([*packed, np.zeros(_PADDING, np.uint8)]),
    )
