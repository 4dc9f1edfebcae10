"""Kernels' machine code: its files on disk, linking it into this process, and calling it."""

import ctypes
import functools
import itertools
import json
import os
import platform
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash

from popvec.options.errors import ResourceError
from popvec.options.notices import log

# Every kernel is built on these, so an edit to one must outdate all machine code.
_SHARED_SOURCES = ("compiler.py", "hashing.py", "intrinsics.py")
_CHECKSUM_BYTES = 8
_TRIED_SYSTEMS = {("linux", "x86_64"), ("linux", "aarch64"), ("win32", "AMD64")}  # by `make other-systems`
_library_numbers = itertools.count()
on_compiling: list[Callable[[], None]] = []  # each is called before a kernel is compiled to be stored
_linked: list[Any] = []  # LLVM unloads code that nothing refers to


class ArgumentType(NamedTuple):
    """A number if `dimensions` is None, or else an array."""

    dtype: str
    dimensions: int | None = None
    is_contiguous: bool = True
    is_written: bool = False


class Helper:
    """A function that kernels call. The compiler puts Numba's form of it in its place."""

    def __init__(self, function: Callable[..., Any], is_intrinsic: bool) -> None:
        self.function = function
        self.is_intrinsic = is_intrinsic


class MachineCode(NamedTuple):
    """An object file, the kernel's name in it, and the types of the numbers that the kernel returns."""

    object_file: bytes
    symbol: str
    results: list[str]


def prepare(function: Callable[..., Any], types: tuple[ArgumentType, ...]) -> Callable[..., Any]:
    """The kernel for arguments of these types: from disk if it is there, or else newly compiled.

    Linking its code here is a shortcut that rests on Numba's and LLVM's internals. Numba's own loader serves wherever
    the shortcut has never been run, and whenever any step of it fails.
    """
    if (sys.platform, platform.machine()) in _TRIED_SYSTEMS:
        try:
            code = stored_or_compiled(function, types)
            return _callable(_link(code), types, code.results)
        except (ResourceError, MemoryError):
            raise
        except Exception:
            log.debug("Numba's own loader takes over %s.", function.__name__, exc_info=True)
    _check_may_compile()
    from popvec.runtime.compiler import loaded_by_numba

    return loaded_by_numba(function, types, _say_compiling)


def _check_may_compile() -> None:
    if os.environ.get("NUMBA_DISABLE_JIT", "0").strip() not in ("", "0"):
        raise ResourceError("popvec must compile its kernels, and NUMBA_DISABLE_JIT forbids that. Unset it.")


def stored_or_compiled(function: Callable[..., Any], types: tuple[ArgumentType, ...]) -> MachineCode:
    """What is compiled here is stored for later runs."""
    name = _file_name(function, types)
    code = _read(name)
    if code is None:
        _check_may_compile()
        _say_compiling()
        if _writable_folder():
            for listener in on_compiling:
                listener()

        from popvec.runtime.compiler import compile_kernel

        code = compile_kernel(function, types)
        _write(name, code)
    return code


# On disk


def _folders() -> Iterator[Path]:
    """Where machine code is kept, by preference."""
    if os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(os.environ["NUMBA_CACHE_DIR"]) / "popvec"
    else:
        yield Path(__file__).parents[1] / "__pycache__" / "kernels"

        import platformdirs

        yield platformdirs.user_cache_path("popvec") / "kernels"


@functools.cache
def _writable_folder() -> Path | None:
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None


@functools.cache
def _say_compiling() -> None:
    if _writable_folder():
        log.info("Compiling kernels for this machine. Each is compiled once; later runs reuse the work.")
    else:
        log.info("Compiling kernels. No cache folder is writable: set NUMBA_CACHE_DIR to one to do this only once.")


def _file_name(function: Callable[..., Any], types: tuple[ArgumentType, ...]) -> str:
    checksum = xxhash.xxh3_64_hexdigest(repr((_target(), _module_checksum(function.__module__), types)).encode())
    return f"{function.__name__}-{checksum}.code"


