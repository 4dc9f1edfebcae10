import argparse
import importlib
import sys
from pathlib import Path

from benchmarks.bench import Bench

SUITES = ["main_job", "classical", "figures", "tuning", "growth", "formats", "analyses"]

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)}; default: main_job")
parser.add_argument("--data", type=Path, required=True, help="a folder with wiki/ and gold/")
parser.add_argument("--work", type=Path, default=Path(__file__).parent / "work", help="for corpora, models and plots")
parser.add_argument("--only", nargs="+", metavar="PART", help="run only these functions of the suites")
parser.add_argument("--epochs", type=int, default=5, choices=range(1, 6), help="time so many of gensim's 5 epochs")
parser.add_argument("--corpus", help="figures: your own text, instead of wiki-47")
options = parser.parse_args()
if unknown := set(options.suites) - set(SUITES):
    parser.error(f"no such suite: {', '.join(unknown)}")

bench = Bench(options)
for suite in options.suites or SUITES[:1]:
    for part in importlib.import_module(f"benchmarks.{suite}").PARTS:
        if not options.only or part.__name__ in options.only:
            print(f"\n## {suite}: {part.__name__}", flush=True)
            part(bench)
sys.exit(f"Missed: {'; '.join(bench.missed)}" if bench.missed else 0)
