"""What the suites share: the data, timed processes, and lines of results."""

import argparse
import contextlib
import hashlib
import io
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import popvec
from popvec.runtime.workspace import all_cores
from popvec.text.sources.streams import zstd

GB = 1e9
FIVE_SETS = [
    "MEN_dataset_natural_form_full",
    "wordsim353.csv",
    "EN-MTurk-287.txt",
    "EN-RW-STANFORD.txt",
    "SimLex-999.txt",
]
SET_NAMES = ["MEN", "WordSim", "MTurk", "Rare Words", "SimLex"]
ANALOGIES = "questions-words.txt"
BASELINE = "bbd66fb"  # the last release
_ALL_EPOCHS = 99
_WIKI_FILES = {"wiki-16": 2, "wiki-47": 6, "wiki-110": 6}
_LEAST_PARAGRAPH = 60  # characters, in the articles that wiki-110 adds

# A child inherits its parent's peak memory, so a small process stands between this one and what is measured.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[3:], timeout=float(sys.argv[2]))
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
open(sys.argv[1], "w").write(f"{time.perf_counter() - start} {peak} {usage.ru_utime + usage.ru_stime}")
sys.exit(code)
"""


class Run(NamedTuple):
    seconds: float
    peak: float  # resident bytes, mapped pages included
    out: str
    err: str
    processor_seconds: float

    @property
    def json(self) -> Any:
        return json.loads(self.out)

    @property
    def stages(self) -> str:
        return ", ".join(f"{name} {seconds:.1f}" for name, seconds in self.json["seconds"].items())


class Peer(NamedTuple):
    seconds: float  # scaled to all its epochs
    peak: float
    size: int  # bytes on disk that its queries need
    vectors: Path
    is_whole: bool  # it trained all its epochs, so its vectors can be scored

    @property
    def summary(self) -> str:
        return f"{self.seconds:.0f} s{'' if self.is_whole else ' (scaled from fewer epochs)'}, {self.peak / GB:.2f} GB"


def run_python(
    *arguments: object, timeout: float = 86400, env: dict[str, str] | None = None, python: str = sys.executable
) -> Run:
    with tempfile.NamedTemporaryFile("r") as measures:
        call = [sys.executable, "-c", _MEASURE, measures.name, timeout, python, *arguments]
        done = subprocess.run(list(map(str, call)), capture_output=True, text=True, env=env)
        if "TimeoutExpired" in done.stderr:
            raise TimeoutError
        if done.returncode:
            raise RuntimeError(done.stderr)
        seconds, peak, processor_seconds = map(float, measures.read().split())
    return Run(seconds, peak, done.stdout, done.stderr, processor_seconds)


def run_popvec(*arguments: object, **options: Any) -> Run:
    return run_python("-m", "popvec", *arguments, **options)


def median_run(runs: list[Run]) -> Run:
    return sorted(runs)[len(runs) // 2]


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.iterdir())


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.work, self.gold = options, options.work, options.data / "gold"
        self.missed: list[str] = []
        self._peers_run: set[str] = set()
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program is not compiled again on each run
        self.work.mkdir(parents=True, exist_ok=True)

    def text(self, name: str) -> Path:
        """wiki-16, wiki-47 or wiki-110 as plain text, a paragraph on each line."""
        path = self.work / f"{name}.txt"
        if not path.exists():
            with path.with_suffix(".part").open("w", encoding="utf-8") as out:
                for number in range(_WIKI_FILES[name]):
                    with zstd.open(self.options.data / "wiki" / f"en-{number}.jsonl.zst") as file:
                        out.writelines(json.loads(line)["text"] + "\n" for line in file)
                if name == "wiki-110":
                    out.writelines(self._more_paragraphs())
            path.with_suffix(".part").rename(path)
        return path

    def _more_paragraphs(self) -> Iterator[str]:
        for path in sorted(self.options.more_wiki.glob("A*/wiki_*")) or sys.exit("wiki-110 needs --more-wiki."):
            lines = path.read_text(encoding="utf-8", errors="replace").split("\n")
            yield from (line + "\n" for line in lines if len(line) > _LEAST_PARAGRAPH and not line.startswith("<doc"))

    def tokens(self, name: str) -> Path:
        """What peers get for free."""
        path = self.work / f"{name}.tokens"
        if not path.exists():
            path.write_text(run_popvec("tokenize", self.text(name)).out, encoding="utf-8")
        return path

    def paragraphs(self, name: str) -> list[str]:
        return self.tokens(name).read_text(encoding="utf-8").splitlines()

    def build(self, name: str, *arguments: object, env: dict[str, str] | None = None) -> Run:
        """A whole `popvec build` process, into the folder `name`."""
        shutil.rmtree(self.work / name, ignore_errors=True)
        run = run_popvec("build", *arguments, "-o", self.work / name, "--json", env=env)
        return self.build(name, *arguments, env=env) if "Compiling" in run.err else run

    def seconds_on_one_thread(self, source: Path, env: dict[str, str] | None = None) -> float:
        """For how long at most one thread of a build with eight could run. This reads Linux's /proc."""
        shutil.rmtree(self.work / "eight", ignore_errors=True)
        call = [sys.executable, "-m", "popvec", "build", source, "-o", self.work / "eight", "--threads", "8", "-q"]
        alone, before = 0.0, time.perf_counter()
        with subprocess.Popen(call, env=env) as build:
            while build.poll() is None:
                running = 0
                for state in Path(f"/proc/{build.pid}/task").glob("*/stat"):
                    with contextlib.suppress(OSError):  # the thread has ended
                        running += state.read_text().rpartition(")")[2].split()[0] == "R"
                time.sleep(0.003)
                alone, before = alone + (running <= 1) * (time.perf_counter() - before), time.perf_counter()
        return alone

    def baseline(self) -> dict[str, str]:
        """An environment in which popvec is the last release, taken from this repository's history."""
        folder = self.work / BASELINE
        if not folder.exists():
            call = ["git", "archive", BASELINE, "src"]
            archive = subprocess.run(call, cwd=Path(__file__).parents[1], capture_output=True, check=True).stdout
            with tarfile.open(fileobj=io.BytesIO(archive)) as files:
                files.extractall(folder, filter="data")
        return os.environ | {"PYTHONPATH": str(folder / "src")}

    def analogy_sections(self) -> dict[str, Path]:
        """The questions about meaning, and those about word forms, as a file each."""
        meanings, first_heading, forms = (self.gold / ANALOGIES).read_text(encoding="utf-8").partition(": gram1")
        paths = {"semantic": self.work / "semantic.txt", "syntactic": self.work / "syntactic.txt"}
        for path, text in zip(paths.values(), (meanings, first_heading + forms)):
            path.write_text(text, encoding="utf-8")
        return paths

    def peer(self, name: str, corpus: str = "wiki-16", epochs: int | None = None) -> Peer:
        """GloVe, or one of `peers.GENSIM`. Each runs once in a benchmark."""
        epochs = epochs or self.options.epochs
        stem = f"{re.sub(r'[^a-z0-9]+', '-', name.lower())}.{corpus}{f'.{epochs}' if epochs else ''}"
        record, vectors = self.work / f"{stem}.json", self.work / f"{stem}.bin"
        if not (record.exists() and (self.options.reuse_peers or stem in self._peers_run)):
            job = self.tokens(corpus), epochs or _ALL_EPOCHS, vectors
            if name == "GloVe":
                script = Path(__file__).with_name("glove_peer.py")
                run = run_python(script, *job, all_cores(), python=self.options.glove_python)
            else:
                run = run_python("-m", "benchmarks.peers", "gensim", name, *job)
            record.write_text(json.dumps(run))
            self._peers_run.add(stem)
        run = Run(*json.loads(record.read_text()))
        seconds = run.seconds + run.json["untimed"]
        if self.options.shared_machine:
            seconds *= run.processor_seconds / all_cores() / run.seconds
        return Peer(seconds, run.peak, run.json["bytes"], vectors, not run.json["untimed"])

    def scores(self, model: Path, plain: bool = False) -> dict[str, float]:
        """Each of the five sets, their mean, and the analogies: all of them, and by section."""
        sections = self.analogy_sections()
        files = [*(self.gold / name for name in FIVE_SETS), *sections.values()]
        results = popvec.evaluate(popvec.load(model), files, plain=plain)
        scores = {name: result.score or 0.0 for name, result in zip([*SET_NAMES, *sections], results)}
        five = {name: scores.pop(name) for name in SET_NAMES}
        covered = [result.covered for result in results[len(five) :]]
        analogies = statistics.fmean(scores.values(), covered)
        by_default = [result.default_score or 0.0 for result in results[len(five) :]]
        scores |= {"analogies by default": statistics.fmean(by_default, covered), "semantic by default": by_default[0]}
        return {**five, "mean": statistics.fmean(five.values()), "analogies": analogies, **scores}

    def note_scores(self, name: str, model: Path, plain: bool = False) -> dict[str, float]:
        scores = self.scores(model, plain)
        listed = ", ".join(f"{gold} {score:.3f}" for gold, score in scores.items())
        self.note(name, f"{popvec.load(model).dim} dimensions: {listed}")
        return scores

    def model(self, name: str) -> popvec.Model:
        """The default model of wiki-16 or wiki-47."""
        if not (self.work / name).exists():
            self.build(name, self.text(name))
        return popvec.load(self.work / name)

    def export_checksum(self, name: str) -> str:
        popvec.load(self.work / name).export(self.work / "export.bin")
        with (self.work / "export.bin").open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def score(self, model: popvec.Model, gold: str, **options: Any) -> float:
        return popvec.evaluate(model, self.gold / gold, **options)[0].score or 0.0

    def note(self, name: str, value: object) -> None:
        print(f"{name:<58}{value}", flush=True)

    def target(
        self, name: str, value: float, least: float | None = None, most: float | None = None, goal: float | None = None
    ) -> None:
        """`least` and `most` are what the code has reached, with a margin for noise. A `goal` is only shown."""
        met = (least is None or value >= least) and (most is None or value <= most)
        bounds = " and ".join(
            f"{word} {bound:g}" for word, bound in (("at least", least), ("at most", most)) if bound is not None
        )
        self._judge(name, f"{value:.4g} ({bounds}{'' if goal is None else f'; the goal is {goal:g}'})", met)

    def check(self, name: str, holds: bool) -> None:
        self._judge(name, "yes" if holds else "no", holds)

    def _judge(self, name: str, shown: str, met: bool) -> None:
        self.note(name, shown + ("" if met else "  MISSED"))
        if not met:
            self.missed.append(name)
