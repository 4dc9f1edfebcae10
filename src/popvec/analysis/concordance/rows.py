"""What a concordance finds."""

from typing import NamedTuple


class DatedPassage(NamedTuple):
    """`match` is the occurrence as written, and is text[start:end]. `source` is the record's id, or a file and line."""

    text: str
    match: str
    source: str
    date: str | None
    start: int
    end: int


class Line(NamedTuple):
    """A use between its contexts. `document` is its place in the input, and `position` its token's there, from 0."""

    left: str
    match: str
    right: str
    source: str
    document: int
    position: int
    fields: dict[str, str]


class Collocate(NamedTuple):
    """A word that stands near another, `count` times on the `side` named. `frequency` is its own in the corpus.

    `log_likelihood` is G², negative where the two meet less often than by chance.
    """

    word: str
    side: str
    count: int  # type: ignore[assignment]
    left: int
    right: int
    frequency: int
    log_dice: float
    log_likelihood: float
