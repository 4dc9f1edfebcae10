"""A file's bytes, decompressed and decoded."""

import bz2
import codecs
import io
import lzma
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import IO, Any, TypeVar

import numpy as np
from isal import igzip, isal_zlib

from popvec.options.errors import InputError
from popvec.options.wording import option
from popvec.runtime.inputs import note_input
from popvec.runtime.progress import Advance
from popvec.text.sources.parts import Part, Place, Reading
from popvec.text.sources.remote import open_url

T = TypeVar("T")

MOST_INFLATION = 200
_ALWAYS_ALLOWED = 2**25  # bytes
if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def is_inflated(unpacked_bytes: int, stored_bytes: int) -> bool:
    """Whether so much from so little is past the limit."""
    return unpacked_bytes > max(_ALWAYS_ALLOWED, MOST_INFLATION * stored_bytes)


class _Streams(io.RawIOBase):
    def __init__(self, stored: IO[bytes]) -> None:
        self._stored = stored
        self._stream = lzma.LZMADecompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            packed = b""
            if self._stream.eof:
                packed = self._after_padding(self._stream.unused_data)
                if not packed:
                    return 0
                self._stream = lzma.LZMADecompressor()
            elif self._stream.needs_input:
                packed = self._stored.read(_READ)
                if not packed:
                    raise EOFError("it ends too soon")
            data = self._stream.decompress(packed, len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _after_padding(self, packed: bytes) -> bytes:
        while not packed.strip(b"\0"):
            packed = self._stored.read(_READ)
            if not packed:
                break
        return packed.lstrip(b"\0")


def open_xz(stored: IO[bytes]) -> IO[bytes]:
    """The decompressed bytes of all the streams."""
    return io.BufferedReader(_Streams(stored), _READ)


def _open_zstd(stored: IO[bytes]) -> Any:
    """With the largest window, which zstd's long mode may use. Memory is taken only for the window that a file has."""
    window = zstd.DecompressionParameter.window_log_max
    return zstd.open(stored, options={window: window.bounds()[1]})


COMPRESSIONS: dict[str, Callable[..., Any]] = {
    ".gz": igzip.open,
    ".tgz": igzip.open,
    ".bz2": bz2.open,
    ".tbz": bz2.open,
    ".tbz2": bz2.open,
    ".xz": open_xz,
    ".txz": open_xz,
    ".zst": _open_zstd,
    ".zstd": _open_zstd,
    ".tzst": _open_zstd,
}
_DAMAGE: tuple[Any, ...] = (
    OSError,
    EOFError,
    zlib.error,
    isal_zlib.IsalError,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
    tarfile.TarError,
)
_READ = 1 << 18  # bytes at a time, which stay inside the cache
_BEGUN_CHARACTER = re.compile(rb"(?:[\xc2-\xf4][\x80-\xbf]{0,2})?")
_MOST_PEEKED = 1 << 20  # stored bytes, which hold a whole block of bzip2
_FIRST_READ = 1 << 16  # of a file, by which it is told what it holds


@contextmanager
def opened(part: Part, to_its_end: bool = True, as_stored: bool = False) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The part's decompressed stream and the stored one, with their failures explained."""
    decompressor = None if as_stored else COMPRESSIONS.get(part.suffix)
    with ExitStack() as stack:
        if part.url:
            stored = stack.enter_context(open_url(part.url))
        elif part.path:
            try:
                stored = stack.enter_context(part.path.open("rb"))
            except OSError as error:
                raise InputError(
                    f"{part.name}: {error.strerror}. Check the path and its permissions.", path=part.name
                ) from error
            note_input(part.path)
        elif part.member:
            stored = part.member[1]
        else:
            stored = sys.stdin.buffer
            with suppress(OSError):  # a stand-in for standard input has no descriptor
                note_input(stored.fileno())
        if part.start:
            stored.seek(part.start)
        try:
            if decompressor and not stored.peek(1):  # type: ignore[attr-defined]
                raise EOFError("it is empty")
            stream = stored
            if decompressor:
                stream = stack.enter_context(decompressor(stored))
            yield stream, stored
            # bz2 stops in silence at a bad later stream.
            if decompressor and to_its_end and stored.read(_READ).strip(b"\0"):
                raise EOFError("what follows its first part cannot be read")
        except _DAMAGE as error:
            raise InputError(
                f"{part.name} is truncated, damaged, or not compressed as its extension says ({error}). "
                "Copy or download it again.",
                path=part.name,
            ) from error


@contextmanager
def seekable(part: Part) -> Iterator[IO[bytes]]:
    """For formats that are read from their end. A stream that cannot seek is spooled to a temporary file."""
    with opened(part) as (stream, stored):
        if part.path and part.size and stream is stored:
            yield stream
            return
        with tempfile.TemporaryFile() as spooled:
            shutil.copyfileobj(stream, spooled)
            spooled.seek(0)
            yield spooled


class _Rejoined(io.RawIOBase):
    """A stream whose first bytes have been taken out of it."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._rest.fileno()

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def with_start_at_hand(part: Part) -> Part:
    """The part, such that `first_bytes` can look into it, even if it can be read only once.

    A small file is read in one go, since opening it takes longer than anything that is done with it.
    """
    if not (part.path or part.url):
        with opened(part, as_stored=True) as (stored, _):
            head = stored.read(_MOST_PEEKED if part.suffix in COMPRESSIONS else _FIRST_READ)
        return replace(part, member=(part.name, io.BufferedReader(_Rejoined(head, stored))), head=head)
    is_small = part.format == "text" and part.whole and 0 < part.size < _READ and part.suffix not in COMPRESSIONS
    if not (part.path and part.identity and is_small):
        return part
    try:
        with io.FileIO(part.path) as file:
            data = file.read(part.size + 1)
    except OSError:  # its reader will say why
        return part
    note_input(part.identity)
    return (
        Part(part.path, part.format, part.size, identity=part.identity, data=data) if len(data) == part.size else part
    )


def first_bytes(part: Part) -> bytes:
    """The start of a file, to see what it holds. It is empty if looking would use it up."""
    if part.data is not None:
        return part.data[:_FIRST_READ]
    if part.head is not None and part.suffix in COMPRESSIONS:
        with suppress(*_DAMAGE):  # its reader will say so
            return COMPRESSIONS[part.suffix](io.BytesIO(part.head)).read(_FIRST_READ)
        return b""
    if part.head is not None or not (part.url or (part.path and part.size)):
        return part.head or b""
    with opened(part, to_its_end=False) as (stream, _):
        return stream.read(_FIRST_READ)


def first_text(part: Part) -> str:
    """The same, as UTF-8."""
    return first_bytes(part).decode(errors="replace")


def byte_chunks(part: Part, advance: Advance) -> Iterator[bytes]:
    """The part's decompressed bytes. Progress is reported in stored bytes, and only for a local file."""
    if part.data is not None:
        advance(len(part.data))
        yield part.data
        return
    with opened(part) as (stream, stored):
        done = 0
        if stream is not stored and part.path and part.size:
            pieces = ((data, stored.tell()) for data in iter(lambda: stream.read(_READ), b""))
            for data, position in made_ahead(pieces) if part.size > _READ else pieces:
                advance(position - done)
                done = position
                yield data
            return
        while data := stream.read(_READ if part.whole else min(_READ, part.size - done)):
            advance(len(data) if part.path else 0)
            done += len(data)
            yield data


def made_ahead(items: Iterator[T], ahead: int = 8) -> Iterator[T]:
    """The same items, while a thread works on the next ones. That pays if it can do so without the GIL."""
    helper = ThreadPoolExecutor(1, "popvec-reading")
    try:
        coming = deque(helper.submit(next, items, None) for _ in range(ahead))
        while (item := coming.popleft().result()) is not None:
            coming.append(helper.submit(next, items, None))
            yield item
    finally:
        helper.shutdown(cancel_futures=True)


def text_chunks(part: Part, reading: Reading) -> Iterator[str]:
    """The part's text, with every line ending as \\n."""
    return (data.decode() for data in utf8_chunks(part, reading))


def utf8_chunks(part: Part, reading: Reading) -> Iterator[bytes]:
    """The same in UTF-8. Each chunk ends between characters."""
    encoding, errors = reading.settings.encoding, reading.settings.encoding_errors
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    line, is_first, follows_return = 1, True, False
    utf8 = b""
    try:
        for data in byte_chunks(part, reading.advance):
            line += _line_breaks(utf8)
            utf8 = b"" if is_first or encoding != "utf-8" else _if_valid(data, decoder)
            if not utf8:
                text = _checked(decoder.decode(data), part, reading, is_first)
                is_as_stored = (
                    (encoding, errors) == ("utf-8", "strict") and data is part.data and not decoder.getstate()[0]
                )
                utf8 = data.removeprefix(codecs.BOM_UTF8) if is_as_stored else text.encode(errors="replace")
            if utf8:
                is_first, ends_with_return = False, utf8.endswith(b"\r")
                utf8 = utf8.removeprefix(b"\n") if follows_return else utf8
                follows_return = ends_with_return
            if b"\r" in utf8:
                utf8 = utf8.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield utf8
        if decoder.getstate()[0]:
            line += _line_breaks(utf8)
            yield decoder.decode(b"", final=True).encode(errors="replace")
    except UnicodeError as error:
        cause = str(error)
        if isinstance(error, UnicodeDecodeError):
            before = error.object[: error.start].decode(encoding, "replace")
            line += before.count("\n") + before.count("\r") - ("\r" * follows_return + before).count("\r\n")
            cause = f"byte 0x{error.object[error.start]:02x}"
        if reading.encoding_advice:
            raise part.place(line).error(f"this is not {encoding} ({cause}). {reading.encoding_advice}") from error
        raise part.place(line).error(
            f"this is not {encoding} ({cause}). Name the file's encoding with {option('encoding')} (often cp1252 or "
            f"utf-16), or pass {option('encoding_errors', 'replace')} to read it anyway."
        ) from error


def _if_valid(data: bytes, decoder: codecs.IncrementalDecoder) -> bytes:
    """What the decoder would give, without the work of decoding; or nothing if the bytes are not plain UTF-8."""
    from popvec.text.sources import utf8_kernels

    data = decoder.getstate()[0] + data
    valid = utf8_kernels.valid_bytes(np.frombuffer(data, np.uint8))
    if not valid or not _BEGUN_CHARACTER.fullmatch(data, valid):
        return b""
    decoder.setstate((data[valid:], 0))
    return data[:valid]


def _checked(text: str, part: Part, reading: Reading, is_first: bool) -> str:
    encoding = reading.settings.encoding
    if (
        is_first
        and len(text) > 8
        and "\0" in text
        and text.count("\0", 0, _FIRST_READ) > min(len(text), _FIRST_READ) // 8
    ):
        raise InputError(
            f"{part.name} is full of zero bytes, so it is not {encoding} text. If it is UTF-16, pass "
            f"{option('encoding', 'utf-16-le')}, or name utf-16-be.",
            path=part.name,
        )
    if reading.settings.encoding_errors == "replace" and "\ufffd" in text:
        reading.progress.notice(f"{part.name} has bytes that are not {encoding}. They were replaced by U+FFFD.")
    return text.removeprefix("\ufeff") if is_first else text


def _line_breaks(utf8: bytes) -> int:
    """Ten times as quick as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(utf8, np.uint8) == ord("\n"))) if utf8 else 0


def lines(part: Part, reading: Reading, longest: int) -> Iterator[tuple[int, str]]:
    """Numbered lines without their endings. One of more than `longest` characters is refused."""
    pieces: list[str] = []
    number = length = 0
    for text in text_chunks(part, reading):
        first, *others = text.split("\n")
        pieces.append(first)
        length += len(first)
        if length > longest:
            raise too_long(part.place(number + 1), longest)
        for following in others:
            number += 1
            yield number, "".join(pieces)
            pieces = [following]
            length = len(following)
    if length:
        yield number + 1, "".join(pieces)


def too_long(place: Place, longest: int) -> InputError:
    """The error for a line that is past its limit."""
    return place.error(
        f"the line is longer than the limit of {longest:,} characters. "
        "Cut it into several records, or give it as plain text, which has no limit."
    )
