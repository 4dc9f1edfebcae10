"""Dates as people write them. A date is read as the span of days that it may mean, so nothing is guessed."""

import datetime
import re
import unicodedata
import warnings
from typing import NamedTuple

Day = tuple[int, int, int]  # year, month and day; unlike datetime's, the year may be before the common era

_YEAR = re.compile(r"(-?\d{1,4})(?:[.,]0{1,2})?|(\d)[ ,.'’](\d{3})|(\d{4})[.,]\d+")  # as spreadsheets show one
_YEAR_WITH_ERA = re.compile(r"(?:(?:c|ca|circa)\.?\s*)?(\d{1,4})\s*(b\.?c\.?(?:e\.?)?|a\.?d\.?|c\.?e\.?)", re.I)
_WITHOUT_SEPARATORS = re.compile(r"[12]\d{3}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:T?\d{6}Z?)?")
_TIME = re.compile(
    r"(?:T|(?<![\d:]))\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s*(?:[a-z]{1,4}\s*)?[+-]\d\d:?\d\d\b)?", re.I
)


class DateSpan(NamedTuple):
    """The first and last day that a date may mean. Both are in one year."""

    earliest: Day
    latest: Day

    @classmethod
    def of_year(cls, year: int) -> "DateSpan":
        """All of a year."""
        return cls((year, 1, 1), (year, 12, 31))


def year_of(written: str) -> int:
    """A date's year, for which the order of day and month never matters. Raises ValueError with the cause."""
    text = _cleaned(written)
    alone = _YEAR.fullmatch(text)
    if alone:
        return int("".join(filter(None, alone.groups())))
    with_era = _YEAR_WITH_ERA.fullmatch(text)
    if with_era:
        is_before_common_era = with_era[2].lower().startswith("b")
        if is_before_common_era:
            return -int(with_era[1])
        return int(with_era[1])
    if _WITHOUT_SEPARATORS.fullmatch(text):
        return int(text[:4])
    if re.fullmatch(r"\d{5,}(\.\d+)?", text):
        raise ValueError("could be a count of days or of seconds, or a date without separators")
    if not re.search(r"\d", text):
        raise ValueError("is not a date")

    # A parser would guess a century, or take 1850-1855 for a year and a time zone. This also serves any language.
    years = {int(year) for year in re.findall(r"(?<!\d)\d{4}(?!\d)", _TIME.sub(" ", text))}
    if len(years) > 1:
        raise ValueError("is ambiguous: it holds several years")
    if not years:
        raise ValueError("is ambiguous: it has no year of four digits")
    return years.pop()


def date_span(written: str) -> DateSpan:
    """What dateutil reads in a date, in either order of day and month. If it reads nothing, the whole year."""
    from dateutil import parser

    text = _cleaned(written)
    year = year_of(written)
    if _YEAR.fullmatch(text):
        return DateSpan.of_year(year)
    orders = [False, True]
    if text.startswith(f"{year:04}"):  # no one writes year, day, month
        orders = [False]
    try:
        with warnings.catch_warnings(action="ignore"):  # about time zones, which are not used
            readings = [
                parser.parse(text, default=datetime.datetime(year, month, day), dayfirst=day_first)
                for day_first in orders
                for month, day in ((1, 1), (12, 31))  # these stand in for what the date leaves out
            ]
    except (ValueError, OverflowError):
        return DateSpan.of_year(year)
    days = [(year, reading.month, reading.day) for reading in readings]
    return DateSpan(min(days), max(days))


def _cleaned(written: str) -> str:
    return unicodedata.normalize("NFKC", written).replace("−", "-").strip().lstrip("'")
