"""A file's bytes, decompressed and decoded."""

import bz2
import codecs
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from popvec.base.errors import InputError
from popvec.base.progress import Advance, Progress
from popvec.base.settings import Settings

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSIONS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
    ".zstd": zstd.open,
}
_READ = 1 << 16  # bytes at a time: decoding is quickest inside the cache


@dataclass(frozen=True)
class Part:
    """A file, a range of its lines, or standard input."""

    path: Path | None
    format: str
    size: int = 0  # in bytes as stored; 0 if unknown
    start: int = 0
    whole: bool = True

    @property
    def name(self) -> str:
        return str(self.path or "standard input")

    @property
    def decompressor(self) -> Callable[..., Any] | None:
        return COMPRESSIONS.get(self.path.suffix.lower()) if self.path else None

    def place(self, line: int) -> str:
        """Names one of this part's lines by its number in the file."""
        if self.path and self.start:
            with self.path.open("rb") as file:
                line += sum(file.read(min(_READ, left)).count(b"\n") for left in range(self.start, 0, -_READ))
        return f"{self.name}, line {line}"


@dataclass
class Reading:
    """What a reader needs besides its input."""

    settings: Settings
    progress: Progress
    advance: Advance = lambda _: None
    wrap_checks_left: int = 20


@contextmanager
def opened(part: Part) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The part's decompressed stream and the stored one, with their failures explained."""
    with ExitStack() as stack:
        try:
            stored = stack.enter_context(part.path.open("rb")) if part.path else sys.stdin.buffer
        except OSError as error:
            raise InputError(f"{part.name}: {error.strerror}. Check the path and its permissions.") from error
        if part.start:
            stored.seek(part.start)
        try:
            if part.decompressor and not stored.peek(1):  # type: ignore[union-attr]
                raise EOFError("it is empty")
            yield (stack.enter_context(part.decompressor(stored)) if part.decompressor else stored), stored
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            raise InputError(
                f"{part.name} is truncated, damaged, or not compressed as its extension says ({error}). "
                "Copy or download it again."
            ) from error


def byte_chunks(part: Part, advance: Advance) -> Iterator[bytes]:
    with opened(part) as (stream, stored):
        done = 0
        while data := stream.read(_READ if part.whole else min(_READ, part.size - done)):
            position = stored.tell() if part.decompressor and part.size else done + len(data)
            advance(position - done)
            done = position
            yield data
        if part.decompressor and stored.read(_READ).strip(b"\0"):  # bz2 and lzma stop in silence at a bad later stream
            raise EOFError("what follows its first part cannot be read")


def text_chunks(part: Part, reading: Reading) -> Iterator[str]:
    """The part's text, with every line ending as \\n."""
    encoding, errors = reading.settings.encoding, reading.settings.encoding_errors
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), translate=True)
    line, first = 1, True
    try:
        for data in byte_chunks(part, reading.advance):
            text = decoder.decode(data)
            if first and len(text) > 8 and text.count("\0") > len(text) // 8:
                raise InputError(
                    f"{part.name} is full of zero bytes, so it is not {encoding} text. "
                    "If it is UTF-16, pass --encoding utf-16-le or utf-16-be."
                )
            if errors == "replace" and "\ufffd" in text:
                reading.progress.notice(f"{part.name} has bytes that are not {encoding}. They were replaced by U+FFFD.")
            yield text.removeprefix("\ufeff") if first else text
            line, first = line + text.count("\n"), False
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        cause = str(error)
        if isinstance(error, UnicodeDecodeError):
            before = error.object[: error.start].decode(encoding, "replace")
            line += before.count("\n") + before.count("\r") - before.count("\r\n")
            cause = f"byte 0x{error.object[error.start]:02x}"
        raise InputError(
            f"{part.place(line)}: this is not {encoding} ({cause}). Name the file's encoding with --encoding "
            "(often cp1252 or utf-16), or pass --encoding-errors replace to read it anyway."
        ) from error


def lines(part: Part, reading: Reading, longest: int) -> Iterator[tuple[int, str]]:
    """Numbered lines without their endings. One of more than `longest` characters is refused."""
    pieces: list[str] = []
    number = length = 0
    for text in text_chunks(part, reading):
        first, *others = text.split("\n")
        pieces.append(first)
        if (length := length + len(first)) > longest:
            raise InputError(
                f"{part.place(number + 1)}: the line is longer than the limit of {longest:,} characters. "
                "Cut it into several records, or give it as plain text, which has no limit."
            )
        for following in others:
            number += 1
            yield number, "".join(pieces)
            pieces, length = [following], len(following)
    if length:
        yield number + 1, "".join(pieces)
