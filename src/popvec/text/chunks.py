"""A corpus as chunks of text: archives opened, fields attached, and `where` applied."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, cast

from popvec.options.errors import SettingsError
from popvec.options.notices import say
from popvec.options.settings import Settings
from popvec.options.wording import counted, option, some_of
from popvec.runtime.progress import NoProgress
from popvec.text.fields.metadata import FileTable, fields_in_name, folder_of, is_of_documents
from popvec.text.fields.nested import flattened
from popvec.text.fields.where import Conditions
from popvec.text.finding import FoundText
from popvec.text.fingerprints import keys_of
from popvec.text.formats.baskets import grouped
from popvec.text.formats.bulk import Batch, all_as_shown
from popvec.text.formats.documents.document import Document
from popvec.text.formats.known import FORMATS, holds_baskets, records_of
from popvec.text.formats.plain import read_plain
from popvec.text.formats.python_objects import python_records
from popvec.text.formats.records import Record, as_shown, cleans_cells, record_chunks, text_chunks_in_bulk
from popvec.text.own_names import with_own_names
from popvec.text.parsed_ahead import with_documents
from popvec.text.sources.parts import Fields, Part, Reading, RecordRun
from popvec.text.tokens.languages import declared_language, stop_list
from popvec.text.tokens.tokenise import DECLARED_STOP_WORDS, END_OF_DOCUMENT, Chunk
from popvec.text.unpacking import files_to_read

_FILES_NAMED = 20
_OF_A_SPEAKER = ("speaker", "who", "party", "sex", "role")
_MOST_WAITING = 1 << 18  # characters or tokens
_RECORD_SIZE = 500  # what a record's other fields count for, beside its text


def corpus_chunks(corpus: FoundText, reading: Reading) -> Iterator[Chunk]:
    """The text of each of the corpus's files or Python objects, in order."""
    if corpus.chunks is not None:
        yield from corpus.chunks
        return
    for kept in corpus.kept:
        yield from kept.chunks(reading)
    settings = reading.settings
    conditions = Conditions(reading)
    if corpus.items is not None:
        records = python_records(corpus.items, reading)
        yield from with_own_names(
            _in_language(_chunks_of(records, {}, conditions), "The input", "", settings), settings
        )
    table = None
    if settings.metadata and corpus.parts:
        if is_of_documents(settings.metadata, settings.encoding):
            raise SettingsError(
                f"{settings.metadata} has a row for each document, which only a study can join to the text. For a "
                f"model, first give it to popvec read as {option('metadata')}, and build from that corpus."
            )
        table = FileTable(settings.metadata, settings.encoding, [part.name for part in corpus.parts])
    without_row: list[str] = []
    reading.progress.read_as.clear()
    document_bytes = sum(part.size for part in corpus.parts if FORMATS[part.format].is_document)
    files = files_to_read(corpus.parts, reading)
    for part, document in with_documents(files, reading, document_bytes, _needs_fields(conditions)):
        if settings.layer != "form" and not FORMATS[part.format].annotated:
            raise SettingsError(
                f"{option('layer', settings.layer)} needs a CoNLL-U, vertical or TEI file; {part.name} is read as "
                f"{part.format}."
            )
        if part.data is not None:
            corpus.keys[part.identity] = keys_of(
                part if part.format == "text" else replace(part, format="text"), settings
            )
        _note_how_it_is_read(part, document, reading)
        file_fields, reading.passed_over_before_file = _fields_of_name(part.name, reading), reading.passed_over
        if table:
            row = table.row_for(part.name, file_fields)
            if row is None:
                without_row.append(part.name)
            else:
                file_fields.update(row)
        if document:
            chunks, language = _document_chunks(document, file_fields, conditions), document.language
        else:
            chunks, language = _part_chunks(part, file_fields, conditions), ""
        chunks = _in_language(chunks, part.name, language, settings)
        yield from with_own_names(chunks, settings) if part.whole else chunks
    for note, names in reading.files_by_note.items():
        reading.progress.notice(f"{note} {some_of(names, _FILES_NAMED)}.")
    if without_row:
        reading.progress.notice(
            f"{settings.metadata} has no row for {counted(len(without_row), 'file')}: {some_of(without_row)}."
        )
    if reading.progress.shown and reading.progress.read_as and corpus.parts:
        ways = (f"{counted(files, 'file')} as {way}" for way, files in reading.progress.read_as.most_common())
        say(f"Read {'; '.join(ways)}.")


