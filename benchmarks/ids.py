"""Vectors for the nodes of BlogCatalog, scored as DeepWalk's were (Perozzi, Al-Rfou and Skiena 2014)."""

import time

import numpy as np
import scipy.sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier

import popvec
from benchmarks.bench import Bench
from popvec.text.sources.streams import zstd

WALKS_FROM_A_NODE, STEPS = 80, 40
SPLITS = 5


def pairs(bench: Bench, name: str) -> scipy.sparse.csr_array:
    with zstd.open(bench.options.data / "ids" / f"blogcatalog-{name}.tsv.zst", "rt") as file:
        rows, columns = np.loadtxt(file, np.int64, skiprows=1).T
    shape = rows.max() + 1, columns.max() + 1
    if name == "edges":
        rows, columns, shape = np.append(rows, columns), np.append(columns, rows), (max(shape), max(shape))
    return scipy.sparse.csr_array((np.ones(len(rows), np.bool_), (rows, columns)), shape)


def random_walks(graph: scipy.sparse.csr_array, each: int = WALKS_FROM_A_NODE) -> np.ndarray:
    random, degrees = np.random.default_rng(0), np.diff(graph.indptr)
    steps = [np.tile(np.arange(graph.shape[0]), each)]
    for _ in range(STEPS - 1):
        steps.append(graph.indices[graph.indptr[steps[-1]] + random.integers(degrees[steps[-1]])])
    return np.column_stack(steps)


def micro_f1(model: popvec.Model, labels: np.ndarray, seed: int) -> float:
    """Half the nodes are labelled. Each of the others is given as many labels as it truly has."""
    vectors = np.array([model[node] for node in range(len(labels))])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    known, unknown = np.array_split(np.random.default_rng(seed).permutation(len(labels)), 2)
    classifier = OneVsRestClassifier(LogisticRegression(solver="liblinear")).fit(vectors[known], labels[known])
    ranks = np.argsort(np.argsort(-classifier.predict_proba(vectors[unknown])))
    return f1_score(labels[unknown], ranks < labels[unknown].sum(axis=1, keepdims=True), average="micro")


def blog_catalog(bench: Bench) -> None:
    walks, labels = random_walks(pairs(bench, "edges")), pairs(bench, "labels").toarray()
    start = time.perf_counter()
    model = popvec.build(walks, preset="ids")
    bench.note(f"{walks.size:,} steps", f"{time.perf_counter() - start:.1f} s")
    # The preset was chosen on the split of seed 0, which is left out here.
    bench.target("Micro-F1", np.mean([micro_f1(model, labels, seed) for seed in range(1, SPLITS + 1)]), least=0.42)


PARTS = [blog_catalog]
