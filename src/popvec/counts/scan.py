"""A corpus into counts, here or on a cluster's workers."""

import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from popvec.base.arrays import Array, spans_by_size
from popvec.base.errors import SettingsError
from popvec.base.held import Held
from popvec.base.memory import Budget
from popvec.base.methods import CUT_OFFS, METHODS
from popvec.base.progress import counted
from popvec.base.settings import Settings
from popvec.base.workspace import Workspace
from popvec.counts.batch import batches
from popvec.counts.combine import as_one_segment
from popvec.counts.counts import Counts, Segment, shard_bits, stored_width
from popvec.counts.frequencies import count_frequencies
from popvec.counts.isa import learn_isa
from popvec.counts.phrases import find_phrases
from popvec.counts.shard import NO_KEYS, Shard, Summary
from popvec.counts.window import count_batch
from popvec.text.blocks import Tally, read_blocks, with_phrases
from popvec.text.corpus import Corpus, fingerprint, split_part
from popvec.text.parts import Part
from popvec.text.tokenise import Block, Blocks

_LEAST_TASK_BYTES = 1 << 16


def count_corpus(corpus: Corpus, settings: Settings, workspace: Workspace) -> tuple[Counts, Tally]:
    with workspace.progress.stage("Counting", corpus.size) as advance:
        if workspace.remote and settings.method != "isa":
            counts, tally = _count_on_workers(corpus, settings, workspace)
        else:
            tally = Tally()
            counts = count_blocks(read_blocks(corpus, settings, workspace, tally, advance), settings, workspace, tally)
    return _with_sources(counts, corpus, settings), tally


class Passes:
    """Text that is counted more than once. Here its ids are spooled; on a cluster the workers read it again."""

    def __init__(self, corpus: Corpus, settings: Settings, workspace: Workspace) -> None:
        self.corpus, self.settings, self.workspace, self.tally = corpus, settings, workspace, Tally()
        self._spooled: list[Held[Block]] = []
        self._trains = METHODS[settings.method].trains_on == "text"
        self._remote = workspace.remote and settings.method != "isa" and not self._trains
        if not self._remote:
            with workspace.progress.stage("Reading", corpus.size) as advance:
                self._spool(read_blocks(corpus, settings, workspace, self.tally, advance))

    def blocks(self) -> Iterator[Block]:
        return (block.get() for block in self._spooled)

    def count(self, stage: str, settings: Settings, rightwards: bool = False) -> Counts:
        with self.workspace.progress.stage(stage):
            if self._remote:
                counts, self.tally = _count_on_workers(self.corpus, settings, self.workspace, rightwards)
                return counts
            return count_blocks(self.blocks(), settings, self.workspace, self.tally, rightwards)

    def learn_phrases(self) -> None:
        """For --phrases auto: list the phrases, and join them from now on."""
        if self.settings.phrase_threshold is not None:
            count = functools.partial(self.count, "Phrases", rightwards=True)
            self.settings = listing_phrases(count, self.settings, self.workspace)
            self._spool(with_phrases(self.blocks(), self.settings, self.tally))

    def learn_cut_offs(self) -> None:
        if _has_cut_offs(self.settings):
            frequencies = self.count("Frequencies", _bare(self.settings, targets=()))
            self.settings = _listing_cut_offs(frequencies, self.settings, self.workspace)

    def _spool(self, blocks: Iterable[Block]) -> None:
        self._spooled = [self.workspace.hold(block, on_disk=self._trains) for block in blocks]


def _bare(settings: Settings, **counting: Any) -> Settings:
    return Settings(**settings.of_stages("read", "tokenise"), **counting)


def listing_phrases(
    count_rightwards: Callable[[Settings], Counts], settings: Settings, workspace: Workspace
) -> Settings:
    """The settings with the text's phrases, in place of --phrases auto."""
    assert settings.phrase_threshold is not None
    pairs = _bare(settings, method="count", window=1, window_weights="flat")
    following = count_rightwards(pairs)
    phrases = (
        find_phrases(as_one_segment(following, pairs, workspace), settings.phrase_threshold) if following.tokens else ()
    )
    workspace.progress.notice(f"Found {counted(len(phrases), 'phrase')}. `popvec info --json` lists a model's.")
    return replace(settings, phrases=phrases, phrase_threshold=None)


def count_new_corpus(
    corpus: Corpus, settings: Settings, workspace: Workspace
) -> tuple[Counts, Tally, Settings, Blocks]:
    """Count, after turning whatever depends on the whole text into lists. Later updates keep to those lists.

    For a method that trains on the text, the last result gives that again.
    """
    trains = METHODS[settings.method].trains_on == "text"
    if settings.phrase_threshold is None and not _has_cut_offs(settings) and not trains:
        return *count_corpus(corpus, settings, workspace), settings, tuple
    passes = Passes(corpus, settings, workspace)
    passes.learn_phrases()
    passes.learn_cut_offs()
    counts = _with_sources(passes.count("Counting", passes.settings), corpus, settings)
    return counts, passes.tally, passes.settings, passes.blocks if trains else tuple


