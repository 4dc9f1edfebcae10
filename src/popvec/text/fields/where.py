"""The conditions of the option `where`, by which records are chosen."""

import functools
import operator
import re
from typing import Any, NamedTuple

from popvec.options import checks
from popvec.options.wording import option, some_of
from popvec.text.fields.dates import NAMES_A_TIME, DateSpan, date_span, is_date_in_digits
from popvec.text.fields.numbers import numbers_in
from popvec.text.fields.values import cell_text, find_field, means_missing, value_key
from popvec.text.sources.parts import Fields, Place, Reading

_CONDITION = re.compile(r"(.*?)(<=|>=|!=|=|<|>)(.*)", re.DOTALL)
_BETWEEN_VALUES = re.compile(r"\||,(?! )")  # a comma before a space is part of a value, as in "Lee, Ann"
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MOST_VALUES_NOTED = 1000


class _Membership(NamedTuple):
    """FIELD=A,B or FIELD!=A,B. A field that holds a list has all of its items."""

    values: set[str]
    is_wanted: bool

    def holds(self, value: Any) -> bool:
        if isinstance(value, list):
            has_one = not self.values.isdisjoint(map(value_key, value))
        else:
            has_one = value_key(value) in self.values
        return has_one == self.is_wanted


class _Comparison(NamedTuple):
    """FIELD<BOUND and the like, between numbers or between dates. A year stands for all of its days."""

    order: str
    bound: str
    is_of_times: bool  # as its field's name says

    def holds(self, value: Any) -> bool:
        return _compare(cell_text(value), self.order, self.bound, self.is_of_times)


@functools.lru_cache(1 << 16)
def _compare(cell: str, order: str, bound: str, is_of_times: bool) -> bool:
    """Whether `cell order bound` holds. Raises ValueError with the cause if that cannot be decided."""
    if means_missing(cell):
        return False
    number, bounding_number = numbers_in([cell, bound])
    # A Unix time is set against a year or a day as the date that it is.
    are_dates = is_of_times and is_date_in_digits(cell) and _is_year_or_day(bound)
    if number is not None and bounding_number is not None and not are_dates:
        return _ORDERS[order](number, bounding_number)
    days = _days(cell)
    bounding_days = _days(bound)
    if order in ("<", ">="):
        edge = bounding_days.earliest
    else:
        edge = bounding_days.latest
    outcomes = {_ORDERS[order](day, edge) for day in days}
    if len(outcomes) > 1:
        raise ValueError(f"{cell[:60]!r} is ambiguous: it could be on either side of {bound}")
    return outcomes.pop()


def _is_year_or_day(bound: str) -> bool:
    return bool(re.fullmatch(r"(?:19|20)\d\d", bound)) or (len(bound) == len("19991231") and is_date_in_digits(bound))


def _days(cell: str) -> DateSpan:
    try:
        return date_span(cell)
    except ValueError as error:
        raise ValueError(f"{cell[:60]!r} {error}") from None


class Conditions:
    """A record must pass every condition, where several FIELD=VALUE for one field are alternatives."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self._tests: list[tuple[str, _Membership | _Comparison]] = []
        wanted: dict[str, set[str]] = {}
        for condition in reading.settings.where:
            match = _CONDITION.fullmatch(condition)
            assert match is not None  # the settings have checked it
            name = value_key(match[1])
            sign = match[2]
            operand = match[3].strip()
            values = {value_key(operand), *map(value_key, _BETWEEN_VALUES.split(operand))}
            if sign == "=":
                wanted.setdefault(name, set()).update(values)
            elif sign == "!=":
                self._tests.append((name, _Membership(values, is_wanted=False)))
            else:
                _check_bound(condition, operand)
                self._tests.append((name, _Comparison(sign, operand, bool(NAMES_A_TIME.search(name)))))
        self._tests[:0] = [(name, _Membership(values, is_wanted=True)) for name, values in wanted.items()]

    @property
    def fields(self) -> set[str]:
        """The names of those that are tested, in lower case."""
        return {name for name, _ in self._tests}

    def __bool__(self) -> bool:
        return bool(self._tests)

    def hold_for(self, fields: Fields, file: str, line: int = 0) -> bool:
        """Whether the record at this place is to be read. If not, what it has instead is noted for a message."""
        for name, test in self._tests:
            try:
                value = fields[name if name in fields else find_field(name, fields)]
            except LookupError:
                self._note(f"no field {name!r} among {some_of(list(map(str, fields)), 30) or 'none'}")
                return False
            try:
                holds = test.holds(value)
            except ValueError as error:
                raise Place(file, line or None).error(
                    f"in the field {name!r}, {error}. For {option('where')}, write numbers like 1200.5 "
                    "and dates like 1999-12-31."
                ) from None
            if not holds:
                self._note(f"{name}={cell_text(value)[:40]}")
                return False
        return True

    def _note(self, seen: str) -> None:
        if seen in self.reading.seen_values or len(self.reading.seen_values) < _MOST_VALUES_NOTED:
            self.reading.seen_values[seen] += 1


def _check_bound(condition: str, bound: str) -> None:
    try:
        if numbers_in([bound]) != [None]:
            return
        days = _days(bound)
        is_year_or_month = len(re.findall(r"\d+", bound)) < 3 and not re.match(r"\d{1,2}\D", bound)
        if days.earliest != days.latest and not is_year_or_month:
            raise ValueError(f"{bound!r} is ambiguous: its day and month are not clear")
    except ValueError as error:
        raise checks.refusal(
            "where", f"{condition}: {error}. Compare with a number like 1200.5, or a date like 1999-12-31."
        ) from None
