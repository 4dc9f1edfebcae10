import argparse
import importlib
import sys
from pathlib import Path

from benchmarks.bench import Bench

SUITES = [
    "main_job",
    "classical",
    "figures",
    "tuning",
    "growth",
    "formats",
    "documents",
    "dumps",
    "languages",
    "ids",
    "analyses",
    "corpus",
    "uses",
    "shipping",
    "themes",
    "agreement",
    "planted",
    "findings",
    "designs",
    "trained",
    "limits",
    "comparison",
    "explorer",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)}; default: main_job")
parser.add_argument("--data", type=Path, required=True, help="a folder with wiki/ and gold/")
parser.add_argument("--work", type=Path, default=Path(__file__).parent / "work", help="for corpora, models and plots")
parser.add_argument("--more-wiki", type=Path, default=Path(), help="the articles that wiki-110 adds, as A*/wiki_*")
parser.add_argument("--only", nargs="+", metavar="PART", help="run only these functions of the suites")
parser.add_argument("--epochs", type=int, help="time only so many of a peer's epochs, and scale; it then has no scores")
parser.add_argument("--reuse-peers", action="store_true", help="take the peers' last results from --work")
parser.add_argument(
    "--shared-machine", action="store_true", help="a peer's time is its processor time over the cores, which favours it"
)
parser.add_argument("--glove-python", default=sys.executable, help="a Python that has glove-python-binary")
parser.add_argument("--html", type=Path, default="/usr/share/doc/postgresql-doc-15/html", help="a folder of pages")
parser.add_argument("--nltk-data", type=Path, default=Path.home() / "nltk_data", help="stop_lists: tagged corpora")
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
