"""What `intervals` finds."""

from typing import NamedTuple


class Interval(NamedTuple):
    """A similarity and its 95% interval, which is None for a word that is in too few units."""

    word: str
    score: float
    low: float | None
    high: float | None
