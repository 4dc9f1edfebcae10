"""Fields' names and values, compared as people mean them."""

import datetime
import functools
import math
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from popvec.options.wording import some_of

_MISSING = ("", "na", "n/a", "#n/a", "nan", "-", "–", ".", "..", "null", "0000-00-00", "0000-00-00 00:00:00")


def means_missing(cell: str) -> bool:
    """Whether a cell that should hold a number or a date is one of the usual ways to say that there is none."""
    cell = cell.strip().lower()
    return cell in _MISSING or (len(cell) == 2 and cell[0] == "." and "a" <= cell[1] <= "z")  # Stata's .a to .z


def is_blank(value: Any) -> bool:
    """None, or the NaN, NA or NaT that tables have for an empty cell."""
    return (
        value is None
        or type(value).__name__ in ("NAType", "NaTType")
        or (isinstance(value, float) and math.isnan(value))
    )


def cell_text(value: Any) -> str:
    """A value as a spreadsheet shows it."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if type(value) is int:
        return str(value)
    if is_blank(value):
        return ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def find_field(wanted: str, names: Iterable[str]) -> str:
    """The field of that name, or else the only one that differs in letter case or spaces around it."""
    names = list(names)
    if wanted in names:
        return wanted
    alike = [name for name in names if str(name).strip().casefold() == wanted.strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    if alike:
        raise LookupError(f"the fields {some_of(alike)} all match {wanted!r}. Name one exactly")
    listing = some_of([str(name)[:40] for name in names if name != ""], 30)
    raise LookupError(f"there is no field {wanted!r}. The fields are: {listing or 'none'}")


@functools.lru_cache(256)
def first_field(wanted: tuple[str, ...], names: tuple[str, ...]) -> str | None:
    """The first of the wanted fields that a record with these names has."""
    for name in wanted:
        with suppress(LookupError):
            return find_field(name, names)
    return None


def other_fields(fields: Mapping[str, Any], text_fields: Iterable[str]) -> dict[str, str]:
    """A record's fields as text, without those that hold its own text."""
    left_out = {name.strip().casefold() for name in text_fields}
    return {
        str(name): cell_text(value) for name, value in fields.items() if str(name).strip().casefold() not in left_out
    }


def value_key(value: object) -> str:
    """Values that differ only in letter case, accents' encoding or spaces around them are one value."""
    return unicodedata.normalize("NFC", cell_text(value)).strip().casefold()
