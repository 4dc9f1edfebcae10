"""The records of a collection as they were written: their text, their ids and where each stands."""

import bisect
import sys
from array import array

import numpy as np

from popvec.base.spool import Spool
from popvec.text.fields.record_ids import RunIds
from popvec.text.sources.parts import RecordRun
from popvec.text.tokens.line_ends import WORD_JOINER
from popvec.text.tokens.tokenise import END_OF_DOCUMENT, END_OF_TOKEN, Chunk


class Records:
    """They are numbered in the order read, empty ones too."""

    def __init__(self, text: Spool) -> None:
        self.ids: list[str] = []
        self.input_numbers = array("q")  # each one's place in the input, where those that `where` left out count too
        self._text = text  # with END_OF_DOCUMENT after each record
        self._starts = array("q", [0])
        self._lines = array("q")  # 0 where the id is the better thing to cite
        self._is_plain_text = array("b")
        self._citations: dict[int, str] = {}  # a page, chapter or paragraph, where a format has no lines
        # The tokeniser's chunks. Cutting a record in the same places gives the same tokens.
        self._chunk_starts: list[int] = []
        self._chunk_kinds: list[Chunk] = []  # each without its text

    def __len__(self) -> int:
        return len(self.ids)

    def add_run(self, run: RecordRun, named: RunIds) -> None:
        """Take the next records' ids and lines."""
        count = len(run.lines)
        self.input_numbers.extend([number + before for number, before in enumerate(run.passed_over, len(self.ids))])
        if run.cited_by and not named.are_from_field:
            for record, fields in enumerate(run.fields, len(self.ids)):
                self._citations[record] = sys.intern(f"{fields['file']}, {run.cited_by} {fields[run.cited_by]}")
        self.ids += named.ids
        self._is_plain_text.extend([run.is_plain_text] * count)
        if named.are_from_field or "file" not in run.fields[0]:
            self._lines.extend([0] * count)
        else:
            self._lines.extend(run.lines)

    def add_text(self, chunk: Chunk) -> None:
        """Take the next chunk that the tokeniser gets."""
        self._chunk_starts.append(self._text.size)
        self._chunk_kinds.append(chunk._replace(data=b""))
        ends = np.flatnonzero(np.frombuffer(chunk.data, np.uint8) == END_OF_DOCUMENT[0])
        self._starts.extend((self._text.size + ends + 1).tolist())
        self._text.append(chunk.data)

    def chunks(self, record: int) -> list[Chunk]:
        """A record's text, cut as the tokeniser had it."""
        start, stop = self._starts[record], self._starts[record + 1] - len(END_OF_DOCUMENT)
        first = bisect.bisect_right(self._chunk_starts, start) - 1
        cuts = [start, *self._chunk_starts[first + 1 : bisect.bisect_left(self._chunk_starts, stop)], stop]
        return [
            self._chunk_kinds[first + number]._replace(data=bytes(self._text.read(cuts[number], cuts[number + 1])))
            for number in range(len(cuts) - 1)
        ]

    def beginning(self, record: int, most_bytes: int) -> str:
        """The start of a record's text, on one line."""
        start, stop = self._starts[record], self._starts[record + 1] - len(END_OF_DOCUMENT)
        data = self._text.read(start, min(stop, start + most_bytes))
        are_tokens = self._chunk_kinds[bisect.bisect_right(self._chunk_starts, start) - 1].tokens_given
        data = data.replace(END_OF_TOKEN, b" " if are_tokens else b"").replace(WORD_JOINER, b"")
        text = " ".join(data.decode(errors="ignore").split())
        if stop - start > most_bytes:
            return text + "…"
        return text

    def source(self, record: int, lines_before: int) -> str:
        """What to cite for a place so many lines into a record: its id, or else its file and the line there."""
        line = self._lines[record]
        if not line:
            return self._citations.get(record, self.ids[record])
        if self._is_plain_text[record]:
            line += lines_before
        file, _, _ = self.ids[record].rpartition(":")
        return f"{file}:{line}"
