"""A corpus that has been read once, for the analyses that go back to it.

Its tokens and its text move to disk when they are large. Memory holds its distinct words and a few numbers for each
record.
"""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from popvec.corpus.cache import Cache
from popvec.corpus.columns import Column, column_of
from popvec.model.model import Model
from popvec.options.settings import Settings
from popvec.runtime.arrays import Array, spans
from popvec.runtime.held import Spool, StoredBytes
from popvec.runtime.memory import LEAST, Budget
from popvec.runtime.progress import NoProgress
from popvec.runtime.workspace import Workspace
from popvec.space.vocabulary import Vocabulary
from popvec.text.blocks import Tally, with_phrases
from popvec.text.fields.values import value_key
from popvec.text.kept.records import Records
from popvec.text.kept.text import KeptText
from popvec.text.tokens.tokenise import END, Block
from popvec.text.tokens.words import Words, WordTable

STRETCH = 1 << 19  # tokens read at a time
_BUILT_STRETCH = 1 << 21  # each has work for every word, too
INDEXED_BLOCK = 1 << 16
_MOST_LOOKED_UP = 200  # words; more are in nearly every block
_MOST_COUNTED_AT_ONCE = 1 << 23  # cells, in all threads' tables
_ID_BYTES = 4
_RECORD_BYTES = 130  # its id, and its items in the arrays
_WORD_BYTES = 60


class UseIndex(NamedTuple):
    """For each word, the blocks of INDEXED_BLOCK places that hold it: blocks[starts[word] : starts[word + 1]]."""

    starts: StoredBytes
    blocks: StoredBytes

    def stretches_with(self, words: Array, size: int) -> list[slice]:
        """Runs of blocks, within a text of this many places."""
        if len(words) > _MOST_LOOKED_UP:
            return spans(size, STRETCH)
        bounds = (np.frombuffer(self.starts.read(8 * word, 8 * word + 16), np.int64) for word in words.tolist())
        lists = [np.frombuffer(self.blocks.read(4 * int(start), 4 * int(stop)), np.int32) for start, stop in bounds]
        blocks = np.unique(np.concatenate([np.empty(0, np.int64), *lists]))
        runs = np.split(blocks, np.flatnonzero(np.diff(blocks, prepend=-2) > 1))[1:]
        return [
            slice(start + span.start, start + span.stop)
            for start, stop in ((int(run[0]) * INDEXED_BLOCK, int(run[-1] + 1) * INDEXED_BLOCK) for run in runs)
            for span in spans(min(stop, size) - start, STRETCH)
        ]


