"""Which of a corpus's fields suit which box of a form."""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from popvec.corpus import periods
from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT, Column, names_codes
from popvec.corpus.divisions import MOST_LABELS
from popvec.design.sources import names_sources
from popvec.explorer.reader import Reader
from popvec.options.errors import InputError
from popvec.options.notices import warn
from popvec.text.fields.numbers import is_number
from popvec.text.fields.values import means_missing

_MOST_LISTED_VALUES = 1000
_FEW_MOMENTS = 3
_FEW_TEXTS = 50  # among so few, a field with a value for each may well be the author
_ADDRESS_OR_DIGEST = re.compile(r"\w+://.*|[0-9a-f-]{24,}", re.IGNORECASE)
_USUAL_GROUPS = re.compile("part(y|ei|i)|group|side|gender|sex|author", re.IGNORECASE)
_OF_FILES = ("file", "folder")
_YEARS_IN_A_PERIOD = (1, 2, 5, 10, 20, 25, 50, 100, 500)
_PERIODS_IN_A_YEAR = {"day": 366, "week": 53, "month": 12, "quarter": 4}


class Fields:
    """`dates` is the field of dates that views take unless they are told another. `writers` names who wrote."""

    def __init__(self, text: Collection, reader: Reader, named_dates: str | None) -> None:
        self._text = text
        named = [text.column(named_dates).required("by").name] if named_dates else []
        self._times: dict[str, Any] = {}
        for name in dict.fromkeys([*named, *periods.time_fields(text)]):
            try:
                self._times[name] = periods.times(text.column(name), exactly=True)
            except InputError as error:
                if name in named:
                    raise
                warn(f"{name} cannot serve as dates. {error}")
        # One date, such as the day on which a file was made, divides nothing.
        self._times = {name: times for name, times in self._times.items() if name in named or _vary(times)}
        self.dates = next(iter(self._times), None)
        sources = [column.name for column in text.other_columns if names_sources(column.name)]
        self.writers = min(sources, key=names_codes, default=None)
        self._categories = sorted(
            (column for column in text.other_columns if column.name not in self._times and _sorts(column, reader)),
            key=lambda column: (column.name in _OF_FILES, not _USUAL_GROUPS.search(column.name), len(column.values)),
        )

    def for_forms(self) -> dict[str, Any]:
        """The fields that suit each kind of box, the likeliest first; and what each field offers in its turn."""
        categories, dates = [it.name for it in self._categories if not _is_measure(it)], list(self._times)
        numbers = [column.name for column in self._categories if _is_measure(column)]
        groups = [it.name for it in self._categories if len(it.values) <= MOST_LABELS and it.name not in numbers]
        several = [name for name in [*groups, *dates, *numbers] if name != "file"]
        return {
            "suited": {
                "groups field": groups,
                "dates field": dates,
                "field": [*groups, *dates, *numbers],
                "two fields": [*groups, *dates, *numbers],
                "fields": list(dict.fromkeys(several)),
                "part field": categories,
                "unit": [*categories, "document"],
            },
            "values": {column.name: self._values(column) for column in self._categories},
            "lengths": {name: _lengths(times) for name, times in self._times.items()},
            "moments": _moments(self._text.column(self.dates)) if self.dates else [],
        }

    def _values(self, column: Column) -> list[tuple[str, int]] | None:
        """Each with its number of documents, the largest first. None if they are too many to list."""
        if len(column.values) > _MOST_LISTED_VALUES:
            return None
        codes = column.codes[(column.codes != ABSENT) & (self._text.lengths > 0)]
        sized = zip(column.values, np.bincount(codes, minlength=len(column.values)).tolist())
        return sorted((pair for pair in sized if pair[1] and not means_missing(pair[0])), key=lambda pair: -pair[1])


def _sorts(column: Column, reader: Reader) -> bool:
    """Whether a field sorts the texts into kinds, unlike an address, a checksum or a title."""
    if len(column.values) < 2 or column.name in _OF_FILES:
        return len(column.values) > 1
    if all(map(_ADDRESS_OR_DIGEST.fullmatch, column.values[:20])):
        return False
    if len(column.values) <= _FEW_TEXTS or _is_measure(column):
        return True
    return not 0.9 * len(reader) <= len(column.values) <= len(reader)


def _vary(times: Any) -> bool:
    return bool(np.nanmin(times) < np.nanmax(times))


def _is_measure(column: Column) -> bool:
    """Whether it holds numbers that are neither ids nor a few codes."""
    are_numbers = all(is_number(value) or means_missing(value) for value in column.values[:50])
    return are_numbers and len(column.values) > _FEW_TEXTS and not column.name.lower().endswith("id")


def _lengths(times: Any) -> list[tuple[str, str]]:
    """The periods that cut these dates into neither one nor too many, each with its label."""
    first, last = float(np.nanmin(times)), float(np.nanmax(times))
    lengths = []
    if np.nanmax(times % 1) > 0:
        short = {name: count * (last - first) for name, count in _PERIODS_IN_A_YEAR.items()}
        lengths = [(name, f"A {name}") for name, periods in short.items() if 1 <= periods < MOST_LABELS - 1]
    for years in _YEARS_IN_A_PERIOD:
        if 1 <= (int(last) - int(first)) // years < MOST_LABELS:
            lengths.append((str(years), f"{years} years" if years > 1 else "A year"))
    return lengths


def _moments(column: Column) -> list[str]:
    """Where a part of the corpus may begin and end: at its years or, if those are few, at its months or days."""
    moments = [f"{year:.0f}" for year in np.unique(periods.years(column)) if not np.isnan(year)]
    for length in ("month", "day") if periods.holds_dates(column) else ():
        if len(moments) <= _FEW_MOMENTS:
            with suppress(InputError):  # some date is not so exact
                short = periods.periods_of(column, length)
                moments = [short.name(int(number)) for number in np.unique(short.numbers) if not np.isnan(number)]
    return moments
