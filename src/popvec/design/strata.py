"""What a comparison holds constant: the fields that it was told to, and periods that go with its groups."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT, Column
from popvec.corpus.divisions import Division, filled_column, numbers_of
from popvec.corpus.periods import ROUND_WIDTHS, Length, holds_dates, holds_times, periods_of, round_width, time_fields
from popvec.design.units import Comparison
from popvec.options.errors import InputError
from popvec.options.wording import counted, option
from popvec.runtime.arrays import Array
from popvec.runtime.progress import Progress
from popvec.stats.distributions import f_tail
from popvec.stats.regression import sum_by_unit

_FEW_BINS = 6  # narrower ones would hold too few writers of each group to compare
_GOES_WITH_TIME = 0.05  # the share of the groups' variance that the periods explain
_BY_CHANCE = 1e-3


class Strata(NamedTuple):
    """For each record, a number for its combination of the controls' values, or ABSENT; and the controls in words."""

    codes: Array
    controls: list[str]

    @classmethod
    def none(cls, records: int) -> "Strata":
        """All the records are in one."""
        return cls(np.zeros(records, np.int64), [])

    @property
    def phrase(self) -> str:
        """For a methods section."""
        return f", within strata of {' and '.join(self.controls)}" if self.controls else ""


def held_constant(
    text: Collection,
    division: Division,
    controls: Sequence[str],
    period: Length | None,
    start: int | None,
    progress: Progress,
) -> tuple[Division, Strata]:
    """The records that can be compared while these fields are held constant, and their strata."""
    labels = np.where(text.lengths > 0, division.codes, ABSENT)
    if not controls:
        return division._replace(codes=labels), Strata.none(len(labels))
    columns = [filled_column(text, field, "control", progress) for field in controls]
    strata = _strata(columns, labels, period, start)
    is_labelled, is_kept = (labels != ABSENT) & (strata.codes != ABSENT), in_mixed_strata(labels, strata.codes)
    if not is_kept.any():
        has_bins = any(holds_times(column) or numbers_of(column) is not None for column in columns)
        bins = f", or put its values in wider bins with {option('period')}" if has_bins else ""
        raise InputError(
            f"No value of {option('control')} has text on two sides, so nothing is left to compare. Name another "
            f"field{bins}.",
            option="control",
        )
    left_out = is_labelled & ~is_kept
    if left_out.any():
        share = text.lengths[left_out].sum() / text.lengths[is_labelled].sum()
        progress.notice(
            f"Left out {counted(int(left_out.sum()), 'record')} ({share:.0%} of the text), whose value of "
            f"{option('control')} has text on one side only."
        )
    return division._replace(codes=np.where(is_kept, labels, ABSENT)), strata


def in_mixed_strata(labels: Array, strata: Array) -> Array:
    """Which records lie in a stratum that has two labels or more, and so holds something to compare."""
    is_labelled, count = (labels != ABSENT) & (strata != ABSENT), int(labels.max()) + 2
    pairs = np.unique(strata[is_labelled].astype(np.int64) * count + labels[is_labelled])
    present, labels_in_each = np.unique(pairs // count, return_counts=True)
    return is_labelled & np.isin(strata, present[labels_in_each > 1])


def _strata(columns: Sequence[Column], labels: Array, period: Length | None, start: int | None) -> Strata:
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
        combined = _crossed(combined, of_record)
        controls.append(control)
    return Strata(np.where(is_complete, combined, ABSENT), controls)


def _crossed(strata: Array, bins: Array) -> Array:
    _, codes = np.unique(bins, return_inverse=True)
    return np.unique(strata * (codes.max() + 1) + codes, return_inverse=True)[1]


def _bins(column: Column, period: Length | None, start: int | None) -> tuple[Array, str] | None:
    """Each value's bin, and the bins in words. None for categories."""
    if holds_times(column):
        periods = periods_of(column, period, start, _FEW_BINS)
        if isinstance(periods.length, str):
            return periods.numbers, f"{column.name} (by {periods.length})"
        return periods.numbers, f"{column.name} (in bins of {periods.length} from {np.nanmin(periods.numbers):g})"
    numbers, asked = numbers_of(column), period if isinstance(period, int) else None
    if numbers is None:
        return None
    width, origin = asked or round_width(numbers, _FEW_BINS, ROUND_WIDTHS), start
    if origin is None:
        origin = np.floor(np.nanmin(numbers)) if asked else np.nanmin(numbers) // width * width
    return (numbers - origin) // width, f"{column.name} (in bins of {width:g} from {origin:g})"


def confounding_periods(text: Collection, compared: Comparison, strata: Strata) -> Strata | None:
    """The strata, each divided into a few periods of the field of dates that goes most with the groups, if any does."""
    found, most = None, _GOES_WITH_TIME
    for column in map(text.column, time_fields(text)):
        try:
            periods = np.append(periods_of(column, None, most=_FEW_BINS).numbers, np.nan)[column.codes]
        except InputError:  # nobody asked for this field, so its faults are no reason to stop
            continue
        codes = np.where(np.isnan(periods), ABSENT, _crossed(strata.codes, periods))
        is_dated = codes[compared.records] != ABSENT
        share = _explained_share(compared.scores[is_dated], codes[compared.records[is_dated]])
        if share > most:
            found, most = Strata(codes, [column.name]), share
    return found


def _explained_share(scores: Array, groups: Array) -> float:
    """How well the groups predict the scores: the adjusted R², or 0 if chance could explain it."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    between_freedom, within_freedom = len(sizes) - 1, len(groups) - len(sizes)
    if between_freedom < 1 or not within_freedom:
        return 0.0
    centred = scores - scores.mean(axis=0)
    total, between = np.sum(centred**2), np.sum(sum_by_unit(centred, groups) ** 2 / sizes[:, None])
    within = max(total - between, 1e-12)
    if f_tail(between / between_freedom / (within / within_freedom), between_freedom, within_freedom) > _BY_CHANCE:
        return 0.0
    return float(1 - within / within_freedom / (total / (len(groups) - 1)))
