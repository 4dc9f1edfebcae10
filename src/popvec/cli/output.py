"""Results on standard output: JSON, a table on a terminal, or tab-separated lines in a pipe."""

import json
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from popvec.base.progress import counted, some_of
from popvec.base.terminal import printable
from popvec.results.tables import shown
from popvec.space.answers import Neighbours

_UNESCAPED_CONTROL = re.compile(r"[\x7f-\x9f]")  # JSON escapes the others


def show_json(value: Any) -> None:
    """Print one JSON value."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    print(_UNESCAPED_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def show_text(text: str) -> None:
    """Print the contents of a file. They go to a pipe as they are, and to a terminal without control characters."""
    if sys.stdout.isatty():
        text = "\n".join(map(printable, text.split("\n")))
    sys.stdout.write(text)


def show_rows(rows: Sequence[Mapping[str, Any]], as_json: bool, columns: Sequence[str] | None = None) -> None:
    """A table of some of the rows' fields, or JSON with all of them."""
    if as_json:
        show_json(rows)
    elif rows:
        names = list(columns or rows[0])
        _show_table(names, [[row.get(name) for name in names] for row in rows], has_header=True)


def show_filled(rows: Sequence[Mapping[str, Any]], as_json: bool, columns: Sequence[str] | None = None) -> None:
    """Like `show_rows`, without the columns that hold nothing."""
    names = columns or dict.fromkeys(name for row in rows for name in row)
    show_rows(rows, as_json, [name for name in names if any(row.get(name) is not None for row in rows)])


def show_record(record: Mapping[str, Any], as_json: bool) -> None:
    """A line for each field."""
    if as_json:
        show_json(record)
    else:
        _show_table(["", ""], [[name, _cell(value)] for name, value in record.items()], has_header=False)


def show_neighbours(neighbours: Neighbours, as_json: bool) -> None:
    """Words with their scores."""
    rows = [neighbour._asdict() for neighbour in neighbours]
    if neighbours.from_spelling:
        rows = [row | {"from_spelling": neighbours.from_spelling} for row in rows]
    show_rows(rows, as_json, ["word", "score"])


def show_passages(heading: str, passages: Iterable[Mapping[str, Any]]) -> None:
    """Passages with their sources, if there are any."""
    lines = [f"  {passage['text']} [{passage['source']}]" for passage in passages]
    if lines:
        print("", *map(printable, [f"{heading}:", *lines]), sep="\n")


def _show_table(names: list[str], rows: list[list[Any]], has_header: bool) -> None:
    headings = list(map(printable, names))
    cells = [[_cell(value, name) for value, name in zip(row, names)] for row in rows]
    if not sys.stdout.isatty():
        if has_header:
            print("\t".join(headings))
        for row in cells:
            print("\t".join(row))
        return

    from popvec.cli.terminal_table import Column, table_lines

    columns = [
        Column(heading, column_cells, is_numeric=any(isinstance(value, int | float) for value in values))
        for heading, column_cells, values in zip(headings, zip(*cells), zip(*rows))
    ]
    for line in table_lines(columns, shutil.get_terminal_size().columns, has_header):
        print(line)


def _cell(value: Any, column: str = "") -> str:
    if type(value) is int and sys.stdout.isatty() and column != "period":
        return f"{value:,}"
    if isinstance(value, list | tuple) and len(value) > 5:
        value = f"{counted(len(value), 'word')}: {some_of(list(value))}"
    elif isinstance(value, list | tuple):
        value = ", ".join(value)
    return shown(value, column)
