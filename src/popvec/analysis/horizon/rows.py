"""What `horizon` finds."""

from typing import NamedTuple


class Branch(NamedTuple):
    """`score` is the cosine to the word asked about. `branch` is the word's ancestor on the horizon, at depth 1."""

    word: str
    score: float
    parent: str
    depth: int
    branch: str
