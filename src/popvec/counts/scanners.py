"""The ways to turn blocks of token ids into counts. The table of methods gives each method one."""

import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from popvec.base.settings import Settings
from popvec.base.workspace import Workspace
from popvec.counts.batch import batches
from popvec.counts.counts import Counts, Segment, shard_bits, stored_width
from popvec.counts.frequencies import count_frequencies
from popvec.counts.isa import learn_isa
from popvec.counts.shard import NO_KEYS
from popvec.counts.window import count_batch
from popvec.text.blocks import Tally
from popvec.text.tokens.tokenise import Block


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
