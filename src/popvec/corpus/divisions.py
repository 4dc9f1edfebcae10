"""A collection's records divided into groups, periods and strata."""

import os
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT, Column
from popvec.corpus.periods import Length, holds_dates, holds_times, is_date, periods_of, round_width, times
from popvec.options.errors import InputError
from popvec.options.paths import Names
from popvec.options.wording import counted, option, some_of
from popvec.runtime.arrays import Array
from popvec.runtime.progress import Progress
from popvec.text.fields.numbers import column_numbers, is_number
from popvec.text.fields.values import means_missing, value_key

Label = int | str
MOST_LABELS = 250  # a label is one byte
_CONTROL_PERIODS = 6  # narrower ones would hold too few writers of each group to shuffle
_ROUND_WIDTHS = [step * 10.0**power for power in range(-3, 12) for step in (1, 2, 5)]


class Division(NamedTuple):
    """`codes` has each record's place in `labels`, or ABSENT. `names` are the labels as a reader should see them."""

    codes: Array
    labels: list[Label]
    names: list[str]
    times: list[float] | None = None  # of each period, in years
    period: Length | None = None
    field: str = "the corpus"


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


def by_value(column: Column, wanted: Sequence[str] | None, progress: Progress, most: int = MOST_LABELS) -> Division:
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
    if not 2 <= len(keys) <= most:
        raise InputError(
            f"The field {column.name} has {counted(len(keys), 'value')}: {listing}. There must be from 2 to "
            f"{most:,} groups. Name another field, or choose among its values with {option('where')}."
        )
    places = np.full(len(column.values) + 1, ABSENT)
    places[[present[key] for key in keys]] = np.arange(len(keys))
    left_out = int(sizes[places[:-1] == ABSENT].sum())
    if left_out:
        progress.notice(f"Left out {counted(left_out, 'record')} of other groups.")
    names = [column.values[present[key]] for key in keys]
    return Division(places[column.codes], list(names), names, field=column.name)


def _in_natural_order(key: str) -> tuple[float, str]:
    """So that 9 comes before 10."""
    if key.isdecimal():
        return len(key), key
    return np.inf, key


def by_period(column: Column, length: Length | None, start: int | None, most: int = MOST_LABELS) -> Division:
    """Periods without text are passed over. Without a `length`, there are a dozen round ones at most."""
    periods, is_dated = periods_of(column, length, start), column.codes != ABSENT
    present, places = np.unique(periods.numbers[column.codes[is_dated]].astype(np.int64), return_inverse=True)
    numbers = present.tolist()
    names = list(map(periods.name, numbers))
    if not 2 <= len(names) <= most:
        span = f"all lie in {names[0]}" if len(names) == 1 else f"run from {names[0]} to {names[-1]}"
        remedy = f"make {option('period')} {'shorter' if len(names) == 1 else 'longer'}"
        if len(column.values) == 1:
            remedy = "give text from other times too"
        raise InputError(
            f"The dates of {column.name} {span}, which makes {counted(len(names), 'period')}. There must be from 2 to "
            f"{most:,}: {remedy}.",
            option="period",
        )
    codes = np.full(len(is_dated), ABSENT)
    codes[is_dated] = places
    return Division(
        codes, list(map(periods.label, numbers)), names, list(map(periods.time, numbers)), periods.length, column.name
    )


def divide(
    collection: Collection,
    by: str,
    progress: Progress,
    period: Length | None = None,
    start: int | None = None,
    groups: Sequence[str] | None = None,
    most: int = MOST_LABELS,
) -> Division:
    """Into periods, if there is a `period` or the field holds dates; and otherwise by value, as single years are."""
    column = filled_column(collection, by, "by", progress, groups)
    if period is None and start is None and (groups or not holds_times(column)):
        return by_value(column, groups, progress, most)
    if period is None and not holds_dates(column) and len(column.values) <= most:
        period = 1
    division = by_period(column, period, start, most)
    if groups is None:
        return division
    named = Column(column.name, division.codes, division.names, [], "")
    return by_value(named, groups, progress, most)


def by_corpus(collection: Collection, sources: Sequence[Any]) -> Division:
    """A group for each of the sources that were read together."""
    names = names_of(sources)
    return Division(collection.corpora, names, list(map(str, names)))


