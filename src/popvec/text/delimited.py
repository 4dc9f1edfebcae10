"""CSV and TSV, as spreadsheets save them and as scripts write them."""

import csv
import itertools
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from popvec.base.errors import InputError
from popvec.text.parts import Part, Reading
from popvec.text.records import LONGEST_RECORD
from popvec.text.streams import lines
from popvec.text.table import TOP_ROWS, Row, Table, find_header, has_rival

_SEPARATORS = {"csv": ",;\t|", "tsv": "\t,;|"}
_NO_SEPARATOR = "\x1f"  # a table of one column has none, so its commas are text


def delimited_tables(part: Part, reading: Reading, is_header: Callable[[list[str]], bool]) -> Iterator[Table]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    numbered = lines(part, reading, LONGEST_RECORD)
    top, filled = [], 0
    for number, line in numbered:
        top.append((number, line))
        if (filled := filled + bool(line.strip(",;\t| "))) == TOP_ROWS:
            break
    separators = _SEPARATORS[part.format]
    if top and (declared := re.fullmatch(r'"?sep=(.)"?', top[0][1], re.IGNORECASE)):  # Excel's own hint
        separators, top = declared[1], top[1:]
    tries = {separator: _top_rows(top, separator) for separator in separators}
    found = {s: header for s, rows in tries.items() if (header := find_header(rows, is_header))}
    if not found:
        if filled:
            yield Table(part.name, None, iter(max(tries.values(), key=lambda rows: _widest(rows[:3]))), part.place)
        return
    separator = max(found, key=lambda s: len(found[s].cells))
    header = found[separator]
    body = itertools.chain((item for item in top if item[0] > header.number), numbered)
    rows = _rows(body, separator if len(header.cells) > 1 else _NO_SEPARATOR, len(header.cells), part)
    yield Table(part.name, header, rows, part.place, has_rival(header, tries[separator]))


def _top_rows(top: list[tuple[int, str]], separator: str) -> list[Row]:
    """Line by line, so that a stray quote in a title cannot hide the header."""
    split = (next(csv.reader([line[:65536]], delimiter=separator, skipinitialspace=True), []) for _, line in top)
    return [Row(number, [cell.strip() for cell in cells]) for (number, _), cells in zip(top, split)]


def _widest(rows: list[Row]) -> int:
    return max(len(row.cells) for row in rows)


def _rows(numbered: Iterable[tuple[int, str]], separator: str, width: int, part: Part) -> Iterator[Row]:
    source, taken = iter(numbered), []
    again: deque[tuple[int, str]] = deque()

    def take() -> tuple[int, str] | None:
        return again.popleft() if again else next(source, None)

    def quoted_lines(first: tuple[int, str] | None) -> Iterator[str]:
        while first:
            taken.append(first)
            yield first[1] + "\n"
            first = take()

    def by_splitting(first: tuple[int, str]) -> list[str] | None:
        """The usual row, with its quotes in pairs and in their places. `csv` takes several times as long."""
        gathered, quotes, length = [], 0, 0
        for line in quoted_lines(first):
            gathered.append(line)
            quotes, length = quotes + line.count('"'), length + len(line)
            if quotes % 2 == 0 or length > LONGEST_RECORD:
                break
        return _split_quoted("".join(gathered)[:-1], separator) if quotes % 2 == 0 else None

    def start_over() -> None:
        again.extendleft(reversed(taken[1:]))
        taken.clear()

    while item := take():
        number, line = item
        taken.clear()
        if '"' not in line:
            cells: list[str] | None = line.split(separator)
        else:
            opens_a_cell = line.startswith('"') or line[line.index('"') - 1] == separator
            cells = by_splitting(item) if opens_a_cell else None
        if cells is None:
            start_over()
            try:
                cells = next(csv.reader(quoted_lines(item), delimiter=separator, strict=True, skipinitialspace=True))
            except csv.Error as error:
                if fault := _fault(line, separator, width, error):
                    raise InputError(f"{part.place(number)}: {fault}.") from error
                start_over()
                cells = line.split(separator)
        yield Row(number, cells)


def _split_quoted(row: str, separator: str) -> list[str] | None:
    """None if a quote stands anywhere but around a cell, or doubled inside one."""
    before, *pieces = row.split('"')
    cells, inside = before.split(separator)[:-1], []
    for number in range(0, len(pieces), 2):
        inside.append(pieces[number])
        after, is_last = pieces[number + 1], number + 2 == len(pieces)
        if not after and not is_last:
            continue
        if (after and after[0] != separator) or "\n" in after or not (is_last or after[-1] == separator):
            return None
        cells += ['"'.join(inside), *after.split(separator)[1 : None if is_last else -1]]
        inside = []
    return cells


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
