"""A field of dates, and the periods into which it is cut: so many years, or quarters, months, weeks or days."""

import datetime
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT, Column
from popvec.options.errors import InputError
from popvec.options.wording import option, some_of
from popvec.runtime.arrays import Array
from popvec.text.fields.dates import NAMES_A_TIME, is_unix_time, readings, settled_order, year_of
from popvec.text.fields.numbers import is_number
from popvec.text.fields.values import means_missing

Length = int | str  # years, or one of SHORT_PERIODS

USUAL_PERIODS = 12
_ROUND_YEARS = (1, 2, 5, 10, 20, 25, 50, 100, 200, 500, 1000)
ROUND_WIDTHS = [step * 10.0**power for power in range(-3, 12) for step in (1, 2, 5)]
_TIME_NAMES = re.compile(r"year|date|time|decade|period|jahr|ann[ée]e|año", re.IGNORECASE)
_WITH_AN_HOUR = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d")
_DATE_FIELDS = ("date", "year", "created_at", "created_utc", "timestamp")
_SAMPLED_VALUES = 200


class _ShortPeriod(NamedTuple):
    """A day's period as a number, that number's first day, and the period's name from that day."""

    number: Callable[[datetime.date], int]
    first_day: Callable[[int], datetime.date]
    name: Callable[[datetime.date], str]


