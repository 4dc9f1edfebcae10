"""The decorators for kernels. Only modules named `*_kernels` use them.

Numba compiles a kernel once, and its machine code is kept on disk. Later runs load that code without importing Numba,
which would take as long as a small build does. So nothing here, or in a kernel's module, may touch Numba on import.
"""

import functools
import importlib
import inspect
import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

from popvec.runtime import machine_code
from popvec.runtime.arrays import Out
from popvec.runtime.machine_code import ArgumentType, Helper

P = ParamSpec("P")
R = TypeVar("R")

_SCALAR_TYPES = {int: "int64", float: "float64", bool: "bool"}
_preparing = threading.Lock()


class _ImportedOnUse:
    """Stands for a module that only the compiler needs."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(importlib.import_module(self._name), attribute)


numba: Any = _ImportedOnUse("numba")
cgutils: Any = _ImportedOnUse("numba.core.cgutils")


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """A helper for kernels, written in Python."""
    return cast(Callable[P, R], Helper(function, is_intrinsic=False))


def intrinsic(definition: Callable[..., Any]) -> Any:
    """A helper for kernels that emits LLVM's instructions, as `numba.extending.intrinsic` describes."""
    return Helper(definition, is_intrinsic=True)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function over arrays and numbers on first use, keep it on disk, and run it without the GIL.

    Arrays that are not annotated `Out` are read-only to it, so one compiled version serves fresh and memory-mapped
    data alike.
    """
    annotations = [parameter.annotation for parameter in inspect.signature(function).parameters.values()]
    versions: dict[tuple[ArgumentType, ...], Callable[..., Any]] = {}

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        types = tuple(_type_of(*pair) for pair in zip(arguments, annotations, strict=True))
        if types not in versions:
            with _preparing:
                if types not in versions:
                    versions[types] = machine_code.prepare(function, types)
        return versions[types](*arguments)

    return cast(Callable[P, R], call)


def _type_of(argument: Any, annotation: Any) -> ArgumentType:
    if not isinstance(argument, np.ndarray):
        return ArgumentType(_SCALAR_TYPES[annotation])
    is_written = annotation is Out
    if is_written and not argument.flags.writeable:
        raise ValueError("A kernel was given a read-only array to write to.")
    return ArgumentType(_name_of(argument.dtype), argument.ndim, argument.flags.c_contiguous, is_written)


@functools.cache
def _name_of(dtype: np.dtype[Any]) -> str:
    if not dtype.isnative:
        raise ValueError("A kernel was given an array in another machine's byte order.")
    return dtype.name
