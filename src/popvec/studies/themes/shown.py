"""A row of `themes`, how the rows are shown, and each document's theme as a table."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from popvec.corpus.passages import Passage
from popvec.options.paths import PathLike
from popvec.results.counted import Counted, Members
from popvec.results.findings import Cells, Findings, Presentation, Section
from popvec.results.plots import BLUE, GREY, ORANGE, dots, label, listing
from popvec.results.tables import Table
from popvec.runtime.arrays import Array
from popvec.studies.themes.shares import Contrast

STABLE = 0.5  # below this overlap, Hennig calls a cluster dissolved
_SHOWN_WORDS, _NAMING_WORDS = 7, 3
_SHOWN_CONTRASTS = 20
_MOST_COLUMNS_WITH_FIGURES, _MOST_NAMED_COLUMNS = 14, 30


class Theme(NamedTuple):
    """Documents about the same thing. Themes are numbered from 1, the largest first.

    `words` set it apart, and `passages` are from its most typical documents. `share` is of all the documents, with a
    95% interval over units. `stability` is 1 if it comes back whole when half the units are left out, and under 0.5 if
    it does not recur.

    With groups or periods, `shares` has its share of each. `higher_in` and `lower_in` name those that differ from the
    rest, and `trend` says whether it rises or falls with a number or with time. It is `significant` if it has any of
    these findings, and `p` is the least of theirs, allowing for every theme. For a field of numbers, `mean` is that of
    its documents, with a 95% interval.
    """

    theme: int
    words: list[str]
    share: float
    documents: int
    low: float | None
    high: float | None
    stability: float
    passages: list[Passage]
    shares: dict[str, float]
    significant: bool | None = None
    p: float | None = None
    higher_in: list[str] | None = None
    lower_in: list[str] | None = None
    trend: str | None = None
    mean: float | None = None
    mean_low: float | None = None
    mean_high: float | None = None

    @property
    def name(self) -> str:
        """Its first few words."""
        return ", ".join(self.words[:_NAMING_WORDS])


class Assignment(NamedTuple):
    """A document's id, its place in the input from 0, and its theme, which is None if it fits none."""

    id: str
    document: int
    theme: int | None


class Assigned(NamedTuple):
    """The same for every document. 0 stands for no theme, and for no line. Lengths are in bytes."""

    ids: list[str]
    documents: Array
    themes: Array
    lines: Array
    lengths: Array


class Themes(Findings[Theme]):
    """A row for each theme. `contrasts` has a row for each theme in each group or period."""

    def __init__(
        self,
        rows: Iterable[Theme],
        contrasts: list[Contrast],
        assigned: Assigned,
        typical_documents: list[Array],
        **summary: Any,
    ) -> None:
        super().__init__(
            rows, Presentation(Theme, _plot, _table, _details, headings=_HEADINGS, counted=_counted), **summary
        )
        self.contrasts, self._assigned = contrasts, assigned
        self._typical = typical_documents  # for each theme, some of its documents, the most typical first
        self._names = {row.theme: row.name for row in self}

    @property
    def assignments(self) -> list[Assignment]:
        """One for each document, in the order read."""
        ids, documents, themes, *_ = self._assigned
        return [Assignment(id, at, theme or None) for id, at, theme in zip(ids, documents.tolist(), themes.tolist())]

    def members(self, row: int) -> Members:
        """Internal: a theme's documents, the most typical first."""
        documents, themes = self._assigned.documents, self._assigned.themes
        theme = next(iter(self.filter(theme=row)), None)
        if theme is None:
            return super().members(row)
        in_order = np.append(self._typical[row - 1], np.setdiff1d(documents[themes == row], self._typical[row - 1]))
        return Members(f"theme {row} ({theme.name})", in_order, marks=lambda _: theme.words)

    def save_assignments(self, path: PathLike) -> None:
        """Write `assignments` as a table. As another study's `metadata`, it gives each document the field theme.

        It also has the line that a passage cites, and the document's length, by which other text is told from this.
        """
        columns = self.assignments, self._assigned.lines.tolist(), self._assigned.lengths.tolist()
        rows = [[*row, self._names.get(row.theme or 0), line or None, length] for row, line, length in zip(*columns)]
        table = Table([*Assignment._fields, "theme_words", "line", "length"], rows)
        self._save_table(Path(path), table, decided=("document", "theme", "theme_words"))


_HEADINGS = {
    "share": "The part of the documents that belong to the theme: 0.05 is 5 in 100.",
    "words": "The words that most set the theme apart from the rest of the corpus.",
}


