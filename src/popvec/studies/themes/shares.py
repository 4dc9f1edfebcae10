"""Whether the themes' shares of the documents differ between groups or periods, or go with a number."""

from typing import NamedTuple

import numpy as np

from popvec.corpus.columns import ABSENT, names_codes
from popvec.corpus.divisions import numbers_of
from popvec.corpus.periods import holds_times
from popvec.design.design import Blocks, Design
from popvec.results.findings import finite
from popvec.runtime.arrays import Array
from popvec.stats.rates import Rates, share_bounds
from popvec.stats.resampling import LEAST_UNITS, Bounds, weighted_mean_error
from popvec.stats.sums import sum_deviates
from popvec.stats.verdicts import Verdicts
from popvec.text.fields.numbers import is_number
from popvec.text.fields.values import means_missing

_BLOCKS = 2048


class Contrast(NamedTuple):
    """A theme's `share` of one group's documents, and the `difference` from its share of the others'.

    `p` allows for every theme and group, and decides whether it is `significant`. The interval from `low` to `high`
    excludes zero just then.
    """

    theme: int
    group: str
    documents: int
    share: float
    share_others: float
    difference: float
    low: float | None
    high: float | None
    p: float | None
    significant: bool


class Trend(NamedTuple):
    """Whether a theme's share "rises" or "falls" with the field; or None, if neither was found."""

    direction: str | None
    p: float | None


class Shares:
    """Every theme tested in every group; and as a trend, if the groups are periods or numbers."""

    def __init__(self, of_record: Array, count: int, design: Design) -> None:
        self._of_record, self._count = of_record, count
        division, groups = design.division, len(design.division.names)
        places = division.times or division.numbers
        # Of two groups, the second's test would be the first's again.
        tested = np.eye(groups)[: 1 if groups == 2 else groups]
        contrasts = np.vstack([tested, places]) if places and groups > 2 else tested
        counts = self._counts(division.codes, groups)
        sizes = np.bincount(division.codes[division.codes != ABSENT], minlength=groups)
        centred = contrasts - (contrasts @ sizes / sizes.sum())[:, None]
        signs = np.where(counts @ centred.T >= 0, 1, -1)
        # What the evidence shows must be true of all the documents too, which is what the row reports.
        at_most = np.where(np.hstack([signs, -signs]) > 0, np.inf, -np.inf)
        both_ways, has_test = design.deviates(
            lambda blocks: self._deviates(blocks, np.vstack([contrasts, -contrasts]), at_most), _BLOCKS
        )
        deviates = np.maximum(np.maximum(*np.hsplit(both_ways, 2)), 0)
        self.verdicts = Verdicts.of(deviates, sides=2, has_test=has_test)

        columns = np.zeros(2, np.int64) if groups == 2 else np.arange(groups)
        self.contrasts = _contrasts(
            counts, sizes, division.names, self.verdicts.take((np.arange(count)[:, None], columns))
        )
        self.trends: list[Trend] = []
        if len(contrasts) > len(tested):
            outcomes = zip(signs[:, -1], self.verdicts.significant[:, -1], self.verdicts.p_adjusted[:, -1])
            self.trends = [
                Trend(("rises" if sign > 0 else "falls") if holds else None, finite(p)) for sign, holds, p in outcomes
            ]

    def _counts(self, columns: Array, width: int) -> Array:
        """Each theme's documents, by the column that each record has."""
        is_counted = (columns != ABSENT) & (self._of_record != ABSENT)
        cells = self._of_record[is_counted] * np.int64(width) + columns[is_counted]
        return np.bincount(cells, minlength=self._count * width).reshape(-1, width).astype(np.float64)

    def _deviates(self, blocks: Blocks, contrasts: Array, at_most: Array) -> Array:
        cells, sizes = blocks.cells, blocks.sums(blocks.chosen.astype(np.float64))
        counts = self._counts(blocks.of_record, len(sizes))
        # Units that happen to agree cannot make a share surer than if each document were independent.
        labels, places = np.unique(cells.labels, return_inverse=True)
        by_label = counts @ (places[:, None] == np.arange(len(labels)))
        in_theme = np.minimum(by_label.sum(axis=1, keepdims=True) / sizes.sum(), 0.99)
        as_draws = Rates(by_label, np.bincount(places, sizes), np.zeros(len(labels), np.int64))
        limits = as_draws.token_deviates(contrasts.T[labels] - contrasts.min(axis=1)) / np.sqrt(1 - in_theme)
        return sum_deviates(counts, sizes, cells, contrasts, np.minimum(at_most, limits))


def _contrasts(counts: Array, sizes: Array, names: list[str], verdicts: Verdicts) -> list[Contrast]:
    totals, other_sizes = counts.sum(axis=1, keepdims=True), np.maximum(sizes.sum() - sizes, 1)
    shares, others, overall = counts / np.maximum(sizes, 1), (totals - counts) / other_sizes, totals / sizes.sum()
    errors = np.sqrt(overall * (1 - overall) * (1 / np.maximum(sizes, 1) + 1 / other_sizes))
    lows, highs = np.sort(
        np.where(shares >= others, 1, -1) * np.array(verdicts.intervals(abs(shares - others), errors)), 0
    )
    return [
        Contrast(
            at[0] + 1,
            names[at[1]],
            int(counts[at]),
            float(shares[at]),
            float(others[at]),
            float(shares[at] - others[at]),
            finite(lows[at]),
            finite(highs[at]),
            finite(float(verdicts.p_adjusted[at])),
            bool(verdicts.significant[at]),
        )
        for at in np.ndindex(counts.shape)
    ]


def share_interval(is_member: Array, is_document: Array, design: Design) -> Bounds:
    """Of a theme's share of all the documents, over units. Those that lie in no group count as one more unit."""
    units = np.unique(design.units.of_record[is_document], return_inverse=True)[1]
    if units.max() + 1 < LEAST_UNITS:
        return Bounds()
    copies = is_member.sum() / max(1, np.sum(is_member & (design.evidence.lengths > 0)))
    return share_bounds(np.bincount(units, is_member[is_document]), np.bincount(units), copies)


def measures_of(design: Design) -> Array | None:
    """Each record's number, or NaN; if the field that is compared holds a measure, such as a rating."""
    column = design.text.column(design.division.field)
    are_numbers = all(is_number(value) or means_missing(value) for value in column.values)
    numbers = numbers_of(column) if are_numbers and not (holds_times(column) or names_codes(column.name)) else None
    if numbers is None:
        return None
    return np.where(design.division.codes != ABSENT, np.append(numbers, np.nan)[column.codes], np.nan)


def mean_with_interval(values: Array, units: Array) -> tuple[float | None, float | None, float | None]:
    """The interval is the jackknife's, over these values' units."""
    values, units = values[~np.isnan(values)], units[~np.isnan(values)]
    if not len(values):
        return None, None, None
    mean = float(values.mean())
    if len(np.unique(units)) < LEAST_UNITS:
        return mean, None, None
    return mean, *weighted_mean_error(values, np.ones(len(values)), units).interval(0, mean)
