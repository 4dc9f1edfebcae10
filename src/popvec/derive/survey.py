"""One pass over the counts, for the vocabulary and the column sums."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array, spans_by_size, starts_of
from popvec.base.errors import InputError
from popvec.base.held import Held
from popvec.base.methods import METHODS
from popvec.base.progress import counted
from popvec.base.settings import Settings
from popvec.base.wording import option
from popvec.base.workspace import Workspace
from popvec.counts.counts import Counts, Segment
from popvec.counts.rows import Rows, unchanged_columns
from popvec.counts.shard import Shard, own_columns
from popvec.counts.window import are_targets
from popvec.text.tokens.words import Words

_TASK_LOAD = 1 << 22
_WORD_BYTES = 220  # a word of the vocabulary, as a str and in the arrays here


@dataclass
class Columns:
    """The columns that the vocabulary's rows occupy, numbered in the order of their keys."""

    keys: Array
    sums: Array  # of one copy
    copies: Array | None  # identical documents share a column
    documents: int
    width: int | None  # of a projection
    _derived: dict[object, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.keys)

    def powers(self, power: float) -> Array:
        if power not in self._derived:
            self._derived[power] = np.maximum(self.sums, 1) ** power
        return self._derived[power]

    def total(self, power: float = 1.0) -> float:
        """The sum over all contexts of their column sums to this power."""
        return float(np.sum(self.powers(power) * (self.sums > 0) * (1 if self.copies is None else self.copies)))

    def numbers_for(self, shard: Shard) -> Array:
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
        return sum(map(len, self.chosen))

    def pieces(self, columns: Columns) -> Iterator[Rows]:
        for held, chosen in zip(self.shards, self.chosen):
            shard = held.get()
            yield from shard.pieces(chosen, columns.numbers_for(shard))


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
        """`rows` are rising places in stored order."""
        groups = np.split(self._rows_in_shard[rows], np.searchsorted(rows, self._shard_starts[1:-1]))
        used = [number for number, group in enumerate(groups) if len(group)]
        return Selection([self._segment.shards[number] for number in used], [groups[number] for number in used])


class _Found(NamedTuple):
    words: Words
    frequencies: Array
    sizes: Array
    rows: Array


def survey(counts: Counts, width: int | None, settings: Settings, workspace: Workspace) -> tuple[RankedWords, Columns]:
    (segment,) = counts.segments
    found: list[_Found] = []
    sums: list[tuple[Array, Array]] = []
    words = highest = 0
    tasks = ((segment.shards[span], width, settings) for span in spans_by_size(segment.loads, _TASK_LOAD))
    for own, own_sums, own_highest in workspace.run(_survey_shards, tasks):
        found += own
        words, highest = words + sum(part.words.size for part in own), max(highest, own_highest)
        workspace.budget.check_stage(
            words * _WORD_BYTES, f"A vocabulary of over {words:,} words", f"raise {option('min_count')}"
        )
        sums.append(own_sums)
        if sum(len(keys) for keys, _ in sums) > 4 * len(sums[0][0]):
            sums = [_add_by_key(sums)]
    keys, column_sums = _add_by_key(sums)
    _check_usable(words, highest, len(keys), counts, settings)
    if width and not settings.dim:  # Pearson's r and Kendall's tau count the empty columns too
        keys, column_sums = _add_by_key(
            [(keys, column_sums), (np.arange(width, dtype=np.uint64), np.zeros(width, np.int64))]
        )
    copies = None
    if width is None and settings.context == "document":
        distinct, times = np.unique(counts.document_keys, return_counts=True)
        copies = times[np.searchsorted(distinct, keys)]
    columns = Columns(keys, column_sums / (1 if copies is None else copies), copies, counts.documents, width)
    return _ranked(found, segment), columns


def _survey_shards(
    shards: list[Held[Shard]], width: int | None, settings: Settings
) -> tuple[list[_Found], tuple[Array, Array], int]:
    from popvec.counts import sum_kernels

    found, keyed, highest = [], [], 0
    sums = np.zeros(width or 0, np.int64)
    for held in shards:
        shard = held.get()
        frequencies = shard.frequencies * are_targets(shard.words, settings)
        highest = max(highest, int(frequencies.max(initial=0)))
        rows = np.flatnonzero(frequencies >= settings.min_count)
        found.append(_Found(shard.words.take(rows), frequencies[rows], shard.sizes[rows], rows))
        if width is None:
            keyed.append((shard.keys, sums := np.zeros(len(shard.keys), np.int64)))
        for piece in shard.pieces(rows, own_columns(shard, width)):
            sum_kernels.add_to_columns(piece.columns, piece.values, sums)
    keys, sums = _add_by_key(keyed) if width is None else (np.arange(width, dtype=np.uint64), sums)
    return found, (keys[sums > 0], sums[sums > 0]), highest


def _add_by_key(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    keys, values = np.concatenate([keys for keys, _ in parts]), np.concatenate([values for _, values in parts])
    order = np.argsort(keys, kind="stable")  # quick on runs that are sorted already
    keys = keys[order]
    firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
    return keys[firsts], np.add.reduceat(values[order], firsts)


def _check_usable(words: int, highest: int, columns: int, counts: Counts, settings: Settings) -> None:
    if not highest:
        raise InputError(
            f"None of the {option('targets')} occurs in the text. Check the list."
            if counts.tokens
            else "No text is left."
        )
    if not words:
        raise InputError(
            f"No word reaches the minimum count of {settings.min_count}: of {counted(counts.tokens, 'token')}, the "
            f"commonest occurs {counted(highest, 'time')}. Lower {option('min_count')}, or give more text."
        )
    if METHODS[settings.method].trains_on == "text" and counts.tokens > counts.documents:
        return  # its rows are empty
    if not columns:
        raise InputError(
            "No word of the vocabulary has a context. Give longer documents, loosen the limits on contexts, or lower "
            f"{option('min_count')}."
        )


def _ranked(found: list[_Found], segment: Segment) -> RankedWords:
    packed = Words.joined([part.words for part in found])
    frequencies, sizes, rows = (np.concatenate([part[field] for part in found]) for field in (1, 2, 3))
    strings = packed.strings()
    by_text = np.array(sorted(range(len(strings)), key=strings.__getitem__))
    order = by_text[np.argsort(-frequencies[by_text], kind="stable")]
    shard_starts = starts_of(np.array([part.words.size for part in found]))
    words = [strings[row] for row in order.tolist()]
    return RankedWords(words, frequencies[order], packed, np.argsort(order), sizes, segment, shard_starts, rows)
