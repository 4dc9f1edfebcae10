"""Plain text, where a document is a line, a paragraph or a file."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import chain

from popvec.options.settings import Settings
from popvec.options.wording import option
from popvec.runtime.progress import NoProgress
from popvec.text.formats import gutenberg
from popvec.text.formats.baskets import title_lines
from popvec.text.formats.layout import BLANK_LINES, SAMPLE, SPACE, Layout, layout_of
from popvec.text.formats.table import TOP_ROWS
from popvec.text.sources.parts import Fields, Part, Reading, RecordRun
from popvec.text.sources.streams import utf8_chunks
from popvec.text.tokens.line_ends import Hyphens, open_break
from popvec.text.tokens.tokenise import END_OF_DOCUMENT, Chunk, last_boundary

_OPEN_LINE = re.compile(SPACE + rb"*+")
_VERTICAL = re.compile(r"(?m)^<s[ >].*\n[^\t\n]+\t")
_ENDLESS_WORD = 1 << 16  # bytes; of a word far past the limit, no more than this is held


def read_plain(part: Part, reading: Reading, fields: Fields) -> Iterator[Chunk]:
    """Chunks that end between tokens. `fields` describe every document of the file."""
    settings, lines = reading.settings, _FirstLines()
    sample, chunks = _with_sample(_prose(part, reading))
    layout = Layout(False)
    if settings.split == "auto" or (settings.adapts and settings.split != "line"):
        layout = layout_of(sample) if part.whole else layout  # a wrapped file is never cut into ranges
    split = settings.split
    if split == "auto":
        split = "paragraph" if layout.is_wrapped else "line"
    how = "whole" if split in ("file", "document") else f"by {split}s"
    cause = " since it is hard-wrapped" * (settings.split == "auto" and layout.is_wrapped)
    reading.progress.read_as[f"plain text, {how}{cause}"] += not part.start
    paragraph_end = layout.paragraph_end if settings.split == "auto" else BLANK_LINES
    hyphens = Hyphens(sample) if layout.is_wrapped and settings.tokens != "whitespace" else None
    if reading.checks_left:
        _suggest_option(sample, part, reading)

    def announced(data: bytes) -> Chunk:
        if reading.on_records:
            first_lines = lines.of_documents_ending_in(data)
            count = len(first_lines)
            if count:
                passed_over = [reading.passed_over] * count
                reading.on_records(RecordRun([fields] * count, first_lines, passed_over, True, None, passed_over[0]))
        return Chunk(hyphens.unwrapped(data) if hyphens else data)

    def ended(gap: re.Match[bytes]) -> bytes:
        if reading.on_records:
            lines.gaps.append(gap[0].count(b"\n"))
        return (gap[1] if gap.lastindex else b"") + END_OF_DOCUMENT

    rest = b""
    is_open = False  # whether the last chunk ended inside a document
    for utf8 in chunks:
        data = rest + utf8
        if split == "line":
            data = data.replace(b"\n", END_OF_DOCUMENT)
        elif split == "paragraph":
            data = paragraph_end.sub(ended, data)
        head, rest = _cut(data, reading)
        if head:
            is_open = not head.endswith(END_OF_DOCUMENT)
            yield announced(head)
    if rest or is_open or split in ("file", "document"):
        yield announced(rest + END_OF_DOCUMENT)


def is_wrapped(part: Part, settings: Settings) -> bool:
    """Whether `read_plain` would take this file for hard-wrapped."""
    return layout_of(_with_sample(_prose(part, Reading(settings, NoProgress())))[0]).is_wrapped


def _with_sample(chunks: Iterator[bytes]) -> tuple[str, Iterator[bytes]]:
    """The start of the text, and all of it."""
    first, sample = [], ""
    for chunk in chunks:
        first.append(chunk)
        sample += chunk.decode()
        if len(sample) >= SAMPLE:
            break
    return sample[:SAMPLE], chain(first, chunks)


def _prose(part: Part, reading: Reading) -> Iterator[bytes]:
    chunks = utf8_chunks(part, reading)
    first = next(chunks, b"")
    if reading.settings.baskets and reading.settings.adapts and not part.start:
        *top, rest = first.decode().split("\n", TOP_ROWS)
        titles = title_lines([line.split() if line[:1] != "#" else [line] for line in top], part, reading)
        if titles:
            first = "\n".join([""] * titles + top[titles:] + [rest]).encode()
    chunks = chain([first], chunks)
    if not (reading.settings.extract and b"*" in first and gutenberg.begins_a_book(first.decode()[:SAMPLE])):
        return chunks
    reading.note_file(gutenberg.NOTE, part.name)
    return (text.encode() for text in gutenberg.book_alone(map(bytes.decode, chunks)) if text)


class _FirstLines:
    """Finds the line on which each document's text begins, as the text passes."""

    def __init__(self) -> None:
        self.gaps = deque[int]()  # the line breaks that each coming END_OF_DOCUMENT stands for; by default one
        self._line = 1
        self._first_line: int | None = None  # of the document that is open

    def of_documents_ending_in(self, data: bytes) -> list[int]:
        *ended, still_open = data.split(END_OF_DOCUMENT)
        first_lines = []
        for text in ended:
            self._pass_over(text)
            first_lines.append(self._first_line or self._line)
            self._first_line = None
            if self.gaps:
                self._line += self.gaps.popleft()
            else:
                self._line += 1
        self._pass_over(still_open)
        return first_lines

    def _pass_over(self, text: bytes) -> None:
        if self._first_line is None and text.strip():
            blank_start = len(text) - len(text.lstrip())
            self._first_line = self._line + text.count(b"\n", 0, blank_start)
        self._line += text.count(b"\n")


def _cut(data: bytes, reading: Reading) -> tuple[bytes, bytes]:
    """What can be tokenised now, and what must wait for the text that follows."""
    cut = data.rfind(END_OF_DOCUMENT) + 1
    if cut or len(data) < _ENDLESS_WORD:
        return data[:cut], data[cut:]
    last_line = data.rfind(b"\n")
    may_be_blank = last_line >= 0 and _OPEN_LINE.fullmatch(data, last_line + 1)
    if may_be_blank and open_break(data, last_line, reading.settings) is None:
        return data[:last_line], b"\n"
    cut = last_boundary(data, reading.settings)
    if cut:
        return data[:cut], data[cut:]
    return b"", data[: _ENDLESS_WORD // 2].decode(errors="ignore").encode()


def looks_vertical(text: str) -> bool:
    """Whether the start of a file has a sentence's tag, and then a token with tabs after it."""
    return "<" in text and _VERTICAL.search(text) is not None


def _suggest_option(text: str, part: Part, reading: Reading) -> None:
    """Name the option that a file seems to need. One notice is enough for a folder of them."""
    reading.checks_left -= 1
    if not reading.settings.extract and part.suffix in (".html", ".htm", ".xml", ".md"):
        advice = f"is read as plain text, markup and all. To read only its prose, pass {option('extract', True)}."
    elif reading.split_is_inherited and _has_lines_but_one_document(text, reading.settings.split):
        advice = (
            "has several lines but is read as one document, since the model was built with "
            f"{option('split', reading.settings.split)}. If each line is a document, pass {option('split', 'line')}."
        )
    else:
        return
    reading.checks_left = 0
    reading.progress.notice(f"{part.name} {advice}")


def _has_lines_but_one_document(text: str, split: str) -> bool:
    data = text.strip().encode(errors="replace")
    if split in ("auto", "line") or b"\n" not in data:
        return False
    return split != "paragraph" or not BLANK_LINES.search(data)
