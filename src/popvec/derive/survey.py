"""One pass over the counts, for the vocabulary and the column sums."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from popvec.counts.counts import Counts, Segment
from popvec.counts.rows import Rows, unchanged_columns
from popvec.counts.shard import PackedRows, Shard
from popvec.counts.window import are_targets
from popvec.options.errors import InputError
from popvec.options.methods import METHODS
from popvec.options.settings import Settings
from popvec.options.wording import counted, option
from popvec.runtime.arrays import Array, spans_by_size, starts_of
from popvec.runtime.held import Held
from popvec.runtime.workspace import Workspace
from popvec.text.tokens.words import Words

_TASK_LOAD = 1 << 22
_WORD_BYTES = 220  # a word of the vocabulary, as a str and in the arrays here


@dataclass
class Columns:
    """The columns that the vocabulary's rows occupy, numbered in the order of their keys."""

    keys: Array
    sums: Array  # where documents share a column, the sum for one of them
    copies: Array | None  # where columns are documents, how many identical ones share each
    documents: int
    tokens: int
    width: int | None  # the width of the projection, or None for exact counts
    _derived: dict[object, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.keys)

    def powers(self, power: float, added: float = 0) -> Array:
        """Each column's sum with something `added`, taken as at least 1, to this power."""
        if (power, added) not in self._derived:
            self._derived[power, added] = np.maximum(self.sums + added, 1) ** power
        return self._derived[power, added]

    def total(self, power: float = 1.0) -> float:
        """The sum over all contexts of their column sums to this power."""
        terms = self.powers(power) * (self.sums > 0)
        if self.copies is not None:
            terms *= self.copies
        return float(np.sum(terms))

    def numbers_for(self, shard: Shard) -> Array:
        """For each column as the shard stores it, its number here."""
        if self.width is None:
            return np.searchsorted(self.keys, shard.keys).astype(np.uint32)
        if "numbers" not in self._derived:
            self._derived["numbers"] = np.searchsorted(self.keys, unchanged_columns(self.width)).astype(np.uint32)
        return self._derived["numbers"]


class Selection(NamedTuple):
    """Some rows of the vocabulary, as a task's argument."""

    shards: list[Held[Shard]]
    chosen: list[Array]

    @property
    def rows(self) -> int:
        """How many rows are selected."""
        return sum(map(len, self.chosen))

    def pieces(self, columns: Columns) -> Iterator[Rows]:
        """The rows' counts, a bounded number of entries at a time. Each piece overwrites the last."""
        for held, chosen in zip(self.shards, self.chosen):
            shard = held.get()
            yield from shard.pieces(chosen, columns.numbers_for(shard))

    def packed_rows(self, columns: Columns) -> Iterator[PackedRows]:
        """The rows of each shard in turn, still packed."""
        for held, chosen in zip(self.shards, self.chosen):
            shard = held.get()
            yield shard.packed_rows(chosen, columns.numbers_for(shard))


@dataclass
class RankedWords:
    """The words that get vectors. `words` and `frequencies` are by rank; the rest is in stored order."""

    words: list[str]
    frequencies: Array
    packed: Words
    ranks: Array
    sizes: Array
    _segment: Segment
    _shard_starts: Array
    _rows_in_shard: Array

    def select(self, rows: Array) -> Selection:
        """These rows, as a task's argument. `rows` are rising places in stored order."""
        groups = np.split(self._rows_in_shard[rows], np.searchsorted(rows, self._shard_starts[1:-1]))
        used = [number for number, group in enumerate(groups) if len(group)]
        return Selection([self._segment.shards[number] for number in used], [groups[number] for number in used])


class _Found(NamedTuple):
    """One shard's words of the vocabulary."""

    words: Words
    frequencies: Array
    sizes: Array
    rows: Array