def _has_cut_offs(settings: Settings) -> bool:
    return any(getattr(settings, name) is not None for name in CUT_OFFS)


def count_blocks(
    blocks: Iterable[Block], settings: Settings, workspace: Workspace, tally: Tally, rightwards: bool = False
) -> Counts:
    """`tally` must be complete once the blocks run out."""
    if METHODS[settings.method].trains_on == "text":
        return Counts([count_frequencies(blocks, workspace)], tally.tokens, tally.documents)
    is_isa = settings.method == "isa"
    segments: list[Segment] = []
    document_keys = [NO_KEYS]
    for batch in batches(blocks, settings, workspace.budget, whole=is_isa):
        if not batch.words.size:
            continue
        if is_isa:
            segments.append(learn_isa(batch, settings, workspace))
            continue
        # Cut as finely as the sum will be, so that merging reads each shard about once.
        least_bits = shard_bits(sum(segment.loads.sum() for segment in segments))
        segment, keys = count_batch(batch, settings, workspace, least_bits, rightwards)
        segments.append(segment)
        document_keys.append(keys if stored_width(settings) is None else NO_KEYS)
        del batch
    return Counts(segments, tally.tokens, tally.documents, is_isa, np.concatenate(document_keys))


def _with_sources(counts: Counts, corpus: Corpus, settings: Settings) -> Counts:
    known = [value for part in corpus.parts if (value := fingerprint(part, settings)) is not None]
    return replace(counts, sources=np.array(known, np.uint64))


def _listing_cut_offs(frequencies: Counts, settings: Settings, workspace: Workspace) -> Settings:
    if not frequencies.segments:
        return settings
    frequencies = as_one_segment(frequencies, Settings(), workspace)

    def words_where(test: Callable[[Array], Array]) -> Iterator[tuple[int, str]]:
        for shard in frequencies.shards():
            chosen = np.flatnonzero(test(shard.frequencies))
            yield from zip((-shard.frequencies[chosen]).tolist(), shard.words.take(chosen).strings())

    stopped, only = set(settings.stop_contexts or ()), settings.only_contexts
    if top := settings.drop_top_contexts:
        commonest = sorted(words_where(lambda counts: counts >= np.sort(counts)[-top:].min(initial=2**62)))
        stopped |= {word for _, word in commonest[:top]}
    if highest := settings.context_max_count:
        stopped |= {word for _, word in words_where(lambda counts: counts > highest)}
    if lowest := settings.context_min_count:
        frequent = {word for _, word in words_where(lambda counts: counts >= lowest)}
        only = tuple(sorted(frequent if only is None else frequent.intersection(only)))
    lists = {"stop_contexts": tuple(sorted(stopped)) or None, "only_contexts": only}
    return settings.changed(lists | dict.fromkeys(CUT_OFFS))


def _count_on_workers(
    corpus: Corpus, settings: Settings, workspace: Workspace, rightwards: bool = False
) -> tuple[Counts, Tally]:
    if corpus.items is not None or not all(part.url or (part.path and part.path.is_file()) for part in corpus.parts):
        raise SettingsError(
            "A cluster's workers read files themselves. Save the text as files that they can all reach."
        )
    settings = replace(settings, metadata=settings.metadata and str(Path(settings.metadata).absolute()))
    # A task's text makes about one batch.
    size = max(_LEAST_TASK_BYTES, min(workspace.task_budget.stage // 4, -(-(corpus.size or 0) // workspace.lanes)))
    files = [replace(part, path=part.path and part.path.absolute()) for part in corpus.parts]
    parts = [piece for part in files for piece in split_part(part, settings, size)]
    groups = spans_by_size(np.array([size if part.url else part.size for part in parts]), size)
    tally, segments, document_keys = Tally(), [], [NO_KEYS]
    tasks = ((parts[group], settings, workspace.task_budget, rightwards) for group in groups)
    for shards, (summaries, own_tally, keys, notices) in workspace.keep(_count_parts, tasks):
        for own in summaries:
            segments.append(Segment(shards[: len(own)], own))
            shards = shards[len(own) :]
        tally.add(own_tally)
        document_keys.append(keys)
        for notice in notices:
            workspace.progress.notice(notice)
    return Counts(segments, tally.tokens, tally.documents, False, np.concatenate(document_keys)), tally


def _count_parts(
    parts: list[Part], settings: Settings, budget: Budget, rightwards: bool
) -> tuple[list[Shard], tuple[list[list[Summary]], Tally, Array, list[str]]]:
    tally = Tally()
    with Workspace(1, budget) as workspace:
        counts = count_blocks(
            read_blocks(Corpus(parts), settings, workspace, tally), settings, workspace, tally, rightwards
        )
    summaries = [segment.summaries for segment in counts.segments]
    return list(counts.shards()), (summaries, tally, counts.document_keys, workspace.progress.notices)
