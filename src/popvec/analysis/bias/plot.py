"""Words between two groups, or against real figures."""

from collections.abc import Sequence
from typing import Any

from popvec.base.notices import warn
from popvec.base.progress import some_of
from popvec.results.plots import BLUE, GREY, MOST_ROWS, ORANGE, dots, label, label_points, listing

_MOST_LABELS = 200


def plot_bias(figure: Any, found: Any) -> None:
    """A dot and an interval for each word; or, given figures, a scatter of the scores against them."""
    summary = found.summary
    a, b = (label(some_of(summary[side], 2), 32) for side in "ab")
    scale = f"← nearer {b}      nearer {a} →\n{summary['order']}-order bias"
    correlation, weat = summary["correlation"], summary["weat"]
    if correlation and correlation["spearman"] is not None:
        _against_figures(figure, [row for row in found if None not in (row.figure, row.score)], correlation, scale)
        return

    rows = list(found)
    if len(rows) > MOST_ROWS:
        warn(f"The plot shows the {MOST_ROWS // 2} words at each end.")
        rows = rows[: MOST_ROWS // 2] + rows[-MOST_ROWS // 2 :]
    title, colours = "Bias", [BLUE] * len(rows)
    if weat:
        title = f"WEAT: effect size {weat['effect_size'] or 0:.2f}, p = {weat['p']:.2g}; x blue, y orange"
        colours = [{"x": BLUE, "y": ORANGE}.get(row.target, GREY) for row in rows]
    axes = listing(figure, [row.word for row in rows], title, scale)
    axes.axvline(0, color=GREY, linewidth=0.8)
    dots(axes, rows, colours)


def _against_figures(figure: Any, rows: Sequence[Any], correlation: Any, scale: str) -> None:
    figure.set_size_inches(8, 7)
    axes = figure.subplots()
    for row in rows:
        if row.low is not None:
            axes.plot([row.low, row.high], [row.figure] * 2, color=BLUE, alpha=0.25)
    axes.plot([row.score for row in rows], [row.figure for row in rows], "o", color=BLUE, markersize=4)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set(xlabel=scale, ylabel=label(correlation["column"]))
    axes.set_title(f"Spearman's ρ = {correlation['spearman']:.2f}, on {correlation['words']} words", loc="left")
    label_points(axes, [(row.word, row.score, row.figure) for row in rows[:_MOST_LABELS]])
