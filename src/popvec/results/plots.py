"""What the analyses' plots share. They use no window and none of pyplot's global state."""

import io
import logging
import textwrap
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from popvec.options import checks
from popvec.options.errors import require
from popvec.options.notices import warn
from popvec.options.paths import PathLike
from popvec.runtime.atomic import atomic_file

Plot = Callable[[Any, Any], None]  # draws findings, the second argument, on a Matplotlib figure

BLUE = "#0072b2"
ORANGE = "#d55e00"
GREY = "#8a8a8a"
SERIES = (BLUE, ORANGE, "#00805d", "#a8508a", "#9a6a00", "#444444", "#56b4e9", "#e69f00")

_METADATA = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}  # without dates, the bytes repeat
_OTHER_SCRIPTS = (
    "Noto Sans CJK JP", "Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei", "Malgun Gothic",
    "Noto Sans Devanagari", "Noto Sans Thai", "Nirmala UI", "Arial Unicode MS",
)  # fmt: skip
_MOST_TICKS = 10
_ROW_INCHES, _CLOSE_ROW_INCHES = 0.24, 0.15
_MOST_SPACED_ROWS, _MOST_NAMED_ROWS = 60, 400
_drawing = threading.Lock()  # Matplotlib's settings are global


def check_plot_path(path: Path) -> None:
    """Refuse, before any work, a plot that could not be written."""
    if path.suffix.lower() not in _METADATA:
        raise checks.refusal("plot", f"writes {', '.join(_METADATA)} files; not {path.name!r}.")
    require("matplotlib", "plot")


def draw(plot: Plot, findings: Any, path: PathLike | None) -> Any:
    """Give the Matplotlib figure of these findings, and save it if there is a path."""
    if path is not None:
        check_plot_path(Path(path))
    matplotlib = require("matplotlib", "plot")
    with matplotlib.rc_context(_style()), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = require("matplotlib.figure", "plot").Figure(layout="constrained")
        plot(figure, findings)
        if path is not None:
            extension = Path(path).suffix.lower()
            with atomic_file(Path(path)) as file:
                figure.savefig(file, format=extension[1:], dpi=130, metadata=_METADATA[extension], bbox_inches="tight")
    if any("missing from" in str(warning.message) for warning in caught):
        warn("No font here has some of the plot's letters. Install Noto Sans for their script, or write .svg.")
    return figure


def as_svg(plot: Plot, findings: Any, caption: Sequence[str] = ()) -> bytes:
    """The picture that `draw` would save, with these lines under it."""
    matplotlib = require("matplotlib", "plot")
    with (
        _drawing,
        matplotlib.rc_context(_style()),
        warnings.catch_warnings(action="ignore"),
    ):  # the viewer has its fonts
        figure = require("matplotlib.figure", "plot").Figure(layout="constrained")
        plot(figure, findings)
        letters = int(figure.get_figwidth() * 15)
        lines = [piece for line in caption for piece in textwrap.wrap(label(line, 2000), letters)]
        figure.text(0, -0.02, "\n".join(lines), va="top", fontsize=8, color="#555555")
        figure.savefig(picture := io.BytesIO(), format="svg", metadata=_METADATA[".svg"], bbox_inches="tight")
    return picture.getvalue()


def _style() -> dict[str, Any]:
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    installed = {font.name for font in require("matplotlib.font_manager", "plot").fontManager.ttflist}
    return {
        "font.family": ["DejaVu Sans", *(name for name in _OTHER_SCRIPTS if name in installed)],
        "font.size": 9,
        "text.parse_math": False,  # a word may hold dollar signs
        "axes.spines.top": False,
        "axes.spines.right": False,
        "svg.hashsalt": "popvec",
        "svg.fonttype": "none",
    }


def label(text: object, most: int = 40) -> str:
    """Users' text on one line, without control characters, and cut to a length."""
    shown = "".join(letter if letter.isprintable() else " " for letter in str(text))
    if len(shown) > most:
        return shown[: most - 1] + "…"
    return shown


