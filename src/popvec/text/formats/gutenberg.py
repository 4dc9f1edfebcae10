"""The licence that Project Gutenberg puts around each book."""

import re
from collections.abc import Iterable, Iterator

from popvec.text.formats.documents.document import Document

NOTE = "Project Gutenberg's header and licence were left out of"
_START = re.compile(r"(?im)^[ \t]*\*{3} ?START OF TH(?:IS|E) PROJECT GUTENBERG[^*]{0,300}(?:\*{3})?.*")
_END = re.compile(r"(?im)^[ \t]*(?:\*{3} ?END OF TH(?:IS|E) |End of (?:the |this )?)PROJECT GUTENBERG")
_LICENCE_END = re.compile(r"(?i)subscribe to our e-?mail newsletter to hear about\s+new\s+eBooks\.")
_HEADER_PARAGRAPHS = 60
_LONGEST_LICENCE = 100_000  # characters
_HELD_BACK = 500  # characters, so that no mark is cut in two


def begins_a_book(text: str) -> bool:
    """Whether the start of a text has the mark that ends the header."""
    return "***" in text and _START.search(text) is not None


def book_alone(texts: Iterable[str]) -> Iterator[str]:
    """A text that begins a book, with blank lines in place of the rest, so that its lines keep their numbers.

    Whatever follows the licence is kept, and may be another book.
    """
    pending = ""
    awaited = _START
    for text in _with_last(texts):
        pending += text or ""
        while mark := _next_mark(pending, awaited, is_all=text is None):
            if awaited is _END:
                yield pending[: mark.start()]
                pending, awaited = pending[mark.start() :], _LICENCE_END
                continue
            yield "\n" * pending.count("\n", 0, mark.end())
            pending = pending[mark.end() :]
            another_follows = (
                awaited is _LICENCE_END and mark.re is _LICENCE_END and "Project Gutenberg" in pending[:300]
            )
            awaited = _START if another_follows else _END
        if awaited is not _END and len(pending) > _LONGEST_LICENCE:  # it is no licence, so it stays
            pending, awaited = pending[pending.find("\n") :], _END
        if awaited is _END:
            cut = len(pending) if text is None else pending.rfind("\n", 0, -_HELD_BACK) + 1
            yield pending[:cut]
            pending = pending[cut:]
    if awaited is _START:  # it was no header after all
        yield pending


def _with_last(texts: Iterable[str]) -> Iterator[str | None]:
    yield from texts
    yield None


def _next_mark(text: str, awaited: re.Pattern[str], is_all: bool) -> re.Match[str] | None:
    mark = awaited.search(text)
    if awaited is _LICENCE_END:  # an old licence ends otherwise, and then the next book's header shows where
        mark = min(filter(None, [mark, _START.search(text)]), key=re.Match.start, default=None)
    if mark and (is_all or mark.end() + _HELD_BACK < len(text)):
        return mark
    return None


def drop_licence(document: Document) -> bool:
    """Keep only the book, if this is one. Gives whether it was."""
    texts = [str(paragraph) for paragraph in document.paragraphs[:_HEADER_PARAGRAPHS]]
    start = next((number for number, text in enumerate(texts) if begins_a_book(text)), None)
    if start is None:
        return False
    ends = (number for number, text in enumerate(document.paragraphs) if number > start and _END.search(str(text)))
    document.keep(slice(start + 1, next(ends, None)))
    return True
