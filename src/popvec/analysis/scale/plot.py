"""The documents at both ends of a scale, or the groups' means along it."""

from typing import Any

from popvec.results.plots import BLUE, GREY, ORANGE, dots, few_words, first_rows, listing, notes_at_right

_AT_EACH_END = 15
_SCALE = "score, in standard deviations"


def _title(found: Any) -> str:
    return f"From {few_words(found.summary['low'])} (low) to {few_words(found.summary['high'])} (high)"


def plot_documents(figure: Any, found: Any) -> None:
    """A bar for each of the highest and the lowest, beside the words that drove it."""
    rows = sorted((row for row in found if row.score is not None), key=lambda row: -row.score)
    del rows[_AT_EACH_END:-_AT_EACH_END]
    axes = listing(figure, [row.id for row in rows], _title(found), _SCALE, width=10)
    axes.barh(range(len(rows)), [row.score for row in rows], color=[ORANGE if row.score > 0 else BLUE for row in rows])
    notes_at_right(axes, [few_words(row.towards_high if row.score > 0 else row.towards_low) for row in rows])


def plot_groups(figure: Any, found: Any) -> None:
    """A line over time with its intervals, or a dot for each group."""
    years = found.summary["years"]
    if years is None:
        rows = first_rows(found)
        axes = listing(figure, [row.group for row in rows], _title(found), f"mean {_SCALE}, with its 95% interval")
        axes.axvline(0, color=GREY, linewidth=0.8)
        dots(axes, rows, [BLUE] * len(rows))
        return
    figure.set_size_inches(9, 3.8)
    axes = figure.subplots()
    axes.axhline(0, color=GREY, linewidth=0.8)
    for year, row in zip(years, found):
        if row.low is not None:
            axes.plot([year, year], [row.low, row.high], color=BLUE, alpha=0.3)
    axes.plot(years, [row.score for row in found], "-o", color=BLUE, markersize=3, linewidth=1)
    axes.set(xlabel=found.summary["by"], ylabel=f"mean {_SCALE}")
    axes.set_title(_title(found), loc="left")
