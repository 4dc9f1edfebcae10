"""CSV and TSV, as spreadsheets save them and as scripts write them."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from popvec.options.settings import OPTIONS, Settings
from popvec.options.wording import option
from popvec.text.fields.values import find_field
from popvec.text.formats.bulk import Batch, Lines, joined, room_for_spans, with_batches
from popvec.text.formats.records import LONGEST_RECORD, Record
from popvec.text.formats.table import TOP_ROWS, Row, Table, find_header, has_rival, header_test, records_in, text_tables
from popvec.text.sources.columns import Columns
from popvec.text.sources.parts import Part, Reading
from popvec.text.tokens.tokenise import END_OF_DOCUMENT

_SEPARATORS = {"csv": ",;\t|", "tsv": "\t,;|"}
_NAMES_TEXT = re.compile(r'(?i)(^|[\t,;|])[" ]*text[" ]*($|[\t,;|])')
_HEADER_REACH = 1500  # characters
_BULK = 1 << 18  # characters
_MOST_LINES_LIKE_ROWS = 8
_NO_SEPARATOR = "\x1f"  # a table of one column has none, so its commas are text


def delimited_tables(part: Part, reading: Reading, is_header: Callable[[list[str]], bool]) -> Iterator[Table]:
    """The file's one table, if it is not empty. Its separator and header are found from its first rows."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    numbered = Lines(part, reading)
    top = []
    filled = 0
    for number, line in numbered:
        top.append((number, line))
        if line.strip(",;\t| "):
            filled += 1
        if filled == TOP_ROWS:
            break
    separators = _SEPARATORS.get(part.format, _SEPARATORS["csv"])
    if top:
        declared = re.fullmatch(r'"?sep=(.)"?', top[0][1], re.IGNORECASE)  # Excel's own hint
        if declared:
            separators = declared[1]
            top = top[1:]
    quotes = reading.settings.quotes
    rows_by_separator = {separator: _top_rows(top, separator, quotes) for separator in separators}
    headers = {}
    for separator, top_rows in rows_by_separator.items():
        header = find_header(top_rows, is_header)
        if header:
            headers[separator] = header

    def table_under(separator: str, header: Row) -> Table:
        rows = _Rows(numbered, separator if len(header.cells) > 1 else _NO_SEPARATOR, len(header.cells), part, reading)
        rows.again.extend(item for item in top if item[0] > header.number)
        header = header._replace(cells=[cell.strip() for cell in header.cells])
        return Table(part.name, header, rows, part.place, has_rival(header, rows_by_separator.get(separator, [])))

    if headers:
        separator = _likeliest_separator(headers, rows_by_separator, part)
        yield table_under(separator, headers[separator])
    elif filled:
        whole_rows = {separator: _whole_rows(top, separator, quotes) for separator in separators + _NO_SEPARATOR}
        separator = max(
            whole_rows, key=lambda separator: (_regularity(whole_rows[separator]), separator == _NO_SEPARATOR)
        )
        yield Table(part.name, None, iter(whole_rows[separator]), part.place, under=partial(table_under, separator))


def is_table(start: str, settings: Settings) -> bool:
    """Whether the start of a file of text is a header that has the wanted fields, and rows as wide below it.

    Where the user has named a field, any header with tabs will do, so that a wrong name gets its error.
    """
    is_named = settings.field != OPTIONS["field"].default
    if not is_named and not _names_text(start):  # which spares most prose
        return False
    top = list(enumerate(start.removeprefix("\ufeff").splitlines()[:TOP_ROWS]))
    has_fields = header_test(settings.field)
    for separator in _SEPARATORS["tsv"]:
        rows = [row for row in _top_rows(top, separator, settings.quotes) if row.filled]
        for at, header in enumerate(rows[:5]):
            names_columns = header.filled > 1 and all(len(cell.split()) <= 4 for cell in header.cells)
            if names_columns and (has_fields(header.cells) or (is_named and separator == "\t")):
                as_wide = sum(0 <= len(row.cells) - len(header.cells) <= 1 for row in rows[at + 1 :])
                is_prose = separator != "\t" and f"{separator} " in top[header.number][1] and not is_named
                return not is_prose and (is_named or 2 * as_wide > len(rows) - at - 1)
    return False


