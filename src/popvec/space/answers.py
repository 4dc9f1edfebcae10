"""What queries return."""

from collections.abc import Iterable
from typing import NamedTuple, Self


class Neighbour(NamedTuple):
    """A word, and its similarity to the query or, under a measure of distance, its distance."""

    word: str
    score: float


class Neighbours(list[Neighbour]):
    """Closest first. `from_spelling` names the words asked about whose vectors were guessed from their spelling."""

    def __init__(self, neighbours: Iterable[Neighbour] = (), from_spelling: tuple[str, ...] = ()) -> None:
        super().__init__(neighbours)
        self.from_spelling = from_spelling


class Score(float):
    """A float. `from_spelling` names the words asked about whose vectors were guessed from their spelling."""

    from_spelling: tuple[str, ...]

    def __new__(cls, value: float, from_spelling: tuple[str, ...] = ()) -> Self:
        """A score of this value, with the words whose vectors were guessed."""
        score = super().__new__(cls, value)
        score.from_spelling = from_spelling
        return score


class Context(NamedTuple):
    """A word that occurs near another. `count` is a sum of the model's window weights, and `score` is count * ppmi.

    It is `certain` if the model's counts prove that the two words meet.
    """

    word: str
    count: int  # type: ignore[assignment]
    ppmi: float
    score: float
    estimated: bool
    log_dice: float
    certain: bool


class SharedContext(NamedTuple):
    """A word that occurs near two others. `score` is the geometric mean of its two scores as a `Context`."""

    word: str
    count_a: int
    count_b: int
    ppmi_a: float
    ppmi_b: float
    score: float
    estimated: bool
    certain: bool
