"""Each sense's share of a word's uses: in all, or in each group or period."""

from typing import Any

import numpy as np

from popvec.results.plots import SERIES, few_words, first_rows, label, listing


def plot_senses(figure: Any, found: Any) -> None:
    """A bar for each sense; or, with groups or periods, a bar for each of those, divided among the senses."""
    names = [f"{row.sense}: {few_words(row.neighbours)}" for row in found]
    colours = [SERIES[number % len(SERIES)] for number in range(len(found))]
    title = f"Senses of {label(found.summary['word'])}"
    if not found[0].shares:
        axes = listing(figure, names, title, "share of its uses", width=7.5)
        axes.barh(range(len(found)), [row.share for row in found], color=colours)
        return

    uses = found.summary["uses_by_group"]
    groups = first_rows(list(uses))
    axes = listing(figure, [f"{group} ({uses[group]:,})" for group in groups], title, "share of its uses", width=9)
    axes.set(xlim=(0, 1), ylabel="with the number of uses")
    left = np.zeros(len(groups))
    for row, name, colour in zip(found, names, colours):
        shares = np.array([row.shares[group] or 0 for group in groups])
        axes.barh(range(len(groups)), shares, left=left, color=colour, edgecolor="white", label=name)
        left += shares
    figure.legend(loc="outside right upper", frameon=False)
