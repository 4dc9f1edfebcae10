"""Similarities with their intervals."""

from typing import Any

from popvec.results.plots import BLUE, dots, first_rows, label, listing


def plot_intervals(figure: Any, found: Any) -> None:
    """A dot and a line for each word."""
    rows = first_rows(found)
    title = f"Similarity to {label(found.summary['word'])}, with 95% intervals"
    dots(listing(figure, [row.word for row in rows], title, "similarity"), rows, [BLUE] * len(rows))
