"""popvec beside gensim and fastText on wiki-16 and wiki-47: a table for each, and the README's chart."""

from matplotlib.figure import Figure

from benchmarks.bench import GB, SET_NAMES, Bench, folder_bytes, median_run
from benchmarks.peers import GENSIM

OURS = {
    "popvec": [],
    "popvec --preset best": ["--preset", "best"],
}


def _table(bench: Bench, corpus: str) -> dict[str, tuple[float, dict[str, float]]]:
    """Print the table, and give each tool's time and scores."""
    rows = {}
    for name, flags in OURS.items():
        run = median_run([bench.build("compared", bench.text(corpus), *flags) for _ in range(1 if flags else 3)])
        rows[name] = run.seconds, run.peak, folder_bytes(bench.work / "compared"), bench.scores(bench.work / "compared")
    for name in GENSIM:
        peer = bench.peer(name, corpus)
        rows[f"gensim {name}"] = peer.seconds, peer.peak, peer.size, bench.scores(peer.vectors) if peer.is_whole else {}
    measures = " | ".join([*SET_NAMES, "Mean", "Analogies", "Semantic", "Syntactic"])
    print(f"| {corpus} | Time | Peak | On disk | {measures} |")
    for name, (seconds, peak, size, scores) in rows.items():
        cells = [name, f"{seconds:,.0f} s", f"{peak / GB:.2f} GB", f"{size / GB:.2f} GB"]
        print("|", " | ".join([*cells, *(f"{score:.3f}".lstrip("0") for score in scores.values())]), "|")
    return {name: (row[0], row[3]) for name, row in rows.items() if row[3]}


def small_corpus(bench: Bench) -> None:
    _chart(_table(bench, "wiki-16")).savefig(bench.work / "comparison.png", dpi=130)
    bench.note("The chart", bench.work / "comparison.png")


def large_corpus(bench: Bench) -> None:
    scores = {name: scores for name, (_, scores) in _table(bench, "wiki-47").items()}
    if "gensim fastText" in scores:
        lead = scores["popvec"]["syntactic"] - scores["gensim fastText"]["syntactic"]
        bench.target("Word-form analogies, over fastText's", lead, least=-0.04, goal=0)


def _chart(points: dict[str, tuple[float, dict[str, float]]]) -> Figure:
    figure = Figure((10, 3.8), layout="constrained")
    titles = {"mean": "Word similarity (mean Spearman on five sets)", "analogies": "Analogies (accuracy)"}
    for axes, (measure, title) in zip(figure.subplots(1, 2), titles.items()):
        for name, (seconds, scores) in points.items():
            colour, is_below = "#0072b2" if name in OURS else "#666666", name in ("popvec", "gensim fastText")
            label = name.replace("gensim ", "").replace("gram, ", "gram,\n")
            place = {"ha": "center", "va": "top" if is_below else "bottom", "color": colour, "fontsize": 9}
            axes.semilogx(seconds, scores[measure], "o", color=colour, markersize=8)
            axes.annotate(
                label, (seconds, scores[measure]), (0, -7 if is_below else 6), textcoords="offset points", **place
            )
        axes.set_xticks([10, 60, 600], ["10 s", "1 min", "10 min"])
        axes.set_xlabel("time for 16 million tokens on two cores (grey: gensim)")
        axes.set_title(title, loc="left", fontsize=11)
        axes.margins(0.14, 0.22)
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    return figure


PARTS = [small_corpus, large_corpus]