def _months(count: int, name: Callable[[datetime.date], str]) -> _ShortPeriod:
    return _ShortPeriod(
        lambda day: (12 * day.year + day.month - 1) // count,
        lambda number: datetime.date(number * count // 12, number * count % 12 + 1, 1),
        name,
    )


SHORT_PERIODS = {
    "day": _ShortPeriod(datetime.date.toordinal, datetime.date.fromordinal, datetime.date.isoformat),
    "week": _ShortPeriod(  # ISO 8601's, from Monday
        lambda day: (day.toordinal() - 1) // 7,
        lambda number: datetime.date.fromordinal(7 * number + 1),
        lambda day: "{:04}-W{:02}".format(*day.isocalendar()),
    ),
    "month": _months(1, lambda day: day.isoformat()[:7]),
    "quarter": _months(3, lambda day: f"{day.year:04}-Q{day.month // 3 + 1}"),
}


class Periods(NamedTuple):
    """`numbers` has the period of each of a column's values, or NaN. One of years is numbered by its first year."""

    length: Length
    numbers: Array

    def label(self, number: int) -> int | str:
        """The first year of a period of years, and the name of a shorter one."""
        return number if isinstance(self.length, int) else self.name(number)

    def name(self, number: int) -> str:
        """Such as 1900-1924, 2020-Q1, 2020-03, 2020-W11 or 2020-03-14."""
        if isinstance(self.length, str):
            kind = SHORT_PERIODS[self.length]
            return kind.name(kind.first_day(number))
        if self.length == 1:
            return str(number)
        return f"{number}{' to ' if number < 0 else '-'}{number + self.length - 1}"

    def time(self, number: int) -> float:
        """In years, for a plot."""
        if isinstance(self.length, str):
            return _in_years(SHORT_PERIODS[self.length].first_day(number))
        return number + (self.length - 1) / 2


def periods_of(column: Column, length: Length | None, start: int | None = None, most: int = USUAL_PERIODS) -> Periods:
    """Without a `length`, they are the shortest round ones, such as months or decades, of which there are `most`."""
    if isinstance(length, str):
        return _short_periods(column, length, _days(column))
    year = years(column)
    if length is None and start is None and (short := _usual_short_periods(column, year, most)):
        return short
    if length is None:
        length, start = int(round_width(year, most, _ROUND_YEARS)), start or 0
    origin = np.nanmin(year) if start is None else start
    return Periods(length, (year - origin) // length * length + origin)


def round_width(numbers: Array, most_bins: int, widths: Sequence[float]) -> float:
    """The narrowest of these widths that cuts the numbers into so many bins at most."""
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    return next((width for width in widths if high // width - low // width < most_bins), widths[-1])


def years(column: Column) -> Array:
    """The year of each of the column's values. It is NaN for "NA" and the like, and for one that no record has."""
    found, used = np.full(len(column.values), np.nan), _used(column)
    for code in used:
        try:
            found[code] = year_of(column.values[code])
        except ValueError as error:
            raise _bad_date(column, code, str(error), "Write a year, or a date with its year in full") from None
    for code in np.flatnonzero((found >= 0) & (found < 100) & np.any(found >= 1500)).tolist():
        raise _bad_date(column, code, "is ambiguous among years of four digits", "Write the year in full")
    if used and all(_WITH_AN_HOUR.fullmatch(column.values[code]) for code in used):
        raise _bad_date(column, used[0], "could be a Unix time, or a date and an hour", "Write the dates")
    return found


def times(column: Column, exactly: bool = False) -> Array:
    """Each value as a number of years: its year alone, unless the dates lie within a few or are wanted `exactly`."""
    year = years(column)
    if exactly or np.nanmax(year) - np.nanmin(year) < USUAL_PERIODS / 4:
        try:
            for code, (first, _) in _days(column).items():
                year[code] = _in_years(first)
        except InputError:  # their years are clear, and that will do
            pass
    return year


def holds_times(column: Column) -> bool:
    """Whether a field's values are dates or years. Other numbers, which may be ids, are not."""
    return _are_times(column.name, column.values[:_SAMPLED_VALUES])


def holds_dates(column: Column) -> bool:
    """Whether they say more than a year."""
    given = [value for value in column.values[:_SAMPLED_VALUES] if not means_missing(value)]
    return holds_times(column) and not all(is_number(value) and len(value.strip()) < len("19991231") for value in given)


def time_fields(collection: Collection) -> list[str]:
    """The fields that hold dates or years, the likeliest to be the date of writing first."""
    names = [
        name
        for name, field in collection.text.fields.items()
        if name not in ("file", "folder")
        and _are_times(name, [field.values[at] for at in range(min(len(field.values), _SAMPLED_VALUES))])
    ]
    return sorted(names, key=lambda name: [*_DATE_FIELDS, name.lower()].index(name.lower()))


def field_of_dates(collection: Collection) -> str:
    """For a study that needs one and was not told which."""
    names = time_fields(collection)
    if len(names) == 1 or (names and names[0].lower() in _DATE_FIELDS):
        return names[0]
    there_are = f"It could be {some_of(names)}" if names else f"Plain files get one from {option('metadata')}"
    raise InputError(f"Give {option('by')}, the field of years or dates. {there_are}.", option="by")


def readable(value: str) -> str:
    """A date as it is written, but a Unix time as its day."""
    return datetime.date(*readings(value)[0].earliest).isoformat() if is_unix_time(value) else value


def is_date(value: str) -> bool:
    """A date begins with a digit, or has a day too. "Smith 1999" and "batch-2020" are names."""
    if is_number(value) or not (value[0].isdigit() or len(re.findall(r"\d+", value)) > 1):
        return False
    try:
        year_of(value)
    except ValueError:
        return False
    return True


def _are_times(name: str, values: Sequence[str]) -> bool:
    given = [value.strip() for value in values if not means_missing(value)]
    if given and all(map(is_unix_time, given)):
        return bool(NAMES_A_TIME.search(name))
    if all(value.isdecimal() for value in given):
        if (
            given
            and _TIME_NAMES.search(name)
            and all(re.fullmatch(r"[12]\d{3}[01]\d[0-3]\d", value) for value in given)
        ):
            return True
        earliest = 0 if _TIME_NAMES.search(name) else 1400
        return bool(given) and all(len(value) <= 4 and earliest <= int(value) <= 2100 for value in given)
    if not _TIME_NAMES.search(name):  # a name such as 1790-Washington begins like a date
        return 2 * sum(is_date(value) and not re.search(r"[^\W\d]{4}", value) for value in given) > len(given)
    return 2 * sum(map(is_date, given)) > len(given)


_Days = dict[int, tuple[datetime.date, datetime.date]]  # the first and last day that a value may mean, by its code


def _usual_short_periods(column: Column, year: Array, most: int) -> Periods | None:
    """None if the dates call for years."""
    span = np.nanmax(year) - np.nanmin(year)
    if span > most / 4 or not holds_dates(column):
        return None
    try:
        days = _days(column)
    except InputError:
        if span:
            return None
        raise
    first, last = min(days.values())[0], max(days.values())[1]
    for length, kind in SHORT_PERIODS.items():
        is_exact_enough = all(kind.number(earliest) == kind.number(latest) for earliest, latest in set(days.values()))
        if kind.number(last) - kind.number(first) < most and is_exact_enough:
            return _short_periods(column, length, days)
    return None


def _short_periods(column: Column, length: str, days: _Days) -> Periods:
    numbers, kind = np.full(len(column.values), np.nan), SHORT_PERIODS[length]
    for code, (first, last) in days.items():
        numbers[code] = kind.number(first)
        if numbers[code] != kind.number(last):
            remedy = f"Take a longer {option('period')}, or write it in full"
            raise _bad_date(column, code, f"does not say which {length} it lies in", remedy)
    return Periods(length, numbers)


def _days(column: Column) -> _Days:
    """Whether the day or the month comes first is settled by the dates that can be read in one way only."""
    years(column)
    used = _used(column)
    examples = {settled_order(column.values[code]): code for code in used}
    if 0 in examples and 1 in examples:
        other = column.values[examples[0]]
        raise _bad_date(column, examples[1], f"has its day first, and {other!r} its month", "Write them alike")
    days = {}
    for code in used:
        month_first, day_first = readings(column.values[code])
        if month_first != day_first and 0 not in examples and 1 not in examples:
            problem = "could have its day or its month first, and no other date there shows which"
            raise _bad_date(column, code, problem, "Write the dates")
        first, last = day_first if 1 in examples else month_first
        if first[0] < datetime.MINYEAR:
            raise _bad_date(column, code, "has no days here", f"Give {option('period')} in years, or write a date")
        days[code] = datetime.date(*first), datetime.date(*last)
    return days


def _used(column: Column) -> list[int]:
    codes = np.flatnonzero(np.bincount(column.codes[column.codes != ABSENT])).tolist()
    return [code for code in codes if not means_missing(column.values[code])]


def _in_years(day: datetime.date) -> float:
    return day.year + (day.timetuple().tm_yday - 1) / 366


def _bad_date(column: Column, code: int, problem: str, remedy: str) -> InputError:
    return column.first_places[code].error(
        f"{column.values[code][:60]!r} in the field {column.name!r} {problem}. {remedy}, like 1999-12-31."
    )
