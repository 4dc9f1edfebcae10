"""Results on standard output: JSON, a table on a terminal, or tab-separated lines in a pipe."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from popvec.base.progress import counted, some_of

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def say(message: str) -> None:
    print(message, file=sys.stderr)


def show_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, allow_nan=False))


def show_rows(rows: Sequence[Mapping[str, Any]], as_json: bool, columns: Sequence[str] | None = None) -> None:
    if as_json:
        show_json(rows)
    elif rows:
        names = columns or list(rows[0])
        _show_table(names, [[_value(row, name) for name in names] for row in rows], header=True)


def _value(row: Mapping[str, Any], name: str) -> Any:
    value = row.get(name)
    return f"{value:.0e}" if name == "p" and value and value < 5e-4 else value  # a p is never 0.000


def show_record(record: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        show_json(record)
    else:
        _show_table(["", ""], [[name, _cell(value)] for name, value in record.items()], header=False)


def _show_table(names: Sequence[str], rows: list[list[Any]], header: bool) -> None:
    if not sys.stdout.isatty():
        for row in [list(names), *rows] if header else rows:
            print("\t".join(map(_cell, row)))
        return
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, show_header=header, pad_edge=False)
    for name, column in zip(names, zip(*rows)):
        is_numeric = any(isinstance(value, int | float) for value in column)
        table.add_column(Text(name), justify="right" if is_numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))  # as Text, a word is never read as markup
    Console().print(table)


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}" if sys.stdout.isatty() else str(value)
    if isinstance(value, list | tuple):
        value = f"{counted(len(value), 'word')}: {some_of(list(value))}" if len(value) > 5 else ", ".join(value)
    return printable(str(value))


def printable(text: str) -> str:
    """Users' text must not drive the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
