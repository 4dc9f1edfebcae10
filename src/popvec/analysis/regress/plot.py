"""The table's debiased estimates, with their intervals."""

from typing import Any

from popvec.results.plots import BLUE, GREY, dots, few_words, first_rows, label, listing, notes_at_right


def plot_coefficients(figure: Any, found: Any) -> None:
    """A dot and a line for each coefficient, beside the neighbours at each end."""
    rows = first_rows(found)
    labels = [f"{row.field}: {row.baseline} → {row.level}" for row in rows]
    scale = "debiased squared length, with its 95% interval (blue: significant)"
    axes = listing(figure, labels, f"How the use of {label(found.summary['word'])} moves", scale, width=11)
    axes.locator_params(axis="x", nbins=5)
    axes.axvline(0, color=GREY, linewidth=0.8)
    dots(axes, rows, [BLUE if row.significant else GREY for row in rows], value="debiased")
    notes_at_right(
        axes, [f"{few_words(row.neighbours_baseline)}  →  {few_words(row.neighbours_level)}" for row in rows]
    )
