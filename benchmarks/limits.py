"""Each stage of the default build beside what this machine's memory or dense BLAS would allow."""

import json
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.bench import GB, Bench, folder_bytes, median_run, run_python
from popvec.runtime.workspace import all_cores

FITTED, SKETCH, THINNED_PASSES = 15_000, 320, 1  # as in derive/dense.py and derive/svd.py
CLUSTERED, CLUSTERS = 20_000, 200  # as in derive/local_centring.py


def best_seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(4))


def stages(bench: Bench) -> None:
    arrays, square = [np.ones((2, 1 << 27), np.uint8) for _ in range(all_cores())], np.ones((3000, 3000), np.float32)
    with ThreadPoolExecutor(len(arrays)) as pool:
        copying = best_seconds(lambda: list(pool.map(lambda pair: np.copyto(*pair), arrays)))
    bandwidth = sum(pair.nbytes for pair in arrays) / copying
    flops = 2 * 3000**3 / best_seconds(lambda: square @ square)
    bench.note("Memory bandwidth; dense BLAS", f"{bandwidth / GB:.1f} GB/s; {flops / GB:.0f} GFLOP/s")
    run = median_run([bench.build("wiki-16", bench.text("wiki-16")) for _ in range(3)])
    model = bench.model("wiki-16")
    shards, dim, width = list(model.contents.counts.shards()), model.dim, model.settings.width
    sizes, frequencies = (np.concatenate([getattr(s, name) for s in shards]) for name in ("sizes", "frequencies"))
    sizes, packed = sizes[np.argsort(-frequencies)], sum(shard.data.nbytes for shard in shards)
    fitted, rest, grams = sizes[:FITTED].sum(), sizes[FITTED : len(model)].sum(), 3 * sum(map(len, model.words))
    text, tokens = bench.text("wiki-16").stat().st_size, run.json["tokens"]
    limits = {
        # The text in and out of the decoder; each token's id and place written and read, and its window's cache lines.
        "Counting": (3 * text + (24 + 128) * tokens + packed) / bandwidth,
        "Vocabulary": packed / bandwidth,
        "Weighting": (packed + 4 * fitted) / bandwidth,
        "SVD": SKETCH * (2 * fitted * (1 + THINNED_PASSES) + SKETCH * (width + 9 * FITTED)) / flops,
        "Projecting": 2 * dim * (rest + SKETCH * (width + FITTED)) / flops,
        "Subwords": 4 * dim * (3 * grams + 4 * len(model)) / bandwidth,
        "Centring": 4 * dim * CLUSTERS * (len(model) + 4 * CLUSTERED) / flops,
        "Saving": (folder_bytes(bench.work / "wiki-16") + packed) / bandwidth,
    }
    for stage, seconds in run.json["seconds"].items():
        bench.note(f"{stage}: measured; limit", f"{seconds:.2f} s; {limits[stage]:.2f} s")
    bench.note("Starting and ending", f"{run.seconds - sum(run.json['seconds'].values()):.2f} s")
    bench.note("The whole; the sum of the limits", f"{run.seconds:.1f} s; {sum(limits.values()):.1f} s")


def older_processors(bench: Bench) -> None:
    for name in ("haswell", "generic"):  # AVX2; SSE2 or NEON
        with tempfile.TemporaryDirectory() as cache:
            env = os.environ | {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": cache}
            results = json.loads(run_python("-m", "benchmarks.plain_loops", env=env).out)
        for kernel, (times, error) in results.items():
            bench.target(f"{name}, {kernel}: times a plain loop's speed", times, least=1)
            bench.target("  relative difference from its result", error, most=0.01)


PARTS = [stages, older_processors]