class TokenStream(NamedTuple):
    """Tokens as the numbers of `words`, with END first and after each record.

    A token's *place* is its index here. Record r's tokens lie between ends[r] and ends[r + 1].
    """

    ids: StoredBytes
    words: Words
    frequencies: Array
    ends: Array
    use_index: UseIndex | None = None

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
    """A text and its tokens. `cache` keeps what studies of it share.

    With `repeats`, the tokens of repeated wording read as END and are not counted, but every token keeps its place.
    """

    text: KeptText
    stream: TokenStream
    corpora: Array  # which of the sources each record is from
    cache: Cache
    repeats: Repeats | None = None

    @property
    def settings(self) -> Settings:
        """How it was read and cut into tokens."""
        return self.text.settings

    @property
    def records(self) -> Records:
        """Their ids, and their text as it was written."""
        return self.text.records

    def column(self, *names: str) -> Column:
        """The first of these fields that a record has."""
        return column_of(self.text, *names)

    @property
    def other_columns(self) -> list[Column]:
        """Every field that divides the records, as a speaker or a date does."""
        dividing = {value_key(name): name for name, field in self.text.fields.items() if field.divides}
        return self.cache.in_memory("columns", lambda: list(map(self.column, dividing.values())))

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

    def stretches_with(self, words: Array) -> list[slice]:
        """Parts of the text that hold all the uses of these words."""
        index = self.stream.use_index
        return index.stretches_with(words, self.size) if index else self.stretches()

    def unpacked(self, workspace: Workspace) -> "Collection":
        """For many passes. A saved corpus's tokens are compressed, and this unpacks them once."""
        if isinstance(self.stream.ids, Spool):
            return self

        def unpack() -> Spool:
            spool = workspace.spool()
            for tokens in workspace.local(self.tokens, ((span.start, span.stop) for span in self.stretches())):
                spool.append(tokens.view(np.uint8).data)
            return spool

        return replace(self, stream=self.stream._replace(ids=self.cache.in_memory("tokens", unpack)))

    def selection(self, chosen: Array, workspace: Workspace) -> "Collection":
        """Some of the records, just as if they alone had been read."""
        records, stream = np.flatnonzero(chosen), TokenStream.of(self.blocks(chosen), workspace)
        return Collection(self.text.take(records), stream, self.corpora[records], Cache())

    def records_at(self, places: Array) -> Array:
        """The record that each of these tokens is in."""
        return np.searchsorted(self.stream.ends, places) - 1

    def by_token(self, by_record: Array, stretch: slice) -> Array:
        """Each record's value, repeated at each of its places within a stretch."""
        records, cuts = self.records_in(stretch)
        return np.repeat(by_record[records], np.diff(cuts))

    def records_in(self, stretch: slice) -> tuple[slice, Array]:
        """The records that have places in a stretch, and the offsets there between which each one's lie."""
        first, last = np.maximum(self.records_at(np.array([stretch.start, stretch.stop - 1])), 0).tolist()
        cuts = np.concatenate([[stretch.start], self.stream.ends[first + 1 : last + 1] + 1, [stretch.stop]])
        return slice(first, last + 1), cuts - stretch.start

    def counts_by_group(self, words: Array, groups: Array, workspace: Workspace) -> Array:
        """How often each of these words occurs in each group of records. A negative group is none."""
        from popvec.corpus import use_kernels

        # The last row takes the other words, and the first column the records that are in no group.
        numbers = np.full(self.words.size + 1, len(words), np.int32)
        numbers[words + 1] = np.arange(len(words))
        columns, shape = np.maximum(groups + 1, 0).astype(np.int32), (len(words) + 1, int(groups.max()) + 2)
        workspace.budget.check_stage(8 * shape[0] * shape[1], f"Counting in {shape[1]:,} groups", "name fewer")
        lanes = max(1, min(workspace.threads, _MOST_COUNTED_AT_ONCE // (shape[0] * shape[1])))

        def count(stretches: list[slice]) -> Array:
            counts = np.zeros(shape, np.int64)
            for stretch in stretches:
                records, cuts = self.records_in(stretch)
                use_kernels.count_by_group(
                    self.tokens(stretch.start, stretch.stop), numbers, cuts, columns[records], counts
                )
            return counts

        stretches = self.stretches()
        return sum(workspace.local(count, ((stretches[lane::lanes],) for lane in range(lanes))), np.zeros((1, 1), int))[
            :-1, 1:
        ]

    def blocks(self, chosen: Array) -> Iterator[Block]:
        """The chosen records, as a build takes them."""
        for stretch in spans(self.size, _BUILT_STRETCH):
            is_taken = self.by_token(chosen, stretch)
            is_taken[0] &= stretch.start > 0  # the first END closes no record
            ids = self.tokens(stretch.start, stretch.stop)[is_taken]
            # A block that brings only its own words, in the order in which they come, is as the tokeniser's.
            first_places = np.full(self.words.size + 1, len(ids), np.int32)
            first_places[ids[::-1]] = np.arange(len(ids), dtype=np.int32)[::-1]
            used = np.flatnonzero(first_places[:-1] < len(ids))
            used = used[np.argsort(first_places[used])]
            numbers = np.full(self.words.size + 1, END, np.int32)
            numbers[used] = np.arange(len(used))
            yield Block(numbers[ids], *self.words.take(used))

    def model_of(self, chosen: Array, settings: Settings, workspace: Workspace) -> Model:
        """A model of the chosen records. Its notices are not passed on, since the user did not ask for it."""
        from popvec.model.jobs import Job

        tally = self._tally(chosen)
        with Workspace(workspace.threads, self.spare(workspace.budget), workspace.temp_dir, NoProgress()) as inner:
            return Model(Job(inner).build_tokenised(lambda: self.blocks(chosen), tally, settings))

    def spare(self, budget: Budget) -> Budget:
        """What is left of a budget beside this collection."""
        held = len(self.records) * _RECORD_BYTES + self.words.size * _WORD_BYTES
        return Budget(max(LEAST, budget.cap - held))

    def with_found_phrases(self, workspace: Workspace) -> "Collection":
        """The same text, with the phrases that `phrases="auto"` finds in it joined."""
        from popvec.counts.scan import listing_phrases
        from popvec.counts.scanners import FOLLOWING_WORDS

        everything = np.ones(len(self.records), np.bool_)
        settings = listing_phrases(
            lambda pairs: FOLLOWING_WORDS.scan(self.blocks(everything), pairs, workspace, self._tally(everything)),
            self.settings,
            workspace,
        )
        joined = with_phrases(self.blocks(everything), settings, Tally())
        text = replace(self.text, settings=settings)
        return Collection(text, TokenStream.of(joined, workspace), self.corpora, Cache())

    def _tally(self, chosen: Array) -> Tally:
        return Tally(int(self.lengths[chosen].sum()), int(np.count_nonzero(self.lengths[chosen])))
