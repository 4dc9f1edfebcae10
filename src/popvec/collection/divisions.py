"""A collection's records divided into groups, periods and strata."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popvec.base import checks
from popvec.base.arrays import Array
from popvec.base.errors import InputError
from popvec.base.progress import Progress, counted, some_of
from popvec.base.wording import option
from popvec.collection.collection import Collection
from popvec.collection.columns import ABSENT, Column
from popvec.text.fields.dates import year_of
from popvec.text.fields.numbers import column_numbers, is_number
from popvec.text.fields.values import means_missing, value_key

Label = int | str
MOST_LABELS = 250  # a label is one byte
LONGEST_PERIOD = 10**9
_ROUND_LENGTHS = (1, 2, 5, 10, 20, 25, 50, 100, 200, 500, 1000)
_USUAL_PERIODS = 12
_FAR_FEWER = 3  # a field with this many units to each value, on average, may be the true unit


class Division(NamedTuple):
    """`codes` has each record's place in `labels`, or ABSENT. `names` are the labels as a reader should see them."""

    codes: Array
    labels: list[Label]
    names: list[str]


def checked_period(period: int | None, start: int | None) -> None:
    """Refuse a length or a first year that makes no periods."""
    if period is not None:
        checks.whole_number("period", period, most=LONGEST_PERIOD)
    if start is not None:
        checks.whole_number("start", start, -LONGEST_PERIOD, LONGEST_PERIOD)


def filled_column(collection: Collection, field: str, argument: str, progress: Progress) -> Column:
    """A field's column, ABSENT for records without tokens, with a note of those that have text but no value."""
    column = collection.columns[field].required(argument)
    has_tokens = collection.lengths > 0
    lacking = np.flatnonzero((column.codes == ABSENT) & has_tokens)
    if len(lacking) == has_tokens.sum():
        raise InputError(
            f"{option(argument, field)}: no record has both that field and text. Check it, and {option('field')}.",
            option=argument,
        )
    if len(lacking):
        such_as = some_of([collection.records.ids[record] for record in lacking[:3]])
        progress.notice(f"Left out {counted(len(lacking), 'record')} without a value for {field}, such as {such_as}.")
    return column._replace(codes=np.where(has_tokens, column.codes, ABSENT))


def by_value(column: Column, wanted: Sequence[str] | None, progress: Progress) -> Division:
    """A group for each value, in their order; or for each of the `wanted` values, in the order given."""
    sizes = np.bincount(column.codes[column.codes != ABSENT], minlength=len(column.values))
    present = {value_key(column.values[code]): code for code in np.argsort(-sizes, kind="stable") if sizes[code]}
    listing = some_of([f"{column.values[code]} ({sizes[code]:,})" for code in present.values()], 12)
    if wanted is None:
        keys = sorted(present, key=_in_natural_order)
    else:
        keys = [value_key(group) for group in wanted]
    for key in keys:
        if key not in present:
            raise InputError(f"No text has {column.name}={key}. There are: {listing}.", option="groups")
    if not 2 <= len(keys) <= MOST_LABELS:
        raise InputError(
            f"The field {column.name} has {counted(len(keys), 'value')}: {listing}. There must be from 2 to "
            f"{MOST_LABELS} groups. Name another field, or choose among its values with {option('where')}."
        )
    places = np.full(len(column.values) + 1, ABSENT)
    places[[present[key] for key in keys]] = np.arange(len(keys))
    left_out = int(sizes[places[:-1] == ABSENT].sum())
    if left_out:
        progress.notice(f"Left out {counted(left_out, 'record')} of other groups.")
    names = [column.values[present[key]] for key in keys]
    return Division(places[column.codes], list(names), names)


def _in_natural_order(key: str) -> tuple[int, str]:
    """So that 9 comes before 10."""
    if key.isdecimal():
        return len(key), key
    return LONGEST_PERIOD, key


def years(column: Column) -> Array:
    """The year of each of the column's values."""
    found = []
    for value, place in zip(column.values, column.first_places):
        try:
            found.append(year_of(value))
        except ValueError as error:
            raise place.error(
                f"{value[:60]!r} in the field {column.name!r} {error}. "
                "Write a year, or a date with its year in full, like 1999-12-31."
            ) from None
    for year, value, place in zip(found, column.values, column.first_places):
        if 0 <= year < 100 and max(found) >= 1500:
            raise place.error(
                f"{value!r} in the field {column.name!r} is ambiguous among years of four digits. Write the year in "
                "full."
            )
    return np.array(found)


