"""The horizon as a tree."""

from typing import Any

from popvec.results.plots import GREY, SERIES, first_rows, label, listing

_MOST_LEAVES = 150


def plot_horizon(figure: Any, found: Any) -> None:
    """Each word has a line, and stands further right the further it is from the word asked about."""
    rows, root = first_rows(found, _MOST_LEAVES), found.summary["word"]
    axes = listing(figure, [""] * (len(rows) + 1), f"The horizon of {label(root)}", "cosine to it")
    figure.set_size_inches(6.5, 1.3 + 0.17 * len(rows))
    highest = max((row.score for row in rows), default=1)
    lowest = min((row.score for row in rows), default=0)
    margin = 0.12 * (highest - lowest or 0.1)
    branches = list(dict.fromkeys(row.branch for row in rows))
    points = {root: (highest + margin, 0)}
    axes.annotate(label(root), points[root], (0, 2), textcoords="offset points", weight="bold", ha="center")
    for line, row in enumerate(rows, 1):
        points[row.word] = row.score, line
        parent_score, parent_line = points[row.parent]
        colour = SERIES[branches.index(row.branch) % len(SERIES)]
        stem_colour, weight = (GREY, "bold") if row.depth == 1 else (colour, "normal")
        axes.plot([parent_score] * 2, [parent_line, line], color=stem_colour, linewidth=0.8)
        axes.plot([parent_score, row.score], [line] * 2, "-o", color=colour, linewidth=0.8, markersize=3, markevery=[1])
        style = {"textcoords": "offset points", "va": "center", "color": colour, "weight": weight}
        axes.annotate(label(row.word), points[row.word], (4, 0), **style)
    axes.set(xlim=(highest + 2 * margin, lowest - 2 * margin), ylim=(len(rows) + 1, -1.5))
    axes.spines["left"].set_visible(False)
