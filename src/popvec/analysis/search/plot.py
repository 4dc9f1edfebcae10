"""Plots of one query's hits, and of a ranking's gain over BM25."""

from typing import Any

import numpy as np

from popvec.base.errors import SettingsError
from popvec.base.progress import some_of
from popvec.base.wording import option
from popvec.results.plots import BLUE, ORANGE, first_rows, label, listing


def plot_hits(figure: Any, found: Any) -> None:
    """A bar for each document."""
    rows, scale = first_rows(found), f"{found.summary['ranking']} score"
    labels = [f"{label(row.id.rpartition('/')[2], 26)}  {row.text}" for row in rows]
    axes = listing(figure, labels, label(found.summary["query"], 60), scale, width=10)
    axes.barh(range(len(rows)), [row.score for row in rows], color=BLUE)


def plot_effectiveness(figure: Any, found: Any) -> None:
    """A bar for each query, by how much it gained."""
    if not found:
        raise SettingsError(f"Without {option('judgements')} there are no scores to plot.")
    gains = np.sort([score - bm25 for score, bm25 in found.summary["average_precisions"].values()])[::-1]
    figure.set_size_inches(7, 3.6)
    axes = figure.subplots()
    axes.bar(range(1, len(gains) + 1), gains, 1, color=np.where(gains >= 0, BLUE, ORANGE))
    axes.set(xlabel="queries, by gain", ylabel="average precision, less BM25's")
    scores = some_of([f"{row.measure} {row.score:.3f} against {row.bm25:.3f}" for row in found])
    axes.set_title(f"{found.summary['ranking']} against BM25: {scores}", loc="left")
