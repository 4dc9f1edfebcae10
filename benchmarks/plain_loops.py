"""The kernels that have vector instructions written out, against plain Numba loops. Prints JSON."""

import json

import numba
import numpy as np

from benchmarks.limits import best_seconds
from popvec.counts.rows import Rows
from popvec.derive import product
from popvec.derive.tiles import TileBuilder
from popvec.runtime.arrays import aligned_zeros
from popvec.train import step_kernels as steps

random = np.random.default_rng(0)


@numba.njit(fastmath=True)
def plain_product(starts, columns, values, dense, out):
    for row in range(len(out)):
        for entry in range(starts[row], starts[row + 1]):
            source, value, target = dense[columns[entry]], values[entry], out[row]
            for lane in range(len(target)):
                target[lane] += value * source[lane]


@numba.njit(fastmath=True)
def plain_skipgram(table, inputs, outputs, pool, rate):
    change = np.zeros(table.shape[1], np.float32)
    for centre in range(1, len(inputs) - 1):
        for word in (table[inputs[centre - 1]], table[inputs[centre + 1]]):
            change[:] = 0
            for number in range(6):
                context, score = table[pool[5 * centre + number - 6] if number else outputs[centre]], np.float32(0)
                for lane in range(len(word)):
                    score += word[lane] * context[lane]
                step = np.float32(rate * ((number == 0) - 1 / (1 + np.exp(-score))))
                for lane in range(len(word)):
                    change[lane] += step * context[lane]
                    context[lane] += step * word[lane]
            word += change


def compared(ours, plain) -> tuple[float, float]:
    error = float(np.linalg.norm(ours() - (expected := plain())) / np.linalg.norm(expected))
    return best_seconds(plain) / best_seconds(ours), error


def sparse_product() -> tuple[float, float]:
    size, each, dense = 2048, 1000, random.standard_normal((65536, product.PANEL), np.float32)
    columns = np.sort(random.integers(0, len(dense), (size, each), np.uint32)).ravel()
    rows = Rows(np.arange(size + 1) * each, columns, random.random(size * each, np.float32))
    builder = TileBuilder(size, len(dense), size * each)
    builder.add_weights(rows)
    tiles, panels = builder.finish(), product.empty_panels(*dense.shape)
    product.pack(dense, panels)

    def plain() -> np.ndarray:
        plain_product(*rows, dense, out := np.zeros((size, product.PANEL), np.float32))
        return out

    return compared(lambda: product.multiply(tiles, panels, np.empty((size, product.PANEL), np.float32)), plain)


def skipgram_step() -> tuple[float, float]:
    size, start, table = 40_960, random.normal(0, 0.1, (3000, 304)).astype(np.float32), aligned_zeros((3000, 304), "f4")
    inputs, outputs = (random.integers(low, low + 900, size + 2, np.int32) for low in (100, 1000))
    pool, stretches = random.integers(2000, 3000, 5 * size, np.int32), np.zeros(size // steps.STRETCH, np.int64)
    room = np.empty(2, np.int64), np.empty(6, np.int64), np.empty(12, np.float32), np.zeros(3000, np.int32)

    def change(train) -> np.ndarray:
        table[:] = start
        train()
        return table - start

    how = 1, 5, False, 1e-3, 0, steps.LOGISTIC
    return compared(
        lambda: change(
            lambda: steps.train_chunk(start, inputs, stretches, table, 0, inputs, outputs, pool, *how, *room)
        ),
        lambda: change(lambda: plain_skipgram(table, inputs, outputs, pool, 1e-3)),
    )


print(json.dumps({"the sparse product": sparse_product(), "skip-gram's step": skipgram_step()}))
