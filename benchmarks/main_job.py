"""Raw text to saved vectors, with default settings."""

import itertools
import os
import tempfile
from pathlib import Path

import popvec
from benchmarks.bench import GB, Bench, Run, folder_bytes, median_run, run_popvec, run_python


def _beside_the_baseline(bench: Bench, name: str, text: Path, rounds: int) -> tuple[Run, Run]:
    """The median run of each. They take turns, since a machine's pace drifts."""
    pairs = [
        (bench.build(name, text), bench.build(f"{name}-baseline", text, env=bench.baseline())) for _ in range(rounds)
    ]
    ours, baseline = (median_run(list(runs)) for runs in zip(*pairs))
    return ours, baseline


def speed(bench: Bench) -> None:
    small = bench.text("wiki-16")
    runs = [bench.build("wiki-16", small) for _ in range(2)]
    peer = bench.peer("skip-gram")
    ours = median_run([*runs, bench.build("wiki-16", small)])
    large, baseline = _beside_the_baseline(bench, "wiki-47", bench.text("wiki-47"), 3)
    bench.note("gensim skip-gram, wiki-16", peer.summary)
    for name, run in (("wiki-16", ours), ("wiki-47", large)):
        sizes = (
            f"model {folder_bytes(bench.work / name) / 1e6:.0f} MB, text {bench.text(name).stat().st_size / 1e6:.0f} MB"
        )
        bench.note(f"popvec, {name}, median of 3", f"{run.seconds:.1f} s, {run.peak / GB:.2f} GB; {sizes}")
        bench.note("  stages", run.stages)
    bench.note("The first release, wiki-47", f"{baseline.seconds:.1f} s; {baseline.stages}")
    bench.target("Times faster than gensim", peer.seconds / ours.seconds, least=100)
    bench.target("wiki-47: times faster than the first release", baseline.seconds / large.seconds, least=1.4)
    bench.target("wiki-47's time over wiki-16's", large.seconds / ours.seconds, most=3.5)
    bench.target("Peak memory on wiki-47, GB", large.peak / GB, most=3)
    best = bench.build("wiki-47-best", bench.text("wiki-47"), "--preset", "best")
    bench.note("--preset best, wiki-47", f"{best.seconds:.1f} s, {best.peak / GB:.2f} GB")
    bench.target("Its time over the default's", best.seconds / large.seconds, most=4)


def _variants(bench: Bench, corpus: str) -> dict[str, Path]:
    """The default model, the best preset's and the first release's."""
    ways = {"": ([], None), "-best": (["--preset", "best"], None), "-baseline": ([], bench.baseline())}
    for suffix, (flags, env) in ways.items():
        if not (bench.work / f"{corpus}{suffix}").exists():
            bench.build(corpus + suffix, bench.text(corpus), *flags, env=env)
    return {corpus + suffix: bench.work / f"{corpus}{suffix}" for suffix in ways}


def quality(bench: Bench) -> None:
    for name, path in _variants(bench, "wiki-16").items():
        bench.note_scores(name, path)
        answers = [answer.word for answer in popvec.load(path).analogy("man", "king", "woman", n=1000)]
        bench.note("  the rank of queen, for man : king :: woman", answers.index("queen") + 1)
    models = _variants(bench, "wiki-47")
    default, best, baseline = (bench.note_scores(name, path) for name, path in models.items())
    men_test = [bench.score(popvec.load(path), "MEN_dataset_lemma_form.test") for path in models.values()]
    bench.target("Default: MEN test", men_test[0], least=0.73)
    bench.target("Default: mean of the five sets", default["mean"], least=0.585)
    bench.target("Default: analogies", default["analogies"], least=0.68)
    for section in ("semantic", "syntactic"):
        bench.target(f"Default: {section}, over the first release's", default[section] - baseline[section], least=0)
    bench.target("Best: MEN test", men_test[1], least=0.76)
    bench.target("Best: mean of the five sets", best["mean"], least=0.605)
    bench.target("Best: analogies", best["analogies"], least=0.72)


def cold_query(bench: Bench) -> None:
    bench.model("wiki-47")
    query = "similar", bench.work / "wiki-47", "tea"
    pairs = [(run_popvec(*query), run_python("-c", "import numpy, typer, rich.table")) for _ in range(11)]
    ours, imports = (median_run(list(runs)).seconds for runs in zip(*pairs))
    bench.note("similar on wiki-47; importing numpy, typer, rich.table", f"{ours:.2f} s; {imports:.2f} s")
    bench.target("A cold query over those imports", ours / imports, most=2)
    bench.check("It imports no Numba", "numba" not in run_python("-X", "importtime", "-m", "popvec", *query).err)


def small_build(bench: Bench) -> None:
    sample = bench.work / "200-lines.txt"
    with bench.text("wiki-16").open(encoding="utf-8") as file:
        sample.write_text("".join(itertools.islice(file, 200)), encoding="utf-8")
    ours, baseline = _beside_the_baseline(bench, "sample", sample, 9)
    bench.note("200 lines: popvec; the first release", f"{ours.seconds:.2f} s; {baseline.seconds:.2f} s")
    bench.target("Their ratio", ours.seconds / baseline.seconds, most=0.5)

    first_runs = []
    for env in (dict(os.environ), bench.baseline()):
        with tempfile.TemporaryDirectory() as cache:
            call = "build", sample, "-o", Path(cache) / "model"
            first_runs.append(run_popvec(*call, env=env | {"NUMBA_CACHE_DIR": cache}))
    ours, baseline = first_runs
    bench.note("The first build ever: the same", f"{ours.seconds:.1f} s; {baseline.seconds:.1f} s")
    bench.target("Their ratio", ours.seconds / baseline.seconds, most=0.5)
    bench.check("It says that it compiles", "Compiling" in ours.err)


def repeatability(bench: Bench) -> None:
    files = [bench.options.data / "wiki" / f"en-{number}.jsonl.zst" for number in range(2)]
    outcomes = set()
    for arguments in ([*files, "--threads", 1], [*files[::-1], "--threads", 3]):
        outcomes.add((bench.build("repeat", *arguments).json["counts_digest"], bench.export_checksum("repeat")))
    bench.check("One digest and export for any threads and order", len(outcomes) == 1)


PARTS = [speed, quality, cold_query, small_build, repeatability]
