"""Text into a collection: from files and Python's objects, or from a corpus that was read before."""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from popvec.corpus.cache import Cache
from popvec.corpus.collection import Collection
from popvec.corpus.document_table import with_fields_of_table
from popvec.corpus.tokens import TokenStream, UseIndex
from popvec.model.model import Model
from popvec.model.options import build_settings, reading_settings, settings_of_corpus
from popvec.model.workspaces import open_workspace
from popvec.options.keywords import given_settings
from popvec.options.paths import Names, Source
from popvec.options.settings import Settings
from popvec.runtime.arrays import starts_of
from popvec.runtime.blas import one_blas_thread
from popvec.runtime.inputs import note_folder
from popvec.runtime.workspace import Workspace
from popvec.text.blocks import Tally, read_blocks
from popvec.text.fields.metadata import is_of_documents
from popvec.text.fields.record_ids import RecordIds
from popvec.text.finding import FoundText, check_options, find_text, open_kept_text
from popvec.text.fingerprints import source_keys
from popvec.text.kept.fields import FieldKeeper
from popvec.text.kept.folder import CorpusFolder, is_corpus_folder
from popvec.text.kept.origins import Origins, SourceFile
from popvec.text.kept.records import RecordKeeper, Strings, encoded
from popvec.text.kept.text import KeptText
from popvec.text.own_names import with_common_names
from popvec.text.sources.parts import Reading, RecordRun
from popvec.text.tokens.languages import UNSPACED
from popvec.text.tokens.tokenise import Block
from popvec.text.tokens.words import Words

_RECORD_BYTES = 100  # of those that count against a stage's share of memory


def text_settings(source: Source, options: Mapping[str, Any], model: Model | None) -> Settings:
    """For text that is analysed by itself. Given a model, it is cut into tokens as that was, unless options differ."""
    given = given_settings(options, "read", "tokenise")
    settings = build_settings(given, source=source)
    if model is None:
        return settings
    inherited = model.embeddings.corpus_settings.of_stages("tokenise")
    if settings.language in UNSPACED and not model.embeddings.settings.adapts:
        inherited["tokens"] = "icu"
    return settings.changed({name: value for name, value in inherited.items() if name not in given})


@contextmanager
def opened_text(
    sources: Sequence[Source],
    options: Mapping[str, Any],
    model: Model | None,
    fields: Sequence[str | None] | None = (),
    id_field: str | None = None,
) -> Iterator[tuple[Collection, Workspace]]:
    """For a study of the text itself."""
    settings = text_settings(sources[0], options, model)
    with open_workspace(options) as workspace, one_blas_thread():
        collection = read_collection(sources, settings, workspace, fields, id_field=id_field)
        yield _segmented_alike(collection, workspace), workspace


def _segmented_alike(collection: Collection, workspace: Workspace) -> Collection:
    """The same text, if no part of it was segmented by itself."""
    records, settings = collection.records, collection.settings
    if not any(kind.is_segmented for _, kind in records.cuts):
        return collection

    def segment() -> Collection:
        keeper, chunks = (
            RecordKeeper(workspace.spool()),
            with_common_names(records.all_chunks(), records.text.size, settings),
        )
        with workspace.progress.stage("Segmenting"):
            blocks = read_blocks(FoundText(chunks=chunks), settings, workspace, Tally(), on_text=keeper.add_text)
            stream = TokenStream.of(blocks, workspace)
        text = replace(collection.text, records=keeper.as_text_of(records))
        return Collection(text, stream, collection.corpora, Cache())

    return collection.cache.in_memory("segmented", segment)


def read_for_model(
    source: Source,
    options: Mapping[str, Any],
    stored: Settings,
    workspace: Workspace,
    fields: Sequence[str | None] | None = (),
    id_field: str | None = None,
) -> Collection:
    """Text that is read and cut into tokens as a model's was."""
    settings_of_corpus(source, options)
    settings = reading_settings(stored, options)
    return read_collection([source], settings, workspace, fields, id_field=id_field, given=given_settings(options))


def read_collection(
    sources: Sequence[Source],
    settings: Settings,
    workspace: Workspace,
    fields: Sequence[str | None] | None = (),
    *,
    id_field: str | None = None,
    given: Container[str] | None = None,
) -> Collection:
    """Of files, these `fields` are kept, or all if that is None; and so is any other that divides the records.

    Where the settings are a model's, `given` names those that the caller set.
    """
    earlier = _read_before(sources[0]) if len(sources) == 1 else None
    is_joined = earlier and earlier.settings.metadata == settings.metadata
    if settings.metadata and not is_joined and is_of_documents(settings.metadata, settings.encoding):
        note_folder(Path(settings.metadata))
        whole = replace(settings, metadata=earlier.settings.metadata if earlier else None, where=())
        earlier = read_collection(sources, whole, workspace, None, id_field=id_field, given=given)
        earlier = with_fields_of_table(earlier, settings.metadata, workspace.progress)
        return _as_asked(earlier, earlier.settings.changed({"where": settings.where}), None, workspace)
    if earlier:
        collection = _as_asked(earlier, settings, id_field, workspace)
    else:
        wanted = None if fields is None else [name for name in fields if name]
        collection = _read_afresh(sources, settings, workspace, wanted, id_field, given)
    if settings.phrase_threshold is not None:
        return collection.with_found_phrases(workspace)
    return collection


