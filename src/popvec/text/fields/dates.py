"""Dates as people write them. A date is read as the span of days that it may mean, so nothing is guessed."""

import calendar
import datetime
import functools
import re
import time
import unicodedata
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

Day = tuple[int, int, int]  # year, month and day; unlike datetime's, the year may be before the common era

_YEAR = re.compile(r"(-?\d{1,4})(?:[.,]0{1,2})?|(\d)[ ,.'’](\d{3})|(\d{4})[.,]\d+")  # as spreadsheets show one
_YEAR_WITH_ERA = re.compile(r"(?:(?:c|ca|circa)\.?\s*)?(\d{1,4})\s*(b\.?c\.?(?:e\.?)?|a\.?d\.?|c\.?e\.?)", re.I)
_WITHOUT_SEPARATORS = re.compile(r"[12]\d{3}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:T?\d{6}Z?)?")
_UNIX_TIME = re.compile(r"(\d{9,10})(?:\.\d+)?|(\d{10})\d{3}(?:\.0+)?")  # in seconds, or in milliseconds
_ISO_DATE = re.compile(r"(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])(?:[T ]\d\d:.*)?")  # later days need checking
_QUARTER = re.compile(r"\d{4}\W?Q([1-4])|Q([1-4])\W*\d{4}", re.I)
_WEEK = re.compile(r"(\d{4})-?W(\d\d)(?:-?([1-7]))?", re.I)
_ZONE = r"(?:\s*\(?(?-i:(?!OCT|SEPT|SAT)(?:UTC|GMT|Z|ME?S?[KZ]|[A-Z]{1,3}T))\b\)?)"
_TIME = re.compile(
    rf"(?:T|(?<![\d:]))\d{{1,2}}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s*[ap]\.?m\b\.?)?{_ZONE}?(?:\s*[+-]\d\d?(?::?\d\d)?\b)?{_ZONE}?",
    re.I,
)
NAMES_A_TIME = re.compile(r"date|time|created|posted|published|utc|epoch|(?:^|[._])ts$", re.IGNORECASE)
_MONTH_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "pl", "ru", "tr")
_DAY_IN_WORDS = re.compile(
    r"(?<!\d)(?:(?P<day>\d\d?)(?:\.|er|st|nd|rd|th)? (?:de )?(?P<month>[^\W\d]+)\.?,? (?:de )?|"
    r"(?P<first_month>[^\W\d]+)\.? (?P<later_day>\d\d?)(?:st|nd|rd|th)?,? )(?P<year>\d{4})"
)
_DAY_IN_CHARACTERS = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?)")


class DateSpan(NamedTuple):
    """The first and last day that a date may mean. Both are in one year, unless it is a week."""

    earliest: Day
    latest: Day

    @classmethod
    def of_year(cls, year: int) -> "DateSpan":
        """All of a year."""
        return cls((year, 1, 1), (year, 12, 31))


def year_of(written: str) -> int:
    """A date's year, for which the order of day and month never matters. Raises ValueError with the cause."""
    text = _cleaned(written)
    if day := _plain_day(text):
        return day[0]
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


def is_unix_time(written: str) -> bool:
    """Whether this could be one. Only its field's name can tell it from an id."""
    return _UNIX_TIME.fullmatch(written.strip()) is not None


def is_date_in_digits(written: str) -> bool:
    """Whether this could be a Unix time, or a day such as 19991231."""
    return is_unix_time(written) or _WITHOUT_SEPARATORS.fullmatch(written.strip()) is not None


def date_span(written: str) -> DateSpan:
    """The days that a date may mean, in either order of day and month."""
    month_first, day_first = readings(written)
    return DateSpan(min(month_first.earliest, day_first.earliest), max(month_first.latest, day_first.latest))


def readings(written: str) -> tuple[DateSpan, DateSpan]:
    """A date with its month first and with its day first, where it can be read so. One that is not clear is its year.

    A time of day is passed over, so that a date is that of the place where it was written. Unix times are in UTC.
    """
    text = _cleaned(written)
    if day := _plain_day(text):
        return DateSpan(day, day), DateSpan(day, day)
    if week := _WEEK.fullmatch(text):
        ends = (datetime.date.fromisocalendar(int(week[1]), int(week[2]), int(week[3] or day)) for day in (1, 7))
        with suppress(ValueError):  # then there is no such week, and only the year is clear
            span = DateSpan(*(end.timetuple()[:3] for end in ends))
            return span, span
    return _readings(_TIME.sub(" ", text).rstrip(" Z"), year_of(text))


