"""Tables that are read whole: metadata, values, gold sets and judgements. They share the corpus's readers."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from popvec.options.errors import InputError, require
from popvec.options.settings import Settings
from popvec.runtime.progress import Progress
from popvec.text.fields.values import cell_text
from popvec.text.formats.delimited import delimited_tables, split_line
from popvec.text.formats.jsonl import read_jsonl
from popvec.text.formats.known import format_of
from popvec.text.formats.parquet import parquet_rows
from popvec.text.formats.table import Row
from popvec.text.formats.xlsx import xlsx_tables
from popvec.text.sources.parts import Fields, Part, Place, Reading
from popvec.text.sources.streams import lines

MOST_LINES = 5_000_000
_LONGEST_LINE = 2**24
_SAMPLED_LINES = 500
_SEPARATORS = "\t;,| "  # spaces come last, since they also part a line that has a comma and a space between its cells
_COMMENT = re.compile(r'\s*"?#+(\s|$)')


def table_records(path: Path, encoding: str | None = None) -> Iterator[tuple[Place, Fields]]:
    """The rows of a table that has a header, in any format, by the header's names."""
    for number, record in enumerate(_records(path, encoding), 1):
        if number > MOST_LINES:
            raise _too_long(path)
        yield record


def _records(path: Path, encoding: str | None) -> Iterator[tuple[Place, Fields]]:
    part, reading = _opened(path, encoding)
    if part.format == "parquet":
        for number, fields in enumerate(parquet_rows(part, reading), 1):
            yield Place(part.name, number, "row"), fields
    elif part.format == "jsonl":
        for record in read_jsonl(part, reading):
            yield part.place(record.line), record.fields
    else:
        read = delimited_tables
        if part.format == "xlsx":
            read = xlsx_tables
        for table in read(part, reading, _names_several_columns):
            if table.header:
                yield from ((table.place(line), fields) for line, fields in table.records())


def table_rows(path: Path, is_data: Callable[[Row], bool], encoding: str | None = None) -> list[Row]:
    """The rows of a table that may lack a header, with any title and header among them.

    In a text file the separator is the first under which a fair share of the lines pass `is_data`.
    """
    part, reading = _opened(path, encoding)
    if part.format == "xlsx":
        rows = [row for table in xlsx_tables(part, reading, lambda _: False) for row in table.rows]
        return [Row(row.number, [cell.strip() for cell in row.cells]) for row in rows]
    if part.format in ("parquet", "jsonl"):
        records = list(table_records(path, encoding))
        names = list(dict.fromkeys(name for _, fields in records for name in fields))
        body = [Row(place.line or 0, [cell_text(fields.get(name)) for name in names]) for place, fields in records]
        return [Row(0, names), *body]

    numbered = typed_lines(path, encoding)
    fits = {
        separator: sum(is_data(Row(number, split_line(line, separator))) for number, line in numbered[:_SAMPLED_LINES])
        for separator in _SEPARATORS
    }
    separator = next(separator for separator, fit in fits.items() if 2 * fit >= max(fits.values()))
    rows = [Row(number, split_line(line, separator)) for number, line in numbered]
    return [row for row in rows if any(row.cells)]


def struck_cells(path: Path) -> set[tuple[int, int]]:
    """The row's number and the column's place of each cell that is struck through, on a workbook's first sheet."""
    if path.suffix.lower() != ".xlsx":
        return set()
    with closing(require("openpyxl", "xlsx").load_workbook(path, read_only=True)) as workbook:
        rows = workbook.worksheets[0].iter_rows()
        return {(cell.row, cell.column - 1) for row in rows for cell in row if cell.value and cell.font.strike}


def typed_lines(path: Path, encoding: str | None = None) -> list[tuple[int, str]]:
    """A small file's numbered lines, but for those that are blank or a # comment."""
    found = []
    for number, line in lines(*_opened(path, encoding), _LONGEST_LINE):
        if number > MOST_LINES:
            raise _too_long(path)
        if line.strip(' \t,;\u00a0"') and not _COMMENT.match(line):
            found.append((number, line))
    return found


def _too_long(path: Path) -> InputError:
    return InputError(
        f"{path} has more than {MOST_LINES:,} lines, the limit for a list or a table. Give a part of it.", path=path
    )


def _opened(path: Path, encoding: str | None) -> tuple[Part, Reading]:
    """`encoding` is that of the text, so it is no remedy to change it for the sake of this file."""
    reading = Reading(Settings(encoding=encoding or "utf-8", field=()), Progress())
    reading.encoding_advice = "Save the file as UTF-8, or as an .xlsx workbook."
    if reading.settings.encoding != "utf-8":
        reading.encoding_advice = f"Save the file as {encoding}, like the text, or as an .xlsx workbook."
    return Part(path, format_of(path.name, reading.settings) or "csv"), reading


def _names_several_columns(cells: list[str]) -> bool:
    return sum(bool(cell.strip()) for cell in cells) > 1
