"""Numbers as people type them, with a decimal point or comma, marks between thousands, and a per cent sign."""

import math
import re
import unicodedata
from collections.abc import Sequence

from popvec.text.sources.parts import Place

_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_NUMBER_LIKE = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)
_THOUSANDS_GAP = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
# A locale for each decimal mark. Indian English groups by hundreds above a thousand.
_LOCALES = {".": ("en_US", "en_IN"), ",": ("de_DE",)}


class AmbiguousNumberError(ValueError):
    """A cell, such as 1,200, that is one number with a decimal point and another with a decimal comma."""

    def __init__(self, index: int, cell: str, values: Sequence[float]) -> None:
        readings = " or ".join(f"{value:g}" for value in sorted(values))
        super().__init__(f"{cell!r} is ambiguous: it could be {readings}")
        self.index = index


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    return bool(_readings(cell))


def numbers_in(cells: Sequence[str]) -> list[float | None]:
    """A column's numbers, and None for any other cell. Cells that allow one decimal mark only decide for the rest."""
    readings = [_readings(cell) for cell in cells]
    marks_shown = {mark for reading in readings if len(reading) == 1 for mark in reading}
    # 1.250 is a decimal among small numbers, but beside 950 it may well be over a thousand.
    has_hundreds = any(re.fullmatch(r"\s*[-+]?\d{3}\s*", cell) for cell in cells)
    numbers: list[float | None] = []
    for index, (cell, reading) in enumerate(zip(cells, readings)):
        values = set(reading.values())
        if len(values) < 2:
            numbers.append(min(values, default=None))
        elif len(marks_shown) == 1:
            numbers.append(reading[min(marks_shown)])
        elif "," not in cell and not has_hundreds:
            numbers.append(reading["."])
        else:
            raise AmbiguousNumberError(index, cell, list(values))
    return numbers


def column_numbers(cells: Sequence[str], places: Sequence[Place]) -> list[float | None]:
    """Like `numbers_in`, with an error that says where an ambiguous cell stands."""
    try:
        return numbers_in(cells)
    except AmbiguousNumberError as error:
        raise places[error.index].error(
            f"{error}. Write the numbers without marks between thousands, and decimals with a point."
        ) from None


def _readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes sense of it."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").strip().removesuffix("%").rstrip()
    text = _THOUSANDS_GAP.sub("", text)
    if not _NUMBER_LIKE.fullmatch(text):
        return {}
    readings = {}
    for decimal_mark, thousands_mark in (".,", ",."):
        if thousands_mark in text:
            value = _with_thousands(text, decimal_mark)
        else:
            value = _without_thousands(text.replace(decimal_mark, "."))
        if math.isfinite(value):
            readings[decimal_mark] = value
    return readings


def _without_thousands(text: str) -> float:
    if _PLAIN.fullmatch(text):
        return float(text)
    return math.nan


def _with_thousands(text: str, decimal_mark: str) -> float:
    """Babel's strict parser takes only groups of the sizes that the locale writes."""
    from babel.numbers import NumberFormatError, parse_decimal

    whole_part, _, decimals = text.lstrip("+").partition(decimal_mark)
    if re.search(r"[.,]\d{3}$", whole_part) and (decimals.isdigit() or not decimals):
        for locale in _LOCALES[decimal_mark]:
            try:
                return float(f"{parse_decimal(whole_part, locale, strict=True)}.{decimals}")
            except NumberFormatError:
                continue
    return math.nan
