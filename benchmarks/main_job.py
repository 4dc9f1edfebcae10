"""Raw text to saved vectors, with default settings."""

import itertools
import os
import statistics
import tempfile
from pathlib import Path

import popvec
from benchmarks.bench import GB, Bench, Run, folder_bytes, median_run, run_popvec, run_python

_FLOORS = {
    "wiki-47": {"MEN test": 0.73, "mean": 0.585, "analogies": 0.68},
    "wiki-47-best": {"MEN test": 0.76, "analogies": 0.72},
}


def _beside_the_baseline(bench: Bench, name: str, text: Path, rounds: int) -> tuple[Run, Run]:
    """The median run of each. They take turns, since a machine's pace drifts."""
    pairs = [
        (bench.build(name, text), bench.build(f"{name}-baseline", text, env=bench.baseline())) for _ in range(rounds)
    ]
    ours, baseline = (median_run(list(runs)) for runs in zip(*pairs))
    return ours, baseline


def speed(bench: Bench) -> None:
    runs = {}
    for name in ("wiki-16", "wiki-47"):
        ours, baseline = _beside_the_baseline(bench, name, bench.text(name), 5)
        runs[name] = ours
        sizes = (
            f"model {folder_bytes(bench.work / name) / 1e6:.0f} MB, text {bench.text(name).stat().st_size / 1e6:.0f} MB"
        )
        bench.note(f"{name}, median of 5", f"{ours.seconds:.2f} s, {ours.peak / GB:.2f} GB; {sizes}")
        bench.note("  stages", ours.stages)
        bench.note("  the last release", f"{baseline.seconds:.2f} s, {baseline.peak / GB:.2f} GB")
        bench.target("  times as fast", baseline.seconds / ours.seconds, least=1.3)
        bench.target("  peak memory over the last release's", ours.peak / baseline.peak, most=1)
    bench.target("wiki-47's time over wiki-16's", runs["wiki-47"].seconds / runs["wiki-16"].seconds, most=3.5)
    bench.target("Peak memory on wiki-47, GB", runs["wiki-47"].peak / GB, most=3)
    best = bench.build("wiki-47-best", bench.text("wiki-47"), "--preset", "best")
    bench.note("--preset best, wiki-47", f"{best.seconds:.1f} s, {best.peak / GB:.2f} GB")
    bench.target("Its time over the default's", best.seconds / runs["wiki-47"].seconds, most=4)


def against_gensim(bench: Bench) -> None:
    ours = median_run([bench.build("wiki-16", bench.text("wiki-16")) for _ in range(3)])
    for name, least in (("CBOW", 25), ("skip-gram", 100)):
        peer = bench.peer(name)
        bench.note(f"gensim's {name}, wiki-16; popvec", f"{peer.summary}; {ours.seconds:.2f} s")
        bench.target("  times as fast", peer.seconds / ours.seconds, least=least)


def many_cores(bench: Bench) -> None:
    for corpus in ("wiki-16", "wiki-47"):
        pairs = [
            [bench.seconds_on_one_thread(bench.text(corpus), env) for env in (None, bench.baseline())] for _ in range(3)
        ]
        ours, baseline = map(statistics.median, zip(*pairs))
        bench.note(f"{corpus}: time on one thread; the last release", f"{ours:.2f} s; {baseline:.2f} s")
        bench.target("  their ratio", ours / baseline, most=1 / 3)
    text = bench.text("wiki-16")
    pairs = [(bench.build("cluster", text, "--cluster", "local"), bench.build("wiki-16", text)) for _ in range(3)]
    cluster, threads = (median_run(list(runs)) for runs in zip(*pairs))
    bench.note("--cluster local", f"{cluster.seconds:.1f} s; {cluster.stages}")
    bench.target("  its time over the threads'", cluster.seconds / threads.seconds, most=1.4)


def _variants(bench: Bench, corpus: str) -> dict[str, Path]:
    """The default model, the best preset's and the last release's."""
    ways = {"": ([], None), "-best": (["--preset", "best"], None), "-baseline": ([], bench.baseline())}
    for suffix, (flags, env) in ways.items():
        if not (bench.work / f"{corpus}{suffix}").exists():
            bench.build(corpus + suffix, bench.text(corpus), *flags, env=env)
    return {corpus + suffix: bench.work / f"{corpus}{suffix}" for suffix in ways}


def quality(bench: Bench) -> None:
    scores = {}
    for corpus in ("wiki-16", "wiki-47"):
        for name, path in _variants(bench, corpus).items():
            scores[name] = bench.note_scores(name, path)
            model = popvec.load(path)
            answers = [answer.word for answer in model.analogy("man", "king", "woman", n=1000)]
            bench.note("  the rank of queen, for man : king :: woman", answers.index("queen") + 1)
            scores[name]["MEN test"] = bench.score(model, "MEN_dataset_lemma_form.test")
            bench.note("  MEN's test pairs", f"{scores[name]['MEN test']:.3f}")
        for score in ("mean", "analogies"):
            gain = scores[corpus][score] - scores[f"{corpus}-baseline"][score]
            bench.target(f"{corpus}: {score}, less the last release's", gain, least=-0.003)
    for name, floors in _FLOORS.items():
        for score, least in floors.items():
            bench.target(f"{name}: {score}", scores[name][score], least=least)
    bench.target("`analogy` on wiki-16: those of meaning", scores["wiki-16"]["semantic by default"], least=0.5)
    bench.target("`analogy` on wiki-47: all", scores["wiki-47"]["analogies by default"], least=0.7)
    bench.target("Best, on wiki-47: those of meaning", scores["wiki-47-best"]["semantic by default"], least=0.7)
    bench.target("Best, on wiki-47: mean of the five sets", scores["wiki-47-best"]["mean"], least=0.61)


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
    bench.note("200 lines: popvec; the last release", f"{ours.seconds:.2f} s; {baseline.seconds:.2f} s")
    bench.target("Their ratio", ours.seconds / baseline.seconds, most=1.1)

    first_runs = []
    for env in (dict(os.environ), bench.baseline()):
        with tempfile.TemporaryDirectory() as cache:
            call = "build", sample, "-o", Path(cache) / "model"
            first_runs.append(run_popvec(*call, env=env | {"NUMBA_CACHE_DIR": cache}))
    ours, baseline = first_runs
    bench.note("The first build ever: the same", f"{ours.seconds:.1f} s; {baseline.seconds:.1f} s")
    bench.target("Their ratio", ours.seconds / baseline.seconds, most=1.1)
    bench.check("It says that it compiles", "Compiling" in ours.err)


def repeatability(bench: Bench) -> None:
    files = [bench.options.data / "wiki" / f"en-{number}.jsonl.zst" for number in range(2)]
    outcomes = set()
    for arguments in ([*files, "--threads", 1], [*files[::-1], "--threads", 3]):
        outcomes.add((bench.build("repeat", *arguments).json["counts_digest"], bench.export_checksum("repeat")))
    bench.check("One digest and export for any threads and order", len(outcomes) == 1)


PARTS = [speed, against_gensim, many_cores, quality, cold_query, small_build, repeatability]
