"""Raw text to saved vectors, with default settings."""

import itertools
import os
import statistics
import tempfile
from pathlib import Path

import popvec
from benchmarks.bench import GB, Bench, Run, folder_bytes, median_run, run_popvec, run_python

# What each model has reached, less a margin, and then any goal.
_FLOORS = {
    "wiki-16": {"mean": (0.56, None), "analogies": (0.64, None), "semantic by default": (0.5, None)},
    "wiki-47": {"MEN test": (0.72, None), "mean": (0.586, None), "analogies": (0.70, None)},
    "wiki-47-best": {"mean": (0.605, None), "analogies": (0.72, None), "semantic by default": (0.69, None)},
    "wiki-110": {"mean": (0.595, None), "analogies": (0.725, 0.73), "semantic": (0.665, 0.67)},
    "wiki-110-best": {"mean": (0.6, None), "analogies": (0.75, None), "semantic": (0.78, None)},
}
_CORPORA = ("wiki-16", "wiki-47", "wiki-110")


def _beside_the_baseline(bench: Bench, name: str, text: Path, rounds: int) -> tuple[list[Run], list[Run]]:
    """The runs of each. They take turns, and turns at going first, since a machine's pace drifts."""
    ours, baseline = [], []
    for number in range(2 * rounds):
        if number % 4 in (0, 3):
            ours.append(bench.build(name, text))
        else:
            baseline.append(bench.build(f"{name}-baseline", text, env=bench.baseline()))
    return ours, baseline


def speed(bench: Bench) -> None:
    for name, rounds, goal in (("wiki-16", 4, 1), ("wiki-47", 4, 1), ("wiki-110", 2, 1.25)):
        runs = _beside_the_baseline(bench, name, bench.text(name), rounds)
        ours, baseline = map(min, runs)
        sizes = (
            f"model {folder_bytes(bench.work / name) / 1e6:.0f} MB, text {bench.text(name).stat().st_size / 1e6:.0f} MB"
        )
        bench.note(f"{name}, best of {rounds}", f"{ours.seconds:.2f} s, {ours.peak / GB:.2f} GB; {sizes}")
        bench.note("  stages", ours.stages)
        bench.note("  the last release", f"{baseline.seconds:.2f} s, {baseline.peak / GB:.2f} GB")
        bench.target("  time over the last release's", ours.seconds / baseline.seconds, most=1.1 * goal, goal=goal)
        now, before = (min(run.json["seconds"]["Counting"] for run in own) for own in runs)
        bench.target("  counting: times as fast", before / now, least=0.9, goal=1.2)
        bench.check("  the same digest", ours.json["counts_digest"] == baseline.json["counts_digest"])
        if name == "wiki-47":
            bench.target("  peak memory, GB", ours.peak / GB, most=1)


def best_preset(bench: Bench) -> None:
    default, best = (bench.build("other", bench.text("wiki-47"), *flags) for flags in ([], ["--preset", "best"]))
    bench.note("--preset best, wiki-47", f"{best.seconds:.1f} s, {best.peak / GB:.2f} GB")
    bench.target("Its time over the default's", best.seconds / default.seconds, most=4.5, goal=4)


def against_gensim(bench: Bench) -> None:
    ours = median_run([bench.build("wiki-16", bench.text("wiki-16")) for _ in range(3)])
    for name, least, goal in (("CBOW", 17, 25), ("skip-gram", 65, 100)):
        peer = bench.peer(name)
        bench.note(f"gensim's {name}, wiki-16; popvec", f"{peer.summary}; {ours.seconds:.2f} s")
        bench.target("  times as fast", peer.seconds / ours.seconds, least=least, goal=goal)


def many_cores(bench: Bench) -> None:
    for corpus in ("wiki-16", "wiki-47"):
        pairs = [
            [bench.seconds_on_one_thread(bench.text(corpus), env) for env in (None, bench.baseline())] for _ in range(3)
        ]
        ours, baseline = map(statistics.median, zip(*pairs))
        bench.note(f"{corpus}: time on one thread; the last release", f"{ours:.2f} s; {baseline:.2f} s")
        bench.target("  their ratio", ours / baseline, most=1.25)
    text = bench.text("wiki-16")
    pairs = [(bench.build("cluster", text, "--cluster", "local"), bench.build("wiki-16", text)) for _ in range(3)]
    cluster, threads = (median_run(list(runs)) for runs in zip(*pairs))
    bench.note("--cluster local", f"{cluster.seconds:.1f} s; {cluster.stages}")
    bench.target("  its time over the threads'", cluster.seconds / threads.seconds, most=2.5, goal=1.4)


def _variants(bench: Bench, corpus: str) -> dict[str, Path]:
    """The default model, the best preset's and the last release's."""
    ways = {"": ([], None), "-best": (["--preset", "best"], None), "-baseline": ([], bench.baseline())}
    for suffix, (flags, env) in ways.items():
        if not (bench.work / f"{corpus}{suffix}").exists():
            bench.build(corpus + suffix, bench.text(corpus), *flags, env=env)
    return {corpus + suffix: bench.work / f"{corpus}{suffix}" for suffix in ways}


def quality(bench: Bench) -> None:
    scores = {}
    for corpus in _CORPORA:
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
        for score, (least, goal) in floors.items():
            bench.target(f"{name}: {score}", scores[name][score], least=least, goal=goal)


def against_skipgram(bench: Bench) -> None:
    """On the largest text, where word2vec gains most."""
    run = bench.build("wiki-110-skipgram", bench.text("wiki-110"), "--method", "skipgram")
    bench.note("popvec's skip-gram, wiki-110", f"{run.seconds:.0f} s")
    theirs = bench.note_scores("  scores", bench.work / "wiki-110-skipgram")
    best = bench.scores(_variants(bench, "wiki-110")["wiki-110-best"])
    for score in ("mean", "analogies", "semantic", "syntactic"):
        bench.target(f"--preset best: {score}, less skip-gram's", best[score] - theirs[score], least=0)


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
    ours, baseline = map(median_run, _beside_the_baseline(bench, "sample", sample, 9))
    bench.note("200 lines: popvec; the last release", f"{ours.seconds:.2f} s; {baseline.seconds:.2f} s")
    bench.target("Their ratio", ours.seconds / baseline.seconds, most=1.2, goal=1)

    first_runs = []
    for env in (dict(os.environ), bench.baseline()):
        with tempfile.TemporaryDirectory() as cache:
            call = "build", sample, "-o", Path(cache) / "model"
            first_runs.append(run_popvec(*call, env=env | {"NUMBA_CACHE_DIR": cache}))
    ours, baseline = first_runs
    bench.note("The first build ever: the same", f"{ours.seconds:.1f} s; {baseline.seconds:.1f} s")
    bench.target("Their ratio", ours.seconds / baseline.seconds, most=1.2, goal=1)
    bench.check("It says that it compiles", "Compiling" in ours.err)


def repeatability(bench: Bench) -> None:
    files = [bench.options.data / "wiki" / f"en-{number}.jsonl.zst" for number in range(2)]
    outcomes = set()
    for arguments in ([*files, "--threads", 1], [*files[::-1], "--threads", 3]):
        outcomes.add((bench.build("repeat", *arguments).json["counts_digest"], bench.export_checksum("repeat")))
    bench.check("One digest and export for any threads and order", len(outcomes) == 1)


PARTS = [
    speed,
    best_preset,
    against_gensim,
    many_cores,
    quality,
    against_skipgram,
    cold_query,
    small_build,
    repeatability,
]
