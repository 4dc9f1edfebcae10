"""First-order relations: how often two words occur near each other."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from popvec.counts.combine import as_one_segment
from popvec.counts.counts import Counts, stored_width
from popvec.counts.index_vectors import index_vectors
from popvec.counts.rows import Rows
from popvec.counts.shard import Shard, own_columns, shard_bounds
from popvec.counts.window import are_contexts, are_targets
from popvec.options.errors import ModelError
from popvec.options.methods import METHODS
from popvec.options.settings import Settings
from popvec.options.wording import option
from popvec.runtime.arrays import Array, starts_of
from popvec.runtime.workspace import Workspace
from popvec.stats.correlation import log_dice
from popvec.text.tokens.words import Words

# Scores each context from its counts, PPMI and logDice. A higher count must never lower the score.
Merit = Callable[[Array, Array, Array], Array]
_FIRST_CHECKED = 512  # how many contexts beyond those asked for have their bounds tightened at first


class FirstOrder(NamedTuple):
    """The counts and PPMI of some words with some contexts."""

    contexts: Words
    counts: Array  # a row for each word
    ppmi: Array  # unsmoothed, in bits
    log_dice: Array


def why_no_co_occurrences(settings: Settings) -> str:
    """Why such a model has no word-by-word counts, as words to follow "This model". Empty if it has them."""
    if settings.context != "window":
        return "has documents for contexts"
    if METHODS[settings.method].signed:
        return "has signed rows, which are not counts"
    return ""


class _Sums(NamedTuple):
    """One shard's part in the sums that PPMI needs."""

    by_context: Array
    total: float
    projected_total: float