def _names_text(start: str) -> bool:
    """Whether a cell in the first lines says "text"."""
    top = start[:_HEADER_REACH].removeprefix("\ufeff")
    if "xt" not in top and "XT" not in top:
        return False
    return any(_NAMES_TEXT.search(line) for line in top.lower().splitlines()[:10] if "text" in line)


def split_line(line: str, separator: str, quotes: bool = True) -> list[str]:
    """One line's cells, without quotes or spaces around them. A space as separator stands for any white space."""
    if separator == " ":
        line = " ".join(line.split())
    cells = line.split(separator)
    if quotes and '"' in line and len(line) < csv.field_size_limit():
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=separator != " "))
    return [cell.strip() for cell in cells]


def _top_rows(top: list[tuple[int, str]], separator: str, quotes: bool) -> list[Row]:
    """Split each line by itself, so that a stray quote in a title cannot hide the header."""
    return [Row(number, split_line(line[:65536], separator, quotes)) for number, line in top]


def _likeliest_separator(headers: dict[str, Row], top_rows: dict[str, list[Row]], part: Part) -> str:
    """The one under which the rows agree best with the header. A comma may also stand in a name or a number."""

    def agreement(separator: str) -> tuple[int, ...]:
        header = headers[separator]
        width = len(header.cells)
        below = [row for row in top_rows[separator] if row.number > header.number and row.filled]
        agreeing = sum(len(row.cells) == width for row in below)
        return width > 1, agreeing, agreeing - len(below), -header.number, width

    best, *others = sorted(headers, key=agreement, reverse=True)
    if others and agreement(others[0]) == agreement(best) and len(headers[best].cells) > 1:
        raise part.place(headers[best].number).error(
            f"either {best!r} or {others[0]!r} could part the cells. Put each cell in quotes, "
            f"or add a first line like sep={best}"
        )
    return best


def _whole_rows(top: list[tuple[int, str]], separator: str, quotes: bool) -> list[Row]:
    """The first rows, of which each may run over several lines."""
    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    reader = csv.reader((line + "\n" for _, line in top), delimiter=separator, quoting=quoting, skipinitialspace=True)
    rows, done = [], 0
    for cells in reader:
        rows.append(Row(top[done][0], cells))
        done = reader.line_num
    return rows


def _regularity(rows: list[Row]) -> tuple[int, int]:
    """How many rows have the commonest width above one, and that width. Commas in prose give no such thing."""
    widths = Counter(len(row.cells) for row in rows if row.filled)
    times, width = max(((times, width) for width, times in widths.items() if width > 1), default=(0, 1))
    return (times, width) if 2 * times >= widths.total() else (0, 1)


def delimited_in_bulk(part: Part, reading: Reading) -> Iterator[Record | Batch]:
    """The table's records, with its usual rows in batches."""
    for table in text_tables(delimited_tables, part, reading):
        assert isinstance(table.rows, _Rows) and table.header
        yield from with_batches(records_in(table, reading), partial(table.rows.batch, table.header.cells))


