"""A collection's records divided into groups, periods and strata."""

import re
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT, Column
from popvec.options.errors import InputError
from popvec.options.wording import counted, option, some_of
from popvec.runtime.arrays import Array
from popvec.runtime.progress import Progress
from popvec.text.fields.dates import year_of
from popvec.text.fields.numbers import column_numbers, is_number
from popvec.text.fields.values import means_missing, value_key

Label = int | str
MOST_LABELS = 250  # a label is one byte
LONGEST_PERIOD = 10**9
_ROUND_LENGTHS = (1, 2, 5, 10, 20, 25, 50, 100, 200, 500, 1000)
_USUAL_PERIODS = 12
_CONTROL_PERIODS = 6  # narrower ones would hold too few writers of each group to shuffle
_NO_YEAR = -LONGEST_PERIOD
_TIME_NAMES = re.compile(r"year|date|time|decade|period|jahr|ann[ée]e|año", re.IGNORECASE)


class Division(NamedTuple):
    """`codes` has each record's place in `labels`, or ABSENT. `names` are the labels as a reader should see them."""

    codes: Array
    labels: list[Label]
    names: list[str]
    times: list[float] | None = None  # the middle of each period, in years


def filled_column(
    collection: Collection, field: str, argument: str, progress: Progress, named: Sequence[str] | None = None
) -> Column:
    """A field's column, ABSENT for records without tokens, with a note of those that have text but no value.

    "NA" and the like are no values, unless the user has `named` them or chosen them with `where`.
    """
    column = collection.column(field).required(argument)
    meant = set(map(value_key, named or ())) | _chosen_values(collection.settings.where, column.name)
    marks = [means_missing(value) and value_key(value) not in meant for value in column.values]
    column = column.without(marks)
    has_tokens = collection.lengths > 0
    lacking = np.flatnonzero((column.codes == ABSENT) & has_tokens)
    if len(lacking) == has_tokens.sum():
        raise InputError(
            f"{option(argument, field)}: no record has both that field and text. Check it, and {option('field')}.",
            option=argument,
        )
    if len(lacking):
        such_as = some_of([collection.records.ids[record] for record in lacking[:3]])
        note = f"Left out {counted(len(lacking), 'record')} without a value for {field}, such as {such_as}."
        if any(marks):
            note += f" {some_of([repr(value) for value in compress(column.values, marks)])} was taken to mean none."
        progress.notice(note)
    return column._replace(codes=np.where(has_tokens, column.codes, ABSENT))


def _chosen_values(conditions: Sequence[str], field: str) -> set[str]:
    """The values that conditions such as country=DE,NA ask for."""
    parts = (condition.partition("=") for condition in conditions)
    return {
        value_key(value)
        for name, _, values in parts
        if value_key(name) == value_key(field)
        for value in values.split(",")
    }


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
    """The year of each of the column's values. That of "NA" and the like is not to be used."""
    found = []
    for value, place in zip(column.values, column.first_places):
        try:
            found.append(_NO_YEAR if means_missing(value) else year_of(value))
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
        length, start = int(_round_width(year, _USUAL_PERIODS, _ROUND_LENGTHS)), start or 0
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
    names = [_range_name(first, length) for first in firsts.tolist()]
    return Division(codes, firsts.tolist(), names, (firsts + (length - 1) / 2).tolist())


def few_periods(column: Column) -> Array:
    """For each record, the number of its round period, as a control of dates has them by default; or ABSENT."""
    found = numbers_of(column)
    if found is None:
        return np.full(len(column.codes), ABSENT)
    bins = found // _round_width(found, _CONTROL_PERIODS, _ROUND_LENGTHS)
    return np.append(np.nan_to_num(bins - np.nanmin(bins), nan=ABSENT), ABSENT).astype(np.int64)[column.codes]


