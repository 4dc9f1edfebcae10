"""A figure for each kind of findings. They use no window and none of pyplot's global state."""

import logging
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from popvec.base.atomic import atomic_file
from popvec.base.errors import SettingsError, require
from popvec.base.progress import log, some_of

FORMATS = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}  # without dates, the bytes repeat
_BLUE, _ORANGE, _GREY = "#0072b2", "#d55e00", "#8a8a8a"
_BRANCHES = (_BLUE, _ORANGE, "#00805d", "#a8508a", "#9a6a00", "#444444")
_OTHER_SCRIPTS = (
    "Noto Sans CJK JP", "Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei", "Malgun Gothic",
    "Noto Sans Devanagari", "Noto Sans Thai", "Nirmala UI", "Arial Unicode MS",
)  # fmt: skip
_MOST_ROWS, _MOST_LEAVES, _MOST_TIMELINES = 60, 150, 6
_ROW = 0.24  # inches


def check_figure(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise SettingsError(f"--plot writes {', '.join(FORMATS)} files; not {path.name!r}.")
    require("matplotlib", "plot")


def draw(kind: str, findings: Any, path: Path | None) -> Any:
    if path:
        check_figure(path)
    matplotlib, fonts = require("matplotlib", "plot"), require("matplotlib.font_manager", "plot")
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    installed = {font.name for font in fonts.fontManager.ttflist}
    style = {
        "font.family": ["DejaVu Sans", *(name for name in _OTHER_SCRIPTS if name in installed)],
        "font.size": 9,
        "text.parse_math": False,  # a word may hold dollar signs
        "axes.spines.top": False,
        "axes.spines.right": False,
        "svg.hashsalt": "popvec",
        "svg.fonttype": "none",
    }
    with matplotlib.rc_context(style), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = require("matplotlib.figure", "plot").Figure(layout="constrained")
        _FIGURES[kind](figure, findings)
        if path:
            with atomic_file(path) as file:
                suffix = path.suffix.lower()
                figure.savefig(file, format=suffix[1:], dpi=130, metadata=FORMATS[suffix], bbox_inches="tight")
    if any("missing from" in str(warning.message) for warning in caught):
        log.warning("No font here has some of the figure's letters. Install Noto Sans for their script, or write .svg.")
    return figure


def _short(text: object, most: int = 40) -> str:
    shown = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return shown if len(shown) <= most else shown[: most - 1] + "…"


def _limited(rows: Sequence[Any], most: int) -> Sequence[Any]:
    if len(rows) > most:
        log.warning("The figure shows the first %d of %d rows.", most, len(rows))
    return rows[:most]


def _listing(figure: Any, labels: Sequence[str], title: str, scale: str, width: float = 6.5) -> Any:
    """Axes with a line for each label, from the top down."""
    figure.set_size_inches(width, 1.3 + _ROW * max(3, len(labels)))
    axes = figure.subplots()
    axes.set_yticks(range(len(labels)), [_short(label, 70) for label in labels])
    axes.set(ylim=(max(1, len(labels)) - 0.4, -0.6), xlabel=scale)
    axes.set_title(title, loc="left")
    axes.tick_params(axis="y", length=0)
    return axes


def _dots(axes: Any, rows: Sequence[Any], colours: Sequence[str]) -> None:
    axes.grid(axis="y", color="#eeeeee")
    for line, (row, colour) in enumerate(zip(rows, colours)):
        if row.low is not None:
            axes.plot([row.low, row.high], [line, line], color=colour)
        axes.plot(np.nan if row.score is None else row.score, line, "o", color=colour, markersize=5)


def _intervals(figure: Any, found: Any) -> None:
    rows, title = _limited(found, _MOST_ROWS), f"Similarity to {_short(found.summary['word'])}, with 95% intervals"
    _dots(_listing(figure, [row.word for row in rows], title, "similarity"), rows, [_BLUE] * len(rows))


def _horizon(figure: Any, found: Any) -> None:
    """Each word has a line, and stands further right the further it is from the word asked about."""
    rows, root = _limited(found, _MOST_LEAVES), found.summary["word"]
    axes = _listing(figure, [""] * (len(rows) + 1), f"The horizon of {_short(root)}", "cosine to it")
    figure.set_size_inches(6.5, 1.3 + 0.17 * len(rows))
    highest, lowest = max((row.score for row in rows), default=1), min((row.score for row in rows), default=0)
    margin = 0.12 * (highest - lowest or 0.1)
    places, branches = {root: (highest + margin, 0)}, list(dict.fromkeys(row.branch for row in rows))
    axes.annotate(_short(root), places[root], (0, 2), textcoords="offset points", weight="bold", ha="center")
    for line, row in enumerate(rows, 1):
        places[row.word], (x, y) = (row.score, line), places[row.parent]
        colour = _BRANCHES[branches.index(row.branch) % len(_BRANCHES)]
        axes.plot([x, x], [y, line], color=colour if row.depth > 1 else _GREY, linewidth=0.8)
        axes.plot([x, row.score], [line, line], "-o", color=colour, linewidth=0.8, markersize=3, markevery=[1])
        style = {"va": "center", "color": colour, "weight": "bold" if row.depth == 1 else "normal"}
        axes.annotate(_short(row.word), places[row.word], (4, 0), textcoords="offset points", **style)
    axes.set(xlim=(highest + 2 * margin, lowest - 2 * margin), ylim=(len(rows) + 1, -1.5))
    axes.spines["left"].set_visible(False)


def _synonyms(figure: Any, found: Any) -> None:
    if "curve" not in found.summary or found.summary["words"] <= _MOST_ROWS // 4:
        rows = _limited(found, _MOST_ROWS)
        axes = _listing(figure, [f"{row.word} → {row.synonym}" for row in rows], "Related terms", "cosine")
        axes.barh(range(len(rows)), [row.score for row in rows], color=_BLUE)
        return
    figure.set_size_inches(6, 3.6)
    axes, threshold = figure.subplots(), found.summary["threshold"]
    cosines, per_word = zip(*found.summary["curve"])
    axes.semilogy(cosines, per_word, "-o", color=_BLUE, markersize=4)
    axes.set_yticks(per_word, [f"{count:g}" for count in per_word])
    axes.minorticks_off()
    axes.axvline(threshold, color=_ORANGE)
    axes.set(xlabel="threshold on the cosine", ylabel="related words for each word, on average")
    axes.set_title(f"{len(found):,} pairs pass the threshold, {threshold:.3f}", loc="left")


def _bias(figure: Any, found: Any) -> None:
    summary = found.summary
    a, b = (_short(", ".join(summary[side][:3])) for side in "ab")
    scale = f"← nearer {b}          {summary['order']}-order bias          nearer {a} →"
    if (correlation := summary["correlation"]) and correlation["spearman"] is not None:
        _against_figures(figure, [row for row in found if None not in (row.figure, row.score)], correlation, scale)
        return
    rows, weat = list(found), summary["weat"]
    if len(rows) > _MOST_ROWS:
        log.warning("The figure shows the %d words at each end.", _MOST_ROWS // 2)
        rows = rows[: _MOST_ROWS // 2] + rows[-_MOST_ROWS // 2 :]
    title = (
        f"WEAT: effect size {weat['effect_size'] or 0:.2f}, p = {weat['p']:.2g}; x blue, y orange" if weat else "Bias"
    )
    axes = _listing(figure, [row.word for row in rows], title, scale)
    axes.axvline(0, color=_GREY, linewidth=0.8)
    _dots(axes, rows, [{"x": _BLUE, "y": _ORANGE}.get(row.target, _GREY if weat else _BLUE) for row in rows])


def _against_figures(figure: Any, rows: Sequence[Any], correlation: Any, scale: str) -> None:
    figure.set_size_inches(8, 7)
    axes = figure.subplots()
    for row in rows:
        if row.low is not None:
            axes.plot([row.low, row.high], [row.figure] * 2, color=_BLUE, alpha=0.25)
    axes.plot([row.score for row in rows], [row.figure for row in rows], "o", color=_BLUE, markersize=4)
    axes.axvline(0, color=_GREY, linewidth=0.8)
    axes.set(xlabel=scale, ylabel=_short(correlation["column"]))
    axes.set_title(f"Spearman's ρ = {correlation['spearman']:.2f}, on {correlation['words']} words", loc="left")
    figure.draw_without_rendering()
    taken: list[Any] = []
    for row in rows[:200]:  # each label takes the first free corner of its point, or is left out
        for right, up in ((1, 1), (-1, 1), (1, -1), (-1, -1)):
            place = {"ha": "left" if right > 0 else "right", "va": "bottom" if up > 0 else "top", "fontsize": 7}
            label = axes.annotate(
                _short(row.word), (row.score, row.figure), (2 * right, up), textcoords="offset points", **place
            )
            if not (box := label.get_window_extent()).count_overlaps(taken):
                taken.append(box)
                break
            label.remove()


def _shifts(figure: Any, rows: Sequence[Any], title: str, note: Callable[[Any], str]) -> None:
    rows, tested = _limited(rows, _MOST_ROWS), rows[0].p is not None
    scale = "distance between the two uses (blue: significant; grey: not)" if tested else "cosine distance"
    axes = _listing(figure, [row.word for row in rows], title, scale, width=11)
    colours = [_BLUE if row.significant or not tested else "#c4c4c4" for row in rows]
    axes.barh(range(len(rows)), [row.distance for row in rows], color=colours)
    notes = axes.secondary_yaxis("right")
    notes.set_yticks(range(len(rows)), [note(row) for row in rows])
    notes.tick_params(length=0)
    notes.spines["right"].set_visible(False)


def _few(words: Sequence[str]) -> str:
    return _short(", ".join(words[:3]), 42) or "–"


def _compare(figure: Any, found: Any) -> None:
    title = "Use by {} | by {}".format(*map(_short, found.summary["groups"]))
    _shifts(figure, found, title, lambda row: f"{_few(row.neighbours_a)}   |   {_few(row.neighbours_b)}")


def _change(figure: Any, found: Any) -> None:
    if not found[0].timeline:

        def note(row: Any) -> str:
            return f"{_short(row.period)}:  {_few(row.neighbours_before)}  →  {_few(row.neighbours_after)}"

        _shifts(figure, found, "Change of meaning", note)
        return
    rows = _limited(found, _MOST_TIMELINES)
    figure.set_size_inches(9, 3.6 * len(rows))
    for axes, row in zip(figure.subplots(len(rows), squeeze=False)[:, 0], rows):
        _timeline(axes, row)


def _timeline(axes: Any, row: Any) -> None:
    labels = [moment.period for moment in row.timeline]
    present = [(at, moment) for at, moment in enumerate(row.timeline) if moment.position is not None]
    places, positions = [at for at, _ in present], [moment.position for _, moment in present]
    counts = np.array([moment.frequency or 1 for _, moment in present])
    axes.plot(places, positions, color=_BLUE, linewidth=1)
    axes.scatter(places, positions, 10 + 140 * counts / counts.max(), color=_BLUE)
    step = -(-len(labels) // 12)
    for at, moment in present[::step]:
        words = "\n".join(_short(word, 15) for word in moment.neighbours[:3])
        where = {"xycoords": ("data", "axes fraction"), "ha": "center", "va": "top", "fontsize": 7}
        axes.annotate(words, (at, 0.99), **where)
    axes.axvline(labels.index(row.period) - 0.5, 0, 0.8, color=_ORANGE, linestyle="--")
    lowest, highest = min(0, *positions), max(1, *positions)
    axes.set(xlim=(-0.6, len(labels) - 0.4), ylim=(lowest - 0.15, highest + 0.4 * (highest - lowest)))
    axes.set_xticks(range(0, len(labels), step), [_short(label, 14) for label in labels[::step]])
    axes.set_yticks([0, 1], ["earlier use", "later use"])
    axes.set_xlabel("period (a dot's area is the word's frequency; above it, its neighbours then)")
    verdict = "" if row.p is None else f", {'' if row.significant else 'not '}significant (p = {row.p_adjusted:.2g})"
    axes.set_title(f"{_short(row.word)}: changed at {_short(row.period)}{verdict}", loc="left")


def _hits(figure: Any, found: Any) -> None:
    rows, scale = _limited(found, _MOST_ROWS), f"{found.summary['ranking']} score"
    labels = [f"{_short(row.id.rpartition('/')[2], 26)}  {row.text}" for row in rows]
    axes = _listing(figure, labels, _short(found.summary["query"], 60), scale, width=10)
    axes.barh(range(len(rows)), [row.score for row in rows], color=_BLUE)


def _effectiveness(figure: Any, found: Any) -> None:
    if not found:
        raise SettingsError("Without --judgements there are no scores to plot.")
    gains = np.sort([own - bm25 for own, bm25 in found.summary["average_precisions"].values()])[::-1]
    figure.set_size_inches(7, 3.6)
    axes = figure.subplots()
    axes.bar(range(1, len(gains) + 1), gains, 1, color=np.where(gains >= 0, _BLUE, _ORANGE))
    axes.set(xlabel="queries, by gain", ylabel="average precision, less BM25's")
    scores = some_of([f"{row.measure} {row.score:.3f} against {row.bm25:.3f}" for row in found])
    axes.set_title(f"{found.summary['ranking']} against BM25: {scores}", loc="left")


_FIGURES = {
    "intervals": _intervals,
    "horizon": _horizon,
    "synonyms": _synonyms,
    "bias": _bias,
    "compare": _compare,
    "change": _change,
    "hits": _hits,
    "effectiveness": _effectiveness,
}