def open_collection(folder: CorpusFolder) -> Collection:
    """A saved corpus. Its text and tokens stay on disk."""
    words = Words.hashed(folder.array("word bytes"), starts_of(folder.array("word lengths")))
    ends, index = (
        starts_of(folder.array("tokens in records") + 1),
        UseIndex(folder.packed("index starts"), folder.packed("index blocks")),
    )
    stream = TokenStream(folder.packed("tokens"), words, folder.array("frequencies"), ends, index)
    cache = Cache(folder.path.resolve(), folder.manifest["checksum"])
    return Collection(open_kept_text(folder), stream, np.zeros(len(ends) - 1, np.int8), cache)


def _read_before(source: Any) -> Collection | None:
    if isinstance(source, Names) and len(source) == 1:
        source = source[0]
    if is_corpus_folder(source):
        return open_collection(CorpusFolder(Path(source)))
    if not hasattr(source, "kept_text"):
        return None
    source.kept_text.origins.protect()
    return source.collection


def _as_asked(collection: Collection, settings: Settings, id_field: str | None, workspace: Workspace) -> Collection:
    """The part of a corpus that `where` selects, cut into tokens again if the settings for that are not its own."""
    own, reading = collection.settings, Reading(settings, workspace.progress)
    is_chosen = collection.text.passing(reading)
    left_out = int(np.count_nonzero(collection.lengths[~is_chosen]))  # a blank line is no record
    tally = Tally(documents=int(is_chosen.sum()), left_out=left_out, left_out_values=reading.seen_values)
    tally.report(workspace.progress)
    if not is_chosen.all():
        collection = collection.selection(is_chosen, workspace)
        where, keys = tuple(dict.fromkeys(own.where + settings.where)), collection.text.keys_under(settings.where)
        collection = collection.with_text(
            replace(collection.text, settings=replace(own, where=where), source_keys=keys)
        )
    if settings.of_stages("tokenise") != own.of_stages("tokenise"):
        text = replace(collection.text, settings=collection.settings.changed(settings.of_stages("tokenise")))
        blocks = read_blocks(FoundText(chunks=text.records.all_chunks()), text.settings, workspace, Tally())
        with workspace.progress.stage("Reading"):
            collection = Collection(text, TokenStream.of(blocks, workspace), collection.corpora, Cache())
    if id_field:
        column = collection.column(id_field).required("id_field")
        values = [*column.values, ""]  # ABSENT is -1
        ids = encoded([values[code] for code in column.codes.tolist()])
        records = collection.records.with_ids(Strings(lambda: ids))
        collection = collection.with_text(replace(collection.text, records=records))
    if not collection.lengths.any():
        Tally(empty_records=len(collection.records)).check(FoundText(), workspace.progress)
    return collection


def _read_afresh(
    sources: Sequence[Source],
    settings: Settings,
    workspace: Workspace,
    wanted: Sequence[str] | None,
    id_field: str | None,
    given: Container[str] | None,
) -> Collection:
    fields, records, ids = FieldKeeper(wanted), RecordKeeper(workspace.spool()), RecordIds(id_field)
    corpora = [find_text(source, settings, workspace.progress) for source in sources]
    check_options(corpora, settings, given)
    records_before = [0]

    def on_records(run: RecordRun) -> None:
        records.add_run(run, ids.name(run))
        fields.add(run.fields, run.text_fields)

    def blocks() -> Iterator[Block]:
        for corpus in corpora:
            corpus.split_is_inherited, tally = given is not None and "split" not in given, Tally()
            with workspace.progress.stage("Reading", corpus.size) as advance:
                for block in read_blocks(corpus, settings, workspace, tally, advance, on_records, records.add_text):
                    size = len(records) * _RECORD_BYTES + fields.size
                    workspace.budget.check_stage(size, f"Keeping over {len(records):,} documents", "give fewer")
                    yield block
            tally.check(corpus, workspace.progress)
            records_before.append(len(records))

    stream = TokenStream.of(blocks(), workspace)
    text = KeptText(settings, records.finished(), fields.finished(), list(fields.names))
    if wanted is None:  # it may be saved
        text = _with_sources(text, corpora)
    return Collection(text, stream, np.repeat(np.arange(len(sources), dtype=np.int8), np.diff(records_before)), Cache())


def _with_sources(text: KeptText, corpora: list[FoundText]) -> KeptText:
    parts = [part for corpus in corpora for part in corpus.parts]
    paths = [part.path for part in parts if part.path and part.path.is_file()]
    if text.settings.metadata and parts:
        paths.append(Path(text.settings.metadata))
    own = Origins(list(map(SourceFile.of, paths)), [name for corpus in corpora for name in corpus.inputs])
    earlier = [kept for corpus in corpora for kept in corpus.kept]
    keys = [key for corpus in corpora for key in source_keys(corpus.parts, text.settings, corpus.keys).tolist()]
    keys += [key for kept in earlier for key in kept.keys_under(text.settings.where)]
    return replace(text, origins=Origins.joined([own, *(kept.origins for kept in earlier)]), source_keys=keys)
