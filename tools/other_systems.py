"""Run popvec under Windows' Python and on ARM Linux, from Linux on x86-64, and compare its counts with this machine's.

It needs Debian's wine, wine64, qemu-user-static and libc6-arm64-cross, and micromamba. It also runs the same jobs here
with Numba's own loader, which is what a Mac uses. Name some of `windows`, `arm` and `loader` to run only those.
"""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
WORK = ROOT / ".venv" / "other-systems"
FILE_TESTS = ["test_store.py", "test_stored.py", "test_growing.py", "test_corpus.py", "test_windows.py"]
TEST_PACKAGES = ["pytest", "matplotlib", "openpyxl", "pandas", "gensim", "backports.zstd"]

JOBS = """
import json, sys, tempfile, warnings
from pathlib import Path
import popvec
from helpers import dated, topical_texts, write_lines
from popvec.runtime import machine_code

warnings.simplefilter("ignore")
if "loader" in sys.argv:
    machine_code._TRIED_SYSTEMS.clear()
folder = Path(tempfile.mkdtemp())
texts = [f"{text} wörd{number % 700} l'eau" for number, text in enumerate(topical_texts(4000))]
model = popvec.build(write_lines(folder / "a.txt", texts), dim=32, output=folder / "model")
built = model.counts_digest
model.update(topical_texts(300, seed=1), output=folder / "model")
model.export(folder / "vectors.vec")
corpus = popvec.read(dated(), output=folder / "corpus")
print(json.dumps({
    "built": built,
    "updated": popvec.load(folder / "model", verify=True).counts_digest,
    "exported": len(popvec.load(folder / "vectors.vec")),
    "changed": popvec.change(corpus, by="year", period=10)[0].word,
    "keyword": popvec.keywords(corpus, by="year", period=30)[0].word,
    "senses": len(popvec.senses(corpus, "mouse")),
    "linked": bool(machine_code._linked),
}))
"""


def installed(name: str, conda_platform: str, wheel_platform: str) -> Path:
    """A folder with that system's Python in `python`, and popvec's dependencies in `packages`."""
    folder = WORK / name
    if not (folder / "python").exists():
        create = ["micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge", "--platform", conda_platform]
        subprocess.run([*create, "--prefix", folder / "python", "python=3.11"], check=True)
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"] + TEST_PACKAGES
    install = [Path(sys.executable).with_name("uv"), "pip", "install", "--quiet", "--python-version", "3.11"]
    target = ["--python-platform", wheel_platform, "--only-binary", ":all:", "--target", folder / "packages"]
    subprocess.run([*install, *target, *needed], check=True)
    return folder


def windows() -> tuple[list[object], dict[str, str]]:
    folder = installed("windows", "win-64", "x86_64-pc-windows-msvc")
    paths = ";".join(f"Z:{path}" for path in (ROOT / "src", ROOT / "tests", folder / "packages"))
    env = {"WINEPREFIX": str(folder / "wine"), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "ucrtbase=n,b"}
    env |= {"PYTHONPATH": paths, "WINEPATH": f"Z:{folder}/python/Library/bin", "NUMBA_CACHE_DIR": f"Z:{folder}/cache"}
    subprocess.run(["wine", "winecfg", "-v", "win10"], env=os.environ | env, check=True, capture_output=True)
    return ["wine", folder / "python" / "python.exe"], env


def arm() -> tuple[list[object], dict[str, str]]:
    folder = installed("arm", "linux-aarch64", "aarch64-manylinux_2_28")
    paths = os.pathsep.join(map(str, (ROOT / "src", ROOT / "tests", folder / "packages")))
    # Tests start further processes, and each must go through the emulator.
    python = folder / "python" / "bin" / "emulated"
    emulator = "qemu-aarch64-static -cpu neoverse-n1 -L /usr/aarch64-linux-gnu"
    python.write_text(f'#!/bin/sh\nexec {emulator} -0 "$0" "{python.with_name("python3.11")}" "$@"\n')
    python.chmod(0o755)
    libraries = str(folder / "python" / "lib")
    return [python], {
        "PYTHONPATH": paths,
        "NUMBA_CACHE_DIR": str(folder / "cache"),
        "QEMU_SET_ENV": f"LD_LIBRARY_PATH={libraries}",
    }


def here() -> tuple[list[object], dict[str, str]]:
    return [sys.executable], {"PYTHONPATH": str(ROOT / "tests")}


def run(python: list[object], env: dict[str, str], *arguments: object) -> str:
    call = list(map(str, [*python, *arguments]))
    done = subprocess.run(call, env=os.environ | env, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True)
    output = done.stdout.decode(errors="replace").strip()
    if done.returncode:
        sys.exit(f"{output}\n{done.stderr.decode(errors='replace')}")
    return output.splitlines()[-1]


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    WORK.mkdir(exist_ok=True)
    (jobs := WORK / "jobs.py").write_text(JOBS, encoding="utf-8")
    expected = json.loads(run(*here(), jobs))
    for name in sys.argv[1:] or ["loader", "windows", "arm"]:
        if name != "loader" and not shutil.which("micromamba"):
            sys.exit("This needs micromamba, and Debian's wine, wine64, qemu-user-static and libc6-arm64-cross.")
        system = {"loader": here, "windows": windows, "arm": arm}[name]()
        found = json.loads(run(*system, jobs, name))
        if found != expected | {"linked": name != "loader"}:
            sys.exit(f"{name} gives {found}, and this machine {expected}.")
        print(f"{name}: the same results, {found}", flush=True)
        if name != "loader":
            tests = (f"tests/{file}" for file in FILE_TESTS)
            print(
                f"{name}: {run(*system, '-m', 'pytest', '-q', '--tb=short', '-p', 'no:cacheprovider', *tests)}",
                flush=True,
            )
