"""A table of words with numbers from the world, such as the share of women in each occupation."""

import os
from collections.abc import Mapping
from pathlib import Path

from popvec.base.errors import InputError
from popvec.base.paths import PathLike
from popvec.base.progress import counted, log, some_of
from popvec.text.metadata import table_rows
from popvec.text.numbers import number_in
from popvec.text.records import cell_text, find_field

_NO_FIGURE = ("", "na", "n/a", "nan", "-", "–", "..", "null")


def read_figures(source: PathLike | Mapping[str, float], column: str | None) -> tuple[str, dict[str, float]]:
    """The column's name, and each word's number. The words are in the first column that is not of numbers."""
    if not isinstance(source, str | os.PathLike):
        return column or "figure", {word: float(figure) for word, figure in source.items()}
    rows = [{name: cell_text(cell).strip() for name, cell in row.items()} for row in table_rows(Path(source), "utf-8")]
    names = [name for name in (rows[0] if rows else ()) if name and any(row.get(name) for row in rows)]
    numeric = [name for name in names if 2 * sum(number_in(row.get(name, "")) is not None for row in rows) > len(rows)]
    if not numeric or len(numeric) == len(names):
        raise InputError(f"{source} needs a header, a column of words and a column of numbers.")
    if any(number_in(name) is not None for name in numeric) and column is None and len(numeric) == 1:
        raise InputError(
            f"{source}: the first row holds the number {numeric[0]}. If it is data, put a header above it; "
            f"if it is the header, pass --column {numeric[0]}."
        )
    if column is None and len(numeric) > 1:
        raise InputError(f"{source} has several columns of numbers. Name one with --column: {some_of(numeric, 30)}.")
    try:
        column = find_field(column or numeric[0], names)
    except LookupError as error:
        raise InputError(f"{source}: {error}. Check --column.") from error
    label = next(name for name in names if name not in numeric)
    figures: dict[str, float] = {}
    blank = []
    for row in rows:
        word, cell = row.get(label, ""), row.get(column, "")
        if cell.lower() in _NO_FIGURE or not word:
            blank.append(word or cell)
        elif (figure := number_in(cell)) is None:
            raise InputError(f"{source}, row {word!r}: {cell!r} in column {column!r} is not a number. Mend it.")
        elif figures.setdefault(word, figure) != figure:
            raise InputError(f"{source} has two different figures for {word!r}. Keep one.")
    if blank:
        log.warning(
            "%s: left out %s without a word or a figure: %s.", source, counted(len(blank), "row"), some_of(blank)
        )
    return column, figures
