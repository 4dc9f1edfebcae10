"""The paper's presets, Kendall's tau, LSA and exact counts."""

import time

import numpy as np
import scipy.stats

import popvec
from benchmarks.bench import FIVE_SETS, Bench, run_python
from popvec.base.workspace import Workspace
from popvec.derive.contexts import first_order


def paper_presets(bench: Bench) -> None:
    for preset in ("paper", "paper-tuned", "paper-raw"):
        run = bench.build(preset, bench.text("wiki-47"), "--preset", preset)
        score = bench.score(popvec.load(bench.work / preset), FIVE_SETS[0])
        bench.note(f"--preset {preset} on wiki-47", f"MEN {score:.3f}, {run.seconds:.0f} s")
        if preset == "paper":
            bench.target("MEN, about .65", score, least=0.635)


def kendall(bench: Bench) -> None:
    if not (bench.work / "paper-raw").exists():
        bench.build("paper-raw", bench.text("wiki-47"), "--preset", "paper-raw")
    model = popvec.load(bench.work / "paper-raw")
    model.similar("coffee")
    start = time.perf_counter()
    scores = dict(model.similar("tea", len(model)))
    ours = time.perf_counter() - start
    words = [word for word in model.words[::20] if word != "tea"]
    query, rows = model["tea"], [model[word] for word in words]
    start = time.perf_counter()
    expected = [scipy.stats.kendalltau(query, row).statistic for row in rows]
    theirs = (time.perf_counter() - start) * len(model) / len(words)
    bench.note(f"tau-b with {len(model):,} rows; SciPy, from every 20th", f"{ours:.2f} s; {theirs:.0f} s")
    bench.check("Equal to SciPy's", np.allclose([scores[word] for word in words], np.nan_to_num(expected), atol=1e-12))
    bench.target("Times faster than SciPy", theirs / ours, least=20)


def lsa(bench: Bench) -> None:
    tokens = bench.tokens("wiki-16")
    ours = bench.build("lsa", tokens, "--tokens", "whitespace", "--method", "lsa")
    peer = run_python("-m", "benchmarks.peers", "lsi", tokens, bench.work / "lsi.npz")
    model, saved = popvec.load(bench.work / "lsa"), np.load(bench.work / "lsi.npz")
    matrix, rows = model.refit(dim=0).vectors, {word: row for row, word in enumerate(saved["words"].tolist())}

    def error(left: np.ndarray) -> float:
        """Of the matrix's projection on these vectors' span, relative to its norm."""
        kept = matrix.T @ np.linalg.qr(left)[0].astype(np.float32)
        return float(np.sqrt(1 - np.sum(kept**2, dtype=np.float64) / np.sum(matrix.data**2, dtype=np.float64)))

    errors = error(model.vectors.astype(np.float64)), error(saved["left"][[rows[word] for word in model.words]])
    bench.note("lsa; gensim's LsiModel", f"{ours.seconds:.0f} s; {peer.seconds:.0f} s")
    bench.note("  stages", ours.stages)
    bench.note("  reconstruction error", f"{errors[0]:.4f}; {errors[1]:.4f}")
    bench.target("Times faster than LsiModel", peer.seconds / ours.seconds, least=3)
    bench.check("No larger error", errors[0] <= errors[1])


def exact_counts(bench: Bench) -> None:
    lines, part = bench.tokens("wiki-16").read_text(encoding="utf-8").splitlines(True), bench.work / "part.tokens"
    for share in (1, 1 / 2, 1 / 4, 1 / 8):
        part.write_text("".join(lines[: int(share * len(lines))]), encoding="utf-8")
        try:
            theirs = run_python("-m", "benchmarks.peers", "hyperhyper", part, timeout=600).json["seconds"]
        except TimeoutError:
            continue
        ours = bench.build("count", part, "--tokens", "whitespace", "--method", "count", "--weighting", "ppmi")
        bench.note(f"count, PPMI, SVD on {share:.0%} of wiki-16; hyperhyper", f"{ours.seconds:.0f} s; {theirs:.0f} s")
        bench.target("Times faster than hyperhyper", theirs / ours.seconds, least=10)
        return
    bench.check("hyperhyper finishes an eighth of wiki-16", False)


def first_order_error(bench: Bench) -> None:
    """`contexts` from the default projection against exact counts, for 100 of the 30,000 commonest words."""
    tables = []
    for method in ("pop", "count"):
        model = popvec.build(bench.text("wiki-16"), method=method, dim=1, subwords=False)
        with Workspace() as workspace:
            tables.append(first_order(model.contents.counts, model.settings, model.words[150:30000:300], workspace))
    estimate, exact = tables
    assert np.array_equal(estimate.contexts.hashes, exact.contexts.hashes)
    met, listed = exact.counts > 0, [np.argsort(-(table.counts * table.ppmi))[:, :20] for table in tables]
    bench.check("No estimate is too low", bool((estimate.counts >= exact.counts).all()))
    bench.note("Pairs that occur: estimate exact", f"{np.mean(estimate.counts[met] == exact.counts[met]):.1%}")
    bench.note(
        "Pairs that occur: median error of PPMI, bits", f"{np.median(np.abs(estimate.ppmi - exact.ppmi)[met]):.3f}"
    )
    bench.note("Pairs that never occur: estimate above 0", f"{np.mean(estimate.counts[~met] > 0):.3%}")
    bench.note("Top 20: shared with the exact list", f"{np.mean([len(set(a) & set(b)) for a, b in zip(*listed)]):.1f}")
    false = ~np.take_along_axis(met, listed[0], axis=1)
    bench.note("Top 20: lists with a word that never occurs there", f"{false.any(axis=1).mean():.0%}")


PARTS = [paper_presets, kendall, lsa, exact_counts, first_order_error]