class CoOccurrences:
    """A model's word-by-word counts. Making this takes one pass over them; a query then reads only the rows it needs.

    In a projection a cell holds its context's count and those of any that collide, so it is an upper bound.
    Windows are symmetric, so the context's row gives more bounds. The estimate is the least of them all.
    """

    def __init__(self, counts: Counts, settings: Settings) -> None:
        lack = why_no_co_occurrences(settings)
        if lack:
            raise ModelError(
                f"This model {lack}. To list the words near a word, build with {option('method', 'pop')} and a window."
            )
        self.settings = settings
        self.width = stored_width(settings)
        with Workspace() as workspace:
            (segment,) = as_one_segment(counts, settings, workspace).segments
            self._bits = segment.bits
            self._shards = [held.mapped() for held in segment.shards]
            chosen = [
                np.flatnonzero((shard.frequencies >= settings.min_count) & are_contexts(shard.words, settings))
                for shard in self._shards
            ]
            self._rows = np.concatenate(chosen)  # each context's row within its shard
            self._shard_starts = starts_of(np.array([len(rows) for rows in chosen]))
            self.contexts = Words.joined([shard.words.take(rows) for shard, rows in zip(self._shards, chosen)])

            context_sums = np.zeros(self.contexts.size)
            total = projected_total = np.float64(0)
            sum_shard = self._projected_sums if self.width else self._exact_sums
            for part in workspace.local(sum_shard, ((shard,) for shard in self._shards)):
                context_sums += part.by_context
                total += part.total
                projected_total += part.projected_total
        self._context_sums = context_sums * (total / projected_total if settings.targets is None else 1)
        self._context_shares = context_sums / total
        self._undo_projection = total / projected_total  # the factor from a stored row's sum to its co-occurrences
        self._has_row = are_targets(self.contexts, settings)
        self._index: Rows | None = None
        if self.width:
            self._index = index_vectors(self.contexts.hashes, settings)

    def _exact_sums(self, shard: Shard) -> _Sums:
        """With exact counts, a context's sum is that of its column."""
        sums = np.zeros(len(shard.keys), np.int64)
        shard.add_to_columns(np.arange(shard.words.size), sums)
        total = float(sums.sum())
        return _Sums(_look_up(shard.keys, sums, self.contexts.hashes), total, projected_total=total)

    def _projected_sums(self, shard: Shard) -> _Sums:
        """A projection mixes columns, so a context's sum is taken from its row, which is in proportion to it.

        Where only the targets have rows, the context's frequency stands in for that.
        """
        settings = self.settings
        sums = shard.frequencies
        if settings.targets is None:
            pieces = shard.pieces(np.arange(shard.words.size), own_columns(shard, self.width))
            sums = np.concatenate([np.empty(0, np.int64), *map(self._window_sums, pieces)])
        sums = sums * are_contexts(shard.words, settings).astype(float)
        index = index_vectors(shard.hashes, settings)
        projected_total = sums @ index.sum_by_row(index.values)
        return _Sums(_look_up(shard.hashes, sums, self.contexts.hashes), sums.sum(), projected_total)

    def _window_sums(self, rows: Rows) -> Array:
        """Each row's sum, without the columns that count contexts by their exact place."""
        if self.settings.positions:
            return rows.sum_by_row(rows.values * (rows.columns < self.settings.width))
        return rows.sum_by_row(rows.values)

    def best(self, words: list[str], merit: Merit, n: int) -> FirstOrder:
        """Contexts that all these words share, among them the `n` of most merit and any that tie with those."""
        asked = Words.of(words)
        counts, totals = self._read_rows(asked)
        places = np.flatnonzero(counts.all(axis=0))
        counts = counts[:, places]
        expected = totals[:, None] * self._context_shares[places]

        def measures(chosen: Array | slice) -> tuple[Array, Array, Array]:
            dice = log_dice(counts[:, chosen], totals[:, None], self._context_sums[places[chosen]])
            return counts[:, chosen], _ppmi(counts[:, chosen], expected[:, chosen]), dice

        merits = merit(*measures(slice(None)))

        # Tightening a bound reads the context's row, and can only lower its merit. So tighten those of the leaders,
        # in growing batches, until every leader has been checked. Exact counts need no check.
        checked = np.full(len(places), not self.width)
        batch_size = _FIRST_CHECKED
        best = _highest(merits, n)
        while not checked[best].all():
            leaders = _highest(merits, n + batch_size)
            batch = leaders[~checked[leaders]]
            lowered = self._tightened(asked, counts[:, batch], places[batch])
            counts[:, batch] = lowered
            checked[batch] = True
            merits[batch] = np.where(lowered.all(axis=0), merit(*measures(batch)), -np.inf)
            batch_size *= 4
            best = _highest(merits, n)
        return FirstOrder(self.contexts.take(places[best]), *measures(best))

    def among(self, words: list[str], contexts: list[str]) -> tuple[Array, Array]:
        """Each word's counts with these contexts, NaN for one that is not a context; and each word's total."""
        asked = Words.of(words)
        wanted = Words.of(contexts).hashes
        counts, totals = self._read_rows(asked)
        places = np.unique(np.searchsorted(self.contexts.hashes, wanted))
        places = places[places < self.contexts.size]
        counts = counts[:, places]
        if self.width:
            counts = self._tightened(asked, counts, places)
        hashes = self.contexts.hashes[places]
        found = np.array([_look_up(hashes, row, wanted) for row in counts], np.float64)
        return np.where(np.isin(wanted, hashes), found, np.nan), totals

    def surely_meet(self, word: str, contexts: Words) -> Array:
        """Whether each context is proved to occur near the word.

        It is if one of its cells holds more than all the other words of that column could have put there.
        """
        if not self.width:
            return np.ones(contexts.size, np.bool_)
        asked, nonzeros = Words.of([word]), self.settings.nonzeros
        cells = np.zeros(self.width, np.int64)
        _, columns, values = self._stored_row(asked.hashes)[1]
        cells[columns] = values
        columns = index_vectors(contexts.hashes, self.settings).columns.reshape(-1, nonzeros)

        rows_by_shard = []  # of the words, rare ones too, that share a column with one of these contexts
        for shard in self._shards:
            shares = np.isin(index_vectors(shard.hashes, self.settings).columns, columns).reshape(-1, nonzeros)
            rows_by_shard.append(np.flatnonzero(shares.any(axis=1) & are_contexts(shard.words, self.settings)))
        sharers = Words.joined([shard.words.take(rows) for shard, rows in zip(self._shards, rows_by_shard)])
        index = index_vectors(sharers.hashes, self.settings)
        most = (cells[index.columns] // index.values).reshape(-1, nonzeros).min(axis=1)
        has_reverse = are_contexts(asked, self.settings) & are_targets(sharers, self.settings)
        most = np.where(has_reverse, np.minimum(most, self._reverse_bounds(asked, rows_by_shard)[0]), most)

        most_in_column = np.bincount(index.columns, np.repeat(most, nonzeros) * index.values, self.width)
        own_values = index_vectors(contexts.hashes, self.settings).values.reshape(-1, nonzeros)
        own = _look_up(sharers.hashes, most, contexts.hashes)[:, None] * own_values
        return (cells[columns] > most_in_column[columns] - own).any(axis=1)

    def association_of_pairs(self, words: list[str], firsts: Array, seconds: Array) -> Array:
        """For pairs of these words: their count over the geometric mean of their totals. NaN if that is not known."""
        asked = Words.of(words)
        both_ways = np.append(firsts, seconds), np.append(seconds, firsts)
        order = np.argsort(both_ways[0], kind="stable")
        pair_starts = starts_of(np.bincount(both_ways[0], minlength=len(words)))
        index = index_vectors(asked.hashes, self.settings) if self.width else None
        by_hash, counts, totals = np.argsort(asked.hashes), np.zeros(len(order)), np.zeros(len(words))
        for shard, of_shard in zip(
            self._shards, np.split(by_hash, shard_bounds(asked.hashes[by_hash], self._bits)[1:-1])
        ):
            columns = own_columns(shard, self.width)
            for word, row in zip(of_shard, np.searchsorted(shard.hashes, asked.hashes[of_shard])[:, None]):
                stored, pairs = shard.rows(row, columns), order[pair_starts[word] : pair_starts[word + 1]]
                totals[word] = self._window_sums(stored).sum() * self._undo_projection
                others = both_ways[1][pairs]
                if index is None:
                    counts[pairs] = _look_up(shard.keys[stored.columns], stored.values, asked.hashes[others])
                else:
                    wanted, values = (part.reshape(len(words), -1)[others] for part in (index.columns, index.values))
                    counts[pairs] = (_look_up(stored.columns, stored.values, wanted) // values).min(axis=1)
        is_context = are_contexts(asked, self.settings)
        together = np.fmin(*np.where(is_context[both_ways[1]], counts, np.nan).reshape(2, -1))
        return together / np.sqrt(np.maximum(totals[firsts] * totals[seconds], 1))

    def _read_rows(self, asked: Words) -> tuple[Array, Array]:
        """From each word's row: its count with every context (in a projection, an upper bound), and its total."""
        counts = np.zeros((asked.size, self.contexts.size), np.int64)
        totals = np.zeros(asked.size)
        for number, key in enumerate(asked.hashes[:, None]):
            shard, stored = self._stored_row(key)
            _, columns, values = stored
            totals[number] = self._window_sums(stored).sum() * self._undo_projection
            if self._index is None:
                counts[number] = _look_up(shard.keys[columns], values, self.contexts.hashes)
                continue
            cells = np.zeros(self.width or 0, np.int64)
            cells[columns] = values
            bounds = cells[self._index.columns] // self._index.values  # one for each entry of each index vector
            counts[number] = bounds.reshape(self.contexts.size, -1).min(axis=1)
        return counts, totals

    def _stored_row(self, key: Array) -> tuple[Shard, Rows]:
        """The row of the word with this one hash, and the shard that holds it."""
        words_in_shard = np.diff(shard_bounds(key, self._bits))  # 1 for this word's shard, and 0 for the others
        shard = self._shards[int(words_in_shard.argmax())]
        return shard, shard.rows(np.flatnonzero(shard.hashes == key)[:1], own_columns(shard, self.width))

    def _tightened(self, asked: Words, counts: Array, places: Array) -> Array:
        """Lower these counts to the bounds that the contexts' rows give. `places` must be in rising order."""
        rows = np.split(self._rows[places], np.searchsorted(places, self._shard_starts[1:-1]))
        has_reverse = are_contexts(asked, self.settings)[:, None] & self._has_row[places]
        return np.where(has_reverse, np.minimum(counts, self._reverse_bounds(asked, rows)), counts)

    def _reverse_bounds(self, asked: Words, rows_by_shard: list[Array]) -> Array:
        """The most times that each asked word can have been counted in each of these rows."""
        from popvec.counts import sum_kernels

        index = index_vectors(asked.hashes, self.settings)
        wanted, inverse = np.unique(index.columns, return_inverse=True)
        cells = np.zeros((sum(map(len, rows_by_shard)), len(wanted)), np.int64)
        first = 0
        for shard, rows in zip(self._shards, rows_by_shard):
            if not len(rows):
                continue
            for piece in shard.pieces(rows, own_columns(shard, self.width)):
                stop = first + len(piece.starts) - 1
                sum_kernels.pick_columns(piece.starts, piece.columns, piece.values, wanted, cells[first:stop])
                first = stop
        bounds = cells[:, inverse] // index.values
        return bounds.reshape(len(cells), asked.size, self.settings.nonzeros).min(axis=2).T


def _ppmi(counts: Array, expected: Array) -> Array:
    return np.log2(np.maximum(counts / np.where(expected > 0, expected, np.inf), 1))


def _highest(values: Array, n: int) -> Array:
    """The places, rising, of the `n` highest values and of any that tie with them."""
    if n >= len(values):
        return np.arange(len(values))
    return np.flatnonzero(values >= np.partition(values, -n)[-n])


def _look_up(keys: Array, values: Array, wanted: Array) -> Array:
    """The value of each wanted key, or 0 if it is not among the sorted `keys`."""
    places = np.searchsorted(keys, wanted)
    is_found = np.append(keys, np.uint64(0))[places] == wanted  # a place may be one past the end
    return np.append(values, 0)[places] * is_found
