"""Plain text, where a document is a line, a paragraph or a file."""

import re
from collections.abc import Iterator
from itertools import pairwise

from popvec.text.parts import Part, Reading
from popvec.text.streams import text_chunks
from popvec.text.tokenise import END_OF_DOCUMENT, Chunk, last_boundary

# UTF-8 for the white space that a blank line may hold, no-break and ideographic spaces among it.
_SPACE = rb"(?:[\t\v\f ]|\xc2\xa0|\xe2\x80[\x80-\x8a\xaf]|\xe3\x80\x80)"
BLANK_LINES = re.compile(rb"\n(?:" + _SPACE + rb"*+\r?\n)++")
_OPEN_LINE = re.compile(_SPACE + rb"*+")
_VERTICAL = re.compile(r"(?m)^<s[ >].*\n[^\t\n]+\t")
_ENDLESS_WORD = 1 << 16  # bytes; of a word far past the limit, no more than this is held


def read_plain(part: Part, reading: Reading) -> Iterator[Chunk]:
    split = "file" if reading.settings.split == "document" else reading.settings.split
    rest, ended = b"", True
    for number, text in enumerate(text_chunks(part, reading)):
        if number == 0 and reading.checks_left:
            _look_over(text, part, reading)
        data = rest + text.encode(errors="replace")
        if split == "line":
            data = data.replace(b"\n", END_OF_DOCUMENT)
        elif split == "paragraph":
            data = BLANK_LINES.sub(END_OF_DOCUMENT, data)
        head, rest = _cut(data, reading)
        if head:
            ended = head.endswith(END_OF_DOCUMENT)
            yield Chunk(head)
    if rest or not ended or split == "file":
        yield Chunk(rest + END_OF_DOCUMENT)


def _cut(data: bytes, reading: Reading) -> tuple[bytes, bytes]:
    """What can be tokenised now, and what must wait for the text that follows."""
    cut = data.rfind(END_OF_DOCUMENT) + 1
    if cut or len(data) < _ENDLESS_WORD:
        return data[:cut], data[cut:]
    last_line = data.rfind(b"\n")
    if last_line >= 0 and _OPEN_LINE.fullmatch(data, last_line + 1):  # it may turn out to be a blank line
        return data[:last_line], b"\n"
    if cut := last_boundary(data, reading.settings):
        return data[:cut], data[cut:]
    return b"", data[: _ENDLESS_WORD // 2].decode(errors="ignore").encode()


def _look_over(text: str, part: Part, reading: Reading) -> None:
    """Name the option that a file seems to need. One notice is enough for a folder of them."""
    reading.checks_left -= 1
    if _VERTICAL.search(text):
        advice = "looks like a vertical file, with a token on each line. If it is, pass --input-format vertical."
    elif reading.settings.split == "line" and (width := _wrapped_width(text.split("\n")[:-1])):
        advice = (
            f"looks hard-wrapped at about {width} columns, and each line is a document, so words "
            "on different lines never meet. If blank lines part its paragraphs, use --split paragraph."
        )
    else:
        return
    reading.checks_left = 0
    reading.progress.notice(f"{part.name} {advice}")


def _wrapped_width(lines: list[str]) -> int:
    """Wrapped lines are mostly full: the next line's first word would barely have fitted, or not at all."""
    lengths = sorted(len(line) for line in lines if line.strip())
    if len(lengths) < 6:
        return 0
    width = lengths[int(0.95 * (len(lengths) - 1))]
    full = [
        len(line) + 1 + len(following.split()[0]) > 0.96 * width and line.rstrip()[-1] not in ".!?"
        for line, following in pairwise(lines)
        if line.strip() and following.strip()
    ]
    return width if 40 <= width <= 132 and len(full) >= 4 and sum(full) > 0.6 * len(full) else 0
