"""How much memory a job may use, and how it is shared out."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from popvec.base.errors import ResourceError, SettingsError

MB = 2**20
LEAST = 384 * MB
_PROGRAM = 200 * MB  # Python, NumPy, Numba and LLVM, before any data
_FOR_A_THREAD = 200 * MB  # a thread is worth starting for each such share of the rest
_UNITS = {"": 1, "k": 2**10, "m": MB, "g": 2**30, "t": 2**40}


def parse_size(size: int | str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*(?:([kmgt])i?)?b?", str(size).strip().lower())
    if not match:
        raise SettingsError(f"--memory {size!r} is not a size. Write it like 800M or 4G.")
    return int(float(match[1]) * _UNITS[match[2] or ""])


def format_size(size: float) -> str:
    """A size as --memory takes it, rounded up."""
    return f"{math.ceil(size / 2**30 * 10) / 10:g}G" if size >= 2**30 else f"{math.ceil(size / MB)}M"


def container_limit(root: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")) -> int | None:
    """The tightest memory limit on this process's control group or those above it (Linux, v1 and v2)."""
    limits = []
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        top, name = (root / "memory", "memory.limit_in_bytes") if controllers else (root, "memory.max")
        inner = Path(group.lstrip("/"))
        files = [top / folder / name for folder in (inner, *inner.parents)]
        limits += [int(text) for file in files if file.exists() and (text := file.read_text().strip()).isdigit()]
    return min(limits, default=None)


def usable_memory() -> int:
    """Three quarters of what is free or allowed, whichever is less."""
    import psutil

    return max(LEAST, int(0.75 * min(psutil.virtual_memory().available, container_limit() or math.inf)))


def check_fits(size: float, what: str, remedy: str) -> None:
    if size > (limit := usable_memory()):
        raise ResourceError(
            f"{what} would take {format_size(size)}; this machine can spare {format_size(limit)}. {remedy}"
        )


@dataclass(frozen=True)
class Budget:
    """A cap on resident memory, in three shares: results kept, the threads' buffers, and one stage's arrays."""

    cap: int

    @classmethod
    def of(cls, memory: int | str | None) -> "Budget":
        cap = usable_memory() if memory is None else parse_size(memory)
        if cap < LEAST:
            raise ResourceError(f"--memory {memory} is too small to work in. The least is {format_size(LEAST)}.")
        return cls(cap)

    @property
    def free(self) -> int:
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
        return max(1, self.free // (2 * _FOR_A_THREAD))

    def check_stage(self, size: float, what: str, remedy: str) -> None:
        if size > self.stage:
            least = _PROGRAM + (size - 32 * MB) / 0.45
            raise ResourceError(
                f"{what} cannot be done in {format_size(self.cap)} of memory. "
                f"The least is --memory {format_size(least + MB)}; or {remedy}."
            )
