"""How a comparison is shown: its table, the evidence for its first words, and its plots."""

import functools
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from popvec.options.wording import stated_p
from popvec.results.counted import Counted
from popvec.results.findings import Cells, Presentation, Section
from popvec.results.plots import (
    BLUE,
    GREY,
    ORANGE,
    dots,
    few_words,
    label,
    label_points,
    listing,
    notes_at_right,
    with_ids,
)
from popvec.studies.change.rows import Change, Difference

_MOST_TIMELINES = 6
_MOST_NAMED = 40
_MOST_PERIOD_LABELS = 12
_WORDS_WITH_PASSAGES = 3
_COLUMNS = ("word", "stands_out", "score", "low", "high", "p_adjusted", "within_periods", "period")
_TIMELINE_COLUMNS = ("frequency", "rate", "position", "low", "high", "distance", "neighbours")


def _table(found: Any) -> Cells:
    groups = found.summary.get("groups", ())
    headings = {"before": "before", "after": "after"}
    if groups:
        headings = dict(zip("ab", groups if len(groups) == 2 else ("group", "others")))
    table = []
    for row in found:
        cells = {name: getattr(row, name, None) for name in _COLUMNS}
        if not found.summary["has_test"]:
            cells["stands_out"] = None
        if len(groups) > 2:
            cells["group"] = row.group_a
        for field in ("rate", "neighbours"):
            cells |= {f"{field} ({heading})": getattr(row, f"{field}_{side}") for side, heading in headings.items()}
        if found.summary["has_test"] and not row.stands_out:  # its neighbours may differ by chance alone
            cells |= {name: None for name in cells if name.startswith("neighbours")}
        table.append(cells)
    return table


def _evidence(found: Any) -> Iterator[Section]:
    rows = found.filter(stands_out=True) if found.summary["has_test"] else found
    for row in found if found.summary["were_asked"] else rows[:_WORDS_WITH_PASSAGES]:
        if isinstance(row, Difference):
            yield Section(f"{row.word}, {row.group_a}", passages=row.passages_a)
            yield Section(f"{row.word}, {row.group_b}", passages=row.passages_b)
            continue
        moments = [
            {"period": moment.label} | {name: getattr(moment, name) for name in _TIMELINE_COLUMNS}
            for moment in row.timeline
        ]
        yield Section(row.word, moments, counted=functools.partial(_counted_in_period, row))
        for sense in row.senses:
            shares = f"from {sense.share_before:.0%} to {sense.share_after:.0%} of its uses"
            yield Section(sentence=f"A sense of {row.word} that {sense.trend}, {shares}: {', '.join(sense.neighbours)}")
        yield Section(f"{row.word}, before {row.period}", passages=row.passages_before)
        yield Section(f"{row.word}, from {row.period}", passages=row.passages_after)


def plot_differences(figure: Any, found: Any) -> None:
    """Each word's score, beside each side's neighbours."""
    rows, groups = found, found.summary["groups"]
    notes = [f"{few_words(row.neighbours_a)}   |   {few_words(row.neighbours_b)}" for row in rows]
    if len(groups) == 2:
        _scores(figure, found, f"Use by {label(groups[0])} | by {label(groups[1])}", notes)
    else:
        notes = [f"{label(row.group_a, 20)}:  {note}" for row, note in zip(rows, notes)]
        _scores(figure, found, "Use by one group | by the others", notes)


def plot_changes(figure: Any, found: Any) -> None:
    """Time lines where a few rows have them, and otherwise each word's score."""
    if not found[0].timeline or len(found) > _MOST_TIMELINES:
        rows = found
        notes = [
            f"{label(row.period)}:  {few_words(row.neighbours_before)}  →  {few_words(row.neighbours_after)}"
            for row in rows
        ]
        _scores(figure, found, "Change of meaning", notes)
        return
    rows = found
    figure.set_size_inches(10, 4.8 * len(rows))
    panels = figure.subplots(2 * len(rows), height_ratios=[3, 1] * len(rows))
    for row, positions, rates in zip(rows, panels[::2], panels[1::2]):
        _positions(positions, row.timeline)
        _verdict(positions, row)
        _rates(rates, row.timeline)


def plot_timeline(figure: Any, timeline: Sequence[Any]) -> None:
    """One word's time line, without a test."""
    figure.set_size_inches(10, 4.8)
    positions, rates = figure.subplots(2, height_ratios=[3, 1])
    _positions(positions, timeline)
    _rates(rates, timeline)


class WordScore(NamedTuple):
    """A point in the plot of every word."""

    word: str
    frequency: int
    score: float
    stands_out: bool


def word_scores(found: Any) -> list[WordScore]:
    """One for each word that was tested."""
    sides = [name for name in found[0]._fields if name.startswith("frequency")]
    return [
        WordScore(row.word, sum(getattr(row, side) for side in sides), row.score, row.stands_out)
        for row in found.every_row
    ]


