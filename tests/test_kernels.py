"""Compiling kernels, keeping their machine code, and calling it."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import run_process

from popvec.runtime import compiler, machine_code
from popvec.runtime.arrays import Array, Out
from popvec.runtime.jit import kernel

ONE_KERNEL = """
import logging
logging.basicConfig(level="INFO")
import numpy as np
from popvec.text.tokens.word_kernels import renumber
renumber(np.array([1, 0]), np.array([5, 6]), out := np.zeros(2, int))
print(out)
"""


def run_program(program, cache):
    env = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=env)
    assert result.stdout == "[6 5]\n", result.stderr
    return result.stderr


def test_compiling_is_announced_and_a_damaged_file_is_compiled_again(tmp_path):
    assert "Compiling" in run_program(ONE_KERNEL, tmp_path)
    assert run_program(ONE_KERNEL, tmp_path) == ""
    (file,) = tmp_path.glob("popvec/*")
    file.write_bytes(file.read_bytes()[:-20])
    assert "Compiling" in run_program(ONE_KERNEL, tmp_path)


def test_an_edit_to_a_helper_in_another_module_reaches_the_kernel(tmp_path):
    helper = "from popvec.runtime.jit import inline\n@inline\ndef step(number):\n    return number + {}\n"
    program = "from popvec.runtime.jit import kernel\nfrom steps import step\n"
    program += "@kernel\ndef stepped(number: int):\n    return step(number)\nprint(stepped(1))\n"
    (tmp_path / "program.py").write_text(program)
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for size in (1, 20):
        (tmp_path / "steps.py").write_text(helper.format(size))
        result = subprocess.run([sys.executable, tmp_path / "program.py"], capture_output=True, text=True, env=env)
        assert result.stdout == f"{1 + size}\n", result.stderr


def test_kernels_run_where_no_cache_folder_is_writable(tmp_path):
    (tmp_path / "file").touch()
    assert "NUMBA_CACHE_DIR" in run_program(ONE_KERNEL, tmp_path / "file")


def test_a_build_imports_neither_numba_nor_scipy(corpus, tmp_path):
    for _ in range(2):
        result = run_process("build", corpus, "-o", tmp_path / "m", "--force", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0 and "llvmlite" in imported and not imported & {"numba", "scipy"}


def test_a_blas_that_is_imported_later_is_held_to_one_thread_too():
    program = """
import numpy, threadpoolctl
from popvec.runtime.blas import one_blas_thread
with one_blas_thread():
    import scipy.linalg
threadpoolctl.threadpool_limits(2)
with one_blas_thread():
    print(*{it["num_threads"] for it in threadpoolctl.threadpool_info() if it["user_api"] == "blas"} or [1])
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "1\n"


def test_the_helpers_have_the_list_of_a_builds_kernels_and_can_compile_from_it(tmp_path):
    tool = Path(__file__).parents[1] / "tools" / "write_kernel_list.py"
    assert subprocess.run([sys.executable, tool, "--check"]).returncode == 0
    helper = [sys.executable, "-m", "popvec.runtime.precompile", "0", "1000"]  # its share is the last kernel alone
    subprocess.run(helper, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, check=True)
    (file,) = tmp_path.glob("popvec/*")
    assert any((folder / file.name).exists() for folder in machine_code._folders())


def scaled_sum(table: Array, factor: float, negate: bool, count: int, out: Out):
    total = 0.0
    for row in range(count):
        out[row] = table[row, 1] * factor * (1 - 2 * negate)
        total += out[row]
    return total, count > 2, count


def broken(*_, **__):
    raise AttributeError("This is not as it was.")


BREAKAGES = {
    "nothing": None,
    "a system where it has never run": ("platform.machine", lambda: "arm64"),
    "linking": ("llvmlite.binding.JITLibraryBuilder", broken),
    "a missing symbol": ("llvmlite.binding.JITLibraryBuilder.link", lambda *_: {}),
    "the linker": ("llvmlite.binding.create_lljit_compiler", broken),
    "the processor's description": ("popvec.runtime.machine_code._llvm", lambda: None),
    "the calling convention": ("popvec.runtime.compiler.parameter_types", lambda _: []),
    "the types of results": ("popvec.runtime.compiler._result_types", lambda _: ["no such type"]),
    "the object code": ("popvec.runtime.compiler.MachineCode", broken),
    "compiling without wrappers": ("popvec.runtime.compiler.compile_kernel", broken),
}


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_numbas_own_loader_takes_over_whatever_breaks_the_shortcut(breakage, monkeypatch, tmp_path):
    loaded, load = [], compiler.loaded_by_numba
    monkeypatch.setattr(compiler, "loaded_by_numba", lambda *arguments: loaded.append(1) or load(*arguments))
    monkeypatch.setattr(machine_code, "_folders", lambda: [tmp_path])
    for name in ("_writable_folder", "_linker", "_target"):
        monkeypatch.setattr(machine_code, name, getattr(machine_code, name).__wrapped__)
    if BREAKAGES[breakage]:
        monkeypatch.setattr(*BREAKAGES[breakage])
    compiled, out = kernel(scaled_sum), np.zeros(3, np.float32)
    table = np.arange(24, dtype=np.int16).reshape(6, 4)[::2, ::-1]
    assert compiled(table, 0.5, True, 3, out) == (-15, True, 3) and out.tolist() == [-1, -5, -9]
    assert bool(loaded) == (breakage != "nothing") or sys.platform == "darwin"
    out.setflags(write=False)
    with pytest.raises(ValueError, match="read-only"):
        compiled(table, 0.5, True, 3, out)
