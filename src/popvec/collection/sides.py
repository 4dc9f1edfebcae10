"""What a study compares, in the form in which a field can be asked whether it goes with that."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array
from popvec.collection.columns import ABSENT, Column
from popvec.collection.divisions import Division, holds_times, numbers_of
from popvec.stats.regression import sum_by_unit

_MOST_SCORED_GROUPS = 8  # the largest ones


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
    def of_division(cls, name: str, division: Division, is_time: bool, strata: Array | None = None) -> "Sides":
        """Groups or periods, which may be compared within strata."""
        labels = division.codes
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
    from scipy.special import fdtrc

    sizes, total = np.bincount(groups), np.sum(centred_scores**2)
    between_freedom, within_freedom = len(sizes) - 1, len(groups) - len(sizes)
    if not (between_freedom and within_freedom and total):
        return 0.0
    between = np.sum(sum_by_unit(centred_scores, groups) ** 2 / sizes[:, None])
    within = max(total - between, 1e-12)
    if fdtrc(between_freedom, within_freedom, between / between_freedom / (within / within_freedom)) > 1e-3:
        return 0.0
    return float(1 - within / within_freedom / (total / (len(groups) - 1)))
