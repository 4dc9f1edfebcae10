"""Truncated SVD by randomised subspace iteration (after Halko, Martinsson and Tropp 2011)."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from popvec.derive import product
from popvec.derive.matrix import Bands, Matrix
from popvec.options.settings import Settings
from popvec.options.wording import option
from popvec.runtime.arrays import Array, spans
from popvec.runtime.hashing import GOLDEN, mix, mix_one
from popvec.runtime.workspace import Workspace

_DENSE_ROWS = 1024  # a block of dense work; fixed, so that sums add in one order
# A matrix with a side this short, and this few cells, goes to LAPACK whole.
_EXACT_SIDE = 512
_EXACT_CELLS = 1 << 21
_NEGLIGIBLE = 1e-6  # of the first singular value: below this, float32 weights hold only rounding
_ROUNDING = 1e-4  # a smaller eigenvalue of the normalised columns' Gram matrix comes from rounding alone
_SETTLED = 5e-4  # the largest relative change in a singular value at which iteration may stop
_MOST_ITERATIONS = 30
_ROWS_FOR_A_COLUMN = 4
# Thinning keeps this share of the weights, but no fewer than this number. A share of 0.18 costs 0.01 in similarity.
_KEPT_SHARE = 0.25
_LEAST_KEPT = 1 << 22


class _Effort(NamedTuple):
    """The subspace has `oversampling` times the dimensions, rounded up to a `sketch_step`."""

    oversampling: float
    sketch_step: int
    shift: float
    starts_sparse: bool  # from a count sketch, which costs almost nothing to multiply by


_CAREFUL = _Effort(1.25, 128, shift=0, starts_sparse=False)
# With the shift, this is as good on Wikipedia.
_QUICK = _Effort(1.06, 64, shift=0.5, starts_sparse=True)


class Factors(NamedTuple):
    """A ≈ U Σ Vᵀ for the fitted rows A, held as U Σ = rows @ rotation and V = columns @ rotation."""

    singular_values: Array
    rows: Array
    columns: Array  # panels
    rotation: Array


def decompose(
    matrix: Matrix, rows: Array, dim: int, iterations: int | None, thinned: bool, settings: Settings
) -> Factors:
    """The truncated SVD of these rows. With `iterations` None, iterate until the singular values settle.

    `thinned` looks for the subspace among the larger weights alone, which hold most of the matrix's
    norm. The SVD within that subspace is of the whole rows in either case.
    """
    workspace = matrix.workspace
    row_count = len(rows)
    column_count = len(matrix.columns)
    if min(row_count, column_count) <= _EXACT_SIDE and row_count * column_count <= _EXACT_CELLS:
        return _exact(matrix.dense(rows), dim)
    effort = _QUICK if thinned and settings.recipe > 1 else _CAREFUL
    wanted = -(-int(dim * effort.oversampling) // effort.sketch_step) * effort.sketch_step
    sketch = min(wanted, row_count, column_count)  # the subspace's dimension
    width = product.padded(sketch)
    needed = width * (6 * row_count + 2 * column_count + 60 * width)
    workspace.budget.check_stage(
        needed, f"The SVD of {row_count:,} rows by {column_count:,} columns", f"lower {option('dim')}"
    )
    with workspace.progress.stage("Weighting"):
        floor, kept = 0.0, matrix.vocabulary.sizes[rows].sum()
        if thinned:
            kept = max(_LEAST_KEPT, _KEPT_SHARE * kept)
            floor = matrix.floor_keeping(rows, kept)
        bands = Bands(matrix, rows, floor, int(kept))

    # With the basis Q, each iteration makes the columns Z = Aᵀ Q and the image A Z, which gives the next Q.
    basis = product.empty_panels(row_count, sketch)
    columns = product.empty_panels(column_count, width)
    image = np.empty((row_count, width), np.float32)
    with workspace.progress.stage("SVD", iterations and iterations + 2) as advance:
        if effort.starts_sparse:
            bands.transposed_sketch(_signed_places(matrix.vocabulary.packed.hashes[rows], sketch, settings), columns)
        else:
            _fill_with_signs(basis, sketch, settings.seed)
            bands.transposed_times(basis, columns)
        values = np.zeros(1)
        for done in range((iterations or _MOST_ITERATIONS) - 1):
            advance(1)
            bands.times(columns, image)
            if not iterations:
                previous = values
                values = _estimates(basis, image, sketch, workspace)[:dim]
                if np.all(np.abs(values - previous) <= _SETTLED * (values + _SETTLED * values[0])):
                    break
            if done and effort.shift:
                _shift(image, basis, sketch, effort.shift, workspace)
            _orthonormalise(image, sketch, basis, workspace)
            bands.transposed_times(basis, columns)
        del bands, basis
        # This pass takes every weight. With the largest two fifths alone, analogies lose over a point.
        for group, result in matrix.project(rows, columns, width):
            image[np.searchsorted(rows, group)] = result
            advance(3 * len(group) / len(rows))
        values, rotation = _svd_within_span(columns, image, dim, workspace)
    signs = _signs(image.sum(axis=0, dtype=np.float64) @ rotation)
    return Factors(values, image, columns, rotation * signs)


def _exact(dense: Array, dim: int) -> Factors:
    left, values, right = np.linalg.svd(dense, full_matrices=False)
    rank = min(dim, int(np.sum(values > _NEGLIGIBLE * values[0])))
    signs = _signs(left[:, :rank].sum(axis=0))
    width = product.padded(rank)

    def padded(side: Array) -> Array:
        return np.pad(side[:, :rank] * signs, ((0, 0), (0, width - rank))).astype(np.float32, order="C")

    columns = product.empty_panels(dense.shape[1], rank)
    product.pack(padded(right.T), columns)
    return Factors(values[:rank], padded(left * values), columns, np.eye(width, rank))


def _signs(sums: Array) -> Array:
    """A singular vector's sign is arbitrary. Choose the one that makes its sum positive."""
    return np.where(sums < 0, -1.0, 1.0)


