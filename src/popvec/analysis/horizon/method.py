"""The relative neighbourhood tree (after Gyllensten and Sahlgren 2015)."""

from collections import defaultdict

import numpy as np

from popvec.analysis.horizon.plot import plot_horizon
from popvec.analysis.horizon.rows import Branch
from popvec.base import checks
from popvec.base.arrays import Array
from popvec.base.paths import PathLike
from popvec.model.api import as_model
from popvec.model.model import Model
from popvec.results.findings import Findings, analysis
from popvec.results.methods import Methods

MOST_NEIGHBOURS = 5000
_ROOT = -1
_REFERENCES = ["Gyllensten and Sahlgren (2015), Navigating the Semantic Horizon, EMNLP"]


@analysis
def horizon(model: Model | PathLike, word: str, n: int = 50) -> Findings[Branch]:
    """A word's `n` nearest neighbours as a tree, depth first. Each branch is one direction of its meaning."""
    model = as_model(model)
    n = checks.whole_number("n", n, most=MOST_NEIGHBOURS)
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
    return Findings(found, Branch, plot_horizon, Methods.of_model(model, procedure, _REFERENCES), word=words[_ROOT])


def _parents(to_root: Array, among: Array) -> Array:
    """For each word c, the closest to it of the words b that lie between it and the root, or _ROOT."""
    between = (to_root[None, :] > to_root[:, None]) & (among > to_root[:, None])
    if not between.size:
        return np.empty(0, np.int64)
    closest = np.where(between, among, -np.inf).argmax(axis=1)
    return np.where(between.any(axis=1), closest, _ROOT)