def settled_order(written: str) -> int | None:
    """Which of its `readings` a date such as 31/12/1999 shows its writer to use; or None."""
    numbers = re.match(r"(\d\d?)\D(\d\d?)\D+\d{4}", _cleaned(written))
    if not numbers or max(int(numbers[1]), int(numbers[2])) <= 12:
        return None
    return int(int(numbers[1]) > 12)


def day_in_words(text: str) -> str | None:
    """The first day in a text that names its month, in any of the commoner languages, like 1999-12-31; or None."""
    days = [tuple(map(int, match.groups())) for match in _DAY_IN_CHARACTERS.finditer(text)]
    for match in _DAY_IN_WORDS.finditer(text):
        month = _month_numbers().get((match["month"] or match["first_month"]).lower(), 0)
        days.append((int(match["year"]), month, int(match["day"] or match["later_day"])))
    for day in days:
        with suppress(ValueError):
            return datetime.date(*day).isoformat()
    return None


@functools.cache
def _month_numbers() -> dict[str, int]:
    from babel.dates import get_month_names

    lists = [get_month_names("wide", locale=language) for language in _MONTH_LANGUAGES]
    lists.append(get_month_names("abbreviated", locale="en"))
    return {name.lower(): number for names in lists for number, name in names.items()} | {"sept": 9}


def as_iso_dates(in_order: Sequence[str]) -> dict[str, str]:
    """For the days of a chat, written in numbers. Their order and size mostly show whether day or month is first.

    Where they do not, a date stays as it is written, but for a year in full.
    """
    numbers = {written: list(map(int, re.findall(r"\d+", written))) for written in in_order}

    def read_in(order: tuple[int, int, int]) -> dict[str, str] | None:
        with suppress(ValueError):
            days = {written: [own[at] for at in order] for written, own in numbers.items()}
            return {it: datetime.date(y + 2000 * (y < 100), m, d).isoformat() for it, (y, m, d) in days.items()}
        return None

    if any(own[0] > 31 for own in numbers.values()):
        orders = [(0, 1, 2)]
    else:  # no one parts a date by dots and puts the month first, unless it must be so
        orders = [(2, 1, 0)] if all("." in it for it in numbers) and read_in((2, 1, 0)) else [(2, 1, 0), (2, 0, 1)]
    possible = [days for order in orders if (days := read_in(order))]
    rising = [days for days in possible if list(days.values()) == sorted(days.values())]
    for candidates in (possible, rising):
        if candidates and candidates[0] == candidates[-1]:
            return candidates[0]
    return {written: re.sub(r"(?<=\D)(\d\d)$", r"20\1", written) for written in numbers}


def _plain_day(text: str) -> Day | None:
    """For the forms that come by the million."""
    if iso := _ISO_DATE.fullmatch(text):
        return int(iso[1]), int(iso[2]), int(iso[3])
    if unix := _UNIX_TIME.fullmatch(text):
        return time.gmtime(int(unix[1] or unix[2]))[:3]
    return None


@functools.lru_cache(1 << 15)
def _readings(text: str, year: int) -> tuple[DateSpan, DateSpan]:
    from dateutil import parser

    def reading(day_first: bool) -> DateSpan:
        if quarter := _QUARTER.fullmatch(text):
            month = 3 * int(quarter[1] or quarter[2])
            return DateSpan((year, month - 2, 1), (year, month, calendar.monthrange(year, month)[1]))
        # These stand in for what the date leaves out.
        defaults = (datetime.datetime(year, month, day) for month, day in ((1, 1), (12, 31)))
        first, last = (parser.parse(text, default=default, dayfirst=day_first) for default in defaults)
        return DateSpan((year, first.month, first.day), (year, last.month, last.day))

    if not _YEAR.fullmatch(text):
        with suppress(ValueError, OverflowError), warnings.catch_warnings(action="ignore"):  # about time zones
            return reading(False), reading(not text.startswith(f"{year:04}"))  # no one writes year, day, month
        if written := day_in_words(text):
            day = datetime.date.fromisoformat(written).timetuple()[:3]
            return DateSpan(day, day), DateSpan(day, day)
    return DateSpan.of_year(year), DateSpan.of_year(year)


def _cleaned(written: str) -> str:
    return unicodedata.normalize("NFKC", written).replace("−", "-").strip().lstrip("'")
