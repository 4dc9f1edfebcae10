"""Measures of likeness between one dense vector and rows that are dense or a SciPy CSR array.

Where a measure is undefined, as for a row of zeros, it gives 0.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from popvec.runtime.arrays import Array, spans

Matrix = Any  # ndarray or scipy.sparse.csr_array

_DENSE_CELLS = 1 << 20


def dense(rows: Matrix) -> Array:
    """The rows as a NumPy array."""
    if isinstance(rows, np.ndarray):
        return rows
    return rows.toarray()


def row_dots(left: Matrix, right: Matrix) -> Array:
    """The dot product of each row of `left` with the same row of `right`."""
    if isinstance(left, np.ndarray):
        return np.einsum("ij,ij->i", left, right)
    return left.multiply(right).sum(axis=1)


def lengths(rows: Matrix, centred: bool) -> Array:
    """Each row's length, or its length once its mean is taken away."""
    if centred or not isinstance(rows, np.ndarray):
        rows = rows.astype(np.float64)
    squares = row_dots(rows, rows)
    if centred:
        centred_squares = squares - rows.sum(axis=1) ** 2 / rows.shape[1]
        squares = np.where(centred_squares > 1e-12 * squares, centred_squares, 0)
    return np.sqrt(squares)


def ratio(products: Array, norms: Array) -> Array:
    """Cosines, from dot products and the products of the lengths. Where a length is 0, so is the cosine."""
    return np.clip(products / np.where(norms > 0, norms, np.inf), -1, 1)


def paired_correlation(left: Matrix, right: Matrix, centred: bool) -> Array:
    """Cosine of each row with its partner, or, centred, Pearson's r."""
    left = left.astype(np.float64)
    right = right.astype(np.float64)
    products = row_dots(left, right)
    if centred:
        products = products - left.sum(axis=1) * right.sum(axis=1) / left.shape[1]
    return ratio(products, lengths(left, centred) * lengths(right, centred))


def kendall(query: Array) -> Callable[[Matrix], Array]:
    """A function that gives each row's Kendall's tau-b with this vector."""
    from popvec.space import kendall_kernels

    _, ranks, ties = np.unique(query, return_inverse=True, return_counts=True)
    width = len(query)
    below = np.cumsum(ties) - ties
    balance = 2 * below + ties - width  # for each distinct value: the coordinates below it, less those above
    untied = float(width * (width - 1) - (ties * (ties - 1)).sum()) / 2  # pairs of coordinates that differ

    def scores(rows: Matrix) -> Array:
        if isinstance(rows, np.ndarray):
            starts = np.arange(len(rows) + 1) * width
            columns = np.empty(0, np.int32)
            values = rows.ravel()
        else:
            starts = rows.indptr.astype(np.int64)
            columns = rows.indices.astype(np.int32, copy=False)
            values = rows.data
            if len(columns) and not (0 <= columns.min() <= columns.max() < width and np.diff(starts).max() <= width):
                raise ValueError("The rows have columns out of range.")
        bits = values.astype(np.float32, copy=False).view(np.uint32)
        tree = np.zeros(2 << (len(ties) - 1).bit_length(), np.int32)
        items = np.empty(2 * width, np.int64)
        bins = np.empty(256, np.int64)
        out = np.empty(rows.shape[0])
        kendall_kernels.tau_b(starts, columns, bits, ranks, balance, untied, tree, items, bins, out)
        return out

    return scores


def manhattan(query: Array, density: float) -> Callable[[Matrix], Array]:
    """The L1 distance between two words' counts, estimated from their Manhattan projections.

    Far from zero, a coordinate of the difference is Cauchy with scale L1 * density * pi / 2, so it passes t
    with probability p = 2 / pi * atan(scale / t). With p = 1/2 this is the usual median estimate. Sparse
    index vectors reach that law only past the largest single count, so they need a smaller p.
    """
    width = len(query)
    tail = max(1, int(width * max(4 * density, 0.1)))

    def scores(rows: Matrix) -> Array:
        out = np.empty(rows.shape[0])
        for span in spans(len(out), max(1, _DENSE_CELLS // width)):
            sizes = np.sort(np.abs(dense(rows[span]) - query), axis=1)
            passing = np.minimum(np.count_nonzero(sizes, axis=1) / 2, tail)
            threshold = sizes[np.arange(len(sizes)), width - np.maximum(np.ceil(passing), 1).astype(int)]
            out[span] = threshold * np.tan(np.pi / 2 * passing / width) * 2 / (np.pi * density)
        return out

    return scores
