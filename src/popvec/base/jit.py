"""The decorator for kernels. Only modules named `*_kernels` import this, and with it Numba."""

import functools
import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

from popvec.base import float_rows, hashing, intrinsics
from popvec.base.arrays import Out
from popvec.base.progress import log

P = ParamSpec("P")
R = TypeVar("R")

# Kernels allocate nothing, so Numba's reference counting would only slow their loops.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}

# Numba notices an edit to a kernel's own file only. This goes into its cache's file names.
_SHARED_SOURCE = zlib.crc32(
    b"".join(Path(str(f)).read_bytes() for f in (__file__, float_rows.__file__, hashing.__file__, intrinsics.__file__))
)

_uncached: list[str] = []


class _CompileNotice(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, started: Any) -> None:
        if self.said or not started.data["dispatcher"].py_func.__module__.startswith("popvec."):
            return
        self.said = True
        if _uncached:
            log.info("Compiling kernels. No cache folder is writable: set NUMBA_CACHE_DIR to one to do this only once.")
        else:
            log.info("Compiling kernels for this machine. It happens once; later runs reuse the work.")

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function over arrays on first use, cache it on disk, and run it without the GIL.

    Arrays that are not annotated `Out` are passed read-only, so one compiled version serves
    fresh and memory-mapped data alike.
    """
    function.__qualname__ += f"_{_SHARED_SOURCE:08x}"
    try:
        compiled = numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    except RuntimeError:  # Numba found no folder to write to
        _uncached.append(function.__name__)
        compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    # Before it reads its cache, Numba imports all that compiling would need, SciPy included. That takes
    # most of a second, and cached kernels that allocate nothing use none of it.
    cache: Any = getattr(compiled, "_cache", None)
    if hasattr(cache, "_load_overload"):
        cache.load_overload = cache._load_overload  # noqa: SLF001 (Numba has no public way)
    is_written = [parameter.annotation is Out for parameter in inspect.signature(function).parameters.values()]

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        return compiled(*[arg if out else _read_only(arg) for arg, out in zip(args, is_written, strict=True)])

    return cast(Callable[P, R], call)


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """A helper for kernels in the same file."""
    return cast(Callable[P, R], register_jitable(forceinline=True, **_OPTIONS)(function))


def _read_only(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = value.view(np.ndarray)
        value.setflags(write=False)
    return value