class _Rows(Iterator[Row]):
    """The rows below the header. A regular expression splits the usual ones, and `csv` the rest."""

    def __init__(self, numbered: Lines, separator: str, width: int, part: Part, reading: Reading) -> None:
        self.source = numbered
        self.separator = separator
        self.width = width
        self.part = part
        self.reading = reading
        self.has_noted_quotes = False
        self.taken: list[tuple[int, str]] = []  # the lines of the row being read
        self.again: deque[tuple[int, str]] = deque()  # lines that were read ahead, and come before the source's next
        # The usual row has the header's width, and quotes only around cells. `csv` takes three times as long over it.
        cell = f'("(?:[^"]++|"")*+"|[^"\\n{re.escape(separator)}]*+)'
        self.usual = re.compile(re.escape(separator).join([cell] * width)).fullmatch

    def batch(self, names: list[str], _: Record) -> Batch | None:
        """The next rows, for as long as they leave no doubt."""
        from popvec.text.formats import table_kernels

        if self.again or self.separator.encode() not in table_kernels.SEPARATORS:
            return None
        data, spans, settings = self.source.ahead(), room_for_spans(self.width), self.reading.settings
        lines = np.empty(spans.shape[1], np.int64)
        count, size, line_count = table_kernels.find_csv_cells(data, ord(self.separator), settings.quotes, spans, lines)
        if not count:
            return None
        quoting = table_kernels.FROM_CSV if settings.quotes else table_kernels.AS_THEY_STAND

        def column(number: int) -> list[str]:
            cells = joined(data, spans[number : number + 1, :count], quoting)[:-1]
            return str(cells.data, errors="surrogateescape").split(END_OF_DOCUMENT.decode(errors="surrogateescape"))

        lines = lines[:count] + self.source.number + 1
        self.source.skip(size, line_count)
        text_columns = [names.index(find_field(name, names)) for name in self.reading.text_fields]
        fields = Columns(count, {name: partial(column, number) for number, name in enumerate(names)})
        return Batch(joined(data, spans[text_columns, :count], quoting), fields, lines.tolist())

    def __next__(self) -> Row:
        if self.again:
            first = self.again.popleft()
        else:
            first = next(self.source)
        number, line = first
        if '"' not in line or not self.reading.settings.quotes:
            return Row(number, line.split(self.separator))
        self.taken.clear()
        match = self.usual(line) or self.usual(self._until_quotes_pair(first))
        if match:
            return self._unless_swallowed(Row(number, list(map(_unquoted, match.groups()))), line)
        self._start_over()
        try:
            reader = csv.reader(self._lines(first), delimiter=self.separator, strict=True, skipinitialspace=True)
            return self._unless_swallowed(Row(number, next(reader)), line)
        except csv.Error as error:
            fault = _fault(line, self.separator, self.width, error)
            if fault:
                raise self.part.place(number).error(f"{fault}.") from error
            self._start_over()
            return Row(number, line.split(self.separator))

    def _unless_swallowed(self, row: Row, first_line: str) -> Row:
        """A quote that opens one row and happens to close in a later one would make a single row of them all.

        Prose has no tabs, so in a TSV those are rows. Prose does have commas, so in a CSV a few may well be one cell.
        """
        filled = [line for _, line in self.taken if line.strip()]
        if len(filled) < 2 or self.width < 2 or any(line.count(self.separator) != self.width - 1 for line in filled):
            return row
        if self.reading.settings.adapts and (self.separator == "\t" or len(filled) > _MOST_LINES_LIKE_ROWS):
            self._start_over()
            return Row(row.number, first_line.split(self.separator))
        if not self.has_noted_quotes:
            self.has_noted_quotes = True
            self.reading.progress.notice(
                f"{self.part.place(row.number)}: a quoted cell runs over {len(self.taken)} lines, each of which could "
                f"be a row. If the quotes in this file are only text, pass {option('quotes', False)}."
            )
        return row

    def _lines(self, item: tuple[int, str] | None) -> Iterator[str]:
        """This line and those after it. They are noted as taken, so that they can be put back."""
        while item:
            self.taken.append(item)
            yield item[1] + "\n"
            if self.again:
                item = self.again.popleft()
            else:
                item = next(self.source, None)

    def _until_quotes_pair(self, first: tuple[int, str]) -> str:
        """The text from this line to the first one that leaves no quote open."""
        gathered = []
        quotes = length = 0
        for line in self._lines(first):
            gathered.append(line)
            quotes += line.count('"')
            length += len(line)
            if quotes % 2 == 0 or length > _BULK:
                break
        return "".join(gathered)[:-1]

    def _start_over(self) -> None:
        """Put back the lines that were taken after the row's first."""
        self.again.extendleft(reversed(self.taken[1:]))
        self.taken.clear()


def _unquoted(cell: str) -> str:
    if cell[:1] != '"':
        return cell
    inside = cell[1:-1]
    if '"' in inside:
        return inside.replace('""', '"')
    return inside


def _fault(line: str, separator: str, width: int, error: csv.Error) -> str | None:
    """What is wrong with a line that `csv` refused, or None if it can be split as it stands.

    Tab-separated text is often written with no quoting, so there a quote that fits no rule is just text.
    """
    if separator == _NO_SEPARATOR and re.match(r'"[^"]*"[,;\t]"', line):
        return "the row has more cells than the header's one. Name each column"
    if separator in ("\t", _NO_SEPARATOR) and line.count(separator) == width - 1:
        return None
    if "limit" in str(error):
        return f"a cell has over {LONGEST_RECORD:,} characters. Close its quote, or cut it into several rows"
    return (
        'a quote is not closed, or text follows it. Put the whole cell in quotes, with each quote inside doubled ("")'
    )
