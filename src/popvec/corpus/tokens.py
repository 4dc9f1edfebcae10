"""A text's tokens as the numbers of its words, which are read a stretch at a time and may lie on disk."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from popvec.corpus.cache import Cache
from popvec.model.model import Model
from popvec.options.settings import Settings
from popvec.runtime.arrays import Array, spans
from popvec.runtime.held import StoredBytes
from popvec.runtime.memory import LEAST, Budget
from popvec.runtime.progress import NoProgress
from popvec.runtime.workspace import Workspace
from popvec.text.blocks import Tally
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


class Tokens:
    """What can be done with any tokens: those of a whole `Collection`, or those that are a study's `Evidence`.

    `lengths` has each record's number of tokens, and `frequencies` each word's. `cache` keeps what studies share.
    """

    stream: TokenStream
    settings: Settings
    cache: Cache
    lengths: Array
    frequencies: Array

    @property
    def words(self) -> Words:
        """The distinct words, in the order in which they first came."""
        return self.stream.words

    @property
    def size(self) -> int:
        """The number of places."""
        return int(self.stream.ends[-1]) + 1

    def tokens(self, start: int, stop: int) -> Array:
        """The words' numbers between two places. Beyond the text's ends there is END."""
        first, last = max(start, 0), min(stop, self.size)
        ids = np.frombuffer(self.stream.ids.read(first * _ID_BYTES, last * _ID_BYTES), np.int32)
        if (first, last) == (start, stop):
            return ids
        return np.pad(ids, (first - start, stop - last), constant_values=END)

    def stretches(self) -> list[slice]:
        """All the places, in parts that are small enough to read."""
        return spans(self.size, STRETCH)

    def stretches_with(self, words: Array) -> list[slice]:
        """Parts of the text that hold all the uses of these words."""
        index = self.stream.use_index
        return index.stretches_with(words, self.size) if index else self.stretches()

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
        from popvec.corpus import count_kernels

        # The last row takes the other words, and the first column the records that are in no group.
        numbers = np.full(self.words.size + 1, len(words), np.int32)
        numbers[words + 1] = np.arange(len(words))
        columns, shape = np.maximum(groups + 1, 0).astype(np.int32), (len(words) + 1, int(groups.max()) + 2)
        count_type = np.dtype(np.int32 if self.size < 2**31 else np.int64)
        size = count_type.itemsize * shape[0] * shape[1]
        workspace.budget.check_stage(size, f"Counting in {shape[1]:,} groups", "name fewer")
        lanes = max(1, min(workspace.threads, _MOST_COUNTED_AT_ONCE // (shape[0] * shape[1])))

        def count(stretches: list[slice]) -> Array:
            counts = np.zeros(shape, count_type)
            for stretch in stretches:
                records, cuts = self.records_in(stretch)
                count_kernels.count_by_group(
                    self.tokens(stretch.start, stretch.stop), numbers, cuts, columns[records], counts
                )
            return counts

        stretches = self.stretches()
        counts, *others = workspace.local(count, ((stretches[lane::lanes],) for lane in range(lanes)))
        for more in others:
            counts += more
        return counts[:-1, 1:]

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

        tally = self.tally(chosen)
        with Workspace(workspace.threads, self.spare(workspace.budget), workspace.temp_dir, NoProgress()) as inner:
            return Model(Job(inner).build_tokenised(lambda: self.blocks(chosen), tally, settings))

    def spare(self, budget: Budget) -> Budget:
        """What is left of a budget beside the text."""
        held = len(self.lengths) * _RECORD_BYTES + self.words.size * _WORD_BYTES
        return Budget(max(LEAST, budget.cap - held))

    def tally(self, chosen: Array) -> Tally:
        """Of the chosen records, for a build."""
        return Tally(int(self.lengths[chosen].sum()), int(np.count_nonzero(self.lengths[chosen])))
