"""Cutting a stream of blocks into batches that fit in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from popvec.options.settings import Settings
from popvec.options.wording import option
from popvec.runtime.arrays import Array
from popvec.runtime.memory import Budget
from popvec.text.tokens.tokenise import END, Block
from popvec.text.tokens.words import Words, WordTable

_MOST_TOKENS = 1 << 27  # larger batches save little, and positions must fit in 32 bits
_TOKEN_BYTES = 8  # an id and a position


@dataclass
class Batch:
    """Token ids with END at both ends. Those outside `targets` are there as context only."""

    stream: Array
    words: Words
    targets: range


class _Carried(NamedTuple):
    """The end of one batch, with which the next begins."""

    words: Words
    ids: Array
    context_only: int  # how many of the first ids have been counted already, and now serve only as context


def batches(blocks: Iterable[Block], settings: Settings, budget: Budget, whole: bool = False) -> Iterator[Batch]:
    """Gather the blocks into batches that fit the budget, or with `whole` into a single batch.

    Where contexts are windows, a batch may end inside a document.
    """
    builder = _Builder(budget, settings)
    for block in blocks:
        builder.add(block.words, block.ids)
        if not builder.full:
            continue
        if whole:
            budget.check_stage(
                builder.bytes, f"{option('method', settings.method)}, which holds its text in memory,", "give less text"
            )
            continue
        batch, carried = builder.cut()
        if not batch.targets:  # one document, or one window, fills the batch
            budget.check_stage(
                builder.bytes / 2, "Counting so long a document", "split the text into shorter documents"
            )
            continue
        builder = _Builder(budget, settings, carried.context_only)
        builder.add(carried.words, carried.ids)
        yield batch
        del batch  # free it before the next one fills
    if builder.length > 1:
        yield builder.finish(builder.length, builder.length)


class _Builder:
    """A batch that is being filled. It renumbers each block's ids to suit one table of words."""

    def __init__(self, budget: Budget, settings: Settings, context_only: int = 0) -> None:
        self.room = budget.stage
        self.settings = settings
        self.first_target = 1 + context_only
        self.table = WordTable()
        self.length = 1
        # Untouched pages cost nothing, so reserve plenty. The stream then seldom has to be copied to grow.
        self.stream = np.empty(min(self.room // _TOKEN_BYTES, _MOST_TOKENS) + (1 << 23), np.int32)
        self.stream[0] = END

    @property
    def bytes(self) -> int:
        word_bytes = 140 + 48 * self.settings.nonzeros  # its tables, and its index vector while that is made
        return self.length * _TOKEN_BYTES + self.table.size * word_bytes + 3 * self.table.text_bytes

    @property
    def full(self) -> bool:
        return self.bytes > 0.9 * self.room or self.length > _MOST_TOKENS

    def add(self, words: Words, ids: Array) -> None:
        from popvec.text.tokens import word_kernels

        stop = self.length + len(ids)
        if stop >= len(self.stream):
            self.stream = np.concatenate([self.stream[: self.length], np.empty(stop, np.int32)])
        new_ids = np.append(self.table.add(words), np.int32(END))  # END is -1, so it picks the last item
        word_kernels.renumber(ids, new_ids, self.stream[self.length : stop])
        self.length = stop

    def cut(self) -> tuple[Batch, _Carried]:
        """This batch, and the tokens that are carried over to the next."""
        stream = self.stream[: self.length]
        window = self.settings.window
        if self.settings.context == "document":  # the unfinished document is carried over whole
            stop = self.length - int(np.argmax(stream[::-1] == END))
            targets_stop = stop
            first_carried = stop
        else:  # the last tokens lack their right-hand contexts, so they are counted with the next batch
            stop = self.length
            targets_stop = max(self.first_target, self.length - window)
            first_carried = max(1, targets_stop - window)

        # With END appended, it is always the first distinct id. Subtracting 1 then makes it END again.
        distinct, ids = np.unique(np.append(stream[first_carried:], END), return_inverse=True)
        words = self.table.words.take(distinct[1:])
        carried = _Carried(words, (ids[:-1] - 1).astype(np.int32), context_only=targets_stop - first_carried)
        if targets_stop <= self.first_target:
            return Batch(stream, words, range(0)), carried
        return self.finish(stop, targets_stop), carried

    def finish(self, stop: int, targets_stop: int) -> Batch:
        self.stream[stop] = END
        return Batch(self.stream[: stop + 1], self.table.words, range(self.first_target, targets_stop))