def by_period(column: Column, length: int | None, start: int | None) -> Division:
    """Periods without text are passed over. Each is labelled by its first year, and named by its range.

    Without a `length`, the periods are the shortest round ones, such as decades, of which there are a dozen at most.
    """
    is_dated = column.codes != ABSENT
    year = years(column)[column.codes[is_dated]]
    if length is None:
        fitting = (n for n in _ROUND_LENGTHS if year.max() // n - year.min() // n < _USUAL_PERIODS)
        length, start = next(fitting, _ROUND_LENGTHS[-1]), start or 0
    origin = int(year.min()) if start is None else start
    firsts, numbers = np.unique((year - origin) // length * length + origin, return_inverse=True)
    if not 2 <= len(firsts) <= MOST_LABELS:
        raise InputError(
            f"The years run from {year.min()} to {year.max()}, which makes {counted(len(firsts), 'period')} of "
            f"{length}. There must be from 2 to {MOST_LABELS}: change {option('period')}.",
            option="period",
        )
    codes = np.full(len(is_dated), ABSENT)
    codes[is_dated] = numbers
    return Division(codes, firsts.tolist(), [_range_name(first, length) for first in firsts.tolist()])


def _range_name(first: int, length: int) -> str:
    if length == 1:
        return str(first)
    if first < 0:
        return f"{first} to {first + length - 1}"
    return f"{first}-{first + length - 1}"


def numbers_of(column: Column) -> Array | None:
    """Each value as a number, a date as its year, with NaN for "NA" and the like. None for categories."""
    is_given = np.array([not means_missing(value) for value in column.values])
    given = column._replace(
        values=[value for value, kept in zip(column.values, is_given) if kept],
        first_places=[place for place, kept in zip(column.first_places, is_given) if kept],
    )
    numbers = np.full(len(column.values), np.nan)
    if not given.values:
        return None
    if all(map(is_number, given.values)):
        numbers[is_given] = column_numbers(given.values, given.first_places)
    elif 2 * sum(map(_is_date, given.values)) > len(given.values):
        numbers[is_given] = years(given)
    elif sum(map(is_number, given.values)) > 0.9 * len(given.values):
        at = next(at for at, value in enumerate(given.values) if not is_number(value))
        raise given.first_places[at].error(
            f"{given.values[at][:60]!r} is not a number, as most values of the field {column.name!r} are. Mend it."
        )
    else:
        return None
    return numbers


def _is_date(value: str) -> bool:
    """A date begins with a digit, or has a day too. "Smith 1999" and "batch-2020" are names."""
    if is_number(value) or not (value[0].isdigit() or len(re.findall(r"\d+", value)) > 1):
        return False
    try:
        year_of(value)
    except ValueError:
        return False
    return True


def strata(columns: Sequence[Column], period: int | None, start: int | None, progress: Progress) -> Array:
    """For each record, a number for its combination of values, or ABSENT. Numbers and dates go in bins of `period`."""
    combined = np.zeros(len(columns[0].codes), np.int64)
    is_complete = np.ones(len(combined), np.bool_)
    for column in columns:
        bins = np.arange(len(column.values), dtype=np.float64)
        numbers = numbers_of(column) if period is not None else None
        if numbers is not None and period is not None:
            origin = np.floor(np.nanmin(numbers)) if start is None else start
            bins = (numbers - origin) // period
            missing = int(np.isnan(np.append(bins, 0)[column.codes]).sum())
            if missing:
                progress.notice(f"Left out {counted(missing, 'record')} without a number for {column.name}.")
        of_record = np.append(bins, np.nan)[column.codes]
        is_complete &= ~np.isnan(of_record)
        _, codes = np.unique(of_record, return_inverse=True)
        _, combined = np.unique(combined * (codes.max() + 1) + codes, return_inverse=True)
    return np.where(is_complete, combined, ABSENT)


def warn_of_coarser_unit(
    collection: Collection, field: str, values: Array, chosen: Array, units: Array, progress: Progress
) -> None:
    """Say so if the compared field is constant within another, such as a speaker, that has far fewer values than units.

    `values` and `units` number the compared value and the unit of each chosen record.
    """
    levels, unit_count = len(np.unique(values)), int(units.max()) + 1
    candidates = []
    for column in collection.other_columns:
        codes = column.codes[chosen]
        count = len(np.unique(codes))
        # A field with hardly more values than the compared one is another name for it, or a finer period.
        is_coarser_unit = 2 * levels <= count <= unit_count / _FAR_FEWER and ABSENT not in codes
        if is_coarser_unit and value_key(column.name) != value_key(field):
            pairs = np.unique(codes.astype(np.int64) * (int(values.max()) + 1) + values)
            if len(pairs) == count:
                candidates.append((count, column.name))
    if not candidates:
        return
    candidates.sort(key=lambda candidate: candidate[0])
    count, name = candidates[0]
    others = ""
    if len(candidates) > 1:
        others = f" The same holds for {some_of([f'{other} ({size:,})' for size, other in candidates[1:]])}."
    progress.notice(
        f"{counted(unit_count, 'unit')} are taken as independent, but {field} is constant within {name}, which has "
        f"only {counted(count, 'value')}. If text of one {name} is alike, p is far too small: pass "
        f"{option('unit', name)}.{others}"
    )
