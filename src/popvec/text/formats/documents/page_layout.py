"""From printed lines to paragraphs. A PDF says only where each line stands, so the rest is inferred from that."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from popvec.text.tokens.line_ends import Hyphens

_PAGE_NUMBER = re.compile(r"\W*(?:(?:page|p\.|seite)\s*)?(?:\d{1,4}|[ivx]{1,6})(?:\s*(?:/|of|von|sur)\s*\d+)?\W*", re.I)
_SENTENCE_END = re.compile(r"""[.!?:…。！？]["'”’»)\]]*$""")
_LAST_WORD = re.compile(r"(?<!\w)\w+(?=-$)")
_PARAGRAPH_GAP = 1.3  # times the usual distance between lines
_TITLE_SIZE = 1.15  # times the usual height of a line
_NEARBY_PAGES = 2  # left and right pages may have different heads
_MOST_MARGIN_ROWS = 2


class Line(NamedTuple):
    """Distances are in points, from the page's lower left corner."""

    text: str
    page: int
    left: float
    right: float
    bottom: float
    height: float


def without_running_heads(pages: list[list[Line]]) -> list[Line]:
    """All the lines, but for page numbers and the heads and feet that repeat from page to page."""
    pitch = _usual_pitch([line for page in pages for line in page])
    # What is set larger than the text is a title, even if several slides share it.
    heights = sorted(line.height for page in pages for line in page for _ in range(1 + len(line.text) // 10))
    largest = _TITLE_SIZE * heights[len(heights) // 2] if heights else 0
    margins = [[line for line in _margin_lines(page, pitch) if line.height < largest] for page in pages]
    shapes = [set(map(_shape, lines)) for lines in margins]
    running = set()
    for number, lines in enumerate(margins):
        nearby = shapes[max(0, number - _NEARBY_PAGES) : number] + shapes[number + 1 : number + 1 + _NEARBY_PAGES]
        for line in lines:
            if _PAGE_NUMBER.fullmatch(line.text) or any(_shape(line) in others for others in nearby):
                running.add(line)
    # A head that names its section may stand only once, but it stands where the others do.
    levels = Counter(level for _, level in {(line.page, round(line.bottom)) for line in running})
    usual_levels = {level for level, times in levels.items() if times >= max(3, len(pages) / 3)}
    running.update(line for lines in margins for line in lines if round(line.bottom) in usual_levels)
    return [line for page in pages for line in page if line not in running]


def _shape(line: Line) -> tuple[str, int]:
    return re.sub(r"\d+", "0", line.text), round(line.bottom / 4)


def _usual_pitch(lines: list[Line]) -> float:
    """The distance from one line to the next within a paragraph, in heights of a line."""
    within_a_sentence = [(above, below) for above, below in pairwise(lines) if below.text[0].islower()]
    if 4 * sum(line.text[0].lower() != line.text[0].upper() for line in lines) < len(
        lines
    ):  # a script without capitals
        within_a_sentence = list(pairwise(lines))
    steps = [(above.bottom - below.bottom) / below.height for above, below in within_a_sentence]
    steps = sorted(step for step in steps if 0.7 < step < 3)
    if not steps:
        return 1.2
    return steps[len(steps) // 3]


def _margin_lines(page: list[Line], pitch: float) -> list[Line]:
    """The lines at the top and the bottom that a gap sets apart from the rest."""
    found = []
    downwards = sorted(page, key=lambda line: -line.bottom)
    for inwards in (downwards, downwards[::-1]):
        rows = 1
        for count, (line, following) in enumerate(pairwise(inwards), 1):
            step = abs(line.bottom - following.bottom) / following.height
            if step > _PARAGRAPH_GAP * pitch:
                found += inwards[:count]
                break
            rows += step > 0.5
            if rows > _MOST_MARGIN_ROWS:
                break
    if len(page) == 1 and _PAGE_NUMBER.fullmatch(page[0].text):
        return page
    return found


def paragraphs_of(lines: list[Line]) -> Iterator[tuple[int, str]]:
    """Each paragraph's first page, and its text. That has a form feed for each page's end, after any broken word."""
    pitch, hyphens = _usual_pitch(lines), Hyphens("\n".join(line.text for line in lines))
    pieces: list[str] = []
    first_page = 0
    for number, line in enumerate(lines):
        if pieces and not _continues(lines, number, pitch, is_second=len(pieces) == 1):
            yield first_page, "".join(pieces)
            pieces = []
        if pieces:
            pieces[-1] = _ending(pieces[-1], line.text, hyphens)
        else:
            first_page = line.page
        turned = "\f" * (line.page - lines[number - 1].page) if pieces else ""
        first_word, space, rest = line.text.partition(" ") if turned and pieces[-1][-1] != "\n" else ("", "", line.text)
        pieces.append(first_word + turned + space + rest)
    if pieces:
        yield first_page, "".join(pieces)


def _continues(lines: list[Line], number: int, pitch: float, is_second: bool) -> bool:
    above, line = lines[number - 1], lines[number]
    step = (above.bottom - line.bottom) / line.height
    is_new_column = above.page != line.page or step < -1
    if not is_new_column and step < 0.5:  # a superscript or a table's cell has cut one line in two
        return True
    if not is_new_column and step > _PARAGRAPH_GAP * pitch:
        return False
    if line.text[0].islower() or above.text[-1] in "-,\u00ad":
        return True
    if not 0.85 < line.height / above.height < 1.18:
        return False
    ends_a_sentence = bool(_SENTENCE_END.search(above.text[-6:]))
    if ends_a_sentence and not is_new_column and line.left > above.left + 0.6 * line.height:
        return False  # it is indented
    if ends_a_sentence and is_new_column and is_second:  # printers leave no first line alone at the foot of a page
        return False

    # A line ends its paragraph if the next line's first word would have fitted on it.
    column = [other.right for other in lines[max(0, number - 4) : number + 2] if abs(other.left - above.left) < 40]
    letter_width = (line.right - line.left) / len(line.text)
    first_word = len(line.text.partition(" ")[0]) if " " in line.text else 1
    return max(column) - above.right < (first_word + 3) * letter_width


def _ending(line: str, following: str, hyphens: Hyphens) -> str:
    """The line as it ends before the following one."""
    if line[-1] == "\u00ad":
        return line[:-1]
    first = _LAST_WORD.search(line[-50:]) if line[-1] == "-" else None
    if first is None:
        return line + "\n"
    second = re.match(r"\w+", following)
    return line[:-1] if second and hyphens.break_one_word(first[0], second[0]) else line
