"""Tables, phrases, files of vectors, and embedding."""

import csv
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from gensim.models import KeyedVectors

import popvec
from benchmarks.bench import GB, Bench, Run


def tables(bench: Bench) -> None:
    text = bench.text("wiki-16")
    lines = text.read_text(encoding="utf-8").split("\n")[:-1]
    with (bench.work / "wiki-16.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(lines)])
    pq.write_table(pa.table({"id": range(len(lines)), "text": lines}), bench.work / "wiki-16.parquet")
    calls = {"Plain text": [text], "CSV": [text.with_suffix(".csv")], "Parquet": [text.with_suffix(".parquet")]}
    calls["--phrases auto"] = [text, "--phrases", "auto"]
    rounds = [{name: bench.build("other", *arguments) for name, arguments in calls.items()} for _ in range(2)]
    best: dict[str, Run] = {name: min(runs[name] for runs in rounds) for name in calls}
    for name, run in best.items():
        bench.note(f"{name}, best of 2", f"{run.seconds:.1f} s, {run.peak / GB:.2f} GB")
    for name, most in (("CSV", 1.3), ("Parquet", 1.3), ("--phrases auto", 2)):
        bench.target(f"{name}: time over plain text's", best[name].seconds / best["Plain text"].seconds, most=most)
    # By default a cell loses its tags and links, and a plain file keeps them.
    as_they_are = [bench.build("other", *calls[name], "--no-extract") for name in ("Plain text", "CSV", "Parquet")]
    bench.check("One digest for the three formats", len({run.json["counts_digest"] for run in as_they_are}) == 1)


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def vector_files(bench: Bench) -> None:
    made = KeyedVectors(300)
    made.add_vectors(
        [f"word{n}" for n in range(100_000)], np.random.default_rng(0).standard_normal((100_000, 300), np.float32)
    )
    made.save_word2vec_format(binary := bench.work / "vectors.bin", binary=True)
    popvec.load(binary).export(text := bench.work / "vectors.txt")
    for name, path, least in (("Text", text, 5), ("Binary", binary, 1)):
        popvec.load(path)  # compiles, and warms the page cache for both
        theirs, peer = timed(KeyedVectors.load_word2vec_format, path, binary=path is binary)
        ours, model = timed(popvec.load, path)
        bench.note(f"{name}, 100,000 by 300: popvec; gensim", f"{ours:.2f} s; {theirs:.2f} s")
        bench.check(f"{name}: the same vectors", np.array_equal(model.vectors, peer.vectors))
        bench.target(f"{name}: times faster than gensim", theirs / ours, least=least)


def embedding(bench: Bench) -> None:
    bench.build("wiki-16", bench.text("wiki-16"))
    model = popvec.load(bench.work / "wiki-16")
    texts, peer = bench.text("wiki-16").read_text(encoding="utf-8").split("\n")[:50_000], model.to_gensim()
    documents = [next(popvec.tokenize([text]), ["."]) for text in texts[:200]]
    model.embed(texts[:200])
    ours, vectors = timed(model.embed, texts, weights="mean")
    tokens = list(popvec.tokenize(texts))
    theirs, _ = timed(lambda: [peer.get_mean_vector(words) for words in tokens])
    bench.note("50,000 paragraphs: popvec, from text; gensim, from tokens", f"{ours:.2f} s; {theirs:.1f} s")
    bench.check(
        "The same vectors", np.allclose(vectors[:200], [peer.get_mean_vector(words) for words in documents], atol=1e-5)
    )
    bench.target("Times faster than gensim", theirs / ours, least=10)


PARTS = [tables, vector_files, embedding]
