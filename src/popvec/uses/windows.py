"""The tokens around occurrences, copied out of a collection in passes over its text."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from popvec.corpus.targets import Target, sampling_limits
from popvec.corpus.tokens import Tokens
from popvec.runtime.arrays import Array, scratch, spans_by_size, starts_of
from popvec.runtime.workspace import Workspace
from popvec.uses.vectors import ContextVectors

_MOST_BATCH_BYTES = 1 << 29


class Sample(NamedTuple):
    """Occurrences of a target. Each has a row of `windows`: the contexts' rows of the tokens on its two sides."""

    target: Target
    windows: Array
    records: Array

    def take(self, chosen: Array) -> "Sample":
        """Some of the occurrences."""
        return Sample(self.target.take(chosen), self.windows[chosen], self.records[chosen])


class WindowReader(NamedTuple):
    """Reads `window` tokens on each side of an occurrence."""

    collection: Tokens
    contexts: ContextVectors
    window: int

    def of_target(self, target: Target) -> Sample:
        """All of a target's occurrences."""
        from popvec.uses import use_kernels

        windows = np.empty((len(target.places), 2 * self.window), np.int32)
        rows = np.append(self.contexts.rows, np.int32(self.contexts.nothing))
        margin = self.window + int(target.lengths.max(initial=1))
        for stretch in self.collection.stretches():
            first, stop = np.searchsorted(target.places, [stretch.start, stretch.stop])
            if first < stop:
                start = int(target.places[first]) - margin
                tokens = self.collection.tokens(start, int(target.places[stop - 1]) + margin)
                places, lengths = target.places[first:stop] - start, target.lengths[first:stop]
                use_kernels.copy_windows(tokens, places, lengths, rows, np.arange(first, stop), windows)
        return Sample(target, windows, self.collection.records_at(target.places))

    def of_words(self, words: Array, chosen: Array, most_uses: int, workspace: Workspace) -> Iterator[list[Sample]]:
        """What `Target.sample` would take of each of these words, within the chosen records.

        They come in batches that fit in memory, each of which takes one pass over the text, and is good until the
        next is asked for.
        """
        # A sample's size is random, but six standard deviations above its mean is never met.
        room = np.minimum(self.collection.frequencies[words], most_uses + 6 * int(np.sqrt(most_uses)))
        use_bytes = 8 * self.window + 12
        batch_bytes = min(self.collection.spare(workspace.budget).stage // 4, _MOST_BATCH_BYTES)
        batches = spans_by_size(room * use_bytes, batch_bytes)
        slots = max((int(room[batch].sum()) for batch in batches), default=0) + 1  # the last takes what finds no room
        shared = np.empty(slots, np.int64), np.empty((slots, 2 * self.window), np.int32), np.empty(slots, np.int32)
        for batch in batches:
            yield self._batch(words[batch], room[batch], chosen, most_uses, shared, workspace)

    def _batch(
        self, words: Array, room: Array, chosen: Array, most_uses: int, out: tuple[Array, ...], workspace: Workspace
    ) -> list[Sample]:
        from popvec.uses import use_kernels

        collection, window, (places, windows, records) = self.collection, self.window, out
        numbers = np.full(collection.words.size + 1, -1, np.int32)
        numbers[words] = np.arange(len(words))
        limits = np.zeros(collection.words.size + 1, np.uint32)
        limits[words + 1] = sampling_limits(most_uses / collection.frequencies[words])
        rows = np.append(self.contexts.rows, np.int32(self.contexts.nothing))
        starts = starts_of(room)
        cursors = starts[:-1].copy()

        def sampled(stretch: slice) -> tuple[int, Array, Array, Array]:
            start = stretch.start - window
            tokens = collection.tokens(start, stretch.stop + window)
            offsets = scratch("sampled", len(tokens), np.int64)
            offsets = offsets[: use_kernels.find_sampled(tokens, window, len(tokens) - window, start, limits, offsets)]
            found, first = np.empty(len(offsets), np.int32), collection.records_in(stretch)[0].start
            use_kernels.find_records(start + offsets, collection.stream.ends, first, found)
            return start, tokens, offsets[chosen[found]], found[chosen[found]]

        def with_slots() -> Iterator[tuple[Any, ...]]:
            """Only this step must take the stretches in order."""
            for start, tokens, offsets, found in workspace.local(sampled, ((span,) for span in collection.stretches())):
                slots = np.empty(len(offsets), np.int64)
                use_kernels.take_slots(numbers[tokens[offsets]], starts, cursors, slots)
                yield start, tokens, offsets, found, slots

        def copy(start: int, tokens: Array, offsets: Array, found: Array, slots: Array) -> None:
            places[slots], records[slots] = start + offsets, found
            use_kernels.copy_windows(tokens, offsets, np.ones_like(offsets), rows, slots, windows)

        deque(workspace.local(copy, with_slots()), maxlen=0)
        names, ones = collection.words.take(words).strings(), np.ones(int(room.max()), np.int64)
        return [
            Sample(
                Target(name, places[own], ones[: own.stop - own.start], words[at : at + 1]), windows[own], records[own]
            )
            for at, (name, own) in enumerate(zip(names, map(slice, starts.tolist(), cursors.tolist())))
        ]
