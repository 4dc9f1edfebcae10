"""Shards: the packed rows of the words in a range of hashes. Counts are stored, spilled and moved a shard at a time."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from popvec.counts.rows import PIECE, Rows, unchanged_columns
from popvec.options.errors import ModelError
from popvec.runtime.arrays import Array, scratch, spans_by_size, starts_of
from popvec.runtime.hashing import MASK, mix
from popvec.text.tokens.words import Words, gather_runs

NO_KEYS = np.empty(0, np.uint64)
_PADDING = 8  # the codec loads and stores eight bytes at a time


class PackedRows(NamedTuple):
    """Rows for a kernel that unpacks and uses them one at a time, while each is still in the cache."""

    data: Array
    offsets: Array  # where each row begins in `data`
    sizes: Array
    renumbered: Array
    columns: Array  # this and `values` are room for the longest row
    values: Array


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
        """The word of each row."""
        return Words(self.text, self.text_starts, self.hashes)

    def take(self, chosen: Array) -> "Shard":
        """A shard of only the chosen rows, which stay packed."""
        data, row_starts = gather_runs(self.data, self.row_starts, chosen, _PADDING)
        return Shard(
            *self.words.take(chosen), self.frequencies[chosen], self.sizes[chosen], row_starts, data, self.keys
        )

    def part(self, number: int, bits: int) -> "Shard":
        """The rows whose words belong to shard `number` of 2^bits."""
        first, stop = shard_bounds(self.hashes, bits)[number : number + 2]
        if stop - first == len(self.hashes):
            return self
        return self.take(np.arange(first, stop))

    def rows(self, chosen: Array, renumbered: Array, into: Rows | None = None) -> Rows:
        """Unpack some rows, by default into this thread's scratch. `renumbered` maps their columns."""
        from popvec.counts import codec_kernels

        starts = starts_of(self.sizes[chosen])
        _, columns, values = into or Rows.buffers("unpacked", 0, starts[-1])
        check_unpacked(codec_kernels.decode(self.data, self.row_starts, chosen, starts, renumbered, columns, values))
        return Rows(starts, columns, values).trimmed()

    def packed_rows(self, chosen: Array, renumbered: Array) -> PackedRows:
        """Some rows, for a kernel to unpack. `renumbered` maps their columns."""
        sizes = self.sizes[chosen]
        _, columns, values = Rows.buffers("one row", 0, sizes.max(initial=0))
        return PackedRows(self.data, self.row_starts[chosen], sizes, renumbered, columns, values)

    def add_to_columns(self, chosen: Array, sums: Array) -> None:
        """Add the absolute values in some rows to the sums of their columns."""
        from popvec.counts import codec_kernels

        data, offsets, sizes, _, columns, values = self.packed_rows(chosen, NO_KEYS)
        check_unpacked(codec_kernels.add_to_columns(data, offsets, sizes, columns, values, sums))

    def pieces(self, chosen: Array, renumbered: Array) -> Iterator[Rows]:
        """The chosen rows, a bounded number of entries at a time. Each piece overwrites the last."""
        for span in spans_by_size(self.sizes[chosen], PIECE):
            yield self.rows(chosen[span], renumbered)


class Summary(NamedTuple):
    """A shard's size and checksum, which can be read without loading the shard."""

    words: int
    entries: int
    digest: int


def check_unpacked(is_well_formed: bool) -> None:
    """Raise the error for rows that a kernel could not unpack."""
    if not is_well_formed:
        raise ModelError("The model's counts are malformed. Restore it from a copy, or build again.")


def shard_bounds(hashes: Array, bits: int) -> Array:
    """Where each of 2^bits shards starts among rising hashes, and where the last ends."""
    lowest = np.arange(1 << bits, dtype=np.uint64) << np.uint64(64 - bits)
    return np.append(np.searchsorted(hashes, lowest), len(hashes))


def pack(words: Words, frequencies: Array, pieces: Iterable[Rows], keys: Array = NO_KEYS) -> tuple[Shard, Summary]:
    """A shard from the words' rows, which come in order. It keeps only the keys that its rows use."""
    from popvec.counts import sum_kernels

    digest = int((frequencies.astype(np.uint64) * (mix(words.hashes) | np.uint64(1))).sum())
    used = np.zeros(len(keys), np.bool_)

    def checksummed() -> Iterator[Rows]:
        """Pass the pieces on, while adding them to the digest and noting which columns they use."""
        nonlocal digest
        first = 0
        for rows in pieces:
            stop = first + len(rows.starts) - 1
            digest += int(sum_kernels.digest(rows.starts, rows.columns, rows.values, words.hashes[first:stop], keys))
            first = stop
            if len(keys):
                used[rows.columns] = True
            yield rows

    sizes, row_starts, data = _encode(checksummed())
    shard = Shard(*words, frequencies.astype(np.int64), sizes, row_starts, data, keys)
    if not used.all():
        renumbered = (np.cumsum(used) - 1).astype(np.uint32)
        sizes, row_starts, data = _encode(shard.pieces(np.arange(words.size), renumbered))
        shard = shard._replace(sizes=sizes, row_starts=row_starts, data=data, keys=keys[used])
    return shard, Summary(words.size, int(shard.sizes.sum()), digest & MASK)


def own_columns(shard: Shard, width: int | None) -> Array:
    """The renumbering that leaves a shard's columns as they are. `width` is None for exact counts."""
    if width is None:
        return np.arange(len(shard.keys), dtype=np.uint32)
    return unchanged_columns(width)


def _encode(pieces: Iterable[Rows]) -> tuple[Array, Array, Array]:
    """A shard's `sizes`, `row_starts` and `data` for these rows."""
    from popvec.counts import codec_kernels

    sizes = [np.empty(0, np.int64)]
    lengths = [np.empty(0, np.int64)]
    packed = []
    for rows in pieces:
        most_bytes = 14 * len(rows.columns) + _PADDING  # at worst, each entry has 12 bytes and a header of 2
        data = scratch("packed", most_bytes, np.uint8)
        row_starts = np.empty_like(rows.starts)
        codec_kernels.encode(rows.starts, rows.columns, rows.values, row_starts, data)
        sizes.append(rows.sizes)
        lengths.append(np.diff(row_starts))
        packed.append(data[: row_starts[-1]].copy())
    return (
        np.concatenate(sizes),
        starts_of(np.concatenate(lengths)),
        np.concatenate([*packed, np.zeros(_PADDING, np.uint8)]),
    )
