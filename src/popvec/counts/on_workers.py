"""Counting on a cluster. Workers read what they can for themselves, and this process relays the rest to them."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from popvec.counts.counts import Counts, Segment
from popvec.counts.scanners import Scanner
from popvec.counts.shard import NO_KEYS, Shard, Summary
from popvec.options.settings import Settings
from popvec.runtime.arrays import Array, spans_by_size
from popvec.runtime.memory import Budget
from popvec.runtime.workspace import Workspace
from popvec.text.blocks import Tally, read_blocks
from popvec.text.chunks import corpus_chunks
from popvec.text.finding import FoundText
from popvec.text.ranges import split_part
from popvec.text.sources.parts import Home, Part, Reading
from popvec.text.tokens.tokenise import END_OF_DOCUMENT, Chunk

_LEAST_TASK_BYTES = 1 << 16


class _Report(NamedTuple):
    """What a worker sends back. The shards themselves stay with it."""

    summaries: list[list[Summary]]  # a list for each segment
    tally: Tally
    document_keys: Array
    notices: list[str]


def count_on_workers(
    corpus: FoundText, settings: Settings, workspace: Workspace, scanner: Scanner
) -> tuple[Counts, Tally]:
    """The counts stay on the workers, as a segment or more for each task."""
    settings = replace(settings, metadata=settings.metadata and str(Path(settings.metadata).absolute()))
    reading = Reading(settings, workspace.progress)
    tasks = ((share, settings, workspace.task_budget, scanner) for share in _shares(corpus, reading, workspace))

    tally = Tally()
    segments = []
    document_keys = [NO_KEYS]
    for shards, report in workspace.keep(_count_share, tasks):
        for summaries in report.summaries:
            segments.append(Segment(shards[: len(summaries)], summaries))
            shards = shards[len(summaries) :]
        tally.add(report.tally)
        document_keys.append(report.document_keys)
        for notice in report.notices:
            workspace.progress.notice(notice)
    tally.add(Tally(left_out=reading.left_out, left_out_values=reading.seen_values))
    return Counts(segments, tally.tokens, tally.documents, document_keys=np.concatenate(document_keys)), tally


def can_be_read_again(corpus: FoundText) -> bool:
    """Whether the corpus is all files and URLs, and no stream."""
    return corpus.items is None and not any(map(_is_stream, corpus.parts))


def _is_stream(part: Part) -> bool:
    return not part.url and not (part.path and part.path.is_file())


def _shares(corpus: FoundText, reading: Reading, workspace: Workspace) -> Iterator[FoundText]:
    """Each task's text, in order. It makes about one batch."""
    most_bytes = workspace.task_budget.stage // 4
    if corpus.items is not None or corpus.kept:
        yield from _relayed(replace(corpus, parts=[]), reading, workspace.lanes, most_bytes)
    bytes_per_lane = max(_LEAST_TASK_BYTES, -(-(corpus.size or 0) // workspace.lanes))
    task_bytes = min(most_bytes, bytes_per_lane)
    pieces = [piece for part in corpus.parts for piece in split_part(part, reading.settings, task_bytes)]

    def must_be_relayed(part: Part) -> bool:
        would_hold_up_the_rest = part.whole and part.size > 1.5 * task_bytes
        return _is_stream(part) or would_hold_up_the_rest

    for is_relayed, run in itertools.groupby(pieces, must_be_relayed):
        parts = list(run)
        if is_relayed:
            yield from _relayed(FoundText(parts), reading, workspace.lanes, most_bytes)
            continue
        parts = list(map(_from_anywhere, parts))
        sizes = [task_bytes if part.url else part.size for part in parts]  # a URL gets a task to itself
        yield from (FoundText(parts[group]) for group in spans_by_size(np.array(sizes), task_bytes))


def _from_anywhere(part: Part) -> Part:
    """A worker may have another working folder."""
    home = part.home
    if home:
        home = Home(home.path.absolute(), home.folder.absolute(), home.corpus and home.corpus.absolute())
    return replace(part, path=part.path and part.path.absolute(), home=home)


def _relayed(corpus: FoundText, reading: Reading, lanes: int, most_bytes: int) -> Iterator[FoundText]:
    """Shares of whole documents. The text's length is not known, so they grow as it goes on."""
    chunks: list[Chunk] = []
    sent = waiting = 0
    for chunk in corpus_chunks(corpus, reading):
        chunks.append(chunk)
        waiting += len(chunk.data)
        wanted = min(max(_LEAST_TASK_BYTES, sent // lanes), most_bytes)
        if waiting >= wanted and chunk.data.endswith(END_OF_DOCUMENT):
            yield FoundText(chunks=chunks)
            chunks, sent, waiting = [], sent + waiting, 0
    if chunks:
        yield FoundText(chunks=chunks)


def _count_share(
    corpus: FoundText, settings: Settings, budget: Budget, scanner: Scanner
) -> tuple[list[Shard], _Report]:
    tally = Tally()
    with Workspace(1, budget) as workspace:
        counts = scanner.scan(read_blocks(corpus, settings, workspace, tally), settings, workspace, tally)
    summaries = [segment.summaries for segment in counts.segments]
    return list(counts.shards()), _Report(summaries, tally, counts.document_keys, workspace.progress.notices)
