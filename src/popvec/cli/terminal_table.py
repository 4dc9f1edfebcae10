"""Laying a table out for a terminal of any width, without breaking a number or a word."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len  # a Chinese character takes two columns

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


def table_lines(columns: Sequence[Column], width: int, has_header: bool) -> Iterator[str]:
    """The last columns, if they do not fit, go under each row with their headings."""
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