def _table(found: Themes) -> Cells:
    has_means = any(row.mean is not None for row in found)
    columns = ["share", *([] if found.summary["by"] else ["low", "high"]), "documents", "stability"]
    columns += ["mean", "mean_low", "mean_high", "significant", "p", "trend"]
    cells = [{"theme": row.theme} | {name: getattr(row, name) for name in columns} for row in found]
    for own, row in zip(cells, found):
        if not (has_means or found.summary["times"]) or len(row.shares) == 2:  # the trend says it better
            own["higher_in"] = ", ".join(row.higher_in or ()) or None
        own["words"] = ", ".join(row.words[:_SHOWN_WORDS])
    return cells


def _details(found: Themes) -> Iterator[Section]:
    names = {row.theme: row.name for row in found}
    differing = [row for row in found.contrasts if row.significant and row.theme in names]
    if len(found.summary["groups"]) == 2:
        differing = [row for row in differing if row.difference > 0]
    every = sorted(found.contrasts, key=lambda row: (not row.significant, -abs(row.difference)))
    largest = sorted(differing, key=lambda row: -abs(row.difference))[:_SHOWN_CONTRASTS]
    which = f"{len(largest)} largest of the {len(differing):,} " * (len(largest) < len(differing))
    yield Section(
        f"The {which}differences in a theme's share",
        [{"theme": row.theme} | row._asdict() | {"words": names[row.theme]} for row in largest],
        counted=lambda at, heading: _counted(found, every[at], heading),
        in_full=[{"theme": row.theme} | row._asdict() | {"words": names[row.theme]} for row in every],
    )
    for row in found:
        yield Section(
            f"Theme {row.theme}: {row.name}",
            passages=row.passages,
            shown_in_a_terminal=1,
            all_passages=Counted(row=row.theme),
        )


def _counted(_: Findings[Theme], row: Theme | Contrast, heading: str) -> Counted | None:
    if heading not in ("share", "documents", "share_others"):
        return None
    return Counted(None, [row.group] if isinstance(row, Contrast) else (), heading == "share_others", row.theme)


def _plot(figure: Any, found: Themes) -> None:
    """Each theme's mean, if there are any; or else its share of each group; or else its share of all."""
    rows = sorted((row for row in found if row.mean is not None), key=lambda row: row.mean or 0) or found
    names, by = [f"{row.theme}: {row.name}" for row in rows], label(found.summary["by"])
    if rows[0].mean is not None:
        scale = f"mean {by}, with its 95% interval (grey line: all documents)"
        axes = listing(figure, names, f"{by} in each theme", scale, width=8)
        axes.axvline(found.summary["mean"], color=GREY, linewidth=0.8)
        dots(axes, [row._replace(low=row.mean_low, high=row.mean_high) for row in rows], [BLUE] * len(rows), "mean")
    elif found.summary["by"]:
        _plot_shares_of_groups(figure, found, names)
    else:
        scale = "share of the documents, with its 95% interval (grey: does not recur)"
        axes = listing(figure, names, "Themes", scale, width=8)
        dots(axes, rows, [BLUE if row.stability >= STABLE else GREY for row in rows], "share")
        axes.set_xlim(left=0)
        axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def _plot_shares_of_groups(figure: Any, found: Themes, names: list[str]) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    groups = found.summary["groups"]
    scale = "share of each one's documents (orange: more than in the rest; blue: less; white: no difference found)"
    axes = listing(figure, names, f"Themes by {label(found.summary['by'])}", scale, width=10)
    differences = {(row.theme, row.group): row.difference * row.significant for row in found.contrasts}
    grid = np.array([[differences[row.theme, group] for group in groups] for row in found])
    strengths = np.sign(grid) * (0.15 + 0.55 * np.sqrt(np.abs(grid) / (np.abs(grid).max() or 1)))
    colours = LinearSegmentedColormap.from_list("", [BLUE, "white", ORANGE], 255)
    axes.imshow(strengths, colours, vmin=-1, vmax=1, aspect="auto", interpolation="nearest")
    named = range(0, len(groups), -(-len(groups) // _MOST_NAMED_COLUMNS))
    slant = {"rotation": 40, "ha": "right"} if sum(len(groups[at]) + 2 for at in named) > 70 else {}
    axes.set_xticks(named, [label(groups[at], 20) for at in named], **slant)
    for at, row in enumerate(found if len(groups) <= _MOST_COLUMNS_WITH_FIGURES else ()):
        for column, group in enumerate(groups):
            axes.text(column, at, f"{row.shares[group]:.1%}", ha="center", va="center", fontsize=7.5, in_layout=False)
