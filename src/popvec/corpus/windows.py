"""The tokens around occurrences, copied out of a collection in passes over its text."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.targets import Target, sampling_limits
from popvec.corpus.uses import ContextVectors
from popvec.runtime.arrays import Array, spans_by_size, starts_of
from popvec.runtime.workspace import Workspace

_MOST_BATCH_BYTES = 1 << 28


class Sample(NamedTuple):
    """Occurrences of a target. Each has a row of `windows`: the contexts' rows of the tokens on its two sides."""

    target: Target
    windows: Array


class WindowReader(NamedTuple):
    """Reads `window` tokens on each side of an occurrence."""

    collection: Collection
    contexts: ContextVectors
    window: int

    def of_target(self, target: Target) -> Sample:
        """All of a target's occurrences."""
        from popvec.corpus import use_kernels

        windows = self._empty_windows(len(target.places))
        margin = self.window + int(target.lengths.max(initial=1))
        for stretch in self.collection.stretches():
            first, stop = np.searchsorted(target.places, [stretch.start, stretch.stop])
            if first < stop:
                start = int(target.places[first]) - margin
                tokens = self.collection.tokens(start, int(target.places[stop - 1]) + margin)
                places, lengths = target.places[first:stop] - start, target.lengths[first:stop]
                use_kernels.copy_windows(tokens, places, lengths, self.contexts.rows, np.arange(first, stop), windows)
        return Sample(target, windows)

    def of_words(self, words: Array, chosen: Array, most_uses: int, workspace: Workspace) -> Iterator[list[Sample]]:
        """What `Target.sample` would take of each of these words, within the chosen records.

        They come in batches that fit in memory, each of which takes one pass over the text.
        """
        # A sample's size is random, but six standard deviations above its mean is never met.
        room = np.minimum(self.collection.frequencies[words], most_uses + 6 * int(np.sqrt(most_uses)))
        use_bytes = 8 * self.window + 8
        batch_bytes = min(self.collection.spare(workspace.budget).stage // 4, _MOST_BATCH_BYTES)
        for batch in spans_by_size(room * use_bytes, batch_bytes):
            yield self._batch(words[batch], room[batch], chosen, most_uses, workspace)

    def _batch(self, words: Array, room: Array, chosen: Array, most_uses: int, workspace: Workspace) -> list[Sample]:
        from popvec.corpus import use_kernels

        collection, window = self.collection, self.window
        numbers = np.full(collection.words.size + 1, -1, np.int32)
        numbers[words] = np.arange(len(words))
        limits = np.zeros(collection.words.size, np.uint32)
        limits[words] = sampling_limits(most_uses / collection.frequencies[words])

        def sampled(stretch: slice) -> tuple[int, Array, Array]:
            start = stretch.start - window
            tokens = collection.tokens(start, stretch.stop + window)
            offsets = np.empty(len(tokens), np.int64)
            offsets = offsets[: use_kernels.find_sampled(tokens, window, len(tokens) - window, start, limits, offsets)]
            return start, tokens, offsets[chosen[collection.records_at(start + offsets)]]

        starts = starts_of(room)
        cursors = starts[:-1].copy()
        places = np.zeros(starts[-1] + 1, np.int64)  # the last slot takes whatever finds no room
        windows = self._empty_windows(len(places))
        for start, tokens, offsets in workspace.local(sampled, ((stretch,) for stretch in collection.stretches())):
            slots = np.empty(len(offsets), np.int64)
            use_kernels.take_slots(numbers[tokens[offsets]], starts, cursors, slots)
            places[slots] = start + offsets
            use_kernels.copy_windows(tokens, offsets, np.ones_like(offsets), self.contexts.rows, slots, windows)

        names, ones = collection.words.take(words).strings(), np.ones(int(room.max()), np.int64)
        return [
            Sample(Target(name, places[first:stop], ones[: stop - first], words[at : at + 1]), windows[first:stop])
            for at, (name, first, stop) in enumerate(zip(names, starts.tolist(), cursors.tolist()))
        ]

    def _empty_windows(self, count: int) -> Array:
        return np.full((count, 2 * self.window), self.contexts.nothing, np.int32)
