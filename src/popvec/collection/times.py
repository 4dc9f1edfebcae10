"""Whether the groups of a comparison lie in different times, so that a change could pass for a difference."""

from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array
from popvec.base.errors import InputError
from popvec.collection import divisions
from popvec.collection.collection import Collection
from popvec.collection.columns import ABSENT
from popvec.collection.sides import Sides, explained_share
from popvec.stats.corrections import SIGNIFICANCE

HOLDS, NOT_SHOWN, UNTESTABLE = "holds", "not shown", "cannot tell"
_GOES_WITH_TIME = 0.05  # the share of the groups' variance that the periods explain


class Periods(NamedTuple):
    """A few round periods, each divided further by the comparison's own strata."""

    field: str
    strata: Array

    def warning(self, name: str) -> str:
        """For the user."""
        return (
            f"The values of {name} lie in different times, going by {self.field}. So within_periods says whether "
            "each finding holds when only text of one period is compared."
        )


def confounding_periods(collection: Collection, sides: Sides) -> Periods | None:
    """Periods by the field of dates that goes most with the sides, if any does."""
    found, most = None, _GOES_WITH_TIME
    for column in filter(divisions.holds_times, () if sides.is_time else collection.other_columns):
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
            found, most = Periods(column.name, np.where(is_dated, strata, ABSENT)), share
    return found


def verdict_within_periods(p: float | None) -> str:
    """From the p of the same test within periods, which is None if there can be none."""
    if p is None:
        return UNTESTABLE
    return HOLDS if p <= SIGNIFICANCE else NOT_SHOWN
