"""Compiling a kernel with Numba. Only a run that lacks some machine code imports this."""

import ctypes
import functools
import types
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic, register_jitable

from popvec.runtime.machine_code import ArgumentType, Helper, MachineCode, parameter_types

# Kernels allocate nothing, so Numba's reference counting would only slow their loops.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def compile_kernel(function: Callable[..., Any], argument_types: tuple[ArgumentType, ...]) -> MachineCode:
    """The kernel alone. Numba's wrappers for calls from Python would take as long again to compile."""
    compiler = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(_with_helpers(function))
    signature = tuple(map(_numba_type, argument_types))
    compiler.compile(signature)
    compiled = compiler.overloads[signature]
    symbol = compiled.fndesc.llvm_func_name
    _check_calling_convention(compiled, argument_types)
    _, _, (object_file, _) = compiled.library.serialize_using_object_code()
    return MachineCode(object_file, symbol, _result_types(compiled.signature.return_type))


def loaded_by_numba(
    function: Callable[..., Any], argument_types: tuple[ArgumentType, ...], on_compiling: Callable[[], None]
) -> Callable[..., Any]:
    """The kernel as Numba itself would keep, load and call it. It is compiled for these types alone."""
    try:
        dispatcher = numba.njit(nogil=True, cache=True, **_OPTIONS)(_with_helpers(function))
    except RuntimeError:  # no folder is writable
        dispatcher = numba.njit(nogil=True, **_OPTIONS)(_with_helpers(function))
    with event.install_listener("numba:compile", _Announcer(on_compiling)):
        dispatcher.compile(tuple(map(_numba_type, argument_types)))
    dispatcher.disable_compile()
    return dispatcher


class _Announcer(event.Listener):  # type: ignore[misc]
    def __init__(self, announce: Callable[[], None]) -> None:
        self._announce = announce

    def on_start(self, _: object) -> None:
        self._announce()

    def on_end(self, _: object) -> None:
        pass


def _with_helpers(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy of the function, which finds Numba's forms of the helpers that it names."""
    names = dict(function.__globals__)
    for name in function.__code__.co_names:
        if isinstance(names.get(name), Helper):
            names[name] = _numba_helper(names[name])
    return types.FunctionType(function.__code__, names, function.__name__, closure=function.__closure__)


@functools.cache
def _numba_helper(helper: Helper) -> Any:
    if helper.is_intrinsic:
        return intrinsic(helper.function)
    return register_jitable(forceinline=True, no_cfunc_wrapper=True, **_OPTIONS)(_with_helpers(helper.function))


def _numba_type(argument: ArgumentType) -> Any:
    item = numba.from_dtype(np.dtype(argument.dtype))
    if argument.dimensions is None:
        return item
    layout = "C" if argument.is_contiguous else "A"
    return numba.types.Array(item, argument.dimensions, layout, readonly=not argument.is_written)


def _result_types(returned: Any) -> list[str]:
    if returned == numba.types.none:
        return []
    items = [returned]
    if isinstance(returned, numba.types.BaseTuple):
        items = list(returned)
    return [str(numba.types.unliteral(item)) for item in items]


def _check_calling_convention(compiled: Any, argument_types: tuple[ArgumentType, ...]) -> None:
    """A call by the wrong convention would corrupt memory, so compare the parameters' sizes with Numba's own."""
    context, signature = compiled.target_context, compiled.signature
    parameters = context.call_conv.get_function_type(signature.return_type, signature.args).args
    sizes = [context.get_abi_sizeof(parameter) for parameter in parameters]
    if sizes != list(map(ctypes.sizeof, parameter_types(argument_types))):
        raise RuntimeError(f"Numba {numba.__version__} calls functions in a way that this popvec does not know.")
