"""Where a job's tasks run and their results wait: threads, memory and a spill file.

`cluster.ClusterWorkspace` offers the same calls on Dask, so each stage is written once.
"""

import functools
import os
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any, Self, TypeVar

import numpy as np

from popvec.options.errors import ResourceError
from popvec.options.wording import option
from popvec.runtime.arrays import Array, drop_scratch, release_pages
from popvec.runtime.atomic import if_supported
from popvec.runtime.cancelling import stop_if_cancelled
from popvec.runtime.held import Held, InFile, InMemory, SharedFile, Spool, write_arrays
from popvec.runtime.memory import Budget, return_freed_memory
from popvec.runtime.progress import Progress

T = TypeVar("T")
Task = tuple[Any, ...]  # one call's arguments


@functools.cache
def all_cores() -> int:
    """The cores that this process may use, within any affinity mask or container's quota."""
    import loky

    return loky.cpu_count()


def reserve(file: IO[bytes], size: int) -> None:
    """Claim a file's space now: a full disk under a mapped page kills the process instead of raising."""
    file.flush()
    if size and hasattr(os, "posix_fallocate"):
        with if_supported():
            os.posix_fallocate(file.fileno(), 0, size)
            return
    file.truncate(size)


class Workspace:
    """A job's threads, its budget of memory, and the file to which the rest spills."""

    remote = False

    def __init__(
        self,
        threads: int | None = None,
        budget: Budget | None = None,
        temp_dir: str | os.PathLike[str] | None = None,
        progress: Progress | None = None,
    ) -> None:
        if temp_dir is not None and not Path(temp_dir).is_dir():
            raise ResourceError(
                f"{option('temp_dir', str(temp_dir))} is not a folder. Create it, or name another.", option="temp_dir"
            )
        self.budget = budget or Budget.of(None)
        self.wanted_threads = threads or all_cores()
        self.threads = min(self.wanted_threads, self.budget.threads)
        self.lanes = self.threads  # how many tasks `run` works on at once
        self.task_budget = self.budget  # the memory of each of those tasks
        self.temp_dir = temp_dir
        self.progress = progress or Progress()
        self.spilled_bytes = 0
        self._pool = ThreadPoolExecutor(self.threads, "popvec")
        self._kept_bytes = 0
        self._lock = threading.RLock()
        self._spill: SharedFile | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._pool.shutdown(wait=failure is None, cancel_futures=True)
        self._spill = None
        drop_scratch()

    def local(self, function: Callable[..., T], tasks: Iterable[Task]) -> Iterator[T]:
        """Run tasks on this process's threads, a few ahead of the caller, and yield their results in order."""
        waiting: deque[Future[T]] = deque()
        for task in tasks:
            waiting.append(self._pool.submit(function, *task))
            if len(waiting) > 2 * self.threads:
                stop_if_cancelled()
                yield waiting.popleft().result()
        while waiting:
            stop_if_cancelled()
            yield waiting.popleft().result()

    def start(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """Begin one task on this process's threads, and go on."""
        return self._pool.submit(function, *arguments)

    def each(self, function: Callable[[T], object], items: Iterable[T]) -> None:
        """Call a function on this process's threads, for its effect."""
        deque(self.local(function, ((item,) for item in items)), maxlen=0)

    def run(self, function: Callable[..., T], tasks: Iterable[Task]) -> Iterator[T]:
        """Run tasks where their data is, and yield their results in order."""
        return self.local(function, tasks)

    def keep(
        self, function: Callable[..., tuple[Sequence[Any], T]], tasks: Iterable[Task]
    ) -> Iterator[tuple[list[Held[Any]], T]]:
        """Like `run`, for a function that returns large parts, which stay put, and a small summary."""

        def run_and_hold(*arguments: Any) -> tuple[list[Held[Any]], T]:
            parts, summary = function(*arguments)
            return [self.hold(part) for part in parts], summary

        return self.local(run_and_hold, tasks)

    def for_many_passes(self, size: int) -> "Workspace":
        """Where `size` bytes that are multiplied again and again are best kept."""
        return self

    def share(self, value: T) -> Held[T]:
        """An argument that many tasks need."""
        return InMemory(value)

    def hold(self, arrays: T, on_disk: bool = False) -> Held[T]:
        """Keep a named tuple of flat arrays: in memory while the budget allows, or else on disk."""
        size = sum(array.nbytes for array in arrays)  # type: ignore[attr-defined]
        with self._lock:
            if not on_disk and self._kept_bytes + size <= self.budget.kept:
                held = InMemory(arrays)
                self._count_kept(size)
                weakref.finalize(held, self._count_kept, -size)
                return held
            self.spilled_bytes += size
            if self._spill is None:
                self._spill = SharedFile(self._temporary_file())
            spill = self._spill
        with spill.lock:
            offset = spill.file.seek(0, os.SEEK_END)
            try:
                layout, checksum = write_arrays(spill.file.write, arrays)  # type: ignore[arg-type]
                spill.file.flush()
            except OSError as error:
                raise self._cannot_spill(error) from error
        return InFile(type(arrays), spill, offset, layout, checksum)

    def is_small(self, shape: tuple[int, ...], dtype: Any) -> bool:
        """Whether a result that grows with the vocabulary may stay in memory."""
        return int(np.prod(shape)) * np.dtype(dtype).itemsize <= self.budget.free // 16

    def array(self, shape: tuple[int, ...], dtype: Any) -> Array:
        """Zeros for a result that grows with the vocabulary: mapped from a file if they are large."""
        if self.is_small(shape, dtype):
            return np.zeros(shape, dtype)
        with self._temporary_file() as file:
            try:
                reserve(file, int(np.prod(shape)) * np.dtype(dtype).itemsize)
            except OSError as error:
                raise self._cannot_spill(error) from error
            return np.memmap(file, dtype, "r+", shape=shape)

    def spool(self) -> Spool:
        """An empty store of bytes, which moves to disk if it grows large."""
        return Spool(self.budget.free // 32, self.temp_dir, self._cannot_spill)

    def release(self, *arrays: Array) -> None:
        """Call this after touching a bounded part of a mapped array, so that the parts do not add up in memory."""
        for array in arrays:
            if array.nbytes > self.budget.free // 16:
                release_pages(array)

    def scatter(self, array: Array, rows: Array, values: Array) -> None:
        """array[rows] = values, for an array that may be mapped."""
        array[rows] = values
        self.release(array)

    def next_stage(self) -> None:
        """Drop buffers, and start a new spill file so that the last one can go when its parts have."""
        drop_scratch()
        return_freed_memory()
        self._spill = None

    def _count_kept(self, change: int) -> None:
        with self._lock:
            self._kept_bytes += change

    def _temporary_file(self) -> IO[bytes]:
        # It has no name, so not even a kill leaves it behind.
        try:
            return tempfile.TemporaryFile(dir=self.temp_dir, prefix="popvec-")
        except OSError as error:
            raise self._cannot_spill(error) from error

    def _cannot_spill(self, error: OSError) -> ResourceError:
        folder = self.temp_dir or tempfile.gettempdir()
        return ResourceError(
            f"Cannot spill to {folder}: {error.strerror}. Name another {option('temp_dir')}, or raise "
            f"{option('memory')}."
        )
