"""The records of a text as they were written: their text, their ids and where each stands."""

import bisect
import functools
from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from popvec.runtime.arrays import Array
from popvec.runtime.held import Spool, StoredBytes
from popvec.text.fields.record_ids import RunIds
from popvec.text.sources.parts import RecordRun
from popvec.text.tokens.line_ends import WORD_JOINER
from popvec.text.tokens.tokenise import END_OF_DOCUMENT, END_OF_TOKEN, Chunk

_END = b"\xff"  # which is not in UTF-8


def encoded(strings: Sequence[str]) -> bytes:
    """Strings as `Strings` holds them. Such bytes may be joined."""
    joined = "\0".join([*strings, ""]).encode(errors="surrogatepass")  # in one call, which is several times as quick
    if joined.count(b"\0") == len(strings):
        return joined.replace(b"\0", _END)
    return _END.join([*(string.encode(errors="surrogatepass") for string in strings), b""])


class Strings(Sequence[str]):
    """`load` gives the bytes. With `chosen`, these are only the strings of those numbers."""

    def __init__(self, load: Callable[[], bytes | bytearray], chosen: Array | None = None) -> None:
        self._load = functools.cache(load)
        self._chosen = chosen

    @functools.cached_property
    def _ends(self) -> Array:
        return np.flatnonzero(np.frombuffer(self._load(), np.uint8) == _END[0])

    def __len__(self) -> int:
        return len(self._ends if self._chosen is None else self._chosen)

    def __getitem__(self, number: Any) -> Any:
        if self._chosen is not None:
            number = self._chosen[number]
        start = self._ends[number - 1] + 1 if number else 0
        return str(self._load()[int(start) : int(self._ends[number])], errors="surrogatepass")

    def __iter__(self) -> Iterator[str]:
        pieces: list[Any] = self._load().split(_END)[:-1]
        chosen = pieces if self._chosen is None else map(pieces.__getitem__, self._chosen.tolist())
        return (piece.decode(errors="surrogatepass") for piece in chosen)

    def take(self, numbers: Array) -> "Strings":
        """Some of them."""
        return Strings(self._load, numbers if self._chosen is None else self._chosen[numbers])

    def data(self) -> bytes | bytearray:
        """For saving."""
        return self._load() if self._chosen is None else encoded(list(self))


class Positions(NamedTuple):
    """Each array has an item for each record."""

    input_numbers: Array  # its place in the input, where those that `where` left out count too
    numbers_in_file: Array  # the same within its file, from 1
    lines: Array  # 0 where the id is the better thing to cite
    is_plain_text: Array
    starts: Array  # in the text
    lengths: Array  # in bytes, with its END_OF_DOCUMENT


