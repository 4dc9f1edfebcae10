"""What a study compares, and whether another field, such as time, goes with that."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popvec.corpus import divisions
from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT, Column
from popvec.corpus.divisions import Division, numbers_of
from popvec.corpus.periods import holds_times, time_fields
from popvec.options.errors import InputError
from popvec.runtime.arrays import Array
from popvec.stats.corrections import SIGNIFICANCE
from popvec.stats.distributions import f_tail
from popvec.stats.regression import sum_by_unit

_MOST_SCORED_GROUPS = 8  # the largest ones
HOLDS, NOT_SHOWN, UNTESTABLE = "holds", "not shown", "cannot tell"
_GOES_WITH_TIME = 0.05  # the share of the groups' variance that the periods explain


class Sides(NamedTuple):
    """Each array has a row for each record.

    `labels` number the groups or periods, and are ABSENT for a record that takes no part. `scores` say the same in
    columns of numbers: a mark for each group, or a place in time. `categories` has the codes of each compared field
    that holds groups.
    """

    name: str
    labels: Array
    scores: Array
    categories: list[Array]
    strata: Array
    is_time: bool

    @classmethod
    def of_division(cls, division: Division, is_time: bool, strata: Array | None = None) -> "Sides":
        """Groups or periods, which may be compared within strata."""
        name, labels = division.field, division.codes
        strata = np.zeros(len(labels), np.int64) if strata is None else strata
        if is_time:
            return cls(name, labels, labels[:, None].astype(np.float32), [], strata, True)
        return cls(name, labels, _marks(labels), [labels], strata, False)

    @classmethod
    def of_columns(cls, columns: Sequence[Column]) -> "Sides":
        """Several fields of categories, numbers or dates. A label stands for one combination of the categories."""
        takes_part = np.all([column.codes != ABSENT for column in columns], axis=0)
        labels, scores, categories = np.zeros(len(takes_part), np.int64), [], []
        for column in columns:
            numbers = numbers_of(column)
            if numbers is None:
                categories.append(column.codes)
                scores.append(_marks(column.codes))
                labels = np.unique(labels * (len(column.values) + 1) + column.codes, return_inverse=True)[1]
            else:
                values = numbers[column.codes]
                scores.append(((values - values[takes_part].mean()) / (values[takes_part].std() or 1) / 2)[:, None])
        name = " and ".join(column.name for column in columns)
        labels = np.where(takes_part, labels, ABSENT)
        return cls(name, labels, np.hstack(scores), categories, np.zeros_like(labels), any(map(holds_times, columns)))

    def centred_scores(self, records: Array) -> Array:
        """The scores of these records, less the mean of each one's stratum."""
        strata = np.unique(self.strata[records], return_inverse=True)[1]
        scores = self.scores[records].astype(np.float64)
        return scores - (sum_by_unit(scores, strata) / np.bincount(strata)[:, None])[strata]


def _marks(codes: Array) -> Array:
    sizes = np.bincount(codes[codes != ABSENT])
    largest = np.argsort(-sizes, kind="stable")[: min(_MOST_SCORED_GROUPS, max(1, np.count_nonzero(sizes)))]
    return (codes[:, None] == largest).astype(np.float32)


def explained_share(centred_scores: Array, groups: Array) -> float:
    """How well groups, numbered from 0, predict the scores: the adjusted R², or 0 if chance could explain it."""
    sizes, total = np.bincount(groups), np.sum(centred_scores**2)
    between_freedom, within_freedom = len(sizes) - 1, len(groups) - len(sizes)
    if not (between_freedom and within_freedom and total):
        return 0.0
    between = np.sum(sum_by_unit(centred_scores, groups) ** 2 / sizes[:, None])
    within = max(total - between, 1e-12)
    if f_tail(between / between_freedom / (within / within_freedom), between_freedom, within_freedom) > 1e-3:
        return 0.0
    return float(1 - within / within_freedom / (total / (len(groups) - 1)))


class TimeStrata(NamedTuple):
    """A few round periods, each divided further by the comparison's own strata."""

    field: str
    strata: Array

    def warning(self, name: str) -> str:
        """For the user."""
        return (
            f"The values of {name} lie in different times, going by {self.field}. So within_periods says whether "
            "each finding holds when only text of one period is compared."
        )


def confounding_periods(collection: Collection, sides: Sides) -> TimeStrata | None:
    """Periods by the field of dates that goes most with the sides, if any does."""
    found, most = None, _GOES_WITH_TIME
    for column in () if sides.is_time else map(collection.column, time_fields(collection)):
        try:
            periods = divisions.few_periods(column)
        except InputError:  # nobody asked for this field, so its faults are no reason to stop
            continue
        is_dated = (sides.labels != ABSENT) & (periods != ABSENT)
        records = np.flatnonzero(is_dated)
        if not len(records):
            continue
        strata = np.unique(sides.strata * (periods.max() + 2) + periods, return_inverse=True)[1]
        share = explained_share(sides.centred_scores(records), np.unique(strata[records], return_inverse=True)[1])
        if share > most:
            found, most = TimeStrata(column.name, np.where(is_dated, strata, ABSENT)), share
    return found


def verdict_within_periods(p: float | None) -> str:
    """From the p of the same test within periods, which is None if there can be none."""
    if p is None:
        return UNTESTABLE
    return HOLDS if p <= SIGNIFICANCE else NOT_SHOWN
