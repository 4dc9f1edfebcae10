"""The relative neighbourhood tree (after Gyllensten and Sahlgren 2015)."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import numpy as np

from popvec.model.api import as_model
from popvec.options.option import Purpose, whole
from popvec.results.findings import Findings, Presentation
from popvec.results.plots import GREY, SERIES, label, listing
from popvec.results.text_table import table_lines
from popvec.runtime.arrays import Array
from popvec.studies.declaration import (
    WORD,
    Parameter,
    Vectors,
    WordErrors,
    study,
)
from popvec.studies.methods import methods_of_model

MOST_NEIGHBOURS = 5000
_ROOT = -1
_REFERENCES = ["Gyllensten and Sahlgren (2015), Navigating the Semantic Horizon, EMNLP"]


class Branch(NamedTuple):
    """`score` is the cosine to the word asked about. `branch` is the word's ancestor on the horizon, at depth 1."""

    word: str
    score: float
    parent: str
    depth: int
    branch: str


def plot_horizon(figure: Any, found: Any) -> None:
    """Each word has a line, and stands further right the further it is from the word asked about."""
    rows, root = found, found.summary["word"]
    axes = listing(figure, [""] * (len(rows) + 1), f"The horizon of {label(root)}", "cosine to it")
    figure.set_size_inches(6.5, 1.3 + 0.17 * len(rows))
    highest = max((row.score for row in rows), default=1)
    lowest = min((row.score for row in rows), default=0)
    margin = 0.12 * (highest - lowest or 0.1)
    branches = list(dict.fromkeys(row.branch for row in rows))
    points = {root: (highest + margin, 0)}
    axes.annotate(label(root), points[root], (0, 2), textcoords="offset points", weight="bold", ha="center")
    for line, row in enumerate(rows, 1):
        points[row.word] = row.score, line
        parent_score, parent_line = points.get(row.parent, points[root])
        colour = SERIES[branches.index(row.branch) % len(SERIES)]
        stem_colour, weight = (GREY, "bold") if row.depth == 1 else (colour, "normal")
        axes.plot([parent_score] * 2, [parent_line, line], color=stem_colour, linewidth=0.8)
        axes.plot([parent_score, row.score], [line] * 2, "-o", color=colour, linewidth=0.8, markersize=3, markevery=[1])
        style = {"textcoords": "offset points", "va": "center", "color": colour, "weight": weight}
        axes.annotate(label(row.word), points[row.word], (4, 0), **style)
    axes.set(xlim=(highest + 2 * margin, lowest - 2 * margin), ylim=(len(rows) + 1, -1.5))
    axes.spines["left"].set_visible(False)


def _tree(found: Findings[Branch], width: int) -> Iterator[str]:
    return table_lines([{"word": "│ " * (row.depth - 1) + row.word, "score": row.score} for row in found], width)


@study(Purpose.ASK)
def horizon(
    model: Vectors,
    word: Annotated[str, Parameter(WORD, "Word", "The word to ask about.", "WORD")],
    n: Annotated[int, Parameter(whole(1, MOST_NEIGHBOURS), "Neighbours", "How many neighbours to take.")] = 50,
    *,
    encoding_errors: WordErrors = "strict",
) -> Findings[Branch]:
    """Show a word's neighbours as a tree, whose branches are directions of its meaning.

    The rows go through the tree depth first.
    """
    model = as_model(model, encoding_errors)
    root = model.vocabulary.required_row(word)
    space = model.embeddings.plain
    nearest = space.nearest(space.vector(root), "cosine", n, excluded=[root])
    rows = np.array([row for row, _ in nearest], np.int64)
    scores = np.array([score for _, score in nearest])
    words = [model.words[row] for row in (*rows, root)]  # so words[_ROOT] is the root's

    children = defaultdict(list)
    for child, parent in enumerate(_parents(scores, space.cosines(rows, rows)).tolist()):
        children[parent].append(child)
    found = []
    waiting = [(child, _ROOT, 1, child) for child in reversed(children[_ROOT])]
    while waiting:
        node, parent, depth, branch = waiting.pop()
        found.append(Branch(words[node], float(scores[node]), words[parent], depth, words[branch]))
        waiting += [(child, node, depth + 1, branch) for child in reversed(children[node])]

    procedure = f"The word's {len(found)} nearest neighbours by cosine were arranged as a relative neighbourhood tree."
    methods = methods_of_model(model, procedure, _REFERENCES)
    return Findings(found, Presentation(Branch, plot_horizon, lines=_tree), methods=methods, word=words[_ROOT])


def _parents(to_root: Array, among: Array) -> Array:
    """For each word c, the closest to it of the words b that lie between it and the root, or _ROOT."""
    between = (to_root[None, :] > to_root[:, None]) & (among > to_root[:, None])
    if not between.size:
        return np.empty(0, np.int64)
    closest = np.where(between, among, -np.inf).argmax(axis=1)
    return np.where(between.any(axis=1), closest, _ROOT)
