"""CSV and TSV, as spreadsheets save them and as scripts write them."""

import csv
import itertools
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator

from popvec.text.fields.values import find_field
from popvec.text.formats.records import LONGEST_RECORD, record_chunks
from popvec.text.formats.table import TOP_ROWS, Row, Table, find_header, has_rival, header_test, table_records
from popvec.text.sources.parts import Part, Reading
from popvec.text.sources.streams import lines
from popvec.text.tokens.tokenise import END_OF_DOCUMENT, Chunk

_SEPARATORS = {"csv": ",;\t|", "tsv": "\t,;|"}
_BULK = 1 << 18  # characters
_NO_SEPARATOR = "\x1f"  # a table of one column has none, so its commas are text


def delimited_tables(part: Part, reading: Reading, is_header: Callable[[list[str]], bool]) -> Iterator[Table]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    numbered = lines(part, reading, LONGEST_RECORD)
    top, filled = [], 0
    for number, line in numbered:
        top.append((number, line))
        if (filled := filled + bool(line.strip(",;\t| "))) == TOP_ROWS:
            break
    separators = _SEPARATORS.get(part.format, _SEPARATORS["csv"])
    if top and (declared := re.fullmatch(r'"?sep=(.)"?', top[0][1], re.IGNORECASE)):  # Excel's own hint
        separators, top = declared[1], top[1:]
    tries = {separator: _top_rows(top, separator) for separator in separators}
    found = {s: header for s, rows in tries.items() if (header := find_header(rows, is_header))}
    if not found:
        if filled:
            yield Table(part.name, None, iter(max(tries.values(), key=_regularity)), part.place)
        return
    separator = _likeliest_separator(found, tries, part)
    header = found[separator]
    body = itertools.chain((item for item in top if item[0] > header.number), numbered)
    rows = _Rows(body, separator if len(header.cells) > 1 else _NO_SEPARATOR, len(header.cells), part)
    yield Table(part.name, header, rows, part.place, has_rival(header, tries[separator]))


def split_line(line: str, separator: str) -> list[str]:
    """One line's cells, without quotes or spaces around them. A space as separator stands for any white space."""
    if separator == " ":
        line = " ".join(line.split())
    cells = line.split(separator)
    if '"' in line and len(line) < csv.field_size_limit():
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=separator != " "))
    return [cell.strip() for cell in cells]


def _top_rows(top: list[tuple[int, str]], separator: str) -> list[Row]:
    """Line by line, so that a stray quote in a title cannot hide the header."""
    return [Row(number, split_line(line[:65536], separator)) for number, line in top]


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


def _regularity(rows: list[Row]) -> tuple[int, int]:
    """How many rows have the commonest width above one, and that width. Commas in prose give no such thing."""
    return max(
        ((times, width) for width, times in Counter(len(row.cells) for row in rows).items() if width > 1),
        default=(0, 1),
    )


def delimited_chunks(part: Part, reading: Reading) -> Iterator[Chunk]:
    """The text alone. Where it can, this takes rows in bulk and makes no records of them."""
    tables = list(delimited_tables(part, reading, header_test(reading.settings.field)))
    records = table_records(lambda *_: iter(tables), part, reading)
    for record in records:  # the first has checked the header
        yield from record_chunks([record], reading)
        rows, header = tables[0].rows, tables[0].header
        assert isinstance(rows, _Rows) and header
        columns = [header.cells.index(find_field(name, header.cells)) for name in reading.settings.field]
        while texts := rows.usual_texts(columns):
            yield Chunk(END_OF_DOCUMENT.join([*texts, b""]))


class _Rows(Iterator[Row]):
    def __init__(self, numbered: Iterable[tuple[int, str]], separator: str, width: int, part: Part) -> None:
        self.source, self.separator, self.width, self.part = iter(numbered), separator, width, part
        self.taken: list[tuple[int, str]] = []  # the lines of the row being read
        self.again: deque[tuple[int, str]] = deque()
        # The usual row has the header's width, and quotes only around cells. `csv` takes three times as long over it.
        cell = f'("(?:[^"]++|"")*+"|[^"\\n{re.escape(separator)}]*+)'
        self.usual = re.compile(re.escape(separator).join([cell] * width)).fullmatch

    def usual_texts(self, columns: list[int]) -> list[bytes]:
        """These columns' text in the next rows, for as long as each is a usual row on one short line."""
        texts, size = [], 0
        for item in () if self.again else self.source:
            if len(item[1]) > _BULK or not (match := self.usual(item[1])) or not (first := match[columns[0] + 1]):
                self.again.append(item)
                break
            text = _unquoted(first) if len(columns) == 1 else "\n".join(_unquoted(match[n + 1]) for n in columns)
            texts.append(text.encode("utf-8", "replace"))
            if (size := size + len(text) + 1) > _BULK:
                break
        return texts

    def __next__(self) -> Row:
        number, line = first = self.again.popleft() if self.again else next(self.source)
        if '"' not in line:
            return Row(number, line.split(self.separator))
        self.taken.clear()
        if match := self.usual(line) or self.usual(self._until_quotes_pair(first)):
            return Row(number, list(map(_unquoted, match.groups())))
        self._start_over()
        try:
            return Row(
                number,
                next(csv.reader(self._lines(first), delimiter=self.separator, strict=True, skipinitialspace=True)),
            )
        except csv.Error as error:
            if fault := _fault(line, self.separator, self.width, error):
                raise self.part.place(number).error(f"{fault}.") from error
            self._start_over()
            return Row(number, line.split(self.separator))

    def _lines(self, item: tuple[int, str] | None) -> Iterator[str]:
        while item:
            self.taken.append(item)
            yield item[1] + "\n"
            item = self.again.popleft() if self.again else next(self.source, None)

    def _until_quotes_pair(self, first: tuple[int, str]) -> str:
        gathered, quotes, length = [], 0, 0
        for line in self._lines(first):
            gathered.append(line)
            quotes, length = quotes + line.count('"'), length + len(line)
            if quotes % 2 == 0 or length > _BULK:
                break
        return "".join(gathered)[:-1]

    def _start_over(self) -> None:
        self.again.extendleft(reversed(self.taken[1:]))
        self.taken.clear()


def _unquoted(cell: str) -> str:
    if cell[:1] != '"':
        return cell
    inside = cell[1:-1]
    return inside.replace('""', '"') if '"' in inside else inside


def _fault(line: str, separator: str, width: int, error: csv.Error) -> str | None:
    """Tab-separated text is often written with no quoting, so there a quote that fits no rule is just text."""
    if separator == _NO_SEPARATOR and re.match(r'"[^"]*"[,;\t]"', line):
        return "the row has more cells than the header's one. Name each column"
    if separator in ("\t", _NO_SEPARATOR) and line.count(separator) == width - 1:
        return None
    if "limit" in str(error):
        return f"a cell has over {LONGEST_RECORD:,} characters. Close its quote, or cut it into several rows"
    return (
        'a quote is not closed, or text follows it. Put the whole cell in quotes, with each quote inside doubled ("")'
    )
