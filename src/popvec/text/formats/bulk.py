"""Reading a table's usual rows many at a time, with no Python object for each. Other rows are read one by one."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from popvec.runtime.arrays import Array
from popvec.text.formats.records import LINK, LONGEST_RECORD, as_shown
from popvec.text.sources.columns import Columns
from popvec.text.sources.parts import Part, Reading
from popvec.text.sources.streams import too_long, utf8_chunks

T = TypeVar("T")

_MOST_CELLS = 1 << 16  # in a batch
_LEAST_WORTHWHILE = 4  # records in a batch
_LONGEST_PAUSE = 1024  # records
# By a character's first byte. The letters in a link that are not ASCII have two bytes.
_IS_IN_LINKS = np.array(
    [0xC3 <= byte < 0xE0 or (byte < 0x80 and bool(LINK.fullmatch(f"http://{byte:c}"))) for byte in range(256)]
)


class Batch(NamedTuple):
    """Records in a row. In `text`, each one's is followed by END_OF_DOCUMENT."""

    text: Array
    fields: Columns
    lines: Sequence[int]


class Lines(Iterator[tuple[int, str]]):
    """A file's numbered lines without their endings, of which a kernel may take many at once."""

    def __init__(self, part: Part, reading: Reading) -> None:
        self._part, self._chunks = part, utf8_chunks(part, reading)
        self._data, self._at = b"", 0
        self.number = 0  # of the last line that was taken

    def __next__(self) -> tuple[int, str]:
        end = self._end_of_line()
        if end < 0:
            raise StopIteration
        line, self._at = self._data[self._at : end].decode(), end + 1
        self.number += 1
        return self.number, line

    def ahead(self) -> Array:
        """Some whole lines from here on, which are not taken until `skip` is called."""
        self._end_of_line()
        return np.frombuffer(self._data, np.uint8)[self._at : self._data.rfind(b"\n") + 1]

    def at_hand(self) -> bytes:
        """What has been read from the file, and not yet taken."""
        return self._data[self._at :]

    def skip(self, size: int, count: int) -> None:
        """Take so many bytes, which are so many lines."""
        self._at += size
        self.number += count

    def _end_of_line(self) -> int:
        """Read on until a whole line is at hand. After the last, this gives -1."""
        end = self._data.find(b"\n", self._at)
        if end >= 0:
            return end
        pieces = [self._data[self._at :]]
        size, length = len(pieces[0]), 0
        for chunk in self._chunks:
            pieces.append(chunk)
            size += len(chunk)
            if size > LONGEST_RECORD:  # only then is it worth counting the characters
                length += len((chunk if length else b"".join(pieces)).partition(b"\n")[0].decode())
                if length > LONGEST_RECORD:
                    raise too_long(self._part.place(self.number + 1), LONGEST_RECORD)
            if b"\n" in chunk:
                break
        else:
            pieces.append(b"\n" if size else b"")
        self._data, self._at = b"".join(pieces), 0
        return self._data.find(b"\n")


def with_batches(records: Iterator[T], batch_after: Callable[[T], Batch | None]) -> Iterator[T | Batch]:
    """The records, and after each as many batches as can be taken from the same lines.

    Where batches keep coming to nothing, they are tried ever less often.
    """
    pause = waited = 0
    for record in records:
        yield record
        waited += 1
        if waited <= pause:
            continue
        taken = waited = 0
        while batch := batch_after(record):
            taken += len(batch.fields)
            yield batch
        pause = 0 if taken >= _LEAST_WORTHWHILE else min(2 * pause + 1, _LONGEST_PAUSE)


def room_for_spans(columns: int) -> Array:
    """For a kernel to write where each cell of some rows starts and stops."""
    return np.empty((columns, max(1, _MOST_CELLS // columns), 2), np.int64)


def joined(data: Array, spans: Array, quoting: int) -> Array:
    """Each row's text, from the cells at spans[column, row], with END_OF_DOCUMENT after it."""
    from popvec.text.formats import table_kernels

    out = np.empty(int(np.sum(spans[..., 1] - spans[..., 0] + 1)), np.uint8)
    return out[: table_kernels.join_cells(data, np.ascontiguousarray(spans), quoting, out)]


def all_as_shown(batch: Batch) -> bytes:
    """The batch's text, with each record's as `as_shown` gives it."""
    from popvec.text.formats import table_kernels

    out, marked = np.empty(len(batch.text), np.uint8), np.empty((len(batch.fields), 2), np.int64)
    length, count = table_kernels.drop_links(batch.text, _IS_IN_LINKS, out, marked)
    text, pieces, done = out.data, list[bytes | memoryview](), 0
    for start, stop in marked[:count].tolist():
        pieces += text[done:start], as_shown(str(text[start:stop], "utf-8")).encode(errors="replace")
        done = stop
    return b"".join([*pieces, text[done:length]])