def few_periods(column: Column) -> Array:
    """For each record, the number of its round period, as a control of dates has them by default; or ABSENT."""
    numbers = periods_of(column, None, most=_CONTROL_PERIODS).numbers
    places = np.where(np.isnan(numbers), ABSENT, np.unique(numbers, return_inverse=True)[1])
    return np.append(places, ABSENT)[column.codes]


def numbers_of(column: Column) -> Array | None:
    """Each value as a number, a date in years, with NaN for "NA" and the like. None for categories."""
    is_given = np.array([not means_missing(value) for value in column.values])
    given = list(compress(column.values, is_given))
    if not given:
        return None
    if holds_dates(column) or 2 * sum(map(is_date, given)) > len(given):
        return times(column)
    if not all(map(is_number, given)):
        _refuse_strays_among_numbers(column, is_given)
        return None
    numbers = np.full(len(column.values), np.nan)
    numbers[is_given] = column_numbers(given, list(compress(column.first_places, is_given)))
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


class Strata(NamedTuple):
    """For each record, a number for its combination of the controls' values, or ABSENT; and the controls in words."""

    codes: Array
    controls: list[str]


def strata(columns: Sequence[Column], labels: Array, period: Length | None, start: int | None) -> Strata:
    """Numbers and dates go in bins of `period`.

    Without one, dates go in a few round periods. So do numbers, if most records would else have nothing of another
    of the `labels` to be compared with.
    """
    combined, controls = np.zeros(len(labels), np.int64), []
    is_complete = np.ones(len(labels), np.bool_)
    for column in columns:
        bins, control = np.arange(len(column.values), dtype=np.float64), column.name
        is_too_fine = in_mixed_strata(labels, column.codes).sum() < np.sum(labels != ABSENT) / 2
        if period or start is not None or holds_dates(column) or is_too_fine:
            bins, control = _bins(column, period, start) or (bins, control)
        of_record = np.append(bins, np.nan)[column.codes]
        is_complete &= ~np.isnan(of_record)
        _, codes = np.unique(of_record, return_inverse=True)
        _, combined = np.unique(combined * (codes.max() + 1) + codes, return_inverse=True)
        controls.append(control)
    return Strata(np.where(is_complete, combined, ABSENT), controls)


def _bins(column: Column, period: Length | None, start: int | None) -> tuple[Array, str] | None:
    """Each value's bin, and the bins in words. None for categories."""
    if holds_times(column):
        periods = periods_of(column, period, start, _CONTROL_PERIODS)
        if isinstance(periods.length, str):
            return periods.numbers, f"{column.name} (by {periods.length})"
        return periods.numbers, f"{column.name} (in bins of {periods.length} from {np.nanmin(periods.numbers):g})"
    numbers, asked = numbers_of(column), period if isinstance(period, int) else None
    if numbers is None:
        return None
    width, origin = asked or round_width(numbers, _CONTROL_PERIODS, _ROUND_WIDTHS), start
    if origin is None:
        origin = np.floor(np.nanmin(numbers)) if asked else np.nanmin(numbers) // width * width
    return (numbers - origin) // width, f"{column.name} (in bins of {width:g} from {origin:g})"


def in_mixed_strata(labels: Array, strata: Array) -> Array:
    """Which records lie in a stratum that has two labels or more, and so holds something to compare."""
    is_labelled = (labels != ABSENT) & (strata != ABSENT)
    pairs = np.unique(strata[is_labelled].astype(np.int64) * (MOST_LABELS + 1) + labels[is_labelled])
    present, labels_in_each = np.unique(pairs // (MOST_LABELS + 1), return_counts=True)
    return is_labelled & np.isin(strata, present[labels_in_each > 1])


def names_of(sources: Sequence[Any]) -> list[Label]:
    """What the user called them, if that tells them apart."""
    paths = list(map(_path_of, sources))
    if all(paths):
        for names in ([Path(path).name for path in paths], paths):
            if len(set(names)) == len(names):
                return list(names)
    if len(sources) == 2:
        return ["a", "b"]
    return list(range(1, len(sources) + 1))


def _path_of(source: Any) -> str:
    if isinstance(source, Names):
        source = source[0]
    source = getattr(source, "path", source)  # a model's or a corpus's
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return ""
