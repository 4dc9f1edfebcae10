"""Tables, phrases, files of vectors, and embedding."""

import csv
import gzip
import json
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from gensim.models import KeyedVectors

import popvec
from benchmarks.bench import GB, Bench, Run, run_popvec
from popvec.text.sources.streams import zstd

SMALL_FILES = 20_000


def _as_tables(bench: Bench, corpus: str) -> dict[str, Path]:
    """The same paragraphs in each kind of table, with an id, a year and a title beside each."""
    endings = {
        "JSON Lines": "jsonl",
        "gzipped": "jsonl.gz",
        "Zstandard": "jsonl.zst",
        "CSV": "csv",
        "Parquet": "parquet",
    }
    paths = {name: bench.work / f"{corpus}.{ending}" for name, ending in endings.items()}
    if paths["Parquet"].exists():
        return paths
    lines = bench.text(corpus).read_text(encoding="utf-8").split("\n")[:-1]
    rows = [{"id": n, "year": 1990 + n % 30, "title": f"Article {n // 40}", "text": t} for n, t in enumerate(lines)]
    data = "".join(json.dumps(row) + "\n" for row in rows).encode()
    paths["JSON Lines"].write_bytes(data)
    paths["gzipped"].write_bytes(gzip.compress(data, 6))
    paths["Zstandard"].write_bytes(zstd.compress(data))
    with paths["CSV"].open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(rows[0]), *(row.values() for row in rows)])
    pq.write_table(pa.Table.from_pylist(rows), paths["Parquet"])
    return paths


def _as_small_files(bench: Bench, corpus: str) -> Path:
    folder = bench.work / f"{corpus}-files"
    if not folder.exists():
        lines = bench.text(corpus).read_text(encoding="utf-8").split("\n")[:-1]
        for number in range(SMALL_FILES):
            path = folder / f"{number // 1000}" / f"{number}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            own = lines[number * len(lines) // SMALL_FILES : (number + 1) * len(lines) // SMALL_FILES]
            path.write_text("".join(line + "\n" for line in own), encoding="utf-8")
    return folder


def tables(bench: Bench) -> None:
    sources = {"Plain text": bench.text("wiki-47"), **_as_tables(bench, "wiki-47")}
    rounds = [{name: bench.build("other", source) for name, source in sources.items()} for _ in range(2)]
    best: dict[str, Run] = {name: min(runs[name] for runs in rounds) for name in sources}
    plain = best.pop("Plain text")
    bench.note("Plain wiki-47, best of 2", f"{plain.seconds:.1f} s, {plain.peak / GB:.2f} GB")
    for name, run in best.items():
        bench.target(f"{name}: time over plain text's", run.seconds / plain.seconds, most=1.25, goal=1.2)
    bench.check("One digest for all the tables", len({run.json["counts_digest"] for run in best.values()}) == 1)


def tables_on_many_cores(bench: Bench) -> None:
    plain = bench.seconds_on_one_thread(bench.text("wiki-47"))
    for name, source in _as_tables(bench, "wiki-47").items():
        bench.target(
            f"{name}: time on one thread over plain text's", bench.seconds_on_one_thread(source) / plain, most=2
        )


def small_files(bench: Bench) -> None:
    sources = _as_small_files(bench, "wiki-16"), bench.text("wiki-16")
    files, plain = map(min, zip(*([bench.build("other", source).seconds for source in sources] for _ in range(3))))
    bench.target(f"wiki-16 as {SMALL_FILES:,} files: time over one file's", files / plain, most=1.9, goal=1.5)


def reading(bench: Bench) -> None:
    def seconds(source: Path, env: dict[str, str] | None) -> float:
        shutil.rmtree(bench.work / "read", ignore_errors=True)
        run = run_popvec("read", source, "-o", bench.work / "read", env=env)
        return seconds(source, env) if "Compiling" in run.err else run.seconds

    for name, source in (_as_tables(bench, "wiki-47") | {"Small files": _as_small_files(bench, "wiki-16")}).items():
        ours, baseline = seconds(source, None), seconds(source, bench.baseline())
        bench.target(
            f"read, {name}, {ours:.1f} s: times the last release's speed", baseline / ours, least=1.4, goal=1.5
        )


def phrases(bench: Bench) -> None:
    plain, joined = (bench.build("other", bench.text("wiki-16"), *flags) for flags in ([], ["--phrases", "auto"]))
    bench.target("--phrases auto: time over the default's", joined.seconds / plain.seconds, most=2)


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


PARTS = [tables, tables_on_many_cores, small_files, reading, phrases, vector_files, embedding]
