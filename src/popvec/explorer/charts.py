"""The two plots that only the explorer has. All its others are those of the analyses."""

from typing import Any

from popvec.results.plots import BLUE, ORANGE, label, label_points, listing


def plot_scores(figure: Any, scored: tuple[str, str, list[tuple[str, float]]]) -> None:
    """A bar for each word, under a title and along a named scale."""
    title, scale, words = scored
    axes = listing(figure, [word for word, _ in words], label(title, 80), scale)
    axes.barh(range(len(words)), [score for _, score in words], color=BLUE)


def plot_map(figure: Any, places: list[dict[str, Any]]) -> None:
    """The first place is the word that was asked about."""
    figure.set_size_inches(6.5, 6)
    axes = figure.subplots()
    colours = [ORANGE, *[BLUE] * (len(places) - 1)]
    axes.scatter([place["x"] for place in places], [place["y"] for place in places], 14, colours)
    axes.set_title(f"The neighbourhood of {label(places[0]['word'])}", loc="left")
    axes.set_axis_off()
    label_points(axes, [(place["word"], place["x"], place["y"]) for place in places], size=9)
