"""How much more a word goes with one group of words than with another. Words are as the model spells them."""

from collections.abc import Sequence

import numpy as np

from popvec.base.arrays import Array
from popvec.counts.window import window_weights
from popvec.derive.contexts import why_no_co_occurrences
from popvec.model.model import Model
from popvec.space.vocabulary import NO_ROW

_PRIOR_CO_OCCURRENCES = 2  # shared between the groups by their sizes, so that a word that is near neither scores 0


def second_order(model: Model, words: Sequence[str], a: Sequence[str], b: Sequence[str]) -> Array:
    """Mean cosine to a, less mean cosine to b. NaN for a word that the model lacks."""
    rows = model.vocabulary.rows_of_tokens(words)
    groups = _known_rows(model, a), _known_rows(model, b)
    if not all(map(len, groups)):
        return np.full(len(words), np.nan)
    space = model.embeddings.plain
    to_a, to_b = (space.cosines(group, np.maximum(rows, 0)).mean(axis=0, dtype=float) for group in groups)
    return np.where(rows == NO_ROW, np.nan, to_a - to_b)


def has_first_order(model: Model) -> bool:
    """Whether the model records which words occur near one another."""
    return not model.embeddings.is_foreign and not why_no_co_occurrences(model.settings)


def first_order(model: Model, words: Sequence[str], a: Sequence[str], b: Sequence[str]) -> Array:
    """PMI with all of a, less PMI with all of b, in bits; for word2vec, mean chances. NaN for a word that it lacks."""
    groups = _known_rows(model, a), _known_rows(model, b)
    if not all(map(len, groups)):
        return np.full(len(words), np.nan)
    vectors = model.embeddings.vectors
    if vectors.contexts is not None:
        from popvec.predict.pairs import mean_chance

        rows = model.vocabulary.rows_of_tokens(words)
        to_a, to_b = (mean_chance(vectors, rows, group) for group in groups)
        return np.where(rows == NO_ROW, np.nan, to_a - to_b)

    near, sizes = [], []
    for group in groups:
        counts, totals = model.first_order.co_occurrences.among([model.words[row] for row in group], list(words))
        near.append(counts.sum(axis=0))
        sizes.append(max(totals.sum(), 1))
    prior = _PRIOR_CO_OCCURRENCES * window_weights(model.settings).max() / sum(sizes)
    return np.log2(near[0] / sizes[0] + prior) - np.log2(near[1] / sizes[1] + prior)


def _known_rows(model: Model, words: Sequence[str]) -> Array:
    rows = model.vocabulary.rows_of_tokens(words)
    return rows[rows != NO_ROW]
