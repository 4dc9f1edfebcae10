"""The paper's presets, Kendall's tau, LSA and exact counts."""

import time

import numpy as np
import scipy.stats

import popvec
from benchmarks.bench import FIVE_SETS, Bench, run_python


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
    projected, counted = (
        popvec.build(bench.text("wiki-16"), method=method, dim=1, subwords=False) for method in ("pop", "count")
    )
    words, contexts = counted.words[150:30000:300], list(counted.words)
    estimate, exact = (model.first_order.co_occurrences.among(words, contexts)[0] for model in (projected, counted))
    met = exact > 0
    bench.check("No estimate is too low", bool((estimate >= exact).all()))
    bench.note("Pairs that occur: estimate exact", f"{np.mean(estimate[met] == exact[met]):.1%}")
    bench.note("Pairs that never occur: estimate above 0", f"{np.mean(estimate[~met] > 0):.3%}")

    shared, with_false_context = [], []
    for word, is_met in zip(words, met):
        listed, true = ({row.word for row in model.contexts(word, n=20)} for model in (projected, counted))
        shared.append(len(listed & true))
        with_false_context.append(not listed <= {contexts[at] for at in np.flatnonzero(is_met)})
    bench.note("Top 20: shared with the exact list", f"{np.mean(shared):.1f}")
    bench.note("Top 20: lists with a word that never occurs there", f"{np.mean(with_false_context):.0%}")


PARTS = [paper_presets, kendall, lsa, exact_counts, first_order_error]
