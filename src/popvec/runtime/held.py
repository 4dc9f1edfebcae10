"""Results and bytes that wait for a later stage, in memory or in a file."""

import functools
import mmap
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any, Generic, Protocol, TypeVar

import numpy as np
import xxhash

from popvec.options.errors import ModelError, ResourceError
from popvec.options.paths import PathLike
from popvec.runtime.arrays import Array

T = TypeVar("T", covariant=True)

Layout = list[tuple[str, int]]  # each array's type and length


class Held(Generic[T]):
    """A named tuple of flat arrays, wherever it is."""

    def get(self) -> T:
        """The value, with its arrays in this process's memory."""
        raise NotImplementedError

    def mapped(self) -> T:
        """The value, for many small reads: what is in a file is checked once, and then stays there."""
        return self.get()


class InMemory(Held[T]):
    """A value that is held in this process's memory."""

    def __init__(self, value: T) -> None:
        self.value = value

    def get(self) -> T:
        """The value itself, without a copy."""
        return self.value

    def __sizeof__(self) -> int:  # by this, Dask decides what to spill and where to run a task
        parts: tuple[object, ...] = (self.value,)
        if isinstance(self.value, tuple):
            parts = self.value
        return 64 + sum(getattr(part, "nbytes", 0) for part in parts)


class SharedFile:
    """An open file that many threads read. Where the system lets it be deleted, it stays readable."""

    def __init__(self, file: IO[bytes] | None, path: Path | None = None) -> None:
        self._file = file
        self.path = path
        self.lock = threading.RLock()

    @classmethod
    def open(cls, path: Path) -> "SharedFile":
        """Open the file now, so that a later write to its folder cannot take it away."""
        return cls(path.open("rb"), path.absolute())

    @property
    def file(self) -> IO[bytes]:
        """The open file. A copy that was sent to another process opens it again by name, when it is first needed."""
        with self.lock:
            if self._file is None:
                assert self.path is not None
                try:
                    self._file = self.path.open("rb")
                except OSError as error:
                    raise ModelError(
                        f"The model's counts were in {self.path}, which cannot be opened: {error.strerror}. "
                        "Load the model again from where it is now.",
                        path=self.path,
                    ) from error
            return self._file

    def read(self, offset: int, size: int) -> Array:
        """The bytes at an offset."""
        data = np.empty(size, np.uint8)
        with self.lock:
            self.file.seek(offset)
            return data[: self.file.readinto(data)]  # type: ignore[attr-defined]

    @functools.cached_property
    def pages(self) -> Array:
        """The whole file, once nothing more is written to it."""
        return np.frombuffer(mmap.mmap(self.file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedFile, (None, self.path)

    def __del__(self) -> None:
        if self._file is not None:
            self._file.close()


class InFile(Held[T]):
    """Arrays that `write_arrays` put in a file. `kind` is the named tuple that they make up."""

    def __init__(self, kind: type[T], file: SharedFile, offset: int, layout: Layout, checksum: int) -> None:
        self.kind = kind
        self.file = file
        self.offset = offset
        self.layout = layout
        self.checksum = checksum

    def get(self) -> T:
        """Read the arrays, and check them against their checksum."""
        return self._arrays(self.file.read)

    def mapped(self) -> T:
        """Map the arrays from the file, and check them against their checksum."""
        return self._arrays(lambda offset, size: self.file.pages[offset : offset + size])

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self.file.path is None:  # a spill file has no name to be opened by
            return InMemory, (self.get(),)
        return super().__reduce_ex__(protocol)

    def _arrays(self, read: Callable[[int, int], Array]) -> T:
        sizes = [length * np.dtype(dtype).itemsize for dtype, length in self.layout]
        data = read(self.offset, sum(size + -size % 8 for size in sizes))
        if xxhash.xxh3_64_intdigest(data.data) != self.checksum:
            raise ModelError(
                f"{self.file.path or 'A spill file'} is damaged. Restore it from a copy, or build again.",
                path=self.file.path,
            )
        arrays = []
        start = 0
        for (dtype, _), size in zip(self.layout, sizes):
            arrays.append(data[start : start + size].view(dtype))
            start += size + -size % 8
        return self.kind(*arrays)


def write_arrays(write: Any, arrays: Iterable[Array]) -> tuple[Layout, int]:
    """Write arrays end to end, each padded to eight bytes, as `InFile` reads them. Gives their checksum too."""
    layout = []
    checksum = xxhash.xxh3_64()
    for array in arrays:
        layout.append((array.dtype.str, len(array)))
        for part in (np.ascontiguousarray(array).view(np.uint8).data, bytes(-array.nbytes % 8)):
            write(part)
            checksum.update(part)
    return layout, checksum.intdigest()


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
