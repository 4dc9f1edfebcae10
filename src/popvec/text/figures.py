"""A table of words with numbers from the world, such as the share of women in each occupation."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from popvec.options.errors import InputError
from popvec.options.notices import warn
from popvec.options.paths import PathLike
from popvec.options.wording import counted, option, some_of
from popvec.text.fields.numbers import column_numbers, is_number
from popvec.text.fields.values import cell_text, find_field, means_missing
from popvec.text.formats.small_tables import table_records
from popvec.text.sources.parts import Place

_TOTALS = (
    "total",
    "totals",
    "grand total",
    "sum",
    "subtotal",
    "overall",
    "average",
    "gesamt",
    "summe",
    "totale",
    "合计",
)


class Figures(NamedTuple):
    """Each word's number, and the name of the column that held them."""

    column: str
    by_word: dict[str, float]


def read_figures(source: PathLike | Mapping[str, float], column: str | None) -> Figures:
    """The words are in the first column that is not of numbers."""
    if not isinstance(source, str | os.PathLike):
        return Figures(column or "figure", {word: float(figure) for word, figure in source.items()})
    places, rows = [], []
    for place, fields in table_records(Path(source)):
        places.append(place)
        rows.append({name: cell_text(cell).strip() for name, cell in fields.items()})
    word_column, column = _columns(Place(os.fspath(source)), rows, column)

    last_label = rows[-1].get(word_column, "")
    if last_label.lower().rstrip(":") in _TOTALS:
        warn(f"{places[-1]}: left out the closing row {last_label!r}, as a total and not a word.")
        rows.pop()
    words = [row.get(word_column, "") for row in rows]
    cells = [row.get(column, "") for row in rows]

    by_word: dict[str, float] = {}
    incomplete = []
    for place, word, cell, figure in zip(places, words, cells, column_numbers(cells, places)):
        if means_missing(cell) or not word:
            incomplete.append(word or cell)
        elif figure is None:
            raise place.error(f"{cell!r}, for {word!r} in the column {column!r}, is not a number. Mend it.")
        elif by_word.setdefault(word, figure) != figure:
            raise place.error(f"there are two different figures for {word!r}. Keep one.")
    if incomplete:
        left_out = counted(len(incomplete), "row")
        warn(f"{source}: left out {left_out} without a word or a figure: {some_of(incomplete)}.")
    return Figures(column, by_word)


def _columns(file: Place, rows: list[dict[str, str]], asked: str | None) -> tuple[str, str]:
    """The names of the column of words and of the column of figures."""
    header = dict.fromkeys(name for row in rows for name in row)
    names = [name for name in header if name and any(row.get(name) for row in rows)]
    numeric = [name for name in names if 2 * sum(is_number(row.get(name, "")) for row in rows) > len(rows)]
    if not numeric or len(numeric) == len(names):
        raise InputError(f"{file} needs a header, a column of words and a column of numbers.", path=file.name)
    if asked is None and len(numeric) > 1:
        raise file.error(
            f"there are several columns of numbers. Name one with {option('column')}: {some_of(numeric, 30)}."
        )
    if asked is None and is_number(numeric[0]):
        raise file.error(
            f"the first row holds the number {numeric[0]}. If it is data, put a header above it; if it is the header, "
            f"pass {option('column', numeric[0])}."
        )
    try:
        column = find_field(asked or numeric[0], names)
    except LookupError as error:
        raise file.error(f"{error}. Check {option('column')}.") from error
    return next(name for name in names if name not in numeric), column