def _note_how_it_is_read(part: Part, document: Document | None, reading: Reading) -> None:
    """Plain text's own reader says how. A way that the file's name does not show gets a notice too."""
    reading.text_fields = reading.settings.field
    if part.format == "text":
        return
    way = (document and document.read_as) or FORMATS[part.format].read_as
    reading.progress.read_as[way] += not part.start
    is_unexpected = part.format != "xml" and bool(document and document.read_as) and not reading.settings.input_format
    if is_unexpected and not reading.progress.shown:
        reading.note_file(f"Read as {way}:", part.name)


def _fields_of_name(name: str, reading: Reading) -> dict[str, Any]:
    fields, pattern = {"file": name, "folder": folder_of(name)}, reading.settings.name_fields
    named = fields_in_name(name, pattern) if pattern else {}
    if named is None:
        reading.note_file(f"{pattern} does not fit, and so gives no fields to", name)
    return fields | (named or {})


def _in_language(chunks: Iterator[Chunk], name: str, tag: str, settings: Settings) -> Iterator[Chunk]:
    """The chunks of a file, with the language that it declares."""
    language = declared_language(tag) if settings.adapts and tag else ""
    for chunk in chunks:
        if settings.stop_words == DECLARED_STOP_WORDS and not stop_list(language):
            declared = f"the language {language}, which has no stop list" if language else "no language"
            raise SettingsError(
                f"{name} declares {declared}. Give {option('stop_words')} a file or a language, or give "
                f"{option('language')}.",
                option="stop_words",
            )
        yield chunk._replace(language=language) if language else chunk


def _needs_fields(conditions: Conditions) -> bool:
    return bool(conditions or conditions.reading.on_records or conditions.reading.settings.group_by)


def _document_chunks(document: Document, file_fields: Fields, conditions: Conditions) -> Iterator[Chunk]:
    """A table of fields overrides what a file says of itself."""
    reading, paragraphs = conditions.reading, document.paragraphs
    own_fields = document.own_fields or [{}] * len(paragraphs)
    if not paragraphs:
        return
    if reading.settings.split in ("document", "file"):
        first = {name: value for name, value in own_fields[0].items() if name not in _OF_A_SPEAKER}
        paragraphs, own_fields = [_as_one(document)], [first]
    elif not _needs_fields(conditions):
        yield from text_chunks_in_bulk(paragraphs, reading)
        return
    overridden = {name.casefold() for name in file_fields} - {document.cited_by}

    def record(text: str | list[str], own: Fields, line: int) -> Record:
        said = {**document.fields, **own}
        return Record(text, {name: said[name] for name in said if name.casefold() not in overridden}, line=line)

    records = map(record, paragraphs, own_fields, document.lines or itertools.repeat(0))
    yield from record_chunks(_chosen(records, file_fields, conditions, document.cited_by), reading)


def _as_one(document: Document) -> str | list[str]:
    paragraphs: list[Any] = document.paragraphs
    if document.cited_by == "page":  # a form feed stands for each page's end
        pages = [int(fields["page"]) for fields in document.own_fields]
        ends = [
            following - page - text.count("\f")
            for (page, following), text in zip(itertools.pairwise(pages), paragraphs)
        ]
        paragraphs = [text + "\f" * count for text, count in zip(paragraphs, [*ends, 0])]
    if isinstance(paragraphs[0], str):
        return "\n\n".join(paragraphs)
    return [token for tokens in paragraphs for token in tokens]


def _chunks_of(records: Iterable[Record], file_fields: Fields, conditions: Conditions) -> Iterator[Chunk]:
    reading = conditions.reading
    if cleans_cells(reading.settings):
        records = map(_cleaned, records)
    if _needs_fields(conditions):
        records = map(_with_paths, records)
    if reading.settings.group_by:
        # The conditions choose rows, and it is the groups that `on_records` hears of.
        name = file_fields.get("file", "The input")
        records = grouped(_passing(records, file_fields, conditions), reading.settings.group_by, name, reading)
    return record_chunks(_chosen(records, file_fields, conditions), reading)


