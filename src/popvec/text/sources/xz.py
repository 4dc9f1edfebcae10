"""xz files of several streams. The format allows zero bytes between two, where Python's own reader stops in silence."""

import io
import lzma
from typing import IO, Any

_READ = 1 << 16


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
