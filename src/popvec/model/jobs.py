"""The jobs that make a model's contents: build, update, merge and refit."""

import functools
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import combinations, starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from popvec.counts import combine
from popvec.counts.counts import Counts
from popvec.counts.on_workers import can_be_read_again
from popvec.counts.scan import count_corpus, count_new_corpus, count_some
from popvec.counts.shard import NO_KEYS, Shard
from popvec.derive.axes import on_axes_of
from popvec.derive.vectors import Material, Start, Vectors
from popvec.model.methods import RECIPES
from popvec.model.options import SPELLING_SETTINGS, update_settings
from popvec.model.workspaces import corpus_for_model, open_workspace
from popvec.options.errors import InputError, ModelError
from popvec.options.paths import PathLike, Source
from popvec.options.settings import Settings
from popvec.options.wording import counted, option, some_of
from popvec.runtime.arrays import Array, normalised
from popvec.runtime.held import Held, InFile
from popvec.runtime.precompile import helpers_if_compiling
from popvec.runtime.progress import Report
from popvec.runtime.workspace import Workspace
from popvec.space.embeddings import Embeddings
from popvec.store.contents import Contents, vector_arrays
from popvec.store.folder import ModelFolder
from popvec.store.manifest import Origin
from popvec.store.reader import read_model
from popvec.store.writer import ModelWriter
from popvec.text.blocks import Tally, tokens_of_texts
from popvec.text.finding import FoundText, check_options, find_text
from popvec.text.fingerprints import new_parts
from popvec.text.kept.text import KeptText
from popvec.text.text_keys import are_beyond, overlap
from popvec.text.tokens.normalise import tool_versions
from popvec.text.tokens.tokenise import Blocks, no_blocks

_BYTES_FOR_AN_ENTRY = 13  # in the packed counts and the SVD's tiles together, with room to spare
_LEAST_LIKENESS = 0.8  # the cosine of old and new vectors, below which a classifier loses several points
_MOST_SHARE_APART = 0.01  # of a model's tokens


def with_words_of(init: Embeddings, trained: Vectors) -> Vectors:
    """The trained words, and after them the others as they were, with a frequency of 0."""
    known = set(trained.words)
    rows = np.array([row for row, word in enumerate(init.vectors.words) if word not in known], np.int64)
    kept = init.plain.rows[rows]

    def stacked(own: object, more: Array) -> Array:
        assert isinstance(own, np.ndarray)
        return np.concatenate([own, more.astype(own.dtype)])

    vectors = replace(
        trained,
        words=[*trained.words, *(init.vectors.words[row] for row in rows)],
        frequencies=stacked(trained.frequencies, np.zeros(len(rows))),
        rows=stacked(trained.rows, normalised(kept) - trained.subwords.centre if trained.subwords else kept),
    )
    if trained.subwords:
        vectors = replace(vectors, subwords=trained.subwords._replace(plain=stacked(trained.subwords.plain, kept)))
    if trained.contexts is not None:
        contexts = np.zeros_like(kept) if init.vectors.contexts is None else init.vectors.contexts[rows]
        vectors = replace(vectors, contexts=stacked(trained.contexts, contexts))
    return vectors


class Outcome(NamedTuple):
    """What a job made, where it is stored if anywhere, and how the job went."""

    contents: Contents
    origin: Origin | None
    report: Report


def run_job(
    work: Callable[["Job"], Contents],
    options: Mapping[str, Any],
    output: PathLike | None,
    force: bool = False,
    origin: Origin | None = None,
) -> Outcome:
    """Do the work, and save its result if there is an `output`. A model goes back to its `origin` without `force`."""
    if output is None:
        with open_workspace(options) as workspace:
            job = Job(workspace)
            return Outcome(_outliving(work(job), job.workspace), origin, job.report)

    target = Path(output)
    replacing = None
    if origin and origin.folder == target.resolve():
        replacing = origin.manifest
    with ExitStack() as stack:
        folder = stack.enter_context(ModelFolder(target, force, replacing))
        writer = stack.enter_context(ModelWriter(folder))
        job = Job(stack.enter_context(open_workspace(options, folder.spill_path)), writer)
        made = work(job)
        with job.progress.stage("Saving"):
            draft_manifest = writer.write(made)
            del made  # it maps the new files, and Windows would not rename their folder
            writer.commit(draft_manifest)
            contents, manifest = read_model(target)
        return Outcome(contents, Origin(target.resolve(), manifest), job.report)


