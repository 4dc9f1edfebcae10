"""Plain text, where a document is a line, a paragraph or a file."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, pairwise

from popvec.base.wording import option
from popvec.text.formats import gutenberg
from popvec.text.sources.parts import Fields, Part, Reading, RecordRun
from popvec.text.sources.streams import utf8_chunks
from popvec.text.tokens.line_ends import open_break
from popvec.text.tokens.tokenise import END_OF_DOCUMENT, Chunk, last_boundary

# UTF-8 for the white space that a blank line may hold, no-break and ideographic spaces among it.
_SPACE = rb"(?:[\t\v\f ]|\xc2\xa0|\xe2\x80[\x80-\x8a\xaf]|\xe3\x80\x80)"
BLANK_LINES = re.compile(rb"\n(?:" + _SPACE + rb"*+\r?\n)++")
_OPEN_LINE = re.compile(_SPACE + rb"*+")
_VERTICAL = re.compile(r"(?m)^<s[ >].*\n[^\t\n]+\t")
_ENDLESS_WORD = 1 << 16  # bytes; of a word far past the limit, no more than this is held


def read_plain(part: Part, reading: Reading, fields: Fields) -> Iterator[Chunk]:
    """Chunks that end between tokens. `fields` describe every document of the file."""
    split = reading.settings.split
    lines = _FirstLines()

    def announced(data: bytes) -> Chunk:
        if reading.on_records:
            first_lines = lines.of_documents_ending_in(data)
            count = len(first_lines)
            if count:
                reading.on_records(RecordRun([fields] * count, first_lines, [reading.passed_over] * count, True))
        return Chunk(data)

    rest = b""
    is_open = False  # whether the last chunk ended inside a document
    for number, (text, utf8) in enumerate(_prose(part, reading)):
        if number == 0 and reading.checks_left:
            _suggest_option(text, part, reading)
        data = rest + utf8
        if split == "line":
            data = data.replace(b"\n", END_OF_DOCUMENT)
        elif split == "paragraph":
            if reading.on_records:
                lines.gaps.extend(gap.count(b"\n") for gap in BLANK_LINES.findall(data))
            data = BLANK_LINES.sub(END_OF_DOCUMENT, data)
        head, rest = _cut(data, reading)
        if head:
            is_open = not head.endswith(END_OF_DOCUMENT)
            yield announced(head)
    if rest or is_open or split in ("file", "document"):
        yield announced(rest + END_OF_DOCUMENT)


def _prose(part: Part, reading: Reading) -> Iterator[tuple[str, bytes]]:
    chunks = utf8_chunks(part, reading)
    first = next(chunks)
    chunks = chain([first], chunks)
    if not (reading.settings.extract and gutenberg.begins_a_book(first[0])):
        return chunks
    reading.note_file(gutenberg.NOTE, part.name)
    return ((text, text.encode(errors="replace")) for text in gutenberg.book_alone(text for text, _ in chunks) if text)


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
    return _VERTICAL.search(text) is not None


def _suggest_option(text: str, part: Part, reading: Reading) -> None:
    """Name the option that a file seems to need. One notice is enough for a folder of them."""
    reading.checks_left -= 1
    width = 0
    if reading.settings.split == "line":
        width = _wrapped_width(text.split("\n")[:-1])
    if not reading.settings.extract and part.suffix in (".html", ".htm", ".xml", ".md"):
        advice = f"is read as plain text, markup and all. To read only its prose, pass {option('extract', True)}."
    elif looks_vertical(text):
        advice = (
            "looks like a vertical file, with a token on each line. If it is, pass "
            f"{option('input_format', 'vertical')}."
        )
    elif width:
        advice = (
            f"looks hard-wrapped at about {width} columns, and each line is a document, so words on different lines "
            f"never meet. If blank lines part its paragraphs, use {option('split', 'paragraph')}."
        )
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
    if split == "line" or b"\n" not in data:
        return False
    return split != "paragraph" or not BLANK_LINES.search(data)


def _wrapped_width(lines: list[str]) -> int:
    """The width at which these lines seem to be hard-wrapped, or 0.

    Wrapped lines are mostly full: the next line's first word would barely have fitted, or not at all.
    """
    lengths = sorted(len(line) for line in lines if line.strip())
    if len(lengths) < 6:
        return 0
    width = lengths[int(0.95 * (len(lengths) - 1))]
    full = [
        len(line) + 1 + len(following.split()[0]) > 0.96 * width and line.rstrip()[-1] not in ".!?"
        for line, following in pairwise(lines)
        if line.strip() and following.strip()
    ]
    is_mostly_full = len(full) >= 4 and sum(full) > 0.6 * len(full)
    if is_mostly_full and 40 <= width <= 132:
        return width
    return 0
