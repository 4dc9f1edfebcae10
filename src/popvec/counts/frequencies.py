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
    """A segment whose rows are empty."""
    table, frequencies = WordTable(), np.zeros(0, np.int64)
    for block in blocks:
        numbers = table.add(block.words)
        if table.size > len(frequencies):
            workspace.budget.check_stage(
                table.size * _WORD_BYTES, f"Over {table.size:,} distinct words", "give less text"
            )
            frequencies = np.pad(frequencies, (0, table.size))
        np.add.at(frequencies, numbers, np.bincount(block.ids + 1, minlength=len(numbers) + 1)[1:])
    seen = np.flatnonzero(frequencies)
    no_rows = np.full(len(seen), -1), np.zeros((1, 1), np.float32)
    return float_segment(table.words.take(seen), frequencies[seen], *no_rows, workspace)
