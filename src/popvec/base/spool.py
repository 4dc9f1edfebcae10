"""Bytes that are written once, in order, and then read in any order."""

import os
import tempfile
import threading
import weakref
from collections.abc import Callable
from typing import Protocol

from popvec.base.errors import ResourceError
from popvec.base.paths import PathLike


class StoredBytes(Protocol):
    """Bytes that can be read in any order."""

    size: int

    def read(self, start: int, stop: int) -> bytearray:
        """The bytes between two offsets."""


class Spool:
    """Bytes that stay in memory up to `in_memory` of them, and then move to a file without a name in `folder`."""

    def __init__(self, in_memory: int, folder: PathLike | None, explain: Callable[[OSError], ResourceError]) -> None:
        self.size = 0
        path = os.fspath(folder or tempfile.gettempdir())
        self._file = tempfile.SpooledTemporaryFile(in_memory, dir=path, prefix="popvec-")  # noqa: SIM115
        self._explain = explain
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def append(self, data: bytes | memoryview) -> None:
        """Add bytes at the end."""
        with self._lock:
            try:
                self._file.seek(0, os.SEEK_END)
                self.size += self._file.write(data)
                self._file.flush()
            except OSError as error:
                raise self._explain(error) from error

    def read(self, start: int, stop: int) -> bytearray:
        """The bytes between two offsets."""
        data = bytearray(stop - start)
        with self._lock:
            self._file.seek(start)
            self._file.readinto(data)
        return data
