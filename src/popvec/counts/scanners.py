"""The ways to turn blocks of token ids into counts. The table of methods gives each method one."""

import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from popvec.counts.batch import batches
from popvec.counts.counts import Counts, Segment, shard_bits, stored_width
from popvec.counts.dense_rows import float_segment
from popvec.counts.isa import learn_isa
from popvec.counts.shard import NO_KEYS
from popvec.counts.window import count_batch
from popvec.options.settings import Settings
from popvec.runtime.workspace import Workspace
from popvec.text.blocks import Tally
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


class Scanner(NamedTuple):
    """One way to count. `scan` takes the blocks and their tally, which must be complete once the blocks run out."""

    scan: Callable[[Iterable[Block], Settings, Workspace, Tally], Counts]
    runs_on_workers: bool = False  # its counts add, so each of a cluster's workers can take a part of the text
    keeps_text: bool = False  # the vectors are trained on the text itself


def _co_occurrences(
    blocks: Iterable[Block], settings: Settings, workspace: Workspace, tally: Tally, rightwards: bool = False
) -> Counts:
    segments: list[Segment] = []
    document_keys = [NO_KEYS]
    for batch in batches(blocks, settings, workspace.budget):
        if not batch.words.size:
            continue
        # Cut as finely as the sum will be, so that merging reads each shard about once.
        least_bits = shard_bits(sum(segment.loads.sum() for segment in segments))
        segment, keys = count_batch(batch, settings, workspace, least_bits, rightwards)
        segments.append(segment)
        if stored_width(settings) is None:
            document_keys.append(keys)
        del batch  # free it before the next one fills
    return Counts(segments, tally.tokens, tally.documents, document_keys=np.concatenate(document_keys))


def _frequencies(blocks: Iterable[Block], _: Settings, workspace: Workspace, tally: Tally) -> Counts:
    segment = count_frequencies(blocks, workspace)
    return Counts([segment], tally.tokens, tally.documents)


def _incremental(blocks: Iterable[Block], settings: Settings, workspace: Workspace, tally: Tally) -> Counts:
    whole_text = batches(blocks, settings, workspace.budget, whole=True)
    segments = [learn_isa(batch, settings, workspace) for batch in whole_text if batch.words.size]
    return Counts(segments, tally.tokens, tally.documents, floats=True)


CO_OCCURRENCES = Scanner(_co_occurrences, runs_on_workers=True)
FOLLOWING_WORDS = Scanner(functools.partial(_co_occurrences, rightwards=True), runs_on_workers=True)
FREQUENCIES = Scanner(_frequencies, keeps_text=True)
INCREMENTAL = Scanner(_incremental)
