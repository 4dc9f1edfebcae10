"""Laying a table out for a terminal of any width, without breaking a number or a word."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from popvec.options.notices import printable
from popvec.options.wording import counted, some_of
from popvec.results.tables import shown

_GAP = "  "
_INDENT = "    "


class Column(NamedTuple):
    """Numbers are set against the right edge."""

    heading: str
    cells: Sequence[str]
    is_numeric: bool

    @property
    def width(self) -> int:
        """In the terminal's columns."""
        return max(map(cell_len, [self.heading, *self.cells]))


def cell_len(text: str) -> int:
    """In the terminal's columns, of which a Chinese character takes two."""
    if text.isascii():
        return len(text)
    from rich import cells

    return cells.cell_len(text)


def short_cell(value: Any, column: str = "", groups_digits: bool = True) -> str:
    """A value of any kind, for people to read."""
    if type(value) is int and groups_digits and column not in ("period", "year"):
        return f"{value:,}"
    if isinstance(value, list | tuple) and len(value) > 5:
        value = f"{counted(len(value), 'word')}: {some_of(list(value))}"
    elif isinstance(value, list | tuple):
        value = ", ".join(value)
    return shown(value, column)


def table_lines(rows: Sequence[Mapping[str, Any]], width: int, has_header: bool = True) -> Iterator[str]:
    """The last columns, if they do not fit, go under each row with their headings."""
    if not rows:
        return
    columns = [
        Column(
            printable(name) if has_header else "",
            [short_cell(row[name], name) for row in rows],
            is_numeric=any(isinstance(row[name], int | float) for row in rows),
        )
        for name in rows[0]
    ]
    widths = [column.width for column in columns]
    fitting = len(columns)
    while has_header and fitting > 1 and sum(widths[:fitting]) + len(_GAP) * (fitting - 1) > width:
        fitting -= 1

    def aligned(cells: Sequence[str]) -> str:
        padded = []
        for cell, column, own_width in zip(cells[:fitting], columns, widths):
            padding = " " * (own_width - cell_len(cell))
            padded.append(padding + cell if column.is_numeric else cell + padding)
        return _GAP.join(padded).rstrip()

    if has_header:
        yield aligned([column.heading for column in columns])
    for row in zip(*(column.cells for column in columns)):
        yield aligned(row)
        yield from _lines_below(columns[fitting:], row[fitting:], width)


def _lines_below(columns: Sequence[Column], cells: Sequence[str], width: int) -> Iterator[str]:
    """Numbers share a line while there is room. Each text has its own."""
    lines: list[str] = []
    follows_number = False
    for column, cell in zip(columns, cells):
        item = f"{column.heading}: {cell}"
        if column.is_numeric and follows_number and cell_len(_INDENT + lines[-1] + _GAP + item) <= width:
            lines[-1] += _GAP + item
        else:
            lines.append(item)
        follows_number = column.is_numeric
    for line in lines:
        yield from textwrap.wrap(
            line,
            width,
            initial_indent=_INDENT,
            subsequent_indent=_INDENT + _GAP,
            break_long_words=False,
            break_on_hyphens=False,
        )
