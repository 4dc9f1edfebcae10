"""What CSV files and spreadsheets share: a header somewhere near the top, and rows of cells."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from popvec.options.wording import counted, option, some_of
from popvec.text.fields.values import find_field
from popvec.text.formats.records import Record, no_text
from popvec.text.formats.text_field import choose_text_field
from popvec.text.sources.parts import Part, Place, Reading

TOP_ROWS = 30  # so many rows at the top may hold a title and the header
_MOST_WORDS_IN_A_HEADING = 20


class Row(NamedTuple):
    """A table's row, and the number of its first line."""

    number: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """A column's cell, which is empty if the row ends before it."""
        if column < len(self.cells):
            return self.cells[column]
        return ""

    @property
    def filled(self) -> int:
        """How many cells hold something."""
        return sum(bool(cell.strip()) for cell in self.cells)


class Table(NamedTuple):
    """A CSV file or one sheet of a workbook. `place` says where the row of a given number stands."""

    name: str
    header: Row | None  # None if no row near the top is the header sought; `rows` then begin at the top
    rows: Iterator[Row]
    place: Callable[[int], Place]
    doubtful: bool = False  # a row above the header could be the header instead
    ragged: bool = False  # rows may be of any length, since their cells cannot have slipped into other columns
    under: Callable[[Row], "Table"] | None = None  # without a header: the table under one of its first `rows`

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row that is not empty: its number, and its cells by the header's names."""
        assert self.header is not None
        names = [cell.strip() for cell in self.header.cells]
        width = max(column for column, name in enumerate(names) if name) + 1
        for row in self.rows:
            if not any(map(str.strip, row.cells)):
                continue
            if len(row.cells) == len(names):
                yield row.number, dict(zip(names, row.cells))
                continue
            if not self.ragged and (len(row.cells) < width or any(cell.strip() for cell in row.cells[len(names) :])):
                raise self.place(row.number).error(
                    f"the row has {counted(len(row.cells), 'cell')} where the header "
                    f"has {len(names)}. Put quotes around a cell that holds the separator or a line break; "
                    "or mend or remove the row."
                )
            yield row.number, dict(itertools.zip_longest(names, row.cells[: len(names)], fillvalue=""))


TableReader = Callable[[Part, Reading, Callable[[list[str]], bool]], Iterator[Table]]


def find_header(top: list[Row], is_header: Callable[[list[str]], bool]) -> Row | None:
    """The first row that passes, unless it is a title above a wider one, or data under another header."""
    passing = [row for row in top if is_header(row.cells)]
    if not passing:
        return None
    first = passing[0]
    for row in [row for row in top if row.number > first.number and row.filled][:2]:
        if row in passing and row.filled > first.filled and (first.filled == 1 or len(row.cells) > len(first.cells)):
            return row
    looks_like_data = len(passing) > 1 or any(cell.strip()[:1].isdigit() for cell in first.cells)
    if looks_like_data and has_rival(first, top):
        return None
    return first


def has_rival(header: Row, top: list[Row]) -> bool:
    """Whether a row above is wide enough to be the header instead."""
    return any(row.number < header.number and row.filled >= max(2, header.filled) for row in top)


def header_test(wanted: tuple[str, ...]) -> Callable[[list[str]], bool]:
    """A test of whether a row's cells name all the wanted fields, in any letter case."""
    folded = {name.strip().casefold() for name in wanted}
    return lambda cells: folded <= {cell.strip().casefold() for cell in cells}


def text_tables(read: TableReader, part: Part, reading: Reading) -> list[Table]:
    """The part's tables that have the wanted fields. If none has, then the longest, if it has one column of prose."""
    tables = list(read(part, reading, header_test(reading.text_fields)))
    found = [table for table in tables if table.header]
    lacking = {
        table.name: (table, list(itertools.islice(table.rows, TOP_ROWS))) for table in tables if not table.header
    }
    for name, (table, top) in sorted(lacking.items(), key=lambda item: -len(item[1][1])) if not found else ():
        header = _likeliest_header(top, table)
        names = [cell.strip() for cell in header.cells]
        below = (row for row in top if row.number > header.number and (table.ragged or len(row.cells) == len(names)))
        choose_text_field((dict(zip(names, row.cells)) for row in below), Place(name), reading)
        _columns(reading.text_fields, names, Place(name))  # for its error, which lists the fields that are there
        assert table.under
        found = [table.under(header)]
        del lacking[name]
        break
    if lacking:
        wanted = ", ".join(reading.text_fields)
        reading.progress.notice(f"Skipped, for want of the field {wanted}: {some_of(list(lacking))}.")
    return found


def _likeliest_header(top: list[Row], table: Table) -> Row:
    """The first row that is as wide as most, and so is no title."""
    filled = [row for row in top if row.filled]
    usual = Counter(row.filled for row in filled if row.filled > 1).most_common(1)
    least = usual[0][0] // 2 + 1 if usual else 1
    wide = [row for row in filled if row.filled >= least]
    # Above the header may stand a row that names groups of columns, with gaps between the names.
    header = next((row for row in wide[:2] if all(map(str.strip, row.cells[1 : row.filled]))), wide[0])
    if not wide[0].cell(0).strip() or any(cell.strip()[:1].isdigit() for cell in header.cells):
        header = wide[0]
    words = [len(cell.split()) for cell in header.cells if cell.strip()]
    has_prose = max(words) > _MOST_WORDS_IN_A_HEADING or (len(words) == 1 and words[0] > _MOST_WORDS_IN_A_HEADING / 4)
    if has_prose and not header.cells[words.index(max(words))].strip().endswith("?"):
        raise table.place(header.number).error(
            'this table seems to have no header. Add a first row that names its columns, with "text" for the text\'s. '
            f"If each line is one text, pass {option('input_format', 'text')}."
        )
    return header


def table_records(read: TableReader, part: Part, reading: Reading) -> Iterator[Record]:
    """The records of every table in the part that has the text."""
    for table in text_tables(read, part, reading):
        yield from records_in(table, reading)


def records_in(table: Table, reading: Reading) -> Iterator[Record]:
    """A record for each row of a table that has a header."""
    assert table.header is not None
    names = [cell.strip() for cell in table.header.cells]
    columns = _columns(reading.text_fields, names, table.place(table.header.number))
    if table.doubtful:
        reading.progress.notice(f"{table.place(table.header.number)} is taken as the header, below a title.")
    for line, fields in itertools.dropwhile(lambda record: _is_further_header(record[1]), table.records()):
        yield Record("\n".join(map(fields.__getitem__, columns)), fields, line=line)


def _is_further_header(fields: dict[str, str]) -> bool:
    """Qualtrics writes two below the first: the questions, and its own ids for them."""
    return fields.get("ResponseId", "").startswith(("Response ID", '{"ImportId"'))


def _columns(wanted: tuple[str, ...], names: list[str], place: Place) -> list[str]:
    try:
        columns = [find_field(name, names) for name in wanted]
    except LookupError as error:
        raise no_text(place, error) from error
    twice = [name for name in columns if names.count(name) > 1]
    if twice:
        raise place.error(f"two columns are named {twice[0]!r}. Rename one.")
    return columns
