"""A file's bytes, decompressed and decoded."""

import bz2
import codecs
import gzip
import io
import lzma
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any

import numpy as np

from popvec.options.errors import InputError
from popvec.options.wording import option
from popvec.runtime.inputs import note_input
from popvec.runtime.progress import Advance
from popvec.text.sources.parts import Part, Reading
from popvec.text.sources.remote import open_url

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
    ".gz": gzip.open,
    ".tgz": gzip.open,
    ".bz2": bz2.open,
    ".tbz": bz2.open,
    ".tbz2": bz2.open,
    ".xz": open_xz,
    ".txz": open_xz,
    ".zst": _open_zstd,
    ".zstd": _open_zstd,
    ".tzst": _open_zstd,
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile, tarfile.TarError)
_READ = 1 << 16  # bytes at a time: decoding is quickest inside the cache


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


def first_text(part: Part, encoding: str = "utf-8") -> str:
    """The start of a file, to see what it holds. It is empty for a part that can be read only once."""
    if not part.url and not (part.path and part.size):
        return ""
    with opened(part, to_its_end=False) as (stream, _):
        return stream.read(_READ).decode(encoding, "replace")


def byte_chunks(part: Part, advance: Advance) -> Iterator[bytes]:
    """The part's decompressed bytes. Progress is reported in stored bytes, and only for a local file."""
    with opened(part) as (stream, stored):
        is_compressed_file = stream is not stored and part.path and part.size
        done = 0
        while True:
            wanted = _READ
            if not part.whole:
                wanted = min(_READ, part.size - done)
            data = stream.read(wanted)
            if not data:
                break
            if is_compressed_file:
                position = stored.tell()
            else:
                position = done + len(data)
            advance(position - done if part.path else 0)
            done = position
            yield data


def text_chunks(part: Part, reading: Reading) -> Iterator[str]:
    """The part's text, with every line ending as \\n."""
    return (text for text, _ in _decoded(part, reading))


def utf8_chunks(part: Part, reading: Reading) -> Iterator[tuple[str, bytes]]:
    """Like `text_chunks`, with each chunk in UTF-8 too."""
    is_utf8 = reading.settings.encoding == "utf-8" and reading.settings.encoding_errors == "strict"
    for text, source in _decoded(part, reading):
        if is_utf8 and source is not None:
            yield text, source
        else:
            yield text, text.encode(errors="replace")


def _decoded(part: Part, reading: Reading) -> Iterator[tuple[str, bytes | None]]:
    """Chunks of text, each with the bytes that it stands for if decoding them was all that was done."""
    encoding = reading.settings.encoding
    errors = reading.settings.encoding_errors
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    line = 1
    first = True
    try:
        for data in byte_chunks(part, reading.advance):
            waiting = decoder.getstate()[0] + data  # a chunk may end inside a character
            text = decoder.decode(data)
            source: bytes | None = waiting[: len(waiting) - len(decoder.getstate()[0])]
            if first or "\r" in text or newlines.getstate()[1]:
                text, source = newlines.decode(text), None
            if first and len(text) > 8 and text.count("\0") > len(text) // 8:
                raise InputError(
                    f"{part.name} is full of zero bytes, so it is not {encoding} text. If it is UTF-16, pass "
                    f"{option('encoding', 'utf-16-le')}, or name utf-16-be.",
                    path=part.name,
                )
            if errors == "replace" and "\ufffd" in text:
                reading.progress.notice(f"{part.name} has bytes that are not {encoding}. They were replaced by U+FFFD.")
            if first:
                text = text.removeprefix("\ufeff")
                first = False
            yield text, source
            line += _line_breaks(text, source if encoding == "utf-8" else None)
        yield newlines.decode(decoder.decode(b"", final=True), final=True), None
    except UnicodeError as error:
        cause = str(error)
        if isinstance(error, UnicodeDecodeError):
            before = error.object[: error.start].decode(encoding, "replace")
            line += before.count("\n") + before.count("\r") - before.count("\r\n")
            cause = f"byte 0x{error.object[error.start]:02x}"
        if reading.encoding_advice:
            raise part.place(line).error(f"this is not {encoding} ({cause}). {reading.encoding_advice}") from error
        raise part.place(line).error(
            f"this is not {encoding} ({cause}). Name the file's encoding with {option('encoding')} (often cp1252 or "
            f"utf-16), or pass {option('encoding_errors', 'replace')} to read it anyway."
        ) from error


def _line_breaks(text: str, utf8: bytes | None) -> int:
    if utf8 is None:
        return text.count("\n")
    return int(np.count_nonzero(np.frombuffer(utf8, np.uint8) == ord("\n")))  # ten times as quick


def lines(part: Part, reading: Reading, longest: int) -> Iterator[tuple[int, str]]:
    """Numbered lines without their endings. One of more than `longest` characters is refused."""
    pieces: list[str] = []
    number = length = 0
    for text in text_chunks(part, reading):
        first, *others = text.split("\n")
        pieces.append(first)
        length += len(first)
        if length > longest:
            raise part.place(number + 1).error(
                f"the line is longer than the limit of {longest:,} characters. "
                "Cut it into several records, or give it as plain text, which has no limit."
            )
        for following in others:
            number += 1
            yield number, "".join(pieces)
            pieces = [following]
            length = len(following)
    if length:
        yield number + 1, "".join(pieces)
