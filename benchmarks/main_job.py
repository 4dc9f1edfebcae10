"""Raw text to saved vectors, with default settings."""

import os
import statistics
import tempfile

import popvec
from benchmarks.bench import FIVE_SETS, GB, Bench, folder_bytes, median_run, run_popvec, run_python


def speed(bench: Bench) -> None:
    small = bench.text("wiki-16")
    # This machine's pace drifts, so popvec runs on both sides of its peer.
    runs = [bench.build("wiki-16", small) for _ in range(2)]
    peer = bench.peer("skip-gram")
    ours = median_run([*runs, bench.build("wiki-16", small)])
    large = median_run([bench.build("wiki-47", bench.text("wiki-47")) for _ in range(3)])
    bench.note("gensim skip-gram, wiki-16", peer.summary)
    for name, run in (("wiki-16", ours), ("wiki-47", large)):
        sizes = (
            f"model {folder_bytes(bench.work / name) / 1e6:.0f} MB, text {bench.text(name).stat().st_size / 1e6:.0f} MB"
        )
        bench.note(f"popvec, {name}, median of 3", f"{run.seconds:.1f} s, {run.peak / GB:.2f} GB; {sizes}")
        bench.note("  stages", run.stages)
    bench.target("Times faster than gensim", peer.seconds / ours.seconds, least=100)
    bench.target("wiki-47's time over wiki-16's", large.seconds / ours.seconds, most=3.5)
    bench.target("Peak memory on wiki-47, GB", large.peak / GB, most=3)


def quality(bench: Bench) -> None:
    for name in ("wiki-16", "wiki-47"):
        sets = [*FIVE_SETS, "MEN_dataset_lemma_form.test", "questions-words.txt"]
        results = popvec.evaluate(bench.model(name), [bench.gold / gold for gold in sets])
        for result in results:
            bench.note(f"{name}, {result.name}", f"{result.score:.3f} on {result.covered} of {result.total}")
        *five, men_test, analogies = (result.score or 0.0 for result in results)
        bench.note(f"{name}, mean of the five sets", f"{statistics.mean(five):.3f}")
    bench.target("MEN test", men_test, least=0.73)
    bench.target("Mean of the five sets", statistics.mean(five), least=0.575)
    bench.target("Analogies", analogies, least=0.61)


def cold_query(bench: Bench) -> None:
    bench.model("wiki-47")
    query = "similar", bench.work / "wiki-47", "tea"
    pairs = [(run_popvec(*query), run_python("-c", "import numpy, typer, rich.table")) for _ in range(11)]
    ours, imports = (median_run(list(runs)).seconds for runs in zip(*pairs))
    bench.note("similar on wiki-47; importing numpy, typer, rich.table", f"{ours:.2f} s; {imports:.2f} s")
    bench.target("A cold query over those imports", ours / imports, most=2)
    bench.check("It imports no Numba", "numba" not in run_python("-X", "importtime", "-m", "popvec", *query).err)


def first_build(bench: Bench) -> None:
    sample = bench.work / "sample.txt"
    sample.write_text(bench.text("wiki-16").read_text(encoding="utf-8")[:1_000_000], encoding="utf-8")
    with tempfile.TemporaryDirectory() as cache:
        call, env = ("build", sample, "-o", bench.work / "sample", "--force"), os.environ | {"NUMBA_CACHE_DIR": cache}
        first, second = run_popvec(*call, env=env), run_popvec(*call, env=env)
    bench.note("1 MB of text: the first build ever; the next", f"{first.seconds:.1f} s; {second.seconds:.1f} s")
    bench.check("Only the first says that it compiles", "Compiling" in first.err and "Compiling" not in second.err)


def repeatability(bench: Bench) -> None:
    files = [bench.options.data / "wiki" / f"en-{number}.jsonl.zst" for number in range(2)]
    outcomes = set()
    for arguments in ([*files, "--threads", 1], [*files[::-1], "--threads", 3]):
        outcomes.add((bench.build("repeat", *arguments).json["counts_digest"], bench.export_checksum("repeat")))
    bench.check("One digest and export for any threads and order", len(outcomes) == 1)


PARTS = [speed, quality, cold_query, first_build, repeatability]
