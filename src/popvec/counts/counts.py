"""A model's counts: segments that add, each cut into shards."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from popvec.base.arrays import Array
from popvec.base.hashing import GOLDEN, MASK
from popvec.base.held import Held
from popvec.base.methods import METHODS
from popvec.base.settings import Settings
from popvec.counts.shard import NO_KEYS, Shard, Summary

_SHARD_ENTRIES = 1 << 22
_MOST_SHARD_BITS = 16


@dataclass(frozen=True)
class Segment:
    """2^bits shards. A word is in the one that the top bits of its hash number."""

    shards: list[Held[Shard]]
    summaries: list[Summary]
    stored_as: Any = None  # the store's record of the file that holds it, if one does

    @classmethod
    def of(cls, kept: Iterable[tuple[list[Held[Shard]], Summary]]) -> "Segment":
        results = list(kept)
        return cls([shard for (shard,), _ in results], [summary for _, summary in results])

    @property
    def bits(self) -> int:
        return len(self.shards).bit_length() - 1

    @property
    def entries(self) -> int:
        return sum(summary.entries for summary in self.summaries)

    @property
    def loads(self) -> Array:
        """Each shard's size, in entries. A word costs about what sixteen entries do."""
        return np.array([summary.entries + 16 * summary.words for summary in self.summaries], np.int64)


def shard_bits(load: int) -> int:
    return min((int(load) // _SHARD_ENTRIES).bit_length(), _MOST_SHARD_BITS)


def stored_width(settings: Settings) -> int | None:
    """The number of columns in the stored rows, or None where columns are keyed by their context."""
    return None if METHODS[settings.method].stores_exact_counts else settings.width


@dataclass(frozen=True)
class Counts:
    segments: list[Segment]
    tokens: int
    documents: int
    floats: bool = False  # each value holds the bits of a float32
    document_keys: Array = field(default_factory=lambda: NO_KEYS)  # in order, where columns are documents
    sources: Array = field(default_factory=lambda: NO_KEYS)  # fingerprints of the files counted

    @property
    def digest(self) -> str:
        rows = sum(summary.digest for segment in self.segments for summary in segment.summaries)
        return f"{(rows + self.documents * int(GOLDEN)) & MASK:016x}"

    def shards(self) -> Iterator[Shard]:
        return (shard.get() for segment in self.segments for shard in segment.shards)
