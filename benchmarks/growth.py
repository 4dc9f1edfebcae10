"""Bounded memory, updates, the cluster, and kills."""

import itertools
import math
import os
import random
import shutil
import signal
import time
from pathlib import Path

import popvec
from benchmarks.bench import GB, Bench, Run, folder_bytes, median_run, run_popvec
from benchmarks.synthetic import lengthen


def stored(folder: Path) -> tuple[int, int]:
    """Distinct words, and entries."""
    (segment,) = popvec.load(folder).contents.counts.segments
    return sum(summary.words for summary in segment.summaries), segment.entries


def describe(bench: Bench, label: str, run: Run, name: str, text: Path) -> None:
    words, entries = stored(bench.work / name)
    counts = sum(path.stat().st_size for path in (bench.work / name).glob("*.counts"))
    bench.note(
        label, f"{run.seconds:.1f} s, peak {run.peak / GB:.2f} GB, spilled {run.json['spilled_bytes'] / GB:.2f} GB"
    )
    bench.note("  stages", run.stages)
    bench.note(
        "  tokens; distinct; with vectors; entries",
        f"{run.json['tokens']:,}; {words:,}; {run.json['words']:,}; {entries:,}",
    )
    bench.note(
        "  text; model; its counts, GB",
        f"{text.stat().st_size / GB:.2f}; {folder_bytes(bench.work / name) / GB:.2f}; {counts / GB:.2f}",
    )


def routes(bench: Bench) -> None:
    text = bench.text("wiki-47")
    free = bench.build("wiki-47", text)
    expected = free.json["counts_digest"], bench.export_checksum("wiki-47")
    describe(bench, "wiki-47", free, "wiki-47", text)

    capped = bench.build("other", text, "--memory", "1G")
    describe(bench, "wiki-47, --memory 1G", capped, "other", text)
    bench.target("--memory 1G: peak, GB", capped.peak / GB, most=1.25)
    bench.target("--memory 1G: time over the unbounded build's", capped.seconds / free.seconds, most=1.7, goal=1.5)
    bench.check(
        "--memory 1G: same digest and export",
        expected == (capped.json["counts_digest"], bench.export_checksum("other")),
    )

    cluster = bench.build("other", text, "--cluster", "local", "--threads", 2)
    bench.note("--cluster local, two workers", f"{cluster.seconds:.1f} s; {cluster.stages}")
    bench.target("Cluster: time over the threaded build's", cluster.seconds / free.seconds, most=2, goal=1.3)
    bench.check(
        "Cluster: same digest and export", expected == (cluster.json["counts_digest"], bench.export_checksum("other"))
    )

    with text.open(encoding="utf-8") as file:
        (more := bench.work / "more.txt").write_text("".join(itertools.islice(file, 0, None, 100)), encoding="utf-8")
    update = "update", bench.work / "other", more, "--json"
    runs = [run_popvec(*update, "--no-refit") for _ in range(3)]
    bench.note("Adding 1% with --no-refit", f"{median_run(runs).seconds:.2f} s")
    bench.target("Adding 1%: time over a full build's", median_run(runs).seconds / free.seconds, most=0.1)
    undone = run_popvec(*update, more, more, "--remove").json["counts_digest"]
    bench.check("Removing it again: same digest and export", expected == (undone, bench.export_checksum("other")))


def two_billion(bench: Bench) -> None:
    text = bench.work / "generated.txt"
    if not text.exists():
        lengthen(bench.tokens("wiki-47"), 42, text.with_suffix(".part"))
        text.with_suffix(".part").rename(text)
    small, base = (bench.build(name, bench.text(name)) for name in ("wiki-16", "wiki-47"))
    large = bench.build("other", text, "--memory", "4G")
    describe(bench, "Two billion tokens, --memory 4G", large, "other", text)
    runs, sizes = [small, base, large], [stored(bench.work / name) for name in ("wiki-16", "wiki-47", "other")]
    for label, steps in (("real text", (0, 1)), ("generated", (1, 2))):
        longer = math.log(runs[steps[1]].json["tokens"] / runs[steps[0]].json["tokens"])
        powers = [math.log(after / before) / longer for before, after in zip(*(sizes[step] for step in steps))]
        bench.note(f"Growth in {label}: words; entries", "; ".join(f"tokens^{power:.2f}" for power in powers))
    bench.target("Peak, GB", large.peak / GB, most=4)
    bench.target("Minutes", large.seconds / 60, most=10)
    bench.target("Time for a token, over wiki-47's", large.seconds / base.seconds / 42, most=1.5, goal=1.2)
    shutil.rmtree(bench.work / "other")


def kills(bench: Bench) -> None:
    """Each child adds or removes a text, and is killed at a random moment. Nothing is cleaned up in between."""
    with bench.text("wiki-16").open(encoding="utf-8") as file:
        base, extra = list(itertools.islice(file, 400)), list(itertools.islice(file, 200))
    path, states = bench.work / "killed", [popvec.build(texts, dim=50) for texts in (base, base + extra)]
    states[1].save(path, force=True)

    def write_and_kill(holds_extra: bool, delay: float | None) -> bool:
        """Whether the kill came before the child was done."""
        if not (child := os.fork()):
            try:
                popvec.load(path).update(extra, remove=holds_extra, output=path)
                os._exit(0)
            finally:
                os._exit(1)
        if delay is not None:
            time.sleep(delay)
            os.kill(child, signal.SIGKILL)
        status = os.waitpid(child, 0)[1]
        assert status in (0, signal.SIGKILL), "a write after a kill failed"
        return status == signal.SIGKILL

    states[1].update(extra, remove=True).update(extra)  # loads every kernel before the forks
    start = time.perf_counter()
    write_and_kill(True, None)
    duration, state, landed, whole, advanced = time.perf_counter() - start, 0, 0, 0, 0
    while landed < 200:
        killed = write_and_kill(bool(state), random.uniform(0, 1.2 * duration))
        model = popvec.load(path, verify=True)
        same = [
            s.counts_digest == model.counts_digest and s.vectors.tobytes() == model.vectors.tobytes() for s in states
        ]
        landed, whole, advanced = (
            landed + killed,
            whole + (killed and any(same)),
            advanced + (killed and not same[state]),
        )
        state = int(same[1])
    bench.note("Kills that left the new model", advanced)
    bench.target("Whole models after 200 kills", whole, least=200)


PARTS = [routes, two_billion, kills]
