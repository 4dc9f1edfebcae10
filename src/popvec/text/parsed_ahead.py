"""Parsing documents on all cores, a little ahead of their turn.

Helper processes do it, since PDFium allows no threads and the other readers spend much of their time in Python.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from typing import Any

from popvec.options.errors import InputError, ResourceError
from popvec.options.wording import option, some_of, uses_flags
from popvec.text.formats import gutenberg
from popvec.text.formats.documents.document import LARGEST_DOCUMENT, BadDocumentError, Document, Request
from popvec.text.formats.documents.parsing import parse_documents
from popvec.text.formats.known import FORMATS
from popvec.text.sources.archives import check_inflation
from popvec.text.sources.parts import Part, Place, Reading
from popvec.text.sources.streams import opened
from popvec.text.unpacking import skip_or_raise

_TASK_BYTES = 1 << 19
_WORTH_HELPERS = 1 << 21  # bytes; less is parsed here in the time that helpers take to start


def with_documents(
    parts: Iterable[Part], reading: Reading, size: int, wants_places: bool
) -> Iterator[tuple[Part, Document | None]]:
    """Each part in order, with its paragraphs if it is a document. `size` is the parts' stored bytes, or 0."""
    parser = _Parser(reading, size, wants_places)
    try:
        for part in parts:
            if FORMATS[part.format].is_document:
                yield from parser.add(part)
            else:
                yield from parser.finished(leaving=0)
                yield part, None
        yield from parser.finished(leaving=0)
    finally:
        parser.close()


class _Parser:
    def __init__(self, reading: Reading, size: int, wants_places: bool) -> None:
        settings = reading.settings
        self._reading = reading
        self._request = Request(
            settings.encoding,
            settings.encoding_errors,
            settings.layer,
            settings.field,
            wants_places,
            finds_records=settings.extract,
        )
        self._expected_bytes = size
        self._read_bytes = 0
        self._helpers: Any = None
        self._gathered: list[tuple[Part, bytes]] = []
        self._gathered_bytes = 0
        self._tasks: deque[tuple[list[Part], Future[list[Document | BadDocumentError]]]] = deque()

    def add(self, part: Part) -> Iterator[tuple[Part, Document]]:
        """Take a part, and give the earlier ones whose turn has come."""
        try:
            data = _whole(part)
        except InputError as error:
            skip_or_raise(error, self._reading)
            return
        self._gathered.append((part, data))
        self._gathered_bytes += len(data)
        self._read_bytes += len(data)
        if self._gathered_bytes >= _TASK_BYTES:
            yield from self.finished(leaving=2 * self._reading.threads)

    def finished(self, leaving: int) -> Iterator[tuple[Part, Document]]:
        """The documents of all but the last tasks."""
        if self._gathered:
            self._begin_task(is_alone=not leaving and not self._tasks)
        while len(self._tasks) > leaving:
            parts, task = self._tasks.popleft()
            try:
                results = task.result()
            except BrokenExecutor as error:
                raise ResourceError(
                    f"The process that was reading {some_of([part.name for part in parts])} died. A file may be "
                    f"damaged, or too large for the memory. To find out which, pass {option('threads', 1)}."
                ) from error
            for part, result in zip(parts, results):
                self._reading.advance(part.size)
                if isinstance(result, Document):
                    yield part, self._noted(part, result)
                else:
                    skip_or_raise(Place(part.name, result.line).error(result.problem), self._reading)

    def close(self) -> None:
        if self._helpers:
            self._helpers.shutdown(wait=False, kill_workers=True)

    def _begin_task(self, is_alone: bool) -> None:
        arguments = [(part.format, data, part.home) for part, data in self._gathered], self._request, uses_flags()
        more_follows = max(self._expected_bytes - self._gathered_bytes, self._read_bytes - self._gathered_bytes)
        if not self._helpers and not is_alone and self._reading.threads > 1 and more_follows > _WORTH_HELPERS:
            import loky

            self._helpers = loky.ProcessPoolExecutor(self._reading.threads)
        if self._helpers:
            task = self._helpers.submit(parse_documents, *arguments)
        else:
            task = Future()
            task.set_result(parse_documents(*arguments))
        self._tasks.append(([part for part, _ in self._gathered], task))
        self._gathered, self._gathered_bytes = [], 0

    def _noted(self, part: Part, document: Document) -> Document:
        if gutenberg.drop_licence(document):
            self._reading.note_file(gutenberg.NOTE, part.name)
        if not document.paragraphs and not document.has_texts_elsewhere:
            self._reading.note_file("There is no text in", part.name)
        for note in document.notes:
            self._reading.progress.notice(f"{part.name} {note}")
        return document


def _whole(part: Part) -> bytes:
    data = bytearray()
    with opened(part) as (stream, _):
        while piece := stream.read(1 << 20):
            data += piece
            if part.size:
                check_inflation(part.name, len(data), part.size)
            if max(len(data), part.size) > LARGEST_DOCUMENT:
                raise Place(part.name).error("it is larger than the limit of 512 MiB for a document. Split it.")
    return bytes(data)
