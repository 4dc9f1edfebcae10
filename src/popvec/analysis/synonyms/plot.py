"""The pairs that were found or, if there are many, how their number goes with the threshold."""

from typing import Any

from popvec.results.plots import BLUE, MOST_ROWS, ORANGE, first_rows, listing


def plot_synonyms(figure: Any, found: Any) -> None:
    """A bar for each pair, or a curve for the whole vocabulary."""
    if "curve" not in found.summary or found.summary["words"] <= MOST_ROWS // 4:
        rows = first_rows(found)
        axes = listing(figure, [f"{row.word} → {row.synonym}" for row in rows], "Related terms", "cosine")
        axes.barh(range(len(rows)), [row.score for row in rows], color=BLUE)
        return
    figure.set_size_inches(6, 3.6)
    axes, threshold = figure.subplots(), found.summary["threshold"]
    cosines, per_word = zip(*found.summary["curve"])
    axes.semilogy(cosines, per_word, "-o", color=BLUE, markersize=4)
    axes.set_yticks(per_word, [f"{count:g}" for count in per_word])
    axes.minorticks_off()
    axes.axvline(threshold, color=ORANGE)
    axes.set(xlabel="threshold on the cosine", ylabel="related words for each word, on average")
    axes.set_title(f"{len(found):,} pairs pass the threshold, {threshold:.3f}", loc="left")
