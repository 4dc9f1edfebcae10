"""Write the list of the kernels that a default build compiles, in its order. With --check, only compare it."""

import json
import random
import sys

import popvec
from popvec.runtime import machine_code
from popvec.runtime.precompile import KERNEL_LIST

lines = []
prepare = machine_code.prepare


def listing(function, types):
    lines.append(json.dumps([function.__module__, function.__name__, types]) + "\n")
    return prepare(function, types)


machine_code.prepare = listing
words = [f"word{number}" for number in range(600)]  # enough for the randomised SVD
choose = random.Random(0).choices
popvec.build([" ".join(choose(words, k=20)) for _ in range(400)], dim=8, threads=1)

if "--check" not in sys.argv:
    KERNEL_LIST.write_text("".join(lines), encoding="utf-8")
elif sorted(lines) != sorted(KERNEL_LIST.read_text(encoding="utf-8").splitlines(keepends=True)):
    sys.exit(f"{KERNEL_LIST.name} is out of date. Run: make kernels")