def _signed_places(word_hashes: Array, sketch: int, settings: Settings) -> tuple[Array, Array]:
    """A count sketch: a column for each row, and ±1 there.

    A word's column follows from the word, so that more text leads to nearly the same subspace. That needs many rows
    for each column, or some would get none. Else, and in the second recipe, rows are dealt out evenly by their places.
    """
    key = np.uint64(mix_one(settings.seed + 1))
    if settings.recipe > 2 and len(word_hashes) >= _ROWS_FOR_A_COLUMN * sketch:
        hashes = mix(word_hashes + key)
        places = (hashes >> np.uint64(1)) % np.uint64(sketch)
    else:
        hashes = mix(np.arange(len(word_hashes), dtype=np.uint64) * GOLDEN + key)
        places = np.argsort(hashes, kind="stable") % sketch
    return places.astype(np.int32), np.where(hashes & np.uint64(1), 1, -1).astype(np.float32)


def _fill_with_signs(panels: Array, sketch: int, seed: int) -> None:
    """Nearly orthonormal columns of ±1 / sqrt(rows), from our own hash so that no library's version changes them."""
    rows, width = panels.shape[1], product.padded(sketch)
    size = np.float32(rows**-0.5)
    for span in spans(rows, _DENSE_ROWS):
        counters = np.arange(span.start * width // 64, span.stop * width // 64, dtype=np.uint64)
        hashes = mix(counters * GOLDEN + np.uint64(mix_one(seed + 1)))
        bits = np.unpackbits(hashes.view(np.uint8)).reshape(-1, width)
        dense = bits * (2 * size) - size
        dense[:, sketch:] = 0
        product.pack(dense, panels, span.start)


def _sum_over_blocks(term: Callable[[slice], Array], rows: int, workspace: Workspace) -> Array:
    return sum(workspace.local(term, ((span,) for span in spans(rows, _DENSE_ROWS))), np.zeros(()))


def _gram(block_of: Callable[[slice], Array], rows: int, workspace: Workspace) -> Array:
    """Xᵀ X, where `block_of` gives the rows of X a block at a time."""

    def term(span: slice) -> Array:
        block = block_of(span)
        return block.T @ block

    return _sum_over_blocks(term, rows, workspace)


def _normalised_gram(gram: Array) -> tuple[Array, Array]:
    """The Gram matrix of the same columns at length 1, and the factors that make them so."""
    lengths = np.sqrt(np.diag(gram))
    scale = 1 / np.where(lengths > 1e-18, lengths, np.inf)  # padding is not quite zero: see `pack_panels`
    return gram * scale * scale[:, None], scale


def _triangular_inverse(lower: Array) -> Array:
    """By halves, which is several times as quick as NumPy's inverse of a general matrix."""
    half = len(lower) // 2
    if half < 32:
        return np.linalg.inv(lower)
    first, last = _triangular_inverse(lower[:half, :half]), _triangular_inverse(lower[half:, half:])
    return np.block([[first, np.zeros((half, len(last)))], [-last @ lower[half:, :half] @ first, last]])


def _whitening(gram: Array) -> Array:
    """The W for which Wᵀ gram W is the identity, without any direction that comes from rounding alone."""
    with suppress(np.linalg.LinAlgError):
        inverse = _triangular_inverse(np.linalg.cholesky(gram))
        if np.sum(inverse**2) < 1 / _ROUNDING:  # that is the sum of 1 / eigenvalue, so none is too small
            return inverse.T
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    return eigenvectors / np.sqrt(np.where(eigenvalues > _ROUNDING, eigenvalues, np.inf))


def _shift(image: Array, basis: Array, sketch: int, share: float, workspace: Workspace) -> None:
    """Turn A Aᵀ Q into (A Aᵀ - α) Q, where α is a share of the least eigenvalue that Q has found.

    The eigenvectors stay, and the unwanted ones fade faster.
    """
    panel, width = divmod(sketch - 1, product.PANEL)
    last_columns = product.unpack(basis[panel : panel + 1])[:, : width + 1], image[:, panel * product.PANEL : sketch]
    least = np.einsum("ij,ij->j", *last_columns).min()

    def subtract(span: slice) -> None:
        image[span] -= np.float32(share * least) * product.unpack(basis, span)

    workspace.each(subtract, spans(len(image), _DENSE_ROWS))


def _orthonormalise(image: Array, sketch: int, basis: Array, workspace: Workspace) -> None:
    """Cholesky QR. A slight ridge keeps it from failing where the rank falls short."""
    gram = _gram(lambda span: image[span, :sketch].astype(np.float64), len(image), workspace)
    gram, scale = _normalised_gram(gram)
    inverse = _triangular_inverse(np.linalg.cholesky(gram + 1e-10 * np.eye(sketch)))
    transform = np.pad((inverse * scale).T, (0, image.shape[1] - sketch)).astype(np.float32)
    blocks = spans(len(image), _DENSE_ROWS)
    workspace.each(lambda span: product.pack(image[span] @ transform, basis, span.start), blocks)


def _estimates(basis: Array, image: Array, sketch: int, workspace: Workspace) -> Array:
    """The singular values within the basis Q, given the image A Aᵀ Q."""
    small = _sum_over_blocks(lambda span: product.unpack(basis, span).T @ image[span], len(image), workspace)
    symmetric = (small + small.T)[:sketch, :sketch] / 2
    squares = np.linalg.eigvalsh(symmetric)[::-1]
    return np.sqrt(np.maximum(squares, 0))


def _svd_within_span(columns: Array, image: Array, dim: int, workspace: Workspace) -> tuple[Array, Array]:
    """The SVD of A within the span of Z, given the image A Z: its values, and the W for which V = Z W."""
    gram = _gram(lambda span: product.unpack(columns, span), columns.shape[1], workspace)
    gram, scale = _normalised_gram(gram)
    whitened = workspace.start(_whitening, gram)
    image_gram = _gram(lambda span: image[span].astype(np.float64), len(image), workspace)
    whitening = scale[:, None] * whitened.result()
    squares, directions = np.linalg.eigh(whitening.T @ image_gram @ whitening)
    rank = min(dim, int(np.sum(squares > max(_NEGLIGIBLE**2 * squares[-1], 1e-40))))
    return np.sqrt(squares[::-1][:rank]), whitening @ directions[:, ::-1][:, :rank]