def _round_width(numbers: Array, most_bins: int, widths: Sequence[float]) -> float:
    """The narrowest of these widths that cuts the numbers into so many bins at most."""
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    return next((width for width in widths if high // width - low // width < most_bins), widths[-1])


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
    else:
        _refuse_strays_among_numbers(column, is_given)
        return None
    return numbers


def _refuse_strays_among_numbers(column: Column, is_given: Array) -> None:
    """A few other cells, such as a survey's row of questions, must not turn a field of numbers into categories."""
    sizes = np.bincount(column.codes[column.codes != ABSENT], minlength=len(column.values)) * is_given
    is_numeric = np.array(list(map(is_number, column.values)))
    strays = np.flatnonzero(is_given & ~is_numeric)
    few_records = sizes[strays].sum() <= max(2, 0.05 * sizes.sum()) and sizes[strays].sum() < sizes.sum() / 3
    if (few_records and is_numeric.sum() > 2) or is_numeric.sum() > 0.9 * is_given.sum():
        listing = some_of([repr(column.values[at][:60]) for at in strays], 3)
        raise column.first_places[strays[0]].error(
            f"{listing} is not a number, as most values of the field {column.name!r} are. Mend it, or delete the row."
        )


def holds_times(column: Column) -> bool:
    """Whether a field's values are dates or years. Other numbers, which may be ids, are not."""
    given = [value for value in column.values[:200] if not means_missing(value)]
    if all(value.isdecimal() for value in given):
        earliest = 0 if _TIME_NAMES.search(column.name) else 1400
        return bool(given) and all(len(value) <= 4 and earliest <= int(value) <= 2100 for value in given)
    if not _TIME_NAMES.search(column.name):  # a name such as 1790-Washington begins like a date
        return 2 * sum(_is_date(value) and not re.search(r"[^\W\d]{4}", value) for value in given) > len(given)
    return 2 * sum(map(_is_date, given)) > len(given)


def _is_date(value: str) -> bool:
    """A date begins with a digit, or has a day too. "Smith 1999" and "batch-2020" are names."""
    if is_number(value) or not (value[0].isdigit() or len(re.findall(r"\d+", value)) > 1):
        return False
    try:
        year_of(value)
    except ValueError:
        return False
    return True


class Strata(NamedTuple):
    """For each record, a number for its combination of the controls' values, or ABSENT; and the controls in words."""

    codes: Array
    controls: list[str]


def strata(columns: Sequence[Column], labels: Array, period: int | None, start: int | None) -> Strata:
    """Numbers and dates go in bins of `period`.

    Without one, dates go in a few round periods. So do numbers, if most records would else have nothing of another
    of the `labels` to be compared with.
    """
    combined, controls = np.zeros(len(labels), np.int64), []
    is_complete = np.ones(len(labels), np.bool_)
    for column in columns:
        bins, control = np.arange(len(column.values), dtype=np.float64), column.name
        are_dates = holds_times(column) and not all(is_number(value) or means_missing(value) for value in column.values)
        is_too_fine = in_mixed_strata(labels, column.codes).sum() < np.sum(labels != ABSENT) / 2
        numbers = numbers_of(column) if period or start is not None or are_dates or is_too_fine else None
        if numbers is not None:
            widths = _ROUND_LENGTHS if holds_times(column) else [n * 10.0**e for e in range(-3, 12) for n in (1, 2, 5)]
            width = period or _round_width(numbers, _CONTROL_PERIODS, widths)
            origin = start
            if origin is None:
                origin = np.floor(np.nanmin(numbers)) if period else np.nanmin(numbers) // width * width
            bins, control = (numbers - origin) // width, f"{column.name} (in bins of {width:g} from {origin:g})"
        of_record = np.append(bins, np.nan)[column.codes]
        is_complete &= ~np.isnan(of_record)
        _, codes = np.unique(of_record, return_inverse=True)
        _, combined = np.unique(combined * (codes.max() + 1) + codes, return_inverse=True)
        controls.append(control)
    return Strata(np.where(is_complete, combined, ABSENT), controls)


def in_mixed_strata(labels: Array, strata: Array) -> Array:
    """Which records lie in a stratum that has two labels or more, and so holds something to compare."""
    is_labelled = (labels != ABSENT) & (strata != ABSENT)
    pairs = np.unique(strata[is_labelled].astype(np.int64) * (MOST_LABELS + 1) + labels[is_labelled])
    present, labels_in_each = np.unique(pairs // (MOST_LABELS + 1), return_counts=True)
    return is_labelled & np.isin(strata, present[labels_in_each > 1])
