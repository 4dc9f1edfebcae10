"""What `compare` and `change` find about a word, however it was measured."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popvec.analysis.passages import Passage
from popvec.base.arrays import Array
from popvec.derive.spelling import unit

Label = int | str
NEIGHBOURS = 5
_CANDIDATES = 40


class Moment(NamedTuple):
    """A word in one period. `position` is 0 at its use before the change and 1 at its use after.

    `distance` is from the first period in which it occurs.
    """

    period: Label
    frequency: int | None
    position: float | None
    distance: float | None
    neighbours: list[str]


class Shift(NamedTuple):
    word: str
    score: float
    p: float | None
    significant: bool
    p_adjusted: float | None
    distance: float
    period: Label  # the first on the later side
    frequencies: Sequence[int | None]  # this and the next two have an item for each side
    neighbours: Sequence[list[str]]
    passages: Sequence[list[Passage]]
    timeline: list[Moment]


def best_words(scores: Array, words: Sequence[str], count: int = NEIGHBOURS) -> list[str]:
    return [words[row] for row in _top(scores, count)]


def peculiar(own: Array, other: Array, words: Sequence[str]) -> list[str]:
    """Of the words nearest on this side, those that are most nearer than on the other (after Gonen et al. 2020).

    Both hold a cosine for each word. In `own`, -inf bars a word.
    """
    near = _top(own, _CANDIDATES)
    near = near[own[near] > other[near]]
    return [words[row] for row in near[np.argsort(other[near] - 2 * own[near], kind="stable")][:NEIGHBOURS]]


def _top(scores: Array, count: int) -> Array:
    rows = np.sort(np.argpartition(-scores, min(count, len(scores) - 1))[:count])
    rows = rows[np.isfinite(scores[rows])]
    return rows[np.argsort(-scores[rows], kind="stable")]


def timeline(
    labels: Sequence[Label], means: Array, sides: Array, frequencies: Sequence[int | None], near: Sequence[list[str]]
) -> list[Moment]:
    """`means` has a row for each period, of zeros where the word is absent, and `sides` one for each side."""
    present, axis = np.count_nonzero(means, axis=1) > 0, sides[1] - sides[0]
    positions = (means - sides[0]) @ axis / (axis @ axis or 1)
    distances = 1 - unit(means) @ unit(means[present.argmax()])
    return [
        Moment(label, count, round(float(position), 6), round(max(0.0, float(distance)), 6), words)
        if is_present
        else Moment(label, count, None, None, [])
        for label, count, position, distance, words, is_present in zip(
            labels, frequencies, positions, distances, near, present
        )
    ]