@functools.cache
def _module_checksum(name: str) -> int:
    """Of a module's source, and of the constants and helpers that it imports, since those are compiled in too."""
    module = sys.modules[name]
    values = vars(module).values()
    constants = [value for value in values if isinstance(value, int | float | np.generic)]
    helpers_modules = {value.function.__module__ for value in values if isinstance(value, Helper)} - {name}
    imported = constants, [_module_checksum(other) for other in sorted(helpers_modules)]
    return xxhash.xxh3_64_intdigest(Path(str(module.__file__)).read_bytes() + repr(imported).encode())


@functools.cache
def _target() -> int:
    """A checksum of all else that machine code depends on. Machines may share a home folder."""
    llvm = _llvm()
    features = ""
    with suppress(RuntimeError):  # LLVM cannot tell on every system
        features = llvm.get_host_cpu_features().flatten()
    overrides = sorted(item for item in os.environ.items() if item[0].startswith(("NUMBA_CPU", "NUMBA_ENABLE")))
    machine = llvm.llvm_version_info, llvm.get_process_triple(), llvm.get_host_cpu_name(), features, overrides
    sources = b"".join(Path(__file__).with_name(name).read_bytes() for name in _SHARED_SOURCES)
    return xxhash.xxh3_64_intdigest(sources + repr(machine).encode())


def _read(name: str) -> MachineCode | None:
    """A damaged file counts as missing."""
    for folder in _folders():
        with suppress(OSError):
            data = (folder / name).read_bytes()
            checksum, body = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
            if xxhash.xxh3_64_digest(body) == checksum:
                header, _, object_file = body.partition(b"\n")
                return MachineCode(object_file, *json.loads(header))
    return None


def _write(name: str, code: MachineCode) -> None:
    folder = _writable_folder()
    if folder is None:
        return
    body = json.dumps([code.symbol, code.results]).encode() + b"\n" + code.object_file
    draft = folder / f"{name}.{os.getpid()}"
    with suppress(OSError):  # then it is compiled again next time
        draft.write_bytes(xxhash.xxh3_64_digest(body) + body)
        draft.replace(folder / name)


# In this process


@functools.cache
def _llvm() -> Any:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding


@functools.cache
def _linker() -> Any:
    return _llvm().create_lljit_compiler(suppress_errors=True)


def _link(code: MachineCode) -> int:
    """The kernel's address."""
    builder = _llvm().JITLibraryBuilder().add_object_img(code.object_file).add_current_process()
    _linked.append(builder.export_symbol(code.symbol).link(_linker(), f"popvec{next(_library_numbers)}"))
    return _linked[-1][code.symbol]


def parameter_types(types: tuple[ArgumentType, ...]) -> list[Any]:
    """Numba's calling convention. The compiler checks that it still holds.

    Two pointers come first, for the result and for an exception. An array is then passed as two owners, which are
    null here, its size, the size of an item, its address, its shape and its strides.
    """
    pointer, size = ctypes.c_void_p, ctypes.c_ssize_t
    parameters: list[Any] = [pointer, pointer]
    for dtype, dimensions, *_ in types:
        if dimensions is None:
            parameters.append(np.ctypeslib.as_ctypes_type(dtype))
        else:
            parameters += [pointer, pointer, size, size, pointer, *[size] * (2 * dimensions)]
    return parameters


def _callable(address: int, types: tuple[ArgumentType, ...], results: list[str]) -> Callable[..., Any]:
    function = ctypes.CFUNCTYPE(ctypes.c_int, *parameter_types(types))(address)
    fields = [(f"item{number}", np.ctypeslib.as_ctypes_type(dtype)) for number, dtype in enumerate(results)]
    # A kernel that returns nothing still writes a pointer there.
    result_type = type("Result", (ctypes.Structure,), {"_fields_": [*fields, ("spare", ctypes.c_void_p)]})

    def call(*arguments: Any) -> Any:
        result = result_type()
        values: list[Any] = [ctypes.byref(result), ctypes.byref(ctypes.c_void_p())]
        for argument in arguments:
            if isinstance(argument, np.ndarray):
                values += (None, None, argument.size, argument.itemsize, argument.ctypes.data)
                values += argument.shape + argument.strides
            else:
                values.append(argument)
        if function(*values) not in (0, -2):  # Numba's codes for a value and for None
            raise RuntimeError("A kernel raised an exception.")
        returned = tuple(getattr(result, name) for name, _ in fields)
        if len(returned) == 1:
            return returned[0]
        return returned or None

    return call
