"""First-order relations: how often two words occur near each other."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array, starts_of
from popvec.base.errors import ModelError
from popvec.base.methods import METHODS
from popvec.base.settings import Settings
from popvec.base.wording import option
from popvec.base.workspace import Workspace
from popvec.counts.combine import as_one_segment
from popvec.counts.counts import Counts, stored_width
from popvec.counts.index_vectors import index_vectors
from popvec.counts.shard import Shard, own_columns, shard_bounds
from popvec.counts.window import are_contexts, are_targets
from popvec.text.tokens.words import Words

Merit = Callable[[Array, Array], Array]  # of each context, from its counts and PPMI. More counts never lower it.
_FIRST_CHECKED = 512


class FirstOrder(NamedTuple):
    """Some words against some contexts."""

    contexts: Words
    counts: Array  # a row for each word
    ppmi: Array  # unsmoothed, in bits


def why_no_co_occurrences(settings: Settings) -> str:
    if settings.context != "window":
        return "has documents for contexts"
    return "has signed rows, which are not counts" if METHODS[settings.method].signed else ""


class CoOccurrences:
    """Made in one pass over the counts. After that a question reads only the rows that it needs.

    In a projection a cell holds its context's count and those of any that collide, so it is an upper bound.
    Windows are symmetric, so the context's row gives more bounds. The estimate is the least of them all.
    """

    def __init__(self, counts: Counts, settings: Settings) -> None:
        if lack := why_no_co_occurrences(settings):
            raise ModelError(
                f"This model {lack}. To list the words near a word, build with {option('method', 'pop')} and a window."
            )
        self.settings, self.width = settings, stored_width(settings)
        with Workspace() as workspace:
            (segment,) = as_one_segment(counts, settings, workspace).segments
            self._bits, self._shards = segment.bits, [held.mapped() for held in segment.shards]
            chosen = [
                np.flatnonzero((shard.frequencies >= settings.min_count) & are_contexts(shard.words, settings))
                for shard in self._shards
            ]
            self._rows, self._shard_starts = np.concatenate(chosen), starts_of(np.array([len(own) for own in chosen]))
            self.contexts = Words.joined([shard.words.take(own) for shard, own in zip(self._shards, chosen)])
            sums, totals = np.zeros(self.contexts.size), np.zeros(2)
            summed = self._projected_sums if self.width else self._exact_sums
            for own_sums, own_totals in workspace.local(summed, ((shard,) for shard in self._shards)):
                sums, totals = sums + own_sums, totals + own_totals
        self._shares, self._unprojected = sums / totals[0], totals[0] / totals[1]
        self._has_row = are_targets(self.contexts, settings)
        self._index = index_vectors(self.contexts.hashes, settings) if self.width else None

    def _exact_sums(self, shard: Shard) -> tuple[Array, list[float]]:
        """This shard's part in each context's sum; and in the sum of all, before and after projection."""
        from popvec.counts import sum_kernels

        sums = np.zeros(len(shard.keys), np.int64)
        for piece in shard.pieces(np.arange(shard.words.size), own_columns(shard, None)):
            sum_kernels.add_to_columns(piece.columns, piece.values, sums)
        return _look_up(shard.keys, sums, self.contexts.hashes), [float(sums.sum())] * 2

    def _projected_sums(self, shard: Shard) -> tuple[Array, list[float]]:
        """Where every word has a row, that row's sum is in proportion to the word's sum as a context."""
        settings, sums = self.settings, shard.frequencies
        if settings.targets is None:
            pieces = shard.pieces(np.arange(shard.words.size), own_columns(shard, self.width))
            sums = np.concatenate([sums[:0], *(piece.sum_by_row(piece.values) for piece in pieces)])
        sums, index = sums * are_contexts(shard.words, settings).astype(float), index_vectors(shard.hashes, settings)
        return _look_up(shard.hashes, sums, self.contexts.hashes), [sums.sum(), sums @ index.sum_by_row(index.values)]

    def best(self, words: list[str], merit: Merit, n: int) -> FirstOrder:
        """Contexts of all these words, among them the `n` of most merit and any that tie with those."""
        asked = Words.of(words)
        counts, totals = self._own_rows(asked)
        places = np.flatnonzero(counts.all(axis=0))
        counts, expected = counts[:, places], totals[:, None] * self._shares[places]
        checked, batch = np.full(len(places), not self.width), _FIRST_CHECKED
        merits = merit(counts, _ppmi(counts, expected))
        while not checked[best := _highest(merits, n)].all():
            some = _highest(merits, n + batch)
            some, batch = some[~checked[some]], 4 * batch
            lowered = self._checked(asked, counts[:, some], places[some])
            counts[:, some], checked[some] = lowered, True
            merits[some] = np.where(lowered.all(axis=0), merit(lowered, _ppmi(lowered, expected[:, some])), -1)
        return FirstOrder(self.contexts.take(places[best]), counts[:, best], _ppmi(counts[:, best], expected[:, best]))

    def among(self, words: list[str], contexts: list[str]) -> tuple[Array, Array]:
        """Each word's counts with these contexts, NaN for one that is not a context; and each word's total."""
        asked, wanted = Words.of(words), Words.of(contexts).hashes
        (counts, totals), places = self._own_rows(asked), np.unique(np.searchsorted(self.contexts.hashes, wanted))
        places = places[places < self.contexts.size]
        counts = self._checked(asked, counts[:, places], places) if self.width else counts[:, places]
        found = np.array([_look_up(self.contexts.hashes[places], own, wanted) for own in counts], np.float64)
        return np.where(np.isin(wanted, self.contexts.hashes[places]), found, np.nan), totals

    def _own_rows(self, asked: Words) -> tuple[Array, Array]:
        """What each word's own row says of every context, and its sum."""
        counts, totals = np.zeros((asked.size, self.contexts.size), np.int64), np.zeros(asked.size)
        for number, key in enumerate(asked.hashes[:, None]):
            shard = self._shards[int(np.diff(shard_bounds(key, self._bits)).argmax())]
            _, columns, values = shard.rows(np.flatnonzero(shard.hashes == key)[:1], own_columns(shard, self.width))
            totals[number] = values.sum() * self._unprojected
            if self._index is None:
                counts[number] = _look_up(shard.keys[columns], values, self.contexts.hashes)
                continue
            cells = np.zeros(self.settings.width, np.int64)
            cells[columns] = values
            counts[number] = (
                (cells[self._index.columns] // self._index.values).reshape(self.contexts.size, -1).min(axis=1)
            )
        return counts, totals

    def _checked(self, asked: Words, counts: Array, places: Array) -> Array:
        """These counts, of contexts at rising places, lowered to what the contexts' own rows allow."""
        from popvec.counts import sum_kernels

        index = index_vectors(asked.hashes, self.settings)
        wanted, inverse = np.unique(index.columns, return_inverse=True)
        cells, done = np.zeros((len(places), len(wanted)), np.int64), 0
        for shard, own in zip(self._shards, np.split(places, np.searchsorted(places, self._shard_starts[1:-1]))):
            for piece in shard.pieces(self._rows[own], own_columns(shard, self.width)) if len(own) else ():
                sum_kernels.pick_columns(*piece, wanted, cells[done : (done := done + len(piece.starts) - 1)])
        reverse = (
            (cells[:, inverse] // index.values).reshape(len(places), asked.size, self.settings.nonzeros).min(axis=2).T
        )
        has_reverse = are_contexts(asked, self.settings)[:, None] & self._has_row[places]
        return np.where(has_reverse, np.minimum(counts, reverse), counts)


def _ppmi(counts: Array, expected: Array) -> Array:
    return np.log2(np.maximum(counts / np.where(expected > 0, expected, np.inf), 1))


def _highest(values: Array, n: int) -> Array:
    """The places, rising, of the `n` highest values and of any that tie with them."""
    return np.flatnonzero(values >= np.partition(values, -n)[-n]) if n < len(values) else np.arange(len(values))


def _look_up(keys: Array, values: Array, wanted: Array) -> Array:
    places = np.searchsorted(keys, wanted)
    return np.append(values, 0)[places] * (np.append(keys, np.uint64(0))[places] == wanted)
