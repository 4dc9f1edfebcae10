"""A collection's records divided into groups, periods or ranges of a number."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT, Column, names_codes
from popvec.corpus.periods import (
    ROUND_WIDTHS,
    Length,
    holds_dates,
    holds_times,
    is_date,
    periods_of,
    round_width,
    times,
)
from popvec.options.errors import InputError
from popvec.options.paths import Names
from popvec.options.wording import counted, option, some_of
from popvec.runtime.arrays import Array
from popvec.runtime.progress import Progress
from popvec.text.fields.numbers import column_numbers, is_number
from popvec.text.fields.values import means_missing, value_key

Label = int | str
MOST_LABELS = 250  # a label is one byte
WHOLE = "all"
_MOST_RANGES = 10


class Division(NamedTuple):
    """`codes` has each record's place in `labels`, or ABSENT. `names` are the labels as a reader should see them."""

    codes: Array
    labels: list[Label]
    names: list[str]
    times: list[float] | None = None  # of each period, in years
    period: Length | None = None
    field: str = "the corpus"
    numbers: list[float] | None = None  # the mean of each group's, if the field is a measure such as an age

    def in_words(self, name: str) -> str:
        """A group as a sentence names it. A bare number needs its field, as in "Season 2"."""
        return (
            f"{self.field} {name}"
            if (self.numbers or name.isdecimal()) and not self.times and name in self.names
            else name
        )

    @classmethod
    def whole(cls, text: Collection) -> "Division":
        """For a study that compares nothing."""
        return cls(np.where(text.lengths > 0, 0, ABSENT), [WHOLE], [WHOLE])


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
    if re.fullmatch(r"-?\d{1,30}(\.\d+)?", key):
        return float(key), key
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
    """Into periods, if there is a `period` or the field holds dates; and otherwise by value, as single years are.

    A measure with many values goes in ranges, unless `groups` are named.
    """
    column = filled_column(collection, by, "by", progress, groups)
    numbers = None if groups or isinstance(period, str) else _measures(column)
    if numbers is not None:
        return _by_number(column, numbers, period, start, progress, most)
    if period is None and start is None and (groups or not holds_times(column)):
        return by_value(column, groups, progress, most)
    if period is None and not holds_dates(column) and len(column.values) <= most:
        period = 1
    division = by_period(column, period, start, most)
    if groups is None:
        return division
    named = Column(column.name, division.codes, division.names, [], "")
    return by_value(named, groups, progress, most)


def crossed(each: Sequence[Division]) -> tuple[Division, list[dict[str, str]]]:
    """A group for each combination of their groups that has text; and each such group's value of each field."""
    if len(each) == 1:
        return each[0], [{each[0].field: name} for name in each[0].names]
    every = np.column_stack([division.codes for division in each])
    is_complete, codes = (every != ABSENT).all(axis=1), np.full(len(every), ABSENT)
    fields = " and ".join(division.field for division in each)
    if not is_complete.any():
        raise InputError(f"No document has values for both {fields}. Name other fields.")
    combinations, codes[is_complete] = np.unique(every[is_complete], axis=0, return_inverse=True)
    values = [{it.field: it.names[code] for it, code in zip(each, row)} for row in combinations.tolist()]
    names = [", ".join(of_group.values()) for of_group in values]
    return Division(codes, list(names), names, field=fields), values


def by_corpus(collection: Collection, sources: Sequence[Any]) -> Division:
    """A group for each of the sources that were read together."""
    names = names_of(sources)
    return Division(collection.corpora, names, list(map(str, names)))


def _measures(column: Column) -> Array | None:
    """Each value's number, if the field holds three or more, and they are neither dates nor said to be codes."""
    used = np.unique(column.codes[column.codes != ABSENT])
    if len(used) < 3 or holds_times(column) or names_codes(column.name):
        return None
    if not all(is_number(value) or means_missing(value) for value in column.values):
        return None
    with suppress(InputError):  # such as 1.234, which can still name a group
        return numbers_of(column)
    return None


def _by_number(
    column: Column, numbers: Array, width: Any, start: int | None, progress: Progress, most: int
) -> Division:
    has_value = column.codes != ABSENT
    values = numbers[column.codes[has_value]]
    distinct = np.unique(values)
    may_be_codes = distinct[0] in (0, 1) and np.all(np.diff(distinct) == 1) and len(distinct) <= most
    if width is None and (len(distinct) <= _MOST_RANGES + 2 or may_be_codes):
        division = by_value(column, None, progress, most)
    else:
        origin = 0 if start is None else start
        bins = (values - origin) // (width or round_width(values, _MOST_RANGES, ROUND_WIDTHS))
        if width is None and np.unique(bins, return_counts=True)[1].max() > len(values) / 2:  # a long tail
            bins = np.searchsorted(np.quantile(values, np.arange(1, _MOST_RANGES) / _MOST_RANGES), values)
        codes = np.full(len(has_value), ABSENT)
        codes[has_value] = np.unique(bins, return_inverse=True)[1]
        names = [_range_of(values[codes[has_value] == code]) for code in range(codes.max() + 1)]
        division = by_value(Column(column.name, codes, names, [], ""), names, progress, most)
    codes = division.codes[has_value]
    return division._replace(numbers=(np.bincount(codes, values) / np.bincount(codes)).tolist())


def _range_of(values: Array) -> str:
    return " to ".join(dict.fromkeys(f"{end:.15g}" for end in (values.min(), values.max())))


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
