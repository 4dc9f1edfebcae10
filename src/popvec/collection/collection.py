"""A corpus that has been read once, for the analyses that go back to it.

Its tokens and its text move to disk when they are large. Memory holds its distinct words and a few numbers for each
record.
"""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array, spans
from popvec.base.memory import LEAST, Budget
from popvec.base.progress import NoProgress
from popvec.base.settings import Settings
from popvec.base.spool import Spool
from popvec.base.workspace import Workspace
from popvec.collection.columns import Column
from popvec.collection.records import Records
from popvec.counts.scan import listing_phrases
from popvec.counts.scanners import FOLLOWING_WORDS
from popvec.model.jobs import Job
from popvec.model.model import Model
from popvec.space.vocabulary import Vocabulary
from popvec.text.blocks import Tally, with_phrases
from popvec.text.tokens.tokenise import END, Block
from popvec.text.tokens.words import Words, WordTable

STRETCH = 1 << 21  # tokens read at a time
_ID_BYTES = 4
_RECORD_BYTES = 180  # its id as a str, and its items in the arrays
_WORD_BYTES = 60


class TokenStream(NamedTuple):
    """Tokens as the numbers of `words`, with END first and after each record.

    A token's *place* is its index here. Record r's tokens lie between ends[r] and ends[r + 1].
    """

    ids: Spool
    words: Words
    frequencies: Array
    ends: Array

    @classmethod
    def of(cls, blocks: Iterable[Block], workspace: Workspace) -> "TokenStream":
        """Number the words of these blocks, and keep their tokens."""
        from popvec.text.tokens import word_kernels

        table, spool = WordTable(), workspace.spool()
        spool.append(np.int32(END).tobytes())
        frequencies, ends = np.zeros(0, np.int64), [np.zeros(1, np.int64)]
        for block in blocks:
            numbers = table.add(block.words)
            if table.size > len(frequencies):
                frequencies = np.pad(frequencies, (0, table.size))
            np.add.at(frequencies, numbers, np.bincount(block.ids + 1, minlength=len(numbers) + 1)[1:])
            ids = np.empty(len(block.ids), np.int32)
            word_kernels.renumber(block.ids, np.append(numbers, np.int32(END)), ids)
            ends.append(spool.size // _ID_BYTES + np.flatnonzero(ids == END))
            spool.append(ids.view(np.uint8).data)
        return cls(spool, table.words, frequencies[: table.size], np.concatenate(ends))


class Repeats(NamedTuple):
    """A bit for each place that holds repeated wording, and what is left of each record and each word without those."""

    bits: Array
    lengths: Array
    frequencies: Array
    whole: "Collection"

    @staticmethod
    def unpack(bits: Array, start: int, stop: int) -> Array:
        """Whether each place between these two is repeated."""
        unpacked = np.unpackbits(bits[start // 8 : stop // 8 + 1], bitorder="little").view(np.bool_)
        return unpacked[start % 8 :][: stop - start]


@dataclass
class Collection:
    """`columns` are the fields that were asked for, and `other_columns` any others that were watched.

    With `repeats`, the tokens of repeated wording read as END and are not counted, but every token keeps its place.
    """

    settings: Settings
    stream: TokenStream
    records: Records
    corpora: Array  # which of the sources each record is from
    columns: dict[str, Column]
    other_columns: list[Column]
    repeats: Repeats | None = None

    @property
    def whole(self) -> "Collection":
        """The same text with its repeated wording, for counts of frequency."""
        return self.repeats.whole if self.repeats else self

    @property
    def words(self) -> Words:
        """The distinct words, in the order in which they first came."""
        return self.stream.words

    @property
    def frequencies(self) -> Array:
        """How often each of `words` occurs."""
        return (self.repeats or self.stream).frequencies

    @property
    def size(self) -> int:
        """The number of places."""
        return int(self.stream.ends[-1]) + 1

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        """`words`, for looking up."""
        return Vocabulary(self.words.strings(), self.settings, self.frequencies)

    @functools.cached_property
    def lengths(self) -> Array:
        """Each record's number of tokens."""
        return self.repeats.lengths if self.repeats else np.diff(self.stream.ends) - 1

    def tokens(self, start: int, stop: int) -> Array:
        """The words' numbers between two places. Beyond the text's ends there is END."""
        first, last = max(start, 0), min(stop, self.size)
        ids = np.frombuffer(self.stream.ids.read(first * _ID_BYTES, last * _ID_BYTES), np.int32)
        if self.repeats:
            ids[Repeats.unpack(self.repeats.bits, first, last)] = END
        if (first, last) == (start, stop):
            return ids
        return np.pad(ids, (first - start, stop - last), constant_values=END)

    def are_repeated(self, places: Array) -> Array:
        """Whether each of these tokens is hidden as repeated wording."""
        if not self.repeats:
            return np.zeros(len(places), np.bool_)
        return (self.repeats.bits[places >> 3] >> (places & 7) & 1).astype(np.bool_)

    def stretches(self) -> list[slice]:
        """All the places, in parts that are small enough to read."""
        return spans(self.size, STRETCH)

    def records_at(self, places: Array) -> Array:
        """The record that each of these tokens is in."""
        return np.searchsorted(self.stream.ends, places) - 1

    def by_token(self, by_record: Array, stretch: slice) -> Array:
        """Each record's value, repeated at each of its places within a stretch."""
        first, last = np.maximum(self.records_at(np.array([stretch.start, stretch.stop - 1])), 0)
        cuts = np.concatenate([[stretch.start], self.stream.ends[first + 1 : last + 1] + 1, [stretch.stop]])
        return np.repeat(by_record[first : last + 1], np.diff(cuts))

    def blocks(self, chosen: Array) -> Iterator[Block]:
        """The chosen records, as a build takes them."""
        for stretch in self.stretches():
            is_taken = self.by_token(chosen, stretch)
            is_taken[0] &= stretch.start > 0  # the first END closes no record
            ids = self.tokens(stretch.start, stretch.stop)[is_taken]
            # A block that brings only its own words is quicker to take in.
            is_used = np.zeros(self.words.size + 1, np.bool_)
            is_used[ids] = True
            numbers = np.append(np.cumsum(is_used[:-1]) - 1, END).astype(np.int32)
            yield Block(numbers[ids], *self.words.take(np.flatnonzero(is_used[:-1])))

    def model_of(self, chosen: Array, settings: Settings, workspace: Workspace) -> Model:
        """A model of the chosen records. Its notices are not passed on, since the user did not ask for it."""
        tally = self._tally(chosen)
        with Workspace(workspace.threads, self.spare(workspace.budget), workspace.temp_dir, NoProgress()) as inner:
            return Model(Job(inner).build_tokenised(lambda: self.blocks(chosen), tally, settings))

    def spare(self, budget: Budget) -> Budget:
        """What is left of a budget beside this collection."""
        held = len(self.records) * _RECORD_BYTES + self.words.size * _WORD_BYTES
        return Budget(max(LEAST, budget.cap - held))

    def with_found_phrases(self, workspace: Workspace) -> "Collection":
        """The same text, with the phrases that `phrases="auto"` finds in it joined."""
        everything = np.ones(len(self.records), np.bool_)
        settings = listing_phrases(
            lambda pairs: FOLLOWING_WORDS.scan(self.blocks(everything), pairs, workspace, self._tally(everything)),
            self.settings,
            workspace,
        )
        joined = with_phrases(self.blocks(everything), settings, Tally())
        return replace(self, settings=settings, stream=TokenStream.of(joined, workspace))

    def _tally(self, chosen: Array) -> Tally:
        return Tally(int(self.lengths[chosen].sum()), int(np.count_nonzero(self.lengths[chosen])))
