"""The jobs that make a model's contents: build, update, merge and refit."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from popvec.base.arrays import Array
from popvec.base.errors import InputError
from popvec.base.memory import Budget
from popvec.base.methods import METHODS
from popvec.base.paths import PathLike, Source
from popvec.base.progress import Progress, Report, counted, notices_shown, some_of
from popvec.base.settings import Settings
from popvec.base.workspace import Workspace
from popvec.counts import combine
from popvec.counts.counts import Counts
from popvec.counts.scan import count_blocks, count_corpus, count_new_corpus
from popvec.derive.vectors import without_absent_words
from popvec.options import RESOURCES
from popvec.space.lexicon import Lexicon
from popvec.store.manifest import Contents, Origin
from popvec.store.reader import read_model
from popvec.store.writer import ModelWriter
from popvec.text.blocks import Tally
from popvec.text.corpus import find_corpus, fingerprint
from popvec.text.normalise import tool_versions
from popvec.text.tokenise import Blocks


class Job:
    """A workspace and, if the result is to be saved, the locked folder that takes it."""

    def __init__(self, workspace: Workspace, writer: ModelWriter | None) -> None:
        self.workspace, self.writer, self.progress = workspace, writer, workspace.progress
        self.tally = Tally()

    @property
    def report(self) -> Report:
        tally, progress = self.tally, self.progress
        return Report(
            tuple(progress.notices),
            progress.seconds,
            tally.tokens,
            tally.empty_records,
            tally.long_words,
            self.workspace.spilled_bytes,
            tuple(progress.losses),
        )

    def build(self, source: Source, settings: Settings, init: Lexicon | None) -> Contents:
        corpus = find_corpus(source, settings, self.progress)
        counts, self.tally, settings, blocks = count_new_corpus(corpus, settings, self.workspace)
        self.tally.check(corpus, self.progress)
        # The table of fields described these files, and says nothing of later ones.
        return self._derived(counts, replace(settings, metadata=None), tool_versions(settings), blocks, init)

    def build_tokenised(self, blocks: Blocks, tally: Tally, settings: Settings) -> Contents:
        """A model of text that has been read already."""
        with self.progress.stage("Counting"):
            counts = count_blocks(blocks(), settings, self.workspace, tally)
        return self._derived(counts, settings, {}, blocks)

    def update(self, old: Contents, source: Source, reading: Settings, remove: bool, refit: bool) -> Contents:
        settings, workspace = old.settings, self.workspace
        self._notice_tools(old.tools, tool_versions(settings))
        corpus = find_corpus(source, reading, self.progress)
        known = set(old.counts.sources.tolist())
        if not remove and (held := [part.name for part in corpus.parts if fingerprint(part, reading) in known]):
            self.progress.notice(
                f"The model already holds {some_of(held)}, which now counts twice. Undo that with update --remove."
            )
        counts, self.tally = count_corpus(corpus, reading, workspace)
        self.tally.check(corpus, self.progress)
        if remove:
            counts = combine.difference(old.counts, counts, settings, workspace)
            if not counts.tokens:
                raise InputError("That is all of the model's text, so nothing was removed. Delete the model instead.")
        else:
            counts = combine.total([old.counts, counts])
        if refit:
            return self._derived(counts, settings, old.tools)
        vectors = without_absent_words(old.vectors, counts, workspace) if remove else old.vectors
        return replace(old, counts=combine.compacted(counts, settings, workspace), vectors=vectors)

    def merge(self, parts: Sequence[Contents], settings: Settings) -> Contents:
        for part in parts[1:]:
            self._notice_tools(parts[0].tools, part.tools)
        sources = np.concatenate([np.unique(part.counts.sources) for part in parts])
        if shared := len(sources) - len(np.unique(sources)):
            self.progress.notice(
                f"These models have {counted(shared, 'input file')} in common, which the sum counts twice."
            )
        return self._derived(combine.total([part.counts for part in parts]), settings, parts[0].tools)

    def refit(self, old: Contents, settings: Settings) -> Contents:
        return self._derived(old.counts, settings, old.tools)

    def finish(self, contents: Contents) -> tuple[Contents, Origin | None]:
        """Save the contents, if there is a folder for them, and give them in a form that outlives the job."""
        if self.writer:
            with self.progress.stage("Saving"):
                self.writer.commit(contents)
                contents, manifest = read_model(self.writer.target)
            return contents, Origin(self.writer.target.resolve(), manifest)
        if self.workspace.remote:
            hold = self.workspace.hold
            segments = [replace(s, shards=[hold(shard.get()) for shard in s.shards]) for s in contents.counts.segments]
            contents = replace(contents, counts=replace(contents.counts, segments=segments))
        for array in contents.vectors.arrays.values():
            array.setflags(write=False)
        return contents, None

    def _settled(self, counts: Counts, settings: Settings) -> Counts:
        """One segment, on its way to disk while the vectors are derived."""
        counts = combine.as_one_segment(counts, settings, self.workspace)
        if not self.writer:
            return counts
        with self.progress.stage("Storing"):
            counts = self.writer.write_counts(counts)
        # The SVD's tiles make better use of scarce memory: they are read many times.
        scarce = 6 * counts.segments[0].stored_as.size > self.workspace.budget.kept
        return self.writer.read_back(counts) if scarce and not self.workspace.remote else counts

    def _derived(
        self,
        counts: Counts,
        settings: Settings,
        tools: dict[str, str],
        blocks: Blocks = tuple,
        init: Lexicon | None = None,
    ) -> Contents:
        counts, workspace = self._settled(counts, settings), self.workspace
        allocate = self.writer.allocate if self.writer else lambda _, shape, dtype: workspace.array(shape, dtype)
        if METHODS[settings.method].trains_on:
            from popvec.predict.recipe import train

            start = self._default_model(blocks, counts, settings) if settings.warm_start else init
            vectors = train(
                counts, blocks, functools.partial(_start, start) if start else None, settings, workspace, allocate
            )
        else:
            from popvec.derive.recipe import derive

            vectors = derive(counts, settings, workspace, allocate)
        if "init" in tools and not init:
            self.progress.notice(
                "The model began from --init, which it does not keep, so these vectors begin at random."
            )
        tools = {name: version for name, version in tools.items() if name != "init"}
        return Contents(settings, tools | ({"init": init._fingerprint} if init else {}), counts, vectors, counts.digest)

    def _default_model(self, blocks: Blocks, counts: Counts, settings: Settings) -> Lexicon:
        shared = Settings(seed=settings.seed, min_count=settings.min_count, dim=settings.dim, subwords=False)
        contents = Job(self.workspace, None).build_tokenised(blocks, Tally(counts.tokens, counts.documents), shared)
        return Lexicon(contents.vectors, shared)

    def _notice_tools(self, stored: dict[str, str], now: dict[str, str]) -> None:
        for tool in stored.keys() & now.keys():
            if stored[tool] != now[tool]:
                self.progress.notice(
                    f"The model's text was tokenised with {tool} {stored[tool]}, and this text with {now[tool]}. "
                    "A few words may be cut or spelled differently."
                )


def _start(init: Lexicon, words: list[str]) -> tuple[Array, Array, Array | None]:
    rows = init._rows_of_tokens(words)
    for place in np.flatnonzero(rows < 0).tolist() if init._is_foreign else ():
        rows[place] = init._rows.table.get(words[place].capitalize(), -1)
    return rows, init.plain_vectors, init._vectors.arrays.get("contexts")


@contextmanager
def job(
    options: Mapping[str, Any], output: PathLike | None, force: bool = False, origin: Origin | None = None
) -> Iterator[Job]:
    """`options` may hold any of RESOURCES. A model may be saved back to its `origin` without `force`."""
    threads, memory, temp_dir, cluster, shown = map(options.get, RESOURCES)
    kind = Workspace
    if cluster:
        from popvec.cluster import ClusterWorkspace as kind
    with ExitStack() as stack:
        if shown:
            stack.enter_context(notices_shown())
        workspace, writer = kind(threads, Budget.of(memory), temp_dir, Progress(bool(shown))), None
        if output is not None:
            replacing = origin.manifest if origin and origin.folder == Path(output).resolve() else None
            writer = stack.enter_context(ModelWriter(Path(output), force, replacing))
            if not temp_dir and not cluster:  # the system's temporary folder is often in memory
                workspace.temp_dir = writer.folder
        stack.enter_context(workspace)
        if cluster:
            with workspace.progress.stage("Connecting"):
                workspace.connect(cluster, memory is not None)  # type: ignore[attr-defined]
        yield Job(workspace, writer)