def plot_every_word(figure: Any, found: Any) -> None:
    """Each tested word's score against its frequency. A point's address is its place in `word_scores`."""
    words = word_scores(found)
    figure.set_size_inches(9, 5.5)
    axes = figure.subplots()
    colours = [BLUE if word.stands_out else GREY for word in words]
    points = axes.scatter(
        [word.frequency for word in words], [word.score for word in words], 12, colours, alpha=0.6, lw=0
    )
    points.set_urls([f"#{number}" for number in range(len(words))])
    axes.set(xscale="log", xlabel="uses", ylabel="score (blue: stands out)")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter("")
    leaders = sorted(words, key=lambda word: -word.score)[:_MOST_NAMED]
    label_points(axes, [(word.word, word.frequency, word.score) for word in leaders])


def _scores(figure: Any, found: Any, title: str, notes: Sequence[str]) -> None:
    rows, title = found[: len(notes)], f"{title}\n{textwrap.fill(label(found.summary['headline'], 300), 70)}"
    scale = "score, with its interval (blue: stands out; grey: does not)"
    colours = [BLUE if row.stands_out else GREY for row in rows]
    if rows[0].p is None:
        scale, colours = "score" if "units" in found.summary else "cosine distance", [BLUE] * len(rows)
    axes = listing(figure, [row.word for row in rows], title, scale, width=11)
    axes.axvline(0, color=GREY, linewidth=0.8)
    dots(axes, rows, colours)
    notes_at_right(axes, notes)


def _positions(axes: Any, timeline: Sequence[Any]) -> None:
    """A period with too few uses has no dot, and breaks the line."""
    positions, lows, highs = np.array([(moment.position, moment.low, moment.high) for moment in timeline], float).T
    axes.plot(range(len(timeline)), positions, "-o", color=BLUE, linewidth=1, markersize=5)
    axes.vlines(range(len(timeline)), lows, highs, color=BLUE, linewidth=1)
    for place in _labelled_places(timeline):
        words = "\n".join(label(word, 15) for word in timeline[place].neighbours[:3])
        axes.annotate(words, (place, 0.99), xycoords=("data", "axes fraction"), ha="center", va="top", fontsize=7)

    # A very wide interval runs off the axes, so that it does not flatten the rest.
    lowest = np.nanmin([0, *positions, *np.maximum(lows, -1)])
    highest = np.nanmax([1, *positions, *np.minimum(highs, 2)])
    axes.set(xlim=(-0.6, len(timeline) - 0.4), ylim=(lowest - 0.1, highest + 0.35 * (highest - lowest)), xticks=[])
    axes.set_yticks([0, 1], ["earlier use", "later use"])


def _verdict(axes: Any, row: Any) -> None:
    timeline = row.timeline
    changed_at = [moment.period for moment in timeline].index(row.period)
    axes.axvline(changed_at - 0.5, 0, 0.8, color=ORANGE, linestyle="--")
    title = f"{label(row.word)}: differs most from {label(timeline[changed_at].label)} on"
    if row.p is not None:
        verdict = "stands out" if row.stands_out else "does not stand out"
        title += f"; {verdict} (score {row.score:.2f}, {stated_p(row.p_adjusted)})"
    axes.set_title(title, loc="left")


def _rates(axes: Any, timeline: Sequence[Any]) -> None:
    bars = axes.bar(range(len(timeline)), [moment.rate or 0 for moment in timeline], color=GREY, width=0.5)
    with_ids(bars, "period")
    places = _labelled_places(timeline)
    axes.set_xticks(places, [label(timeline[place].label, 14) for place in places])
    axes.set(xlim=(-0.6, len(timeline) - 0.4), ylabel="uses per\nmillion")


def _labelled_places(timeline: Sequence[Any]) -> range:
    return range(0, len(timeline), -(-len(timeline) // _MOST_PERIOD_LABELS))


def _counted_in_period(row: Change, place: int, heading: str) -> Counted | None:
    return Counted(row.word, [row.timeline[place].label]) if heading in ("frequency", "rate") else None


def _counted(found: Any, row: Change | Difference, heading: str) -> Counted | None:
    if not heading.startswith("rate"):
        return None
    if isinstance(row, Difference):
        first = "group" if len(found.summary["groups"]) > 2 else row.group_a
        return Counted(row.word, [str(row.group_a)], others=heading != f"rate ({first})")
    before = found.summary["period_names"][: found.summary["periods"].index(row.period)]
    return Counted(row.word, before, others=heading == "rate (after)")


DIFFERENCES = Presentation(Difference, plot_differences, _table, _evidence, counted=_counted)
CHANGES = Presentation(Change, plot_changes, _table, _evidence, counted=_counted)
