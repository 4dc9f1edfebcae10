"""The six figures of QasemiZadeh and Kallmeyer 2016, as plots and their numbers."""

import csv
import functools
import resource
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import scipy.stats
from matplotlib.figure import Figure

from benchmarks.bench import FIVE_SETS, GB, Bench
from benchmarks.paper import Counted, Scores, Spread, over_seeds, share_not_orthogonal

WINDOWS = (1, 2, 4, 8, 16, 30)
WIDTHS = (100, 250, 500, 1000, 2000, 3000, 5000)
NONZEROS = (1, 2, 4, 8, 16)
SCORE = "Spearman on MEN"
Lines = dict[int, dict[str, Spread]]


def fixed(scores: Scores) -> dict[str, Spread]:
    return {name: (score, score, score) for name, score in scores.items()}


def raw_scores(counted: Counted, seed: int) -> Scores:
    signed, positive = counted.projected("ri", 1000, 4, seed)(), counted.projected("pop", 1000, 4, seed)()
    return {
        "RI, cosine": counted.score(signed, "cosine"),
        "RI, Kendall": counted.score(signed, "kendall"),
        "PoP, Kendall": counted.score(positive, "kendall"),
    }


def weighted_scores(counted: Counted, seed: int) -> Scores:
    rows = counted.projected("pop", 1000, 2, seed)
    return {
        f"PoP, {w.upper()}, {m.title()}": counted.score(rows(w), m)
        for w in ("pmi", "ppmi")
        for m in ("pearson", "kendall")
    }


def pop_scores(counted: Counted, width: int, nonzeros: int, seed: int) -> Scores:
    rows = counted.projected("pop", width, nonzeros, seed)
    return {
        "PoP, Kendall": counted.score(rows(), "kendall"),
        "PoP, PPMI, Pearson": counted.score(rows("ppmi"), "pearson"),
    }


def overlaps(vectors: int, nonzeros: int, seed: int) -> Scores:
    return {f"m = {m}": share_not_orthogonal(vectors, m, nonzeros, seed) for m in (500, 1000, 3000, 5000)}


def draw(folder: Path, number: int, panels: list[tuple[str, str, str, Lines]]) -> None:
    """Each panel is a title, two axis labels and lines. A band spans the seeds."""
    figure = Figure(figsize=(7 * len(panels), 4), layout="constrained")
    with (folder / f"figure-{number}.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["against", "x", "line", "mean", "least", "greatest"])
        for axes, (title, x_label, y_label, lines) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels):
            series = defaultdict(list)
            for x, spreads in lines.items():
                for name, spread in spreads.items():
                    series[name].append(spread)
                    table.writerow([x_label, x, name, *(f"{value:.4f}" for value in spread)])
            for name, spreads in series.items():
                mean, least, greatest = np.array(spreads).T
                (line,) = axes.plot(
                    list(lines), mean, "o--" if name.startswith("Counts") else "o-", label=name, markersize=3
                )
                axes.fill_between(list(lines), least, greatest, color=line.get_color(), alpha=0.15, linewidth=0)
            axes.set(title=title, xlabel=x_label, ylabel=y_label, xscale="log")
            axes.set_xticks(list(lines), list(map(str, lines)))
            axes.minorticks_off()
            axes.legend(frameon=False, fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))
    figure.savefig(folder / f"figure-{number}.png", dpi=100)