def survey(counts: Counts, width: int | None, settings: Settings, workspace: Workspace) -> tuple[RankedWords, Columns]:
    """Find the words that get vectors, and sum the columns of their rows. `counts` must be one segment."""
    (segment,) = counts.segments
    if settings.max_words:
        settings = replace(settings, min_count=_count_for_cap(segment, settings, workspace))
    found: list[_Found] = []
    sums: list[tuple[Array, Array]] = []  # pairs of column keys and their sums
    dense_sums = np.zeros(width or 0, np.int64)  # a projection's, which need no sorting
    words = 0
    highest = 0  # the frequency of the commonest target
    tasks = ((segment.shards[span], width, settings) for span in spans_by_size(segment.loads, _TASK_LOAD))
    for task_found, task_sums, task_highest in workspace.run(_survey_shards, tasks):
        found += task_found
        words += sum(part.words.size for part in task_found)
        highest = max(highest, task_highest)
        workspace.budget.check_stage(
            words * _WORD_BYTES, f"A vocabulary of over {words:,} words", f"raise {option('min_count')}"
        )
        if width:
            dense_sums[task_sums[0]] += task_sums[1]
            continue
        sums.append(task_sums)
        if sum(len(keys) for keys, _ in sums) > 4 * len(sums[0][0]):  # add them up now and then, to bound memory
            sums = [_add_by_key(sums)]
    column_sums: Array
    if width:
        keys, column_sums = np.flatnonzero(dense_sums).astype(np.uint64), dense_sums[dense_sums > 0]
    else:
        keys, column_sums = _add_by_key(sums)
    _check_usable(words, highest, len(keys), counts, settings)
    if width and not settings.dim:  # Pearson's r and Kendall's tau count the empty columns too
        every_column = (np.arange(width, dtype=np.uint64), np.zeros(width, np.int64))
        keys, column_sums = _add_by_key([(keys, column_sums), every_column])
    copies = None
    if width is None and settings.context == "document":
        distinct, times = np.unique(counts.document_keys, return_counts=True)
        copies = times[np.searchsorted(distinct, keys)]
        column_sums = column_sums / copies
    columns = Columns(keys, column_sums.astype(np.float64, copy=False), copies, counts.documents, counts.tokens, width)
    if settings.max_words and words > settings.max_words:
        found = _first_ranks(found, settings.max_words)
    return _ranked(found, segment), columns


def _count_for_cap(segment: Segment, settings: Settings, workspace: Workspace) -> int:
    """The frequency of the last word that `max_words` lets in, or the minimum count if that is higher."""
    tasks = ((shard, settings) for shard in segment.shards)
    frequencies = np.sort(np.concatenate(list(workspace.run(_frequencies_of_targets, tasks))))[::-1]
    return int(frequencies[: settings.max_words].min(initial=2**62)) if len(frequencies) else settings.min_count


def _frequencies_of_targets(held: Held[Shard], settings: Settings) -> Array:
    shard = held.get()
    return shard.frequencies[are_targets(shard.words, settings) & (shard.frequencies >= settings.min_count)]


def _first_ranks(found: list[_Found], count: int) -> list[_Found]:
    """Words that tie at the cap go by their text."""
    frequencies = np.concatenate([part.frequencies for part in found])
    ranks = np.argsort(_by_frequency_then_text(Words.joined([part.words for part in found]), frequencies))
    by_part = np.split(ranks, starts_of(np.array([part.words.size for part in found]))[1:-1])
    kept = [np.flatnonzero(of_part < count) for of_part in by_part]
    return [
        _Found(part.words.take(rows), part.frequencies[rows], part.sizes[rows], part.rows[rows])
        for part, rows in zip(found, kept)
    ]


