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
    # Line by line, so that a stray quote in a title cannot hide the header.
    tries = {
        s: [
            Row(n, [c.strip() for c in next(csv.reader([line[:65536]], delimiter=s, skipinitialspace=True), [])])
            for n, line in top
        ]
        for s in separators
    }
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

    while item := take():
        number, line = item
        if '"' not in line:
            yield Row(number, line.split(separator))
            continue
        taken.clear()
        try:
            yield Row(
                number, next(csv.reader(quoted_lines(item), delimiter=separator, strict=True, skipinitialspace=True))
            )
        except csv.Error as error:
            # Tab-separated text is often written with no quoting, so there a quote that fits no rule is text.
            if separator == _NO_SEPARATOR and re.match(r'"[^"]*"[,;\t]"', line):
                raise InputError(
                    f"{part.place(number)}: the row has more cells than the header's one. Name each column."
                ) from error
            if separator not in ("\t", _NO_SEPARATOR) or line.count(separator) != width - 1:
                cause = (
                    f"a cell has over {LONGEST_RECORD:,} characters"
                    if "limit" in str(error)
                    else "a quote is not closed, or text follows it"
                )
                raise InputError(
                    f'{part.place(number)}: {cause}. Put the whole cell in quotes, with each quote inside doubled ("").'
                ) from error
            again.extendleft(reversed(taken[1:]))
            yield Row(number, line.split(separator))
