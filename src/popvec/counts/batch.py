"""Cutting a stream of blocks into batches that fit in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from popvec.base.arrays import Array
from popvec.base.memory import Budget
from popvec.base.settings import Settings
from popvec.base.wording import option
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


def batches(blocks: Iterable[Block], settings: Settings, budget: Budget, whole: bool = False) -> Iterator[Batch]:
    """With `whole`, all the text is one batch. Otherwise a batch may end inside a document of windows."""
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
        batch, words, ids, context_only = builder.cut()
        if not batch.targets:  # one document, or one window, fills the batch
            budget.check_stage(
                builder.bytes / 2, "Counting so long a document", "split the text into shorter documents"
            )
            continue
        builder = _Builder(budget, settings, context_only)
        builder.add(words, ids)
        yield batch
        del batch
    if builder.length > 1:
        yield builder.finish(builder.length, builder.length)


class _Builder:
    def __init__(self, budget: Budget, settings: Settings, context_only: int = 0) -> None:
        self.room, self.settings, self.first_target = budget.stage, settings, 1 + context_only
        self.table, self.length = WordTable(), 1
        # Untouched pages cost nothing, so the stream is seldom copied.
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
        word_kernels.renumber(ids, np.append(self.table.add(words), np.int32(END)), self.stream[self.length : stop])
        self.length = stop

    def cut(self) -> tuple[Batch, Words, Array, int]:
        """This batch, and what the next begins with: words, ids, and how many of those are context only."""
        stream, window = self.stream[: self.length], self.settings.window
        if self.settings.context == "document":
            last_target = carried = stop = self.length - int(np.argmax(stream[::-1] == END))
        else:  # the last tokens lack their right-hand contexts, so they are counted with the next batch
            last_target = max(self.first_target, self.length - window)
            carried, stop = max(1, last_target - window), self.length
        distinct, ids = np.unique(np.append(stream[carried:], END), return_inverse=True)
        words = self.table.words.take(distinct[1:])
        batch = self.finish(stop, last_target) if last_target > self.first_target else Batch(stream, words, range(0))
        return batch, words, (ids[:-1] - 1).astype(np.int32), last_target - carried

    def finish(self, stop: int, last_target: int) -> Batch:
        self.stream[stop] = END
        return Batch(self.stream[: stop + 1], self.table.words, range(self.first_target, last_target))
