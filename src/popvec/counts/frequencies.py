"""Words' frequencies alone, for the methods that train on the text itself. Memory holds only the distinct words."""

from collections.abc import Iterable

import numpy as np

from popvec.base.workspace import Workspace
from popvec.counts.counts import Segment
from popvec.counts.dense_rows import float_segment
from popvec.text.tokens.tokenise import Block
from popvec.text.tokens.words import WordTable

_WORD_BYTES = 100


def count_frequencies(blocks: Iterable[Block], workspace: Workspace) -> Segment:
    """A segment that has each word's frequency, and empty rows."""
    table = WordTable()
    frequencies = np.zeros(0, np.int64)
    for block in blocks:
        numbers = table.add(block.words)
        if table.size > len(frequencies):
            workspace.budget.check_stage(
                table.size * _WORD_BYTES, f"Over {table.size:,} distinct words", "give less text"
            )
            frequencies = np.pad(frequencies, (0, table.size))
        in_block = np.bincount(block.ids + 1, minlength=len(numbers) + 1)[1:]  # the first bin counts END, which is -1
        np.add.at(frequencies, numbers, in_block)
    seen = np.flatnonzero(frequencies)
    no_rows = np.full(len(seen), -1)
    return float_segment(table.words.take(seen), frequencies[seen], no_rows, np.zeros((1, 1), np.float32), workspace)
