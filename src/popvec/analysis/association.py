"""How much more a word goes with one group of words than with another."""

from collections.abc import Sequence

import numpy as np

from popvec.base.arrays import Array
from popvec.counts.window import window_weights
from popvec.derive.contexts import why_no_pairs
from popvec.model import Model
from popvec.predict.pairs import mean_chance
from popvec.space.lexicon import Lexicon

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
    counts, sizes = model._pairs.among([*a, *b], list(words))
    near = np.array([counts[: len(a)].sum(axis=0), counts[len(a) :].sum(axis=0)])
    totals = np.maximum([[sizes[: len(a)].sum()], [sizes[len(a) :].sum()]], 1)
    prior = _PRIOR_MEETINGS * window_weights(model.settings).max() / totals.sum()
    return np.subtract(*np.log2(near / totals + prior))