def _survey_shards(
    shards: list[Held[Shard]], width: int | None, settings: Settings
) -> tuple[list[_Found], tuple[Array, Array], int]:
    """These shards' words of the vocabulary, their columns' keys and sums, and the highest frequency of a target."""
    found = []
    keyed_sums = []
    highest = 0
    sums = np.zeros(width or 0, np.int64)
    for held in shards:
        shard = held.get()
        frequencies = shard.frequencies * are_targets(shard.words, settings)
        highest = max(highest, int(frequencies.max(initial=0)))
        rows = np.flatnonzero(frequencies >= settings.min_count)
        found.append(_Found(shard.words.take(rows), frequencies[rows], shard.sizes[rows], rows))
        if width is None:  # with exact counts, each shard numbers its columns differently
            sums = np.zeros(len(shard.keys), np.int64)
            keyed_sums.append((shard.keys, sums))
        shard.add_to_columns(rows, sums)
    if width is None:
        keys, sums = _add_by_key(keyed_sums)
    else:
        keys = np.arange(width, dtype=np.uint64)
    return found, (keys[sums > 0], sums[sums > 0]), highest


def _add_by_key(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """From pairs of keys and values: the distinct keys in order, and the sum of each one's values."""
    keys = np.concatenate([part_keys for part_keys, _ in parts])
    values = np.concatenate([part_values for _, part_values in parts])
    order = np.argsort(keys, kind="stable")  # quick on runs that are sorted already
    keys = keys[order]
    firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
    return keys[firsts], np.add.reduceat(values[order], firsts)


def _check_usable(words: int, highest: int, columns: int, counts: Counts, settings: Settings) -> None:
    if not highest:
        if not counts.tokens:
            raise InputError("No text is left.")
        raise InputError(f"None of the {option('targets')} occurs in the text. Check the list.")
    if not words:
        raise InputError(
            f"No word reaches the minimum count of {settings.min_count}: of {counted(counts.tokens, 'token')}, the "
            f"commonest occurs {counted(highest, 'time')}. Lower {option('min_count')}, or give more text."
        )
    if METHODS[settings.method].trains_on == "text" and counts.tokens > counts.documents:
        return  # such a method counts only frequencies, so it has no columns to check
    if not columns:
        raise InputError(
            "No word of the vocabulary has a context. Give longer documents, loosen the limits on contexts, or lower "
            f"{option('min_count')}."
        )


def _ranked(found: list[_Found], segment: Segment) -> RankedWords:
    """Rank the words by falling frequency, with ties in the order of their text."""
    packed = Words.joined([part.words for part in found])
    frequencies = np.concatenate([part.frequencies for part in found])
    sizes = np.concatenate([part.sizes for part in found])
    rows = np.concatenate([part.rows for part in found])
    order, ranks = _by_frequency_then_text(packed, frequencies), np.empty(packed.size, np.int64)
    ranks[order] = np.arange(packed.size)
    shard_starts = starts_of(np.array([part.words.size for part in found]))
    words = packed.take(order).strings()
    return RankedWords(words, frequencies[order], packed, ranks, sizes, segment, shard_starts, rows)


def _by_frequency_then_text(words: Words, frequencies: Array) -> Array:
    """The words' order. Their first eight bytes nearly decide it, so Python has few strings to sort."""
    windows = np.lib.stride_tricks.sliding_window_view(np.append(words.text, np.zeros(8, np.uint8)), 8)
    unused_bits = (8 * np.maximum(8 - words.lengths, 0)).astype(np.uint64)
    first_bytes = windows[words.starts[:-1]].view(">u8").ravel() >> unused_bits << unused_bits
    order = np.argsort(first_bytes)
    order = order[np.argsort(-frequencies[order], kind="stable")]
    as_next = (np.diff(first_bytes[order]) == 0) & (np.diff(frequencies[order]) == 0)
    tied = np.flatnonzero(np.append(as_next, False) | np.append(False, as_next))
    keys = list(zip((-frequencies[order[tied]]).tolist(), words.take(order[tied]).strings()))
    order[tied] = order[tied][sorted(range(len(keys)), key=keys.__getitem__)]
    return order