def _cleaned(record: Record) -> Record:
    if not isinstance(record.text, str):
        return record
    text = as_shown(record.text)
    return record if text is record.text else record._replace(text=text)


def _with_paths(record: Record) -> Record:
    fields = flattened(record.fields)
    return record if fields is record.fields else record._replace(fields=fields)


def _passing(records: Iterable[Record], file_fields: Fields, conditions: Conditions) -> Iterator[Record]:
    name = file_fields.get("file", "The input")
    for record in records:
        if not conditions or conditions.hold_for({**file_fields, **record.fields}, name, record.line):
            yield record
        else:
            conditions.reading.left_out += 1


def _part_chunks(part: Part, file_fields: Fields, conditions: Conditions) -> Iterator[Chunk]:
    reading = conditions.reading
    format = FORMATS[part.format]
    if format.in_bulk and not (conditions or reading.settings.group_by or holds_baskets(part, reading.settings)):
        for kind, items in itertools.groupby(format.in_bulk(part, reading), type):
            if kind is Batch:
                yield from (_chunk_of_batch(cast(Batch, batch), file_fields, reading) for batch in items)
            else:
                yield from _chunks_of(cast(Iterator[Record], items), file_fields, conditions)
    elif format.records:
        yield from _chunks_of(records_of(part, reading), file_fields, conditions)
    elif not conditions.hold_for(file_fields, part.name):
        reading.left_out += 1
        reading.advance(part.size)
        if reading.on_records:
            quietly = Reading(reading.settings, NoProgress())
            reading.passed_over += sum(chunk.data.count(END_OF_DOCUMENT) for chunk in read_plain(part, quietly, {}))
    else:
        yield from read_plain(part, reading, file_fields)


def _chunk_of_batch(batch: Batch, file_fields: Fields, reading: Reading) -> Chunk:
    if reading.on_records:
        fields, passed_over = batch.fields.beside(file_fields), [reading.passed_over] * len(batch.fields)
        run = RecordRun(fields, batch.lines, passed_over, False, None, reading.passed_over_before_file)
        reading.on_records(run._replace(text_fields=reading.text_fields))
    return Chunk(all_as_shown(batch) if cleans_cells(reading.settings) else batch.text.tobytes())


def _chosen(
    records: Iterable[Record], file_fields: Fields, conditions: Conditions, cited_by: str | None = None
) -> Iterator[Record]:
    """The records that pass the conditions. The others are counted."""
    reading, has_conditions = conditions.reading, bool(conditions)
    if not has_conditions and not reading.on_records:
        yield from records
        return
    waiting = _Waiting(reading, cited_by)
    for record in records:
        fields = {**file_fields, **record.fields}
        if has_conditions and not conditions.hold_for(fields, file_fields.get("file", "The input"), record.line):
            reading.left_out += not record.continues
            reading.passed_over += not record.continues
            continue
        if not waiting.takes(fields):
            yield from waiting.released()
        waiting.add(record, fields)
    yield from waiting.released()


class _Waiting:
    """Records that are held back, so that `on_records` hears of many at once. That is several times quicker."""

    def __init__(self, reading: Reading, cited_by: str | None) -> None:
        self._reading = reading
        self._cited_by = cited_by
        self._clear()

    def _clear(self) -> None:
        self._records: list[Record] = []
        self._fields: list[Fields] = []
        self._lines: list[int] = []
        self._passed_over: list[int] = []
        self._size = 0

    def takes(self, fields: Fields) -> bool:
        if self._size > _MOST_WAITING:
            return False
        if not self._fields:
            return True
        first = self._fields[0]
        return fields.keys() == first.keys() and fields.get("file") is first.get("file")

    def add(self, record: Record, fields: Fields) -> None:
        self._records.append(record)
        self._size += len(record.text) + _RECORD_SIZE
        if not record.continues:
            self._fields.append(fields)
            self._lines.append(record.line)
            self._passed_over.append(self._reading.passed_over)

    def released(self) -> list[Record]:
        if self._fields and self._reading.on_records:
            before_file = self._reading.passed_over_before_file
            run = RecordRun(self._fields, self._lines, self._passed_over, False, self._cited_by, before_file)
            self._reading.on_records(run._replace(text_fields=self._reading.text_fields))
        records = self._records
        self._clear()
        return records