def _outliving(contents: Contents, workspace: Workspace) -> Contents:
    """The same contents, read-only and with nothing left on a cluster's workers."""
    for array in vector_arrays(contents.vectors).values():
        array.setflags(write=False)
    if not workspace.remote:
        return contents
    segments = [
        replace(segment, shards=[workspace.hold(shard.get()) for shard in segment.shards])
        for segment in contents.counts.segments
    ]
    return replace(contents, counts=replace(contents.counts, segments=segments))


class Job:
    """A workspace and, if the result is to be saved, the writer that takes it."""

    def __init__(self, workspace: Workspace, writer: ModelWriter | None = None) -> None:
        self.workspace = workspace
        self.writer = writer
        self.progress = workspace.progress
        self.tally = Tally()
        self._likeness: float | None = None

    @property
    def report(self) -> Report:
        """The notices, times and counts so far."""
        return Report(
            notices=tuple(self.progress.notices),
            seconds=self.progress.seconds,
            read_as=dict(self.progress.read_as),
            tokens_read=self.tally.tokens,
            empty_records=self.tally.empty_records,
            skipped_long_words=self.tally.long_words,
            spilled_bytes=self.workspace.spilled_bytes,
            losses=tuple(self.progress.losses),
            cosine_to_old=self._likeness,
        )

    def build(
        self, source: Source, settings: Settings, init: Embeddings | None, suited: Callable[[Settings, int], Settings]
    ) -> Contents:
        """A model of this text, with its settings `suited` to its tokens. Training begins from any `init`."""
        corpus = find_text(source, settings, self.progress)
        check_options([corpus], settings)
        scanner = RECIPES[settings.method].scanner
        with helpers_if_compiling(self.workspace.threads):
            counts, self.tally, settings, blocks = count_new_corpus(corpus, settings, self.workspace, scanner)
            self._check_text(corpus, settings, is_all_of_it=True)
            counts = _known_if_from_files(counts, corpus)
            settings = suited(settings, counts.tokens)
            # These two were for these files, and say nothing of later ones.
            settings = replace(settings, metadata=None, skip_bad_files=False)
            if not settings.where:  # which may need those fields
                settings = replace(settings, name_fields=None)
            return self._with_vectors(counts, settings, tool_versions(settings), blocks, init)

    def build_tokenised(self, blocks: Blocks, tally: Tally, settings: Settings) -> Contents:
        """A model of text that has been read already."""
        with self.progress.stage("Counting"):
            counts = RECIPES[settings.method].scanner.scan(blocks(), settings, self.workspace, tally)
        return self._with_vectors(counts, settings, {}, blocks)

    def update(self, old: Contents, source: Source, options: Mapping[str, Any], remove: bool, refit: bool) -> Contents:
        """The old model with this text added or removed. Without `refit`, added text leaves the vectors as they are."""
        settings, workspace = old.settings, self.workspace
        reading = update_settings(settings, options, remove)
        old_counts = old.usable_counts()
        self._notice_tools(old.tools, tool_versions(settings))
        corpus = corpus_for_model(source, reading, options, self.progress)
        if not remove:
            corpus.kept = [kept for kept in corpus.kept if self._is_new(kept, old_counts, reading)]
        if corpus.items is None and not remove:
            given, corpus.parts = corpus.parts, new_parts(corpus.parts, old_counts.sources, reading)
            if len(corpus.parts) < len(given):
                held = counted(len(given) - len(corpus.parts), "file")
                added = counted(len(corpus.parts), "new file") if corpus.parts else "nothing"
                self.progress.notice(f"The model already holds {held} of these, so it gains {added}.")
            if not corpus.parts and not corpus.kept:
                return self.refit(old, settings) if refit and old.vectors_behind else old
        counts, self.tally = count_corpus(corpus, reading, workspace, RECIPES[settings.method].scanner)
        self._check_text(corpus, settings, is_all_of_it=False)

        if remove:
            counts = combine.difference(old_counts, counts, settings, workspace)
            if not counts.tokens:
                raise InputError("That is all of the model's text, so nothing was removed. Delete the model instead.")
        else:
            counts = _known_if_from_files(counts, corpus)
            if overlap(old_counts.text_keys, counts.text_keys):
                counts = self._new_documents(counts, old_counts, corpus, reading)
            if not counts.tokens:
                return self.refit(old, settings) if refit and old.vectors_behind else old
            counts = combine.total([old_counts, counts])
        if refit or remove:  # or the removed text would go on shaping the vectors
            return self._with_vectors(counts, settings, old.tools, old=old)
        return replace(old, counts=combine.compacted(counts, settings, workspace))

    def merge(self, parts: Sequence[Contents], settings: Settings) -> Contents:
        """The model of all these models' text."""
        counts = combine.total([part.usable_counts() for part in parts])
        for part in parts:
            self._notice_tools(parts[0].tools, part.tools)
        self._check_spelled_alike(parts)
        sources = np.concatenate([np.unique(part.counts.sources) for part in parts])
        text_keys = [part.counts.text_keys for part in parts]
        if len(np.unique(sources)) < len(sources) or any(starmap(overlap, combinations(text_keys, 2))):
            raise ModelError(
                "These models have an input file or much of their text in common, which their sum would count twice. "
                "Update one of them with the other's text instead: that adds only what it lacks."
            )
        return self._with_vectors(counts, settings, parts[0].tools)

    def refit(self, old: Contents, settings: Settings) -> Contents:
        """The old counts with new vectors."""
        return self._with_vectors(old.usable_counts(), settings, old.tools, old=old)

    def _new_documents(self, given: Counts, held: Counts, corpus: FoundText, settings: Settings) -> Counts:
        """Of a text that overlaps the model's, as a table that was exported again does, what the model lacks."""
        is_new = are_beyond(given.text_keys, held.text_keys)
        overlapping = f"The model already holds {np.sum(~is_new):,} of these {counted(len(is_new), 'document')}"
        if not can_be_read_again(corpus):
            raise InputError(
                f"{overlapping}, which would count twice. Give them as a file: then only the rest is added."
            )
        self.progress.notice(f"{overlapping}, so it gains {counted(int(is_new.sum()), 'document')}.")
        new = count_some(corpus, is_new, settings, self.workspace, RECIPES[settings.method].scanner)
        return replace(new, sources=given.sources, text_keys=given.text_keys[is_new])

    def _check_text(self, corpus: FoundText, settings: Settings, is_all_of_it: bool) -> None:
        self.tally.check(corpus, self.progress)
        if settings.context == "window":
            self.tally.check_contexts(self.progress, may_refuse=is_all_of_it)

    def _with_vectors(
        self,
        counts: Counts,
        settings: Settings,
        tools: dict[str, str],
        blocks: Blocks = no_blocks,
        init: Embeddings | None = None,
        old: Contents | None = None,
    ) -> Contents:
        """The vectors keep the axes of the `old` model, if there is one."""
        counts = self._brought_home(counts)
        counts = combine.as_one_segment(counts, settings, self.workspace)
        if self.writer and settings.counts:
            counts = self._stored(counts, self.writer)
        material = Material(counts, settings, self.workspace, self._allocate, blocks)
        if self.writer:
            let_go = functools.partial(self.writer.let_go_of, counts)
            material = replace(material, done_with_counts=let_go)
        if not old:
            material = replace(material, settled=self._settled)
        start = init
        if settings.warm_start:
            start = self._default_embeddings(blocks, counts, settings)
        if start:
            material = replace(material, start_for=functools.partial(_start_from, start))
        if init and settings.keep_init_words:  # the trained rows are copied, so they must not take the final files
            material = replace(material, allocate=lambda _, shape, dtype: self.workspace.array(shape, dtype))
        vectors = RECIPES[settings.method].make_vectors(material)
        if init and settings.keep_init_words:
            vectors = with_words_of(init, vectors)
        if old:
            vectors = self._on_old_axes(old, vectors, settings)

        tools = dict(tools)
        if init:
            tools["init"] = init.fingerprint
        elif tools.pop("init", None):
            self.progress.notice(
                f"The model began from {option('init')}, which it does not keep, so these vectors begin at random."
            )
        if not settings.counts:
            counts = counts.without_segments()
        return Contents(settings, tools, counts, vectors, counts.digest)

    def _on_old_axes(self, old: Contents, new: Vectors, settings: Settings) -> Vectors:
        again = "Make again any vectors that you stored, and train again any classifier that uses them."
        if new.dim != old.vectors.dim:
            if settings.dim == old.settings.dim:  # or else it is what was asked for
                self.progress.notice(f"The vectors now have {new.dim:,} dimensions, not {old.vectors.dim:,}. {again}")
            return new
        if not (settings.dim and old.settings.dim):
            return new
        # Only the cosine is the same on any axes.
        new, self._likeness = on_axes_of(old.vectors, new, settings.measure == "cosine", self.workspace, self._settled)
        if self._likeness < _LEAST_LIKENESS:
            self.progress.notice(
                f"The vectors moved far: old and new ones have a cosine of {self._likeness:.2f} on average. {again}"
            )
        return new

    def _settled(self, array: Array, rows: int) -> None:
        if self.writer:
            self.writer.write_ahead(array, rows)

    def _brought_home(self, counts: Counts) -> Counts:
        """A cluster that has no more cores than this process only slows the later stages, which then run here."""
        entries = sum(segment.entries for segment in counts.segments)
        home = self.workspace.for_many_passes(_BYTES_FOR_AN_ENTRY * entries // 2)
        if home is self.workspace:
            return counts
        self.workspace = home

        def fetched(shard: Held[Shard]) -> Held[Shard]:
            return shard if isinstance(shard, InFile) else home.hold(shard.get())

        with self.progress.stage("Fetching"):
            segments = [
                replace(segment, shards=list(home.local(fetched, zip(segment.shards)))) for segment in counts.segments
            ]
        return replace(counts, segments=segments)

    def _stored(self, counts: Counts, writer: ModelWriter) -> Counts:
        """Write the counts while the vectors are derived or, if the SVD needs their memory, before."""
        is_memory_scarce = _BYTES_FOR_AN_ENTRY * counts.segments[0].entries > self.workspace.budget.kept
        if self.workspace.remote or not is_memory_scarce:
            writer.begin_counts(counts)
            return counts
        with self.progress.stage("Storing"):
            return writer.read_back(writer.write_counts(counts))

    def _allocate(self, role: str, shape: tuple[int, ...], dtype: Any) -> Array:
        if self.writer:
            return self.writer.allocate(role, shape, dtype, self.workspace.is_small(shape, dtype))
        return self.workspace.array(shape, dtype)

    def _default_embeddings(self, blocks: Blocks, counts: Counts, settings: Settings) -> Embeddings:
        default = Settings(seed=settings.seed, min_count=settings.min_count, dim=settings.dim, subwords=False)
        contents = Job(self.workspace).build_tokenised(blocks, Tally(counts.tokens, counts.documents), default)
        return Embeddings.of(contents.vectors, default)

    def _is_new(self, kept: KeptText, counts: Counts, reading: Settings) -> bool:
        is_held = np.isin(np.array(kept.keys_under(reading.where), np.uint64), counts.sources)
        if is_held.any() and not is_held.all():
            if len(counts.text_keys) == counts.documents:  # then its documents will show which are new
                return True
            raise InputError(
                "The model holds some of this corpus's files already, which would count twice. Give the files instead: "
                "then only the new ones are added."
            )
        if is_held.any():
            self.progress.notice("The model already holds the files of this corpus, so it gains nothing from it.")
        return not is_held.any()

    def _check_spelled_alike(self, parts: Sequence[Contents]) -> None:
        """A model of older rules may hold words that the newer would spell or cut otherwise."""
        newest = max((part.settings for part in parts), key=lambda settings: (settings.rules, settings.fold))
        for part in parts:
            older = {name: getattr(part.settings, name) for name in SPELLING_SETTINGS}
            older = {name: value for name, value in older.items() if value != getattr(newest, name)}
            apart = _words_read_otherwise(part.counts, newest) if older else {}
            remedy = f"To match it, build the other with {' '.join(option(*item) for item in older.items())}."
            if sum(apart.values()) > _MOST_SHARE_APART * part.counts.tokens and "rules" in older:
                raise ModelError(f"One model was read by older rules, which cut its text into other words. {remedy}")
            if apart:
                self.progress.notice(
                    f"One model was read by older rules, so {counted(len(apart), 'word')} stay apart from today's "
                    f"spelling: {some_of(sorted(apart))}. {remedy}"
                )

    def _notice_tools(self, stored: dict[str, str], now: dict[str, str]) -> None:
        for tool in stored.keys() & now.keys():
            if stored[tool] != now[tool]:
                self.progress.notice(
                    f"The model's text was tokenised with {tool} {stored[tool]}, and this text with {now[tool]}. "
                    "A few words may be cut or spelled differently."
                )


def _known_if_from_files(counts: Counts, corpus: FoundText) -> Counts:
    """Documents that a program hands over one by one are counted as often as it gives them."""
    return counts if corpus.items is None else replace(counts, text_keys=NO_KEYS)


def _words_read_otherwise(counts: Counts, settings: Settings) -> dict[str, int]:
    """With their frequencies."""
    doubtful = {
        word: frequency
        for shard in counts.shards()
        for word, frequency in zip(shard.words.strings(), shard.frequencies.tolist())
        if not word.isascii() or "'" in word
    }
    spelling = replace(settings, stop_words=None, stem=None, phrases=None)
    again = tokens_of_texts((word.replace("_", " ") for word in doubtful), spelling)
    return {word: doubtful[word] for word, tokens in zip(doubtful, again) if "_".join(tokens) != word}


def _start_from(init: Embeddings, words: list[str]) -> Start:
    return Start(init.vocabulary.rows_in_any_case(words), init.plain.rows, init.vectors.contexts)
