"""Whether a score that each document has differs between groups or periods."""

from typing import Any, NamedTuple

import numpy as np

from popvec.design.design import Blocks, Design
from popvec.options.wording import listed, stated_p
from popvec.results.findings import finite
from popvec.runtime.arrays import Array
from popvec.stats.sums import sum_deviates
from popvec.stats.verdicts import Verdicts
from popvec.studies import testing

_EVERY_UNIT = 10**9  # blocks: one number for each is little work


class GroupMean(NamedTuple):
    """The mean score of a group or period, less that of all. Each unit counts once.

    `difference` is from the mean of the other groups' units. `p` tests it, allowing for every group, and decides
    whether it is `significant`. The interval from `low` to `high` excludes zero just then.
    """

    group: str
    score: float
    low: float | None
    high: float | None
    units: int
    documents: int
    difference: float | None
    p: float | None
    significant: bool


class Means:
    """`scores` has one for each record, or NaN. Among periods or numbers, there is also a `trend`."""

    def __init__(self, scores: Array, design: Design) -> None:
        self._design = design = design.among(~np.isnan(scores))
        division, count = design.division, len(design.division.names)
        # Every document counts towards a mean, though a copy or one without a writer is no evidence.
        records = np.flatnonzero(design.units.of_record >= 0)
        cells, of_record = np.unique(
            design.units.of_record[records] * count + division.codes[records], return_inverse=True
        )
        values, labels = np.bincount(of_record, scores[records]) / np.bincount(of_record), cells % count
        values -= values.mean()

        places = division.times or division.numbers
        contrasts = np.vstack([np.eye(count), places]) if places and count > 2 else np.eye(count)
        centred = contrasts.T[labels] - contrasts.T[labels].mean(axis=0)
        spreads = np.maximum(np.sum(centred**2, axis=0), 1e-300)
        slopes = values @ centred / spreads  # for a group, its difference from the rest
        towards = contrasts * np.sign(slopes)[:, None]
        deviates, has_test = design.deviates(lambda blocks: _deviates(scores, blocks, towards), _EVERY_UNIT)
        self.verdicts = Verdicts.of(np.maximum(deviates, 0), sides=2, has_test=has_test)
        lows, highs = np.sort(
            np.sign(slopes + 1e-300) * self.verdicts.intervals(np.abs(slopes), values.std() / np.sqrt(spreads)), axis=0
        )

        units, documents = np.bincount(labels, minlength=count), np.bincount(division.codes[records], minlength=count)
        of_others = 1 - units / len(values)  # a group lies from the mean of all by so much of its difference
        self.rows = [
            GroupMean(
                division.names[code],
                float(slopes[code] * of_others[code]),
                finite(lows[code] * of_others[code]),
                finite(highs[code] * of_others[code]),
                int(units[code]),
                int(documents[code]),
                float(slopes[code]) if of_others[code] else None,
                finite(self.verdicts.p_adjusted[code]),
                bool(self.verdicts.significant[code]),
            )
            for code in np.flatnonzero(units).tolist()
        ]
        self.trend: dict[str, Any] | None = None
        if len(contrasts) > count:
            numbers = {"slope": slopes, "low": lows, "high": highs, "p": self.verdicts.p_adjusted}
            self.trend = {name: finite(of_each[-1]) for name, of_each in numbers.items()}
            self.trend["significant"] = bool(self.verdicts.significant[-1])

    def headline(self, what: str) -> str:
        """The answer. `what` names the score."""
        design, overall = self._design, self.verdicts.overall()
        if overall is None:
            return testing.no_test(design)
        if not overall["significant"]:
            return (
                f"No difference in the {what} was found between {testing.sides_of(design)} "
                f"({stated_p(overall['p'] or 1)})."
            )
        sentences = [f"The {what} differs between {testing.sides_of(design)} ({stated_p(overall['p'] or 0)})."]
        if self.trend and self.trend["significant"]:
            sentences.append(f"It {'rises' if self.trend['slope'] > 0 else 'falls'} with {design.division.field}.")
        found = sorted((row for row in self.rows if row.significant), key=lambda row: -abs(row.score))
        by_side = {
            side: [row.group for row in found if sign * row.score > 0] for side, sign in (("above", 1), ("below", -1))
        }
        if found:
            phrases = [f"{side} average for {listed(names, 4)}" for side, names in by_side.items() if names]
            sentences.append(f"It is {', and '.join(phrases)}.")
        return " ".join(sentences)


def _deviates(scores: Array, blocks: Blocks, contrasts: Array) -> Array:
    """Each cell counts once. A block holds about as many as any other."""
    cells = blocks.cell_of_record[blocks.chosen]
    shares = np.zeros(len(scores))
    shares[blocks.chosen] = 1 / np.bincount(cells)[cells]
    means = blocks.sums(np.nan_to_num(scores) * shares) / blocks.sums(shares)
    return sum_deviates(means[None], np.ones(len(means)), blocks.cells, contrasts)[0]
