"""What `bias` finds."""

from typing import NamedTuple


class Bias(NamedTuple):
    """Above zero, the word leans to group a. `score` is the order asked for; its interval and p need a corpus."""

    word: str
    score: float | None
    second_order: float
    first_order: float | None
    frequency: int | None
    figure: float | None = None
    target: str | None = None  # "x" or "y", in a WEAT
    low: float | None = None
    high: float | None = None
    p: float | None = None
    significant: bool | None = None
