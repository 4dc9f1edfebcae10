"""A corpus as chunks of text: archives opened, fields attached, and `where` applied."""

from collections.abc import Iterable, Iterator

from popvec.base.errors import InputError, SettingsError
from popvec.base.progress import NoProgress, counted, some_of
from popvec.base.wording import option
from popvec.text.corpus import Corpus, skipped_files
from popvec.text.fields.metadata import FileTable
from popvec.text.fields.where import Conditions
from popvec.text.formats.known import FORMATS, format_of, is_hidden
from popvec.text.formats.plain import read_plain
from popvec.text.formats.python_objects import python_records
from popvec.text.formats.records import Record, record_chunks
from popvec.text.sources.parts import Fields, Part, Reading, RecordRun
from popvec.text.tokens.tokenise import END_OF_DOCUMENT, Chunk

DEEPEST_ARCHIVE = 4
_MOST_WAITING = 1 << 18  # characters or tokens
_RECORD_SIZE = 500  # what a record's other fields count for, beside its text


def corpus_chunks(corpus: Corpus, reading: Reading) -> Iterator[Chunk]:
    """The text of each of the corpus's files or Python objects, in order."""
    if corpus.chunks is not None:
        yield from corpus.chunks
        return
    settings = reading.settings
    conditions = Conditions(reading)
    if corpus.items is not None:
        yield from record_chunks(_chosen(python_records(corpus.items, reading), {}, conditions), reading)
    table = None
    if settings.metadata:
        table = FileTable(settings.metadata, settings.encoding)
    without_row: list[str] = []
    for part in _unpacked(corpus.parts, reading):
        if settings.layer != "form" and not FORMATS[part.format].annotated:
            raise SettingsError(
                f"{option('layer', settings.layer)} needs a CoNLL-U or vertical file; {part.name} is read as "
                f"{part.format}."
            )
        file_fields = {"file": part.name}
        if table:
            row = table.row_for(part.name)
            if row is None:
                without_row.append(part.name)
            else:
                file_fields.update(row)
        yield from _part_chunks(part, file_fields, conditions)
    if without_row:
        reading.progress.notice(
            f"{settings.metadata} has no row for {counted(len(without_row), 'file')}: {some_of(without_row)}."
        )


def _part_chunks(part: Part, file_fields: Fields, conditions: Conditions) -> Iterator[Chunk]:
    reading = conditions.reading
    format = FORMATS[part.format]
    if format.text_alone and not conditions and not reading.on_records:
        yield from format.text_alone(part, reading)
    elif format.records:
        records = format.records(part, reading)
        yield from record_chunks(_chosen(records, file_fields, conditions), reading)
    elif not conditions.hold_for(file_fields, part.name):
        reading.left_out += 1
        reading.advance(part.size)
        if reading.on_records:
            quietly = Reading(reading.settings, NoProgress())
            reading.passed_over += sum(chunk.data.count(END_OF_DOCUMENT) for chunk in read_plain(part, quietly, {}))
    else:
        yield from read_plain(part, reading, file_fields)


def _chosen(records: Iterable[Record], file_fields: Fields, conditions: Conditions) -> Iterator[Record]:
    """The records that pass the conditions. The others are counted."""
    reading, has_conditions = conditions.reading, bool(conditions)
    if not has_conditions and not reading.on_records:
        yield from records
        return
    waiting = _Waiting(reading)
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

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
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
            self._reading.on_records(RecordRun(self._fields, self._lines, self._passed_over))
        records = self._records
        self._clear()
        return records


def _unpacked(parts: Iterable[Part], reading: Reading, depth: int = 0) -> Iterator[Part]:
    """The parts, with each archive replaced by its members."""
    for part in parts:
        if not FORMATS[part.format].members:
            yield part
            continue
        if depth == DEEPEST_ARCHIVE:
            raise InputError(
                f"{part.name} lies more than {DEEPEST_ARCHIVE} archives deep. Unpack the outer ones first.",
                path=part.name,
            )
        yield from _unpacked(_members(part, reading), reading, depth + 1)


def _members(archive: Part, reading: Reading) -> Iterator[Part]:
    members = FORMATS[archive.format].members
    skipped = []
    assert members is not None
    for name, stream in members(archive):
        format = format_of(name, reading.settings)
        if stream and format and not is_hidden(name):
            yield Part(None, format, member=(f"{archive.name}/{name}", stream))
        else:
            skipped.append(name)
    reading.advance(archive.size)
    if skipped:
        reading.progress.notice(
            f"In {archive.name}, skipped {skipped_files(skipped)}. To read such files, pass {option('input_format')}."
        )
