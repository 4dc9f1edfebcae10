"""How much memory a job may use, and how it is shared out."""

import ctypes
import math
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from popvec.options.errors import ResourceError
from popvec.options.resources import parse_size
from popvec.options.wording import option

MB = 2**20
LEAST = 384 * MB
_PROGRAM = 200 * MB  # Python, NumPy, Numba and LLVM, before any data
_FOR_A_THREAD = 200 * MB  # a thread is worth starting for each such share of the rest


def format_size(size: float) -> str:
    """A size as the option `memory` takes it, rounded up."""
    if size >= 2**30:
        return f"{math.ceil(size / 2**30 * 10) / 10:g}G"
    return f"{math.ceil(size / MB)}M"


class _GroupFiles(NamedTuple):
    """Where one version of Linux's control groups keeps its limit and usage of memory."""

    folder: str
    limit: str
    usage: str
    reclaimable: str  # the key, in memory.stat, of cached files that the kernel can drop


_CGROUP_V1 = _GroupFiles("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")
_CGROUP_V2 = _GroupFiles("", "memory.max", "memory.current", "inactive_file")


def container_room(root: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")) -> int | None:
    """The least memory left under the limit of this process's control group or of one above it (Linux)."""
    rooms = []
    for line in _contents(membership).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:
            files = _CGROUP_V2
        elif "memory" in controllers.split(","):
            files = _CGROUP_V1
        else:
            continue
        inner = Path(group.lstrip("/"))
        for folder in (root / files.folder / path for path in (inner, *inner.parents)):
            limit = _contents(folder / files.limit)
            if limit.isdigit():
                rooms.append(int(limit) - _memory_in_use(folder, files))
    return min(rooms, default=None)


def _memory_in_use(folder: Path, files: _GroupFiles) -> int:
    statistics = dict(line.split() for line in _contents(folder / "memory.stat").splitlines())
    return int(_contents(folder / files.usage) or 0) - int(statistics.get(files.reclaimable, 0))


def _contents(path: Path) -> str:
    if not path.exists():
        return ""
    return path.read_text().strip()


def usable_memory() -> int:
    """Three quarters of what is free or allowed, whichever is less."""
    import psutil

    free = psutil.virtual_memory().available
    allowed = container_room()
    if allowed is not None:
        free = min(free, allowed)
    return max(LEAST, int(0.75 * free))


def return_freed_memory() -> None:
    """GNU's allocator keeps what threads have freed, and cannot use it for large arrays."""
    if sys.platform == "linux":
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).malloc_trim(0)


def check_fits(size: float, what: str, remedy: str) -> None:
    """Refuse `what`, which takes `size` bytes, if this machine cannot spare them."""
    limit = usable_memory()
    if size > limit:
        raise ResourceError(
            f"{what} would take {format_size(size)}; this machine can spare {format_size(limit)}. {remedy}"
        )


@dataclass(frozen=True)
class Budget:
    """A cap on resident memory, in three shares: results kept, the threads' buffers, and one stage's arrays."""

    cap: int

    @classmethod
    def of(cls, memory: int | str | None) -> "Budget":
        """The budget for a size that the user gave, or for what is free."""
        if memory is None:
            return cls(usable_memory())
        cap = parse_size(memory)
        if cap < LEAST:
            raise ResourceError(
                f"{option('memory', memory)} is too small to work in. The least is {format_size(LEAST)}.",
                option="memory",
            )
        return cls(cap)

    @property
    def free(self) -> int:
        """What is left for data."""
        return self.cap - _PROGRAM

    @property
    def kept(self) -> int:
        """For results that wait for a later stage. The rest of them are spilled."""
        return max(0, int(0.3 * self.free) - 64 * MB)

    @property
    def stage(self) -> int:
        """For a batch of tokens, or the SVD's dense factors, or the subword index."""
        return int(0.45 * self.free) + 32 * MB

    @property
    def threads(self) -> int:
        """The most threads whose buffers fit."""
        return max(1, self.free // (2 * _FOR_A_THREAD))

    def check_whole(self, size: float, what: str, remedy: str) -> None:
        """Refuse `what` if its `size` bytes do not fit beside the program and the results that are kept."""
        self.check_stage(size * self.stage / (self.free - self.kept), what, remedy)

    def check_stage(self, size: float, what: str, remedy: str) -> None:
        """Refuse `what` if its `size` bytes are more than a stage may use, and say what would do."""
        if size > self.stage:
            least = _PROGRAM + (size - 32 * MB) / 0.45
            raise ResourceError(
                f"{what} cannot be done in {format_size(self.cap)} of memory. "
                f"The least is {option('memory', format_size(least + MB))}; or {remedy}."
            )
