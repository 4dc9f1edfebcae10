"""A collection's records into two groups, or into periods."""

from collections.abc import Sequence

import numpy as np

from popvec.analysis.collection import ABSENT, Collection, Column
from popvec.analysis.shift import Label
from popvec.base.arrays import Array
from popvec.base.errors import InputError, SettingsError
from popvec.base.progress import Progress, counted, some_of
from popvec.text.dates import year_of
from popvec.text.records import value_key

MOST_PERIODS = 250  # a label is one byte


def two_groups(
    collection: Collection, by: str, groups: Sequence[str] | None, progress: Progress
) -> tuple[Array, list[Label]]:
    column = _filled(collection, by, progress)
    records = np.bincount(column.codes[collection.lengths > 0] + 1, minlength=len(column.values) + 1)[1:]
    present = {value_key(column.values[code]): code for code in np.argsort(-records, kind="stable") if records[code]}
    there = some_of([f"{column.values[code]} ({records[code]:,})" for code in present.values()], 12)
    if groups is None and len(present) != 2:
        remedy = "Name two, each with --group" if len(present) > 2 else "Give text of two groups"
        raise InputError(f"--by {by} has {counted(len(present), 'value')}, not two: {there}. {remedy}.")
    keys = sorted(present) if groups is None else [value_key(group) for group in groups]
    if len(set(keys)) != 2 or len(keys) != 2:
        raise SettingsError("Give --group twice, with two different values.")
    if lacking := [key for key in keys if key not in present]:
        raise InputError(f"No text has {by}={lacking[0]}. There are: {there}.")
    sides = np.full(len(column.values) + 1, ABSENT)
    sides[[present[key] for key in keys]] = 0, 1
    if others := int(records[sides[:-1] == ABSENT].sum()):
        progress.notice(f"Left out {counted(others, 'record')} of other groups.")
    return sides[column.codes], [column.values[present[key]] for key in keys]


def years(column: Column) -> Array:
    """The year of each of the column's values."""
    found = []
    for value, place in zip(column.values, column.places):
        try:
            found.append(year_of(value))
        except ValueError as error:
            raise InputError(
                f"{place}: {value[:60]!r} in the field {column.name!r} {error}. "
                "Write a year, or a date with its year in full, like 1999-12-31."
            ) from None
    short = [number for number, year in enumerate(found) if 0 <= year < 100]
    if short and max(found) >= 1500:
        raise InputError(
            f"{column.places[short[0]]}: {column.values[short[0]]!r} in the field {column.name!r} is ambiguous "
            "among years of four digits. Write the year in full."
        )
    return np.array(found)


def periods(
    collection: Collection, by: str, length: int, start: int | None, progress: Progress
) -> tuple[Array, list[Label]]:
    """Periods without text are passed over. Each is labelled by its first year."""
    column = _filled(collection, by, progress)
    dated = (column.codes != ABSENT) & (collection.lengths > 0)
    year = years(column)[column.codes[dated]]
    origin = int(year.min()) if start is None else start
    firsts, numbers = np.unique((year - origin) // length * length + origin, return_inverse=True)
    if not 2 <= len(firsts) <= MOST_PERIODS:
        raise InputError(
            f"The years run from {year.min()} to {year.max()}, which makes {counted(len(firsts), 'period')} of "
            f"{length}. There must be from 2 to {MOST_PERIODS}: change --period."
        )
    found = np.full(len(dated), ABSENT)
    found[dated] = numbers
    return found, firsts.tolist()


def _filled(collection: Collection, by: str, progress: Progress) -> Column:
    column, has_tokens = collection.columns[by].required("--by"), collection.lengths > 0
    lacking = np.flatnonzero((column.codes == ABSENT) & has_tokens)
    if len(lacking) == has_tokens.sum():
        raise InputError(f"--by {by}: no record has both that field and text. Check it, and --field.")
    if len(lacking):
        such_as = some_of([collection.ids[record] for record in lacking[:3]])
        progress.notice(f"Left out {counted(len(lacking), 'record')} without a value for {by}, such as {such_as}.")
    return column
