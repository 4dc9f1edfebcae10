"""Dense vectors: fit an SVD on the commonest words, then project every row."""

import numpy as np

from popvec.base.arrays import Array, spans
from popvec.base.errors import InputError
from popvec.base.progress import counted
from popvec.base.wording import option
from popvec.derive import product
from popvec.derive.matrix import Matrix
from popvec.derive.subwords import with_subwords
from popvec.derive.svd import Factors, decompose
from popvec.derive.vectors import Allocate, Material, Vectors

_FITTED_WORDS = 15_000  # rarer words' rows are mostly noise, and would only slow the SVD
_ITERATIONS = 3
_POWER = {"root": 0.35}
_OTHER_POWER = 0.5
_ROWS = 1024


def dense_vectors(matrix: Matrix, material: Material, whole_svd: bool) -> Vectors:
    """With `whole_svd` the SVD is fitted on every row and all their weights, and by default to convergence."""
    vocabulary, workspace, settings = matrix.vocabulary, matrix.workspace, material.settings
    is_fitted = whole_svd | (vocabulary.ranks < _FITTED_WORDS)
    fitted = np.flatnonzero(is_fitted)
    iterations = settings.iterations
    is_quick = iterations is None and not whole_svd
    if is_quick:
        iterations = _ITERATIONS
    factors = decompose(matrix, fitted, settings.dim, iterations, is_quick, settings.seed)
    values, dim = factors.singular_values, len(factors.singular_values)
    if not dim:
        raise InputError(
            f"{option('weighting', settings.weighting)} leaves only zeros on this text. Choose another, or add text."
        )
    if dim < settings.dim:
        workspace.progress.notice(
            f"The vectors have {counted(dim, 'dimension')}, not {settings.dim}: the counts of "
            f"{counted(len(vocabulary.words), 'word')} in {counted(len(matrix.columns), 'column')} hold no more."
        )
    power = _POWER.get(settings.weighting, _OTHER_POWER) if settings.power is None else settings.power
    plain = material.word_rows(len(vocabulary.words), dim)
    documents = None
    workspace.next_stage()
    with workspace.progress.stage("Projecting"):
        if matrix.columns.copies is not None:
            documents = _document_vectors(matrix, factors, material.counts.document_keys, material.allocate)
        _place_fitted(
            matrix, factors.rows, (factors.rotation * values ** (power - 1)).astype(np.float32), fitted, plain
        )
        if not is_fitted.all():
            panels = _rotated(matrix, factors.columns, factors.rotation * values ** (power - 1))
            for rows, result in matrix.project(np.flatnonzero(~is_fitted), panels, dim):
                workspace.scatter(plain, vocabulary.ranks[rows], result)
            del panels
    del factors
    vectors = Vectors(vocabulary.words, vocabulary.frequencies, dim, plain, singular_values=values, documents=documents)
    return with_subwords(vectors, material)


def _place_fitted(matrix: Matrix, rows: Array, transform: Array, fitted: Array, plain: Array) -> None:
    ranks, workspace = matrix.vocabulary.ranks[fitted], matrix.workspace
    workspace.each(lambda span: workspace.scatter(plain, ranks[span], rows[span] @ transform), spans(len(rows), _ROWS))


def _rotated(matrix: Matrix, panels: Array, transform: Array) -> Array:
    """panels @ transform, in the panels' own memory."""
    dim, width, transform = transform.shape[1], product.padded(transform.shape[1]), transform.astype(np.float32)

    def rotate(span: slice) -> None:
        rotated = np.zeros((span.stop - span.start, width), np.float32)
        np.matmul(product.unpack(panels[:, span]), transform, out=rotated[:, :dim])
        product.pack(rotated, panels[:, span])

    matrix.workspace.each(rotate, spans(panels.shape[1], _ROWS))
    return panels[: width // product.PANEL]


def _document_vectors(matrix: Matrix, factors: Factors, document_keys: Array, allocate: Allocate) -> Array:
    """V Σ, a row for each document in the order read. One with no word of the vocabulary gets zeros."""
    columns, transform = matrix.columns, (factors.rotation * factors.singular_values).astype(np.float32)
    vectors = allocate("documents", (len(document_keys), transform.shape[1]), np.float32)

    def place(span: slice) -> None:
        assert columns.copies is not None
        own = np.minimum(np.searchsorted(columns.keys, document_keys[span]), len(columns) - 1)
        share = (columns.keys[own] == document_keys[span]) / np.sqrt(columns.copies[own])
        vectors[span] = product.unpack(np.take(factors.columns, own, axis=1)) @ transform * share[:, None]
        matrix.workspace.release(vectors)

    matrix.workspace.each(place, spans(len(document_keys), _ROWS))
    return vectors
