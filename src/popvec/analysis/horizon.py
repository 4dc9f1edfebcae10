"""The relative neighbourhood tree (after Gyllensten and Sahlgren 2015)."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from popvec.analysis.findings import Findings
from popvec.analysis.lists import row_of
from popvec.base.arrays import Array
from popvec.base.errors import SettingsError
from popvec.space.lexicon import Lexicon

MOST_NEIGHBOURS = 5000
_ROOT = -1


class Branch(NamedTuple):
    """`score` is the cosine to the word asked about. `branch` is the word's ancestor on the horizon, at depth 1."""

    word: str
    score: float
    parent: str
    depth: int
    branch: str


def horizon(model: Lexicon, word: str, n: int = 50) -> Findings[Branch]:
    """A word's `n` nearest neighbours as a tree, depth first. Each branch is one direction of its meaning."""
    if not 1 <= n <= MOST_NEIGHBOURS:
        raise SettingsError(f"-n must be from 1 to {MOST_NEIGHBOURS:,}, not {n}.")
    root, space = row_of(model, word), model._space(plain=True)
    nearest = space.nearest(space.vector(root), "cosine", n, [root])
    rows, scores = np.array([row for row, _ in nearest], np.int64), np.array([score for _, score in nearest])
    children = defaultdict(list)
    for child, parent in enumerate(parents(scores, space.cosines(rows, rows)).tolist()):
        children[parent].append(child)
    words = [*(model.words[row] for row in rows), model.words[root]]
    found, waiting = [], [(child, _ROOT, 1, child) for child in reversed(children[_ROOT])]
    while waiting:
        own, parent, depth, branch = waiting.pop()
        found.append(Branch(words[own], float(scores[own]), words[parent], depth, words[branch]))
        waiting += [(child, own, depth + 1, branch) for child in reversed(children[own])]
    return Findings(found, Branch, "horizon", word=words[_ROOT])


def parents(to_root: Array, among: Array) -> Array:
    """For each word c, the closest to it of the words b that lie between it and the root, or _ROOT."""
    between = (to_root[None, :] > to_root[:, None]) & (among > to_root[:, None])
    if not between.size:
        return np.empty(0, np.int64)
    return np.where(between.any(axis=1), np.where(between, among, -np.inf).argmax(axis=1), _ROOT)