def draw_weights(folder: Path, counted: Counted) -> None:
    word = (
        "abandon"
        if "abandon" in counted.row_of
        else max(counted.row_of, key=lambda w: counted.frequencies[counted.row_of[w]])
    )
    row = counted.row_of[word]
    counts = counted.exact()[[row]].data
    panels = {"Counts (non-zero)": counts, "log2(1 + count)": np.log2(1 + counts)}
    panels |= {name: counted.projected(name.lower(), 1000, 4, 0)()[row] for name in ("RI", "PoP")}
    figure = Figure(figsize=(11, 3), layout="constrained")
    with (folder / "figure-3.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["panel", "from", "to", "entries"])
        for axes, (name, values) in zip(figure.subplots(1, 4, sharey=True), panels.items()):
            heights, edges, _ = axes.hist(values, 30, log=True)
            axes.set(title=f"{name}, skew {scipy.stats.skew(values):.1f}", xlabel="weight")
            table.writerows([name, f"{a:.3f}", f"{b:.3f}", int(n)] for a, b, n in zip(edges, edges[1:], heights))
    figure.suptitle(f"Weights of '{word}', window 1")
    figure.savefig(folder / "figure-3.png", dpi=100)


def six_figures(bench: Bench) -> None:
    corpus, folder, start = bench.options.corpus or bench.text("wiki-47"), bench.work / "figures", time.perf_counter()
    folder.mkdir(exist_ok=True)
    raw: Lines = {}
    weighted: Lines = {}
    for window in WINDOWS:
        counted = Counted(corpus, bench.gold / FIVE_SETS[0], window, also=["abandon"])
        raw[window] = fixed({"Counts, cosine": counted.score(counted.exact(), "cosine")})
        raw[window] |= over_seeds(functools.partial(raw_scores, counted))
        exact = {f"Counts, {w.upper()}, cosine": counted.score(counted.exact(w), "cosine") for w in ("pmi", "ppmi")}
        weighted[window] = fixed(exact) | over_seeds(functools.partial(weighted_scores, counted))
        if window == 1:
            draw_weights(folder, counted)
        if window == 4:
            by_width = {m: over_seeds(functools.partial(pop_scores, counted, m, 4)) for m in WIDTHS}
            draw(folder, 4, [("4 non-zeros, window 4", "width", SCORE, by_width)])
            by_nonzeros = {n: over_seeds(functools.partial(pop_scores, counted, 3000, n)) for n in NONZEROS}
            draw(folder, 5, [("Width 3,000, window 4", "non-zeros", SCORE, by_nonzeros)])
    draw(folder, 1, [("Raw rows (width 1,000, 4 non-zeros)", "window", SCORE, raw)])
    draw(folder, 2, [("Weighted rows (width 1,000, 2 non-zeros)", "window", SCORE, weighted)])
    share = "share of pairs not orthogonal"
    by_nonzeros = {n: over_seeds(functools.partial(overlaps, 10_000, n)) for n in NONZEROS}
    by_number = {n: over_seeds(functools.partial(overlaps, n, 8)) for n in (100, 1000, 3000, 10_000)}
    draw(
        folder,
        6,
        [("10,000 index vectors", "non-zeros", share, by_nonzeros), ("8 non-zeros", "vectors", share, by_number)],
    )
    bench.note("Plots and numbers", folder)
    bench.target("Minutes", (time.perf_counter() - start) / 60, most=30)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    bench.target("Peak memory, GB", peak / GB, most=8)


def why_raw_pop_is_weak(bench: Bench) -> None:
    """Window 4, one seed. How far does each measure follow the words' frequency instead of their meaning?"""
    corpus, gold = bench.options.corpus or bench.text("wiki-47"), bench.gold / FIVE_SETS[0]
    counted = Counted(corpus, gold, 4)
    rarer = counted.frequencies[counted.pairs].min(axis=1)
    bands = np.array_split(np.argsort(rarer), 10)

    def report(name: str, source: Counted, vectors: object, measure: str = "kendall") -> None:
        likeness = source.likeness(vectors, measure)
        overall, by_frequency = (scipy.stats.spearmanr(likeness, other).statistic for other in (counted.ratings, rarer))
        within = [scipy.stats.spearmanr(likeness[band], counted.ratings[band]).statistic for band in bands]
        bench.note(
            name, f"MEN {overall:.2f}; with frequency {by_frequency:.2f}; MEN within tenths {np.mean(within):.2f}"
        )

    report("RI, width 1,000, 4 non-zeros", counted, counted.projected("ri", 1000, 4, 0)())
    for width, nonzeros, alpha in [(1000, 4, 0.5), (1000, 4, 0), (20_000, 1, 0.5)]:
        report(
            f"PoP, width {width:,}, {nonzeros} non-zeros, alpha {alpha}",
            counted,
            counted.projected("pop", width, nonzeros, 0, alpha)(),
        )
    report("Exact counts", counted, counted.exact())
    stopped = Counted(corpus, gold, 4, drop_top_contexts=1000)
    report("PoP, width 1,000, without the top 1,000 contexts", stopped, stopped.projected("pop", 1000, 4, 0)())
    report("PoP, width 1,000, PPMI", counted, counted.projected("pop", 1000, 4, 0)("ppmi"))
    exact = counted.likeness(counted.exact(), "pearson")
    for width in (250, 1000, 4000):
        errors = [counted.likeness(counted.projected("pop", width, 4, seed)(), "pearson") - exact for seed in range(10)]
        bench.note(f"Variance of the distortion in r, times width {width:,}", f"{np.var(errors) * width:.1f}")


PARTS = [six_figures, why_raw_pop_is_weak]
