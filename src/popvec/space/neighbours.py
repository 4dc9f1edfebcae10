"""Choosing the words that describe a vector, from a score for each word."""

from collections.abc import Sequence

import numpy as np

from popvec.base.arrays import Array

NEIGHBOURS = 5
_CANDIDATES = 40


def best_words(scores: Array, words: Sequence[str], count: int = NEIGHBOURS) -> list[str]:
    """The words of highest score. A score of -inf bars a word."""
    return [words[row] for row in _top(scores, count)]


def peculiar_words(here: Array, elsewhere: Array, words: Sequence[str]) -> list[str]:
    """Of the words that are nearest here, those that are also much nearer than elsewhere.

    This follows Gonen et al. 2020. Both arrays hold a cosine for each word. In `here`, -inf bars a word.
    """
    near = _top(here, _CANDIDATES)
    near = near[here[near] > elsewhere[near]]
    nearness_and_lead = here[near] + (here[near] - elsewhere[near])
    return [words[row] for row in near[np.argsort(-nearness_and_lead, kind="stable")][:NEIGHBOURS]]


def _top(scores: Array, count: int) -> Array:
    if len(scores) <= count:
        rows = np.arange(len(scores))
    else:
        rows = np.sort(np.argpartition(-scores, count)[:count])
    rows = rows[np.isfinite(scores[rows])]
    return rows[np.argsort(-scores[rows], kind="stable")]
