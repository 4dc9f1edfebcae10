"""Compiling a first build's kernels on several cores.

The build compiles each kernel as it comes to it. Helper processes work backwards from the end of the same list, and
leave their code on disk, where the build finds it. `make kernels` writes the list.
"""

import functools
import importlib
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from popvec.runtime import machine_code

KERNEL_LIST = Path(__file__).with_name("build_kernels.jsonl")
_MOST_HELPERS = 3  # each takes over a second to start


@contextmanager
def helpers_if_compiling(threads: int) -> Iterator[None]:
    """While this lasts, the first kernel that has to be compiled starts the helpers."""
    helpers: list[subprocess.Popen[bytes]] = []
    count = min(threads - 1, _MOST_HELPERS)
    if getattr(sys, "frozen", False):  # a bundled program has no Python to start
        count = 0

    @functools.cache
    def start() -> None:
        silent = subprocess.DEVNULL
        with suppress(OSError):  # then the build compiles them all
            for number in range(count):
                # With -P, no file in the user's folder can stand in for a module.
                call = [sys.executable, "-P", "-m", __name__, str(number), str(count)]
                helpers.append(subprocess.Popen(call, stdin=silent, stdout=silent, stderr=silent))

    machine_code.on_compiling.append(start)
    try:
        yield
    finally:
        machine_code.on_compiling.remove(start)
        for helper in helpers:
            helper.kill()
            helper.wait()


def _compile_share(number: int, count: int) -> None:
    for line in KERNEL_LIST.read_text(encoding="utf-8").splitlines()[::-1][number::count]:
        module, name, types = json.loads(line)
        function = getattr(importlib.import_module(module), name).__wrapped__
        machine_code.stored_or_compiled(function, tuple(machine_code.ArgumentType(*fields) for fields in types))


if __name__ == "__main__":
    import gc

    gc.disable()  # compiling makes many objects and little garbage
    _compile_share(*map(int, sys.argv[1:]))