def listing(figure: Any, labels: Sequence[str], title: str, scale: str, width: float = 6.5) -> Any:
    """Axes with a line for each label, from the top down. Of hundreds, all are drawn but only some are named."""
    named = _named_rows(len(labels))
    inches = _ROW_INCHES if len(labels) <= _MOST_SPACED_ROWS else _CLOSE_ROW_INCHES
    figure.set_size_inches(width, 1.3 + inches * max(3, len(named)))
    axes = figure.subplots()
    axes.set_yticks(named, [label(labels[row], 70) for row in named])
    axes.set(ylim=(max(1, len(labels)) - 0.4, -0.6), xlabel=scale)
    axes.set_title(title, loc="left")
    axes.tick_params(axis="y", length=0)
    axes.tick_params(axis="x", labeltop=len(labels) > _MOST_SPACED_ROWS)
    return axes


def _named_rows(count: int) -> range:
    return range(0, count, max(1, -(-count // _MOST_NAMED_ROWS)))


def dots(axes: Any, rows: Sequence[Any], colours: Sequence[str], value: str = "score") -> None:
    """On a `listing`, a dot at each row's value, and a line from its `low` to its `high`."""
    axes.grid(axis="y", color="#eeeeee")
    values, lows, highs = np.array([(getattr(row, value), row.low, row.high) for row in rows], float).reshape(-1, 3).T
    axes.hlines(range(len(rows)), lows, highs, colors=colours)
    axes.scatter(values, range(len(rows)), 25, colours, zorder=2)


def trend(
    axes: Any, rows: Sequence[Any], times: Mapping[str, float], colour: str, value: str = "score", aside: float = 0
) -> Any:
    """A line through each row's value and interval, at the time of its `group`. Gives the line.

    It is set `aside` by that share of a period, so that several lines' intervals do not hide each other.
    """
    step = np.diff(sorted(times.values())).min() if len(times) > 1 else 1
    places = [times[row.group] + aside * step for row in rows]
    lows, highs = np.array([(getattr(row, "low", None), getattr(row, "high", None)) for row in rows], float).T
    axes.vlines(places, lows, highs, color=colour, alpha=0.3)
    if len(times) <= 2 * _MOST_TICKS or max(times.values()) - min(times.values()) < _MOST_TICKS:
        named = list(times)[:: -(-len(times) // _MOST_TICKS)]
        axes.set_xticks([times[name] for name in named], named, fontsize=8)
    return axes.plot(places, [getattr(row, value) for row in rows], "-o", color=colour, markersize=3, linewidth=1)[0]


def notes_at_right(axes: Any, notes: Sequence[str]) -> None:
    """On a `listing`, a few words at the end of each line."""
    right = axes.secondary_yaxis("right")
    named = _named_rows(len(notes))
    right.set_yticks(named, [notes[row] for row in named])
    right.tick_params(length=0)
    right.spines["right"].set_visible(False)


def few_words(words: Sequence[str]) -> str:
    """The first three words, as a label."""
    return label(", ".join(words[:3]), 42) or "–"


def label_points(axes: Any, points: Sequence[tuple[str, float, float]], size: int = 7) -> None:
    """Each label takes the first free corner of its point, or is left out."""
    axes.figure.draw_without_rendering()
    corners = [
        ((2, 1), "left", "bottom"),
        ((-2, 1), "right", "bottom"),
        ((2, -1), "left", "top"),
        ((-2, -1), "right", "top"),
    ]
    taken: list[Any] = []
    for word, x, y in points:
        for offset, horizontal, vertical in corners:
            style = {"textcoords": "offset points", "ha": horizontal, "va": vertical, "fontsize": size}
            annotation = axes.annotate(label(word), (x, y), offset, **style)
            box = annotation.get_window_extent()
            if not box.count_overlaps(taken):
                taken.append(box)
                break
            annotation.remove()


def with_ids(bars: Any, name: str) -> None:
    """In SVG each bar then has an id such as "period-0", by which the explorer makes it a link."""
    for number, bar in enumerate(bars):
        bar.set_gid(f"{name}-{number}")


def distinct_colours(count: int) -> Sequence[Any]:
    """Those that colour-blind readers can tell apart, for as long as they suffice."""
    if count <= len(SERIES):
        return SERIES[:count]
    return list(require("matplotlib", "plot").colormaps["turbo"](np.linspace(0.04, 0.96, count)))


def name_the_ends(axes: Any, left: str, right: str) -> None:
    """Above a `listing`, what each direction stands for, at its own end."""
    axes.set_title(f"← {textwrap.fill(label(left, 90), 30)}", loc="left", fontsize=9)
    axes.set_title(f"{textwrap.fill(label(right, 90), 30)} →", loc="right", fontsize=9)