class Records:
    """They are numbered in the order read, empty ones too.

    `citations` have a page, chapter or paragraph where a format has no lines. `cuts` are where the tokeniser's chunks
    began, each with its kind: cutting a record in the same places gives the same tokens.
    """

    def __init__(
        self, ids: Strings, citations: Strings, positions: Positions, text: StoredBytes, cuts: list[tuple[int, Chunk]]
    ) -> None:
        self.ids, self.citations, self.positions, self.text, self.cuts = ids, citations, positions, text, cuts
        self._cut_starts = [start for start, _ in cuts]

    def __len__(self) -> int:
        return len(self.positions.starts)

    def take(self, records: Array) -> "Records":
        """Some of them, in rising order."""
        positions = Positions(*(values[records] for values in self.positions))
        return Records(self.ids.take(records), self.citations.take(records), positions, self.text, self.cuts)

    def with_ids(self, ids: Strings) -> "Records":
        """Under other ids, by which they are then cited."""
        positions = self.positions._replace(lines=np.zeros_like(self.positions.lines))
        return Records(ids, ids, positions, self.text, self.cuts)

    def chunks(self, record: int) -> list[Chunk]:
        """A record's text, cut as the tokeniser had it."""
        start = int(self.positions.starts[record])
        return list(self._between(start, start + int(self.positions.lengths[record]) - len(END_OF_DOCUMENT)))

    def all_chunks(self) -> Iterator[Chunk]:
        """The text of them all, as a reader would give it."""
        starts, stops = self.positions.starts, self.positions.starts + self.positions.lengths
        breaks = np.flatnonzero(starts[1:] != stops[:-1])  # where records were left out
        for start, stop in zip(starts[np.append(0, breaks + 1)].tolist(), stops[np.append(breaks, -1)].tolist()):
            yield from self._between(start, stop)

    def beginning(self, record: int, most_bytes: int) -> str:
        """The start of a record's text, on one line."""
        start, length = int(self.positions.starts[record]), int(self.positions.lengths[record]) - len(END_OF_DOCUMENT)
        data = b"".join(
            chunk.data.replace(END_OF_TOKEN, b" " if chunk.tokens_given else b"")
            for chunk in self._between(start, start + min(length, most_bytes))
        )
        text = " ".join(data.replace(WORD_JOINER, b"").decode(errors="ignore").split())
        return text + "…" if length > most_bytes else text

    def source(self, record: int, lines_before: int, pages_before: int = 0) -> str:
        """What to cite for a place so far into a record: its id, or else its file and the line or page there."""
        line = int(self.positions.lines[record])
        if not line:
            file, _, page = self.citations[record].rpartition(", page ")
            if file and page.isdecimal():
                return f"{file}, page {int(page) + pages_before}"
            return self.citations[record] or self.ids[record]
        if self.positions.is_plain_text[record]:
            line += lines_before
        file, _, _ = self.ids[record].rpartition(":")
        return f"{file}:{line}"

    def _between(self, start: int, stop: int) -> Iterator[Chunk]:
        first = bisect.bisect_right(self._cut_starts, start) - 1
        bounds = [start, *self._cut_starts[first + 1 : bisect.bisect_left(self._cut_starts, stop)], stop]
        for number in range(len(bounds) - 1):
            _, kind = self.cuts[first + number]
            yield kind._replace(data=bytes(self.text.read(bounds[number], bounds[number + 1])))


class RecordKeeper:
    """Gathers `Records` while a text is read."""

    def __init__(self, text: Spool) -> None:
        self._text = text
        self._ids, self._citations = bytearray(), bytearray()
        self._input_numbers, self._numbers_in_file, self._lines = array("q"), array("q"), array("q")
        self._is_plain_text = array("b")
        self._starts = array("q", [0])
        self._cuts: list[tuple[int, Chunk]] = []

    def __len__(self) -> int:
        return len(self._lines)

    def add_run(self, run: RecordRun, named: RunIds) -> None:
        """Take the next records' ids and lines."""
        count = len(run.lines)
        self._input_numbers.extend([number + before for number, before in enumerate(run.passed_over, len(self))])
        self._numbers_in_file.extend(named.numbers)
        self._ids += encoded(named.ids)
        if run.cited_by and not named.are_from_field:
            self._citations += encoded([f"{of['file']}, {run.cited_by} {of[run.cited_by]}" for of in run.fields])
        else:
            self._citations += encoded([""]) * count
        self._is_plain_text.extend([run.is_plain_text] * count)
        self._lines.extend([0] * count if named.are_from_field or "file" not in run.fields[0] else run.lines)

    def add_text(self, chunk: Chunk) -> None:
        """Take the next chunk that the tokeniser gets."""
        self._cuts.append((self._text.size, chunk._replace(data=b"")))
        ends = np.flatnonzero(np.frombuffer(chunk.data, np.uint8) == END_OF_DOCUMENT[0])
        self._starts.extend((self._text.size + ends + 1).tolist())
        self._text.append(chunk.data)

    def as_text_of(self, records: Records) -> Records:
        """These records, with the text that was added in place of their own."""
        starts = np.array(self._starts)
        positions = records.positions._replace(starts=starts[:-1], lengths=np.diff(starts))
        return Records(records.ids, records.citations, positions, self._text, self._cuts)

    def finished(self) -> Records:
        """All that was added."""
        starts, ids, citations = np.array(self._starts), self._ids, self._citations
        numbers = np.array(self._input_numbers), np.array(self._numbers_in_file), np.array(self._lines)
        positions = Positions(*numbers, np.array(self._is_plain_text), starts[:-1], np.diff(starts))
        return Records(Strings(lambda: ids), Strings(lambda: citations), positions, self._text, self._cuts)
