"""How much more a word goes with one group of words than with another."""

from collections.abc import Sequence

import numpy as np

from popvec.base.arrays import Array
from popvec.base.workspace import Workspace
from popvec.counts.window import window_weights
from popvec.derive.contexts import first_order as count_pairs
from popvec.derive.contexts import why_no_pairs
from popvec.model import Model
from popvec.predict.pairs import mean_chance
from popvec.space.lexicon import Lexicon
from popvec.text.words import Words

_PRIOR_MEETINGS = 2  # shared between the groups by their sizes, so that a word that meets neither scores 0

Names = Sequence[str]


def _rows(model: Lexicon, words: Names) -> Array:
    return np.array([model._rows.table.get(word, -1) for word in words], np.int64)


def second_order(model: Lexicon, words: Names, a: Names, b: Names) -> Array:
    """Mean cosine to a, less mean cosine to b. NaN for a word that the model lacks."""
    rows, groups = _rows(model, words), [own[own >= 0] for own in (_rows(model, a), _rows(model, b))]
    if not all(map(len, groups)):
        return np.full(len(words), np.nan)
    to_a, to_b = (
        model._space(plain=True).cosines(own, np.maximum(rows, 0)).mean(axis=0, dtype=float) for own in groups
    )
    return np.where(rows >= 0, to_a - to_b, np.nan)


def has_first_order(model: Model) -> bool:
    return not model._is_foreign and not why_no_pairs(model.settings)


def first_order(model: Model, words: Names, a: Names, b: Names) -> Array:
    """PMI with all of a, less PMI with all of b, in bits; for word2vec, mean chances. NaN for a word that it lacks."""
    a, b = ([word for word in group if word in model._rows] for group in (a, b))
    if not a or not b:
        return np.full(len(words), np.nan)
    if "contexts" in model._vectors.arrays:
        rows = _rows(model, words)
        to_a, to_b = (mean_chance(model._vectors, rows, _rows(model, group)) for group in (a, b))
        return np.where(rows >= 0, to_a - to_b, np.nan)
    with Workspace() as workspace:
        found = count_pairs(model._contents.counts, model.settings, [*a, *b], workspace)
    near = np.array([found.counts[: len(a)].sum(axis=0), found.counts[len(a) :].sum(axis=0)], np.float64)
    totals = np.maximum(near.sum(axis=1, keepdims=True), 1)
    prior = _PRIOR_MEETINGS * window_weights(model.settings).max() / totals.sum()
    scores = np.append(np.subtract(*np.log2(near / totals + prior)), np.nan)
    columns = dict(zip(found.contexts.hashes.tolist(), range(found.contexts.size)))
    return scores[[columns.get(key, -1) for key in Words.of(words).hashes.tolist()]]
