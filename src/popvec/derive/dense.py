"""Dense vectors: fit an SVD on the commonest words, then project every row."""

import numpy as np

from popvec.derive import product
from popvec.derive.matrix import Matrix
from popvec.derive.subwords import with_subwords
from popvec.derive.svd import Factors, decompose
from popvec.derive.vectors import Allocate, Material, Vectors
from popvec.options.errors import InputError
from popvec.options.wording import counted, option
from popvec.runtime.arrays import Array, spans

_FITTED_WORDS = 15_000  # rarer words' rows are mostly noise, and would only slow the SVD
_FITTED_FOR_A_DIMENSION = 25  # from the third recipe on, if that gives more
_ITERATIONS = 3  # on Wikipedia, two lose 0.004 on MEN
# The default power of the singular values in U Σ^power, by weighting.
_POWER = {"root": 0.35}
_OTHER_POWER = 0.5
_ROWS = 1024


def dense_vectors(matrix: Matrix, material: Material, whole_svd: bool) -> Vectors:
    """Reduce the matrix to U Σ^power, by an SVD that is fitted on the commonest words.

    With `whole_svd` it is fitted on every row and all their weights, and by default to convergence.
    """
    vocabulary = matrix.vocabulary
    workspace = matrix.workspace
    settings = material.settings
    most_fitted = max(_FITTED_WORDS, _FITTED_FOR_A_DIMENSION * settings.dim * (settings.recipe > 2))
    is_fitted = whole_svd | (vocabulary.ranks < most_fitted)
    fitted = np.flatnonzero(is_fitted)
    iterations = settings.iterations
    is_quick = iterations is None and not whole_svd
    if is_quick:
        iterations = _ITERATIONS
    factors = decompose(matrix, fitted, settings.dim, iterations, is_quick, settings)
    values = factors.singular_values
    dim = len(values)
    if not dim:
        raise InputError(
            f"{option('weighting', settings.weighting)} leaves only zeros on this text. Choose another, or add text."
        )
    if dim < settings.dim:
        workspace.progress.notice(
            f"The vectors have {counted(dim, 'dimension')}, not {settings.dim}: the counts of "
            f"{counted(len(vocabulary.words), 'word')} in {counted(len(matrix.columns), 'column')} hold no more."
        )
    power = settings.power
    if power is None:
        power = _POWER.get(settings.weighting, _OTHER_POWER)
    transform = factors.rotation * values ** (power - 1)  # a projected row is U Σ, which has one power already
    plain = material.word_rows(len(vocabulary.words), dim)
    documents = None
    workspace.next_stage()
    with workspace.progress.stage("Projecting"):
        if matrix.columns.copies is not None:
            documents = _document_vectors(matrix, factors, material.counts.document_keys, material.allocate)
        _place_fitted(matrix, factors.rows, transform.astype(np.float32), fitted, plain)
        if not is_fitted.all():
            panels = _rotated(matrix, factors.columns, transform)
            for rows, result in matrix.project(np.flatnonzero(~is_fitted), panels, dim):
                workspace.scatter(plain, vocabulary.ranks[rows], result)
            del panels
    del factors, transform  # this makes room for the subwords' index
    material.done_with_counts()
    vectors = Vectors(vocabulary.words, vocabulary.frequencies, dim, plain, singular_values=values, documents=documents)
    return with_subwords(vectors, material)


def _place_fitted(matrix: Matrix, rows: Array, transform: Array, fitted: Array, plain: Array) -> None:
    """Write rows @ transform to the fitted words' rows of `plain`."""
    ranks = matrix.vocabulary.ranks[fitted]
    workspace = matrix.workspace
    workspace.each(lambda span: workspace.scatter(plain, ranks[span], rows[span] @ transform), spans(len(rows), _ROWS))


def _rotated(matrix: Matrix, panels: Array, transform: Array) -> Array:
    """panels @ transform, in the panels' own memory."""
    dim = transform.shape[1]
    width = product.padded(dim)
    transform = transform.astype(np.float32)

    def rotate(span: slice) -> None:
        rotated = np.zeros((span.stop - span.start, width), np.float32)
        np.matmul(product.unpack(panels, span), transform, out=rotated[:, :dim])
        product.pack(rotated, panels, span.start)

    matrix.workspace.each(rotate, spans(panels.shape[1], _ROWS))
    return panels[: width // product.PANEL]


def _document_vectors(matrix: Matrix, factors: Factors, document_keys: Array, allocate: Allocate) -> Array:
    """V Σ, a row for each document in the order read. One with no word of the vocabulary gets zeros."""
    columns = matrix.columns
    transform = (factors.rotation * factors.singular_values).astype(np.float32)
    vectors = allocate("documents", (len(document_keys), transform.shape[1]), np.float32)

    def place(span: slice) -> None:
        assert columns.copies is not None
        places = np.minimum(np.searchsorted(columns.keys, document_keys[span]), len(columns) - 1)
        has_column = columns.keys[places] == document_keys[span]
        scale = has_column / np.sqrt(columns.copies[places])  # undoes `Weigher.folded`
        vectors[span] = product.unpack(np.take(factors.columns, places, axis=1)) @ transform * scale[:, None]
        matrix.workspace.release(vectors)

    matrix.workspace.each(place, spans(len(document_keys), _ROWS))
    return vectors
