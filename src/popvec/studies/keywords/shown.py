"""A row of `keywords`, and how the rows are shown."""

import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from popvec.corpus.passages import Passage
from popvec.results.counted import Counted
from popvec.results.findings import Findings, Presentation, Section
from popvec.results.plots import GREY, SERIES, label, label_points

_SHOWN_WITH_PASSAGES, _MOST_WITH_PASSAGES = 3, 8
_LABELLED = 20  # points of each group


class Keyword(NamedTuple):
    """A word or phrase that `group` uses more than the others do; or that rises or falls with a number.

    `log_ratio` is log2 of the ratio of their rates, so 1 means twice as often; with controls, it is Mantel and
    Haenszel's ratio. `p` allows for all that was tested, and decides whether the row is `significant`. The interval
    from `low` to `high` lies above zero just then. `p_uncorrected` is the word's own, and `log_likelihood` is G².
    Rates are uses in a million tokens. Where the groups lie in different times, `within_periods` says whether a finding
    holds when only text of the same period is compared. A finding that is mostly `part_of` a phrase gives way to that.
    """

    word: str
    group: str
    log_ratio: float
    low: float | None
    high: float | None
    log_likelihood: float
    p: float | None
    significant: bool
    p_uncorrected: float | None
    frequency: int
    frequency_others: int
    rate: float
    rate_others: float
    within_periods: str | None
    passages: list[Passage]
    part_of: str | None = None


def _passages(found: Findings[Keyword]) -> Iterator[Section]:
    """Those of each group's first finding, and of the next rows if those are few."""
    firsts = {row.group: row for row in reversed(found) if row.significant}
    for row in [
        row for at, row in enumerate(found) if firsts.get(row.group) is row or at < _SHOWN_WITH_PASSAGES - len(firsts)
    ][:_MOST_WITH_PASSAGES]:
        yield Section(f"{row.word}, {row.group}", passages=row.passages)


def _plot(figure: Any, found: Any) -> None:
    """Each term's frequency against its log ratio. Of two groups, the second's terms lie below zero."""
    rows, groups = found.every_row, [*found.summary["trends"], *found.summary["groups"]]
    signs = dict.fromkeys(groups, 1) | ({groups[1]: -1} if len(groups) == 2 else {})

    def point(row: Keyword) -> tuple[int, float]:
        return row.frequency + row.frequency_others, signs[row.group] * row.log_ratio

    figure.set_size_inches(9, 6.5)
    axes = figure.subplots()
    axes.scatter(*np.array(list(map(point, rows))).T, 6, GREY, alpha=0.25, lw=0, rasterized=True)
    significant, named = [row for row in rows if row.significant], []
    for number, group in enumerate(groups):
        own = [row for row in significant if row.group == group]
        listed = [row for row in found if row.group == group and not row.significant]
        named += [*own, *listed][: 2 * _LABELLED // len(groups) + 1]
        if own:
            axes.scatter(*np.array(list(map(point, own))).T, 14, SERIES[number % len(SERIES)], lw=0, label=label(group))
    if significant:
        axes.legend(title="significant", frameon=False)
    axes.scatter(*np.array(list(map(point, named))).reshape(-1, 2).T, 6, "#444444", lw=0, zorder=0.9)
    axes.axhline(0, color=GREY, linewidth=0.8)
    sides = f"← more by {label(groups[1])}  |  more by {label(groups[0])} →\n" if len(groups) == 2 else ""
    axes.set(xscale="log", xlabel="uses", ylabel=f"{sides}log ratio")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_title(textwrap.fill(label(found.summary["headline"], 400), 100), loc="left")
    label_points(axes, [(row.word, *point(row)) for row in named], size=8)


def _counted(found: Findings[Keyword], row: Keyword, heading: str) -> Counted | None:
    if heading not in ("word", "rate", "rate_others"):
        return None
    return Counted(row.word, found.summary["trend_groups"].get(row.group, [row.group]), heading == "rate_others")


_COLUMNS = ("word", "group", "significant", "log_ratio", "low", "high", "p", "within_periods")
KEYWORDS = Presentation(
    Keyword, _plot, (*_COLUMNS, "rate", "rate_others", "log_likelihood"), _passages, counted=_counted
)
