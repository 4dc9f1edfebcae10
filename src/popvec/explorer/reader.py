"""Whole texts. A speech or a book is cut into many documents for counting, and is put together again to be read."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.passages import Passage, Passages
from popvec.corpus.targets import Target
from popvec.options.errors import InputError
from popvec.runtime.arrays import Array
from popvec.text.formats.known import FORMATS, format_of

PART_BYTES = 250_000  # shown at a time, which is more than any speech has
_BLANK_LINE, _LINE_END = re.compile(rb"\n\s*\n"), re.compile(rb"\n")
_SHORT_LINE = 60  # characters; prose is wrapped at more
_ENDS_A_SENTENCE = re.compile(r"""[.!?,;:…。！？]["'”’»)\]]*$""")
_LONGEST_PARAGRAPH = 20_000  # bytes


class Paragraph(NamedTuple):
    """Its pieces are text, each with the place of the use that it is, or else None.

    Its `form` is "prose", "heading", "verse" for several short lines, or "line" for one that more verse follows.
    """

    record: int
    pieces: list[tuple[str, int | None]]
    form: str


class Reader:
    """A whole text is a file, or one row of a table."""

    def __init__(self, text: Collection) -> None:
        self._text, self._records, self.passages = text, text.records, Passages(text)
        files, goes_on = text.column("file"), self._records.positions.is_plain_text.astype(np.bool_)
        formats = (FORMATS.get(format_of(name, text.settings) or "") for name in files.values)
        goes_on |= np.array([*(bool(it and (it.is_document or it.annotated)) for it in formats), False])[files.codes]
        goes_on[1:] &= files.codes[1:] == files.codes[:-1]
        articles = text.column("article").codes  # of an export of news
        goes_on[1:] &= articles[1:] == articles[:-1]
        goes_on[0], self._files = False, files
        self._firsts = np.append(np.flatnonzero(~goes_on), len(goes_on))

    def __len__(self) -> int:
        return len(self._firsts) - 1

    def whole_text(self, record: int) -> range:
        """The records of the text that this one is in."""
        after = int(np.searchsorted(self._firsts, record, "right"))
        return range(self._firsts[after - 1], self._firsts[after])

    def texts_of(self, records: Array) -> Array:
        """The number of each one's whole text."""
        return np.searchsorted(self._firsts, records, "right") - 1

    def name_of(self, record: int) -> str:
        """That of its whole text."""
        code = self._files.codes[record]
        if len(self.whole_text(record)) > 1 and code >= 0:
            return self._files.values[code]
        return self.cited(record, self._records.source(record, 0))

    def cited(self, record: int, source: str) -> str:
        """A row's source has its line, and its id its number. So the line is called one, lest the two be confused."""
        positions = self._records.positions
        if positions.is_plain_text[record] or not positions.lines[record]:
            return source
        return ", line ".join(source.rsplit(":", 1))

    def records_numbered(self, documents: Array | int) -> Array:
        """From their places in the input, which a part of the corpus shares with the whole."""
        return np.searchsorted(self._records.positions.input_numbers, documents)

    def part(
        self, record: int, place: int | None, uses: Target, number: int | None
    ) -> tuple[list[Paragraph], int, int]:
        """The paragraphs of one part of a text, its number, and the number of parts.

        Without a `number`, it is the part that holds the place, or else the record.
        """
        whole = self.whole_text(record)
        bounds = np.append(0, np.cumsum(self._records.positions.lengths[whole.start : whole.stop]))
        count = int(bounds[-1] - 1) // PART_BYTES + 1
        if number is None:
            starts = [
                start
                for start, paragraph in self._paragraphs(record, uses)
                if place in (None, *(marked for _, marked in paragraph.pieces))
            ]
            number = int(bounds[record - whole.start] + min(starts, default=0)) // PART_BYTES
        number = min(max(number, 0), count - 1)
        first, last = np.searchsorted(bounds, [number * PART_BYTES, (number + 1) * PART_BYTES - 1], "right") - 1
        paragraphs = [
            paragraph
            for at in range(first, min(last + 1, len(whole)))
            for start, paragraph in self._paragraphs(whole[at], uses)
            if (bounds[at] + start) // PART_BYTES == number
        ]
        return paragraphs, number, count

    def widened(self, place: int, length: int, reach: int) -> Passage:
        """A passage that runs on into the paragraphs beside its own."""
        if np.any(self._text.tokens(place, place + length) < 0):
            raise InputError("The corpus has no such passage.")
        passage, record = self.passages.at(place, length, reach), int(self._text.records_at(np.array(place)))
        whole, before, after = self.whole_text(record), passage.text[: passage.start], passage.text[passage.end :]
        for other in range(record - 1, whole.start - 1, -1):
            if before.startswith("…"):
                break
            before = f"{self._records.beginning(other, PART_BYTES)}\n{before}".lstrip()
            before = "…" + before[-reach:].split(" ", 1)[-1] if len(before) > reach else before
        for other in range(record + 1, whole.stop):
            if after.endswith("…"):
                break
            after = f"{after}\n{self._records.beginning(other, PART_BYTES)}".rstrip()
            after = after[:reach].rsplit(" ", 1)[0] + "…" if len(after) > reach else after
        end = len(before) + len(passage.match)
        return passage._replace(text=before + passage.match + after, start=len(before), end=end)

    def _paragraphs(self, record: int, uses: Target) -> Iterator[tuple[int, Paragraph]]:
        """Each with the byte of the record at which it begins."""
        first, stop = np.searchsorted(uses.places, self._text.stream.ends[record : record + 2])
        places, size = uses.places[first:stop], int(self._records.positions.lengths[record])
        data, starts, stops, as_prose = self.passages.marked(record, places, uses.lengths[first:stop])
        for start, end in _paragraph_bounds(data):
            pieces: list[tuple[str, int | None]] = []
            form = self._form(record, as_prose, data[start:end])
            shown = functools.partial(_in_lines, as_prose) if form == "verse" else as_prose
            reached = start
            for use in range(*np.searchsorted(starts, [start, end])):
                pieces += [(shown(data[reached : starts[use]]), None)]
                reached = min(int(stops[use]), end)
                pieces += [(shown(data[starts[use] : reached]), int(places[use]))]
            pieces.append((shown(data[reached:end]), None))
            if any(text.strip() for text, _ in pieces):
                yield min(start, size - 1), Paragraph(record, pieces, form)

    def _form(self, record: int, as_prose: Callable[[bytes], str], data: bytes) -> str:
        lines = [line for piece in data.split(b"\n") if (line := as_prose(piece).strip())]
        if not lines or sum(len(line) < _SHORT_LINE for line in lines) < 0.8 * len(lines):
            return "prose"
        if len(lines) > 1:
            return "verse"
        if self._runs_on(record):
            return "line"
        is_title = lines[0].isupper() or not _ENDS_A_SENTENCE.search(lines[0])
        is_among_others = len(self.whole_text(record)) > 1 or len(data) < self._records.positions.lengths[record] - 2
        return "heading" if is_title and is_among_others and not (record and self._runs_on(record - 1)) else "prose"

    def _runs_on(self, record: int) -> bool:
        """Whether this record and the next are short lines of a plain file, with no blank one between."""
        positions, both = self._records.positions, slice(record, record + 2)
        if record + 1 not in self.whole_text(record) or not positions.is_plain_text[record]:
            return False
        are_short = (self._text.lengths[both] > 0) & (positions.lengths[both] < 1.2 * _SHORT_LINE)
        return bool(are_short.all() and positions.lines[record + 1] == positions.lines[record] + 1)


def _in_lines(as_prose: Callable[[bytes], str], data: bytes) -> str:
    return "\n".join(map(as_prose, data.replace(b"\r", b"").split(b"\n")))


def _paragraph_bounds(data: bytes) -> Iterator[tuple[int, int]]:
    """Blank lines part paragraphs; or, where there are none and the lines are long, each line's end does."""
    has_long_lines = len(data) > 200 * (data.count(b"\n") + 1)
    parting = _LINE_END if has_long_lines and not _BLANK_LINE.search(data.strip()) else _BLANK_LINE
    start = 0
    for end in [*(found.end() for found in parting.finditer(data)), len(data)]:
        while (space := data.find(b" ", start + _LONGEST_PARAGRAPH, end)) > 0:
            yield start, space
            start = space
        yield start, end
        start = end
