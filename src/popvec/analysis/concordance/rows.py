"""What a concordance finds."""

from typing import NamedTuple

from popvec.base.rows import WithLaterFields


class _DatedPassage(NamedTuple):
    text: str
    match: str
    source: str
    date: str | None


class DatedPassage(WithLaterFields, _DatedPassage):
    """`match` is the occurrence as written, and is text[start:end]. `source` is the record's id, or a file and line."""

    start: int
    end: int
