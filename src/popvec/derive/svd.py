"""Truncated SVD by randomised subspace iteration (after Halko, Martinsson and Tropp 2011)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array, spans
from popvec.base.hashing import GOLDEN, mix, mix_one
from popvec.base.workspace import Workspace
from popvec.derive import product
from popvec.derive.matrix import Bands, Matrix

_OVERSAMPLING = 1.25
_DENSE_ROWS = 1024  # a block of dense work; fixed, so that sums add in one order
_EXACT_SIDE, _EXACT_CELLS = 512, 1 << 21  # a matrix this small goes to LAPACK whole
_NEGLIGIBLE = 1e-6  # of the first singular value: below this, float32 weights hold only rounding
_SETTLED = 5e-4  # the largest relative change in a singular value at which iteration may stop
_MOST_ITERATIONS = 30


class Factors(NamedTuple):
    """A ≈ U Σ Vᵀ for the fitted rows A, held as U Σ = rows @ to_left and V Σ = columns @ to_right."""

    singular_values: Array
    rows: Array
    to_left: Array
    columns: Array  # panels
    to_right: Array


def decompose(matrix: Matrix, rows: Array, dim: int, iterations: int | None, seed: int) -> Factors:
    """With `iterations` None, go on until the singular values settle."""
    shape, workspace = (len(rows), len(matrix.columns)), matrix.workspace
    if min(shape) <= _EXACT_SIDE and shape[0] * shape[1] <= _EXACT_CELLS:
        return _exact(matrix.dense(rows), dim)
    sketch = min(product.padded(int(dim * _OVERSAMPLING)), *shape)
    width = product.padded(sketch)
    needed = width * (6 * shape[0] + 2 * shape[1] + 40 * width)
    workspace.budget.check_stage(needed, f"The SVD of {shape[0]:,} rows by {shape[1]:,} columns", "lower --dim")
    with workspace.progress.stage("Weighting"):
        bands = Bands(matrix, rows)
    basis, columns = _random_signs(shape[0], sketch, seed), product.empty_panels(shape[1], width)
    image = np.empty((shape[0], width), np.float32)
    with workspace.progress.stage("SVD", iterations) as advance:
        previous = np.zeros(1)
        for iteration in range(iterations or _MOST_ITERATIONS):
            if iteration:
                _orthonormalise(image, sketch, basis, workspace)
            bands.transposed_times(basis, columns)
            bands.times(columns, image)
            advance(1)
            if iteration and not iterations:
                values = _ritz(basis, image, sketch, dim, workspace)[0]
                if len(values) == len(previous) and np.all(np.abs(values - previous) <= _SETTLED * values):
                    break
                previous = values
        values, rotation = _ritz(basis, image, sketch, dim, workspace)
    rotation = np.pad(rotation, ((0, width - sketch), (0, 0)))
    rotation *= _signs(image.sum(axis=0, dtype=np.float64) @ rotation)
    return Factors(values, image, rotation / values, columns, rotation)


def _exact(dense: Array, dim: int) -> Factors:
    left, values, right = np.linalg.svd(dense, full_matrices=False)
    rank = min(dim, int(np.sum(values > _NEGLIGIBLE * values[0])))
    scale, width = values[:rank] * _signs(left[:, :rank].sum(axis=0)), product.padded(rank)
    columns = product.empty_panels(dense.shape[1], rank)
    product.pack(np.pad(right[:rank].T * scale, ((0, 0), (0, width - rank))).astype(np.float32, order="C"), columns)
    return Factors(
        values[:rank], (left[:, :rank] * scale).astype(np.float32), np.eye(rank), columns, np.eye(width, rank)
    )


def _signs(sums: Array) -> Array:
    """A singular vector's sign is arbitrary. Choose the one that makes its sum positive."""
    return np.where(sums < 0, -1.0, 1.0)


def _random_signs(rows: int, sketch: int, seed: int) -> Array:
    """Nearly orthonormal columns of ±1 / sqrt(rows), from our own hash so that no library's version changes them."""
    panels = product.empty_panels(rows, sketch)
    width, size = product.padded(sketch), np.float32(rows**-0.5)
    for span in spans(rows, _DENSE_ROWS):
        counters = np.arange(span.start * width // 64, span.stop * width // 64, dtype=np.uint64)
        bits = np.unpackbits(mix(counters * GOLDEN + np.uint64(mix_one(seed + 1))).view(np.uint8)).reshape(-1, width)
        dense = bits * (2 * size) - size
        dense[:, sketch:] = 0
        product.pack(dense, panels[:, span])
    return panels


def _sum_over_blocks(term: Callable[[slice], Array], rows: int, workspace: Workspace) -> Array:
    return sum(workspace.local(term, ((span,) for span in spans(rows, _DENSE_ROWS))), np.zeros(()))


def _orthonormalise(image: Array, sketch: int, basis: Array, workspace: Workspace) -> None:
    """Cholesky QR. Equal scales and a slight ridge keep it from failing where the rank falls short."""

    def gram_of(span: slice) -> Array:
        block = image[span, :sketch].astype(np.float64)
        return block.T @ block

    gram = _sum_over_blocks(gram_of, len(image), workspace)
    scale = 1 / np.sqrt(np.maximum(np.diag(gram), 1e-60))
    lower = np.linalg.cholesky(gram * scale * scale[:, None] + 1e-11 * np.eye(sketch))
    transform = np.pad((np.linalg.inv(lower) * scale).T, (0, image.shape[1] - sketch)).astype(np.float32)
    workspace.each(lambda span: product.pack(image[span] @ transform, basis[:, span]), spans(len(image), _DENSE_ROWS))


def _ritz(basis: Array, image: Array, sketch: int, dim: int, workspace: Workspace) -> tuple[Array, Array]:
    """The best singular values within the basis Q, and their directions there. The image is A Aᵀ Q."""
    small = _sum_over_blocks(lambda span: product.unpack(basis[:, span]).T @ image[span], len(image), workspace)
    squares, directions = np.linalg.eigh((small + small.T)[:sketch, :sketch] / 2)
    rank = min(dim, int(np.sum(squares > max(_NEGLIGIBLE**2 * squares[-1], 1e-40))))
    return np.sqrt(squares[::-1][:rank]), directions[:, ::-1][:, :rank]
