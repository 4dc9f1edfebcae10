"""A model's counts. They are the sum of one or more segments, and each segment is cut into shards."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from popvec.counts.shard import NO_KEYS, Shard, Summary
from popvec.options.methods import METHODS
from popvec.options.settings import Settings
from popvec.runtime.arrays import Array
from popvec.runtime.hashing import GOLDEN, MASK
from popvec.runtime.held import Held

_SHARD_ENTRIES = 1 << 22
_MOST_SHARD_BITS = 16


@dataclass(frozen=True)
class Segment:
    """The counts of some text, in 2^bits shards. The top bits of a word's hash are the number of its shard."""

    shards: list[Held[Shard]]
    summaries: list[Summary]
    stored_as: Any = None  # the store's record of the file that holds it, if one does

    @classmethod
    def of(cls, kept: Iterable[tuple[list[Held[Shard]], Summary]]) -> "Segment":
        """Gather the results of tasks that each made one shard and its summary."""
        results = list(kept)
        return cls([shard for (shard,), _ in results], [summary for _, summary in results])

    @property
    def bits(self) -> int:
        """How many top bits of a hash choose the shard."""
        return len(self.shards).bit_length() - 1

    @property
    def entries(self) -> int:
        """The number of non-zero counts."""
        return sum(summary.entries for summary in self.summaries)

    @property
    def loads(self) -> Array:
        """Each shard's size, in entries. A word costs about what sixteen entries do."""
        return np.array([summary.entries + 16 * summary.words for summary in self.summaries], np.int64)


def shard_bits(load: int) -> int:
    """The `bits` that cut a segment of this load into shards of a convenient size."""
    return min((int(load) // _SHARD_ENTRIES).bit_length(), _MOST_SHARD_BITS)


def stored_width(settings: Settings) -> int | None:
    """The number of columns in the stored rows, or None where columns are keyed by their context."""
    if METHODS[settings.method].stores_exact_counts:
        return None
    if settings.positions:  # a second band of columns holds the contexts by their exact place
        return 2 * settings.width
    return settings.width


@dataclass(frozen=True)
class Counts:
    """All that was counted in a text: the segments whose sum is its matrix, and its totals."""

    segments: list[Segment]
    tokens: int
    documents: int
    floats: bool = False  # each value holds the bits of a float32
    document_keys: Array = field(default_factory=lambda: NO_KEYS)  # in order, where columns are documents
    sources: Array = field(default_factory=lambda: NO_KEYS)  # fingerprints of the files counted
    text_keys: Array = field(default_factory=lambda: NO_KEYS)  # one for each document that came from a file
    dropped_digest: str | None = None  # if the segments were dropped, the digest that they had

    @property
    def digest(self) -> str:
        """A checksum of the counts, which does not depend on how they are divided into segments and shards."""
        if self.dropped_digest:
            return self.dropped_digest
        rows = sum(summary.digest for segment in self.segments for summary in segment.summaries)
        return f"{(rows + self.documents * int(GOLDEN)) & MASK:016x}"

    def without_segments(self) -> "Counts":
        """The totals alone."""
        return replace(self, segments=[], text_keys=NO_KEYS, dropped_digest=self.digest)

    def shards(self) -> Iterator[Shard]:
        """Load every segment's shards, one at a time."""
        return (shard.get() for segment in self.segments for shard in segment.shards)
