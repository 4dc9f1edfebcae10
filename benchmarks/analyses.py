"""Intervals, search, synonyms and bias, against their peers and against published figures."""

import importlib.util
import random
import statistics
import time

import numpy as np

import popvec
from benchmarks.bench import Bench
from popvec.studies.evaluate.gold import read_gold


def coverage(bench: Bench) -> None:
    """Samples are drawn with replacement, so that they are independent of one another."""
    paragraphs, rng = bench.paragraphs("wiki-16"), random.Random(0)
    samples = [rng.choices(paragraphs, k=5000) for _ in range(30)]
    others = [
        "city",
        "army",
        "music",
        "king",
        "water",
        "church",
        "language",
        "species",
        "energy",
        "school",
        "century",
        "river",
        "law",
        "film",
        "island",
    ]
    others += [
        "peace",
        "battle",
        "military",
        "soldiers",
        "conflict",
        "civil",
        "treaty",
        "victory",
        "the",
        "during",
        "important",
        "economy",
    ]
    truth = np.mean([[m.similarity("war", b) for b in others] for m in map(popvec.build, samples)], axis=0)
    covered = []
    for sample in samples[:10]:
        found = popvec.intervals(popvec.build(sample), "war", others, corpus=sample)
        covered += [row.low <= value <= row.high for row, value in zip(found, truth)]
    bench.target(f"Share of {len(covered)} intervals that cover", statistics.mean(map(float, covered)), 0.9, 0.98)


def search_quality(bench: Bench) -> None:
    for name in ("cranfield", "cisi", "med"):
        folder = bench.options.data / "retrieval" / name
        for options in ({}, {"field": ["title", "text"], "stem": "english", "stop_words": "english"}):
            index = popvec.SearchIndex(popvec.build(folder / "corpus.jsonl", **options), folder / "corpus.jsonl")
            mixed, *translated = (
                index.evaluate(folder / "queries.jsonl", folder / "qrels" / "test.tsv", ranking=ranking)[0]
                for ranking in ("mixed", "generalised", "extended")
            )
            scores = ", ".join(f"{row.ranking} {row.score:.3f} (p {row.p:.2g})" for row in (mixed, *translated))
            bench.note(f"{name}{', titles, stems, stop list' if options else ''}", f"BM25 {mixed.bm25:.3f}, {scores}")
            bench.check("  the default's MAP is above BM25's", mixed.difference > 0)


def bm25(bench: Bench) -> None:
    import bm25s

    texts = bench.paragraphs("wiki-16")[:100_000]
    queries = {str(n): " ".join(text.split()[:8]) for n, text in enumerate(texts[::100])}
    index, peer = popvec.SearchIndex(popvec.build(texts[:100], tokens="whitespace"), texts), bm25s.BM25()
    peer.index([text.split() for text in texts], show_progress=False)
    start = time.perf_counter()
    theirs = peer.retrieve([query.split() for query in queries.values()], k=10, show_progress=False).scores
    middle = time.perf_counter()
    run = index.evaluate(queries, n=10, ranking="bm25").run
    rates = len(queries) / (time.perf_counter() - middle), len(queries) / (middle - start)
    agree = all(np.allclose([s for _, s in hits], own[: len(hits)], 1e-4) for hits, own in zip(run.values(), theirs))
    bench.check("Scores agree with bm25s", agree)
    bench.note("Queries a second: popvec; bm25s", "{:.0f}; {:.0f}".format(*rates))
    bench.target("Their ratio", rates[0] / rates[1], least=0.5)


def hidden_terms(bench: Bench) -> None:
    """The concepts are the pairs that SimLex-999's raters put at 8 of 10 or more."""
    gold = read_gold(bench.gold / "SimLex-999.txt")
    concepts = [pair for pair, rating in zip(gold.items, gold.ratings) if rating >= 8]
    bench.note("wiki-16", popvec.synonyms(bench.model("wiki-16"), terms=concepts, n=10).summary["hidden"])


def occupations(bench: Bench) -> None:
    lists = {"a": "female_pairs.txt", "b": "male_pairs.txt", "figures": "occupations-stats.tsv"}
    files = {name: bench.options.data / "bias" / file for name, file in lists.items()}
    bench.note("wiki-47", popvec.bias(bench.model("wiki-47"), column="bls_pct_female", **files).summary["correlation"])


def weat(bench: Bench) -> None:
    if not importlib.util.find_spec("wefe"):
        bench.check("WEFE is installed", False)
        return
    from wefe.metrics import WEAT
    from wefe.query import Query
    from wefe.word_embedding_model import WordEmbeddingModel

    model, x, y = bench.model("wiki-16"), ["poetry", "art", "dance", "drama"], ["physics", "algebra", "geometry"]
    summary = popvec.bias(model, x=x, y=y).summary
    peer = WordEmbeddingModel(model.to_gensim(plain=True))
    theirs = WEAT().run_query(Query([x, y], [summary["a"], summary["b"]]), peer)["effect_size"]
    bench.note("Effect size: popvec; WEFE", f"{summary['weat']['effect_size']:.6f}; {theirs:.6f}")
    bench.target("Their difference", abs(summary["weat"]["effect_size"] - theirs), most=1e-4)


PARTS = [
    coverage,
    search_quality,
    bm25,
    hidden_terms,
    occupations,
    weat,
]
