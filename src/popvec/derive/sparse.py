"""Vectors without SVD: the weighted rows themselves."""

from typing import Any

import numpy as np

from popvec.base.arrays import Array, spans_by_size, starts_of
from popvec.base.held import Held
from popvec.counts.rows import Rows
from popvec.derive.matrix import Matrix, Weigher
from popvec.derive.survey import Selection
from popvec.derive.vectors import Allocate, SparseRows, Vectors

_SCATTERED_ENTRIES, _SCATTERED_ROWS = 1 << 19, 512


def sparse_vectors(matrix: Matrix, document_keys: Array, allocate: Allocate) -> Vectors:
    """Where columns are documents, each document gets its own, in the order read."""
    vocabulary, workspace = matrix.vocabulary, matrix.workspace
    by_document = matrix.columns.copies is not None
    shared = workspace.share(_copy_matrix(matrix.columns.keys, document_keys) if by_document else None)
    groups = matrix.tasks(np.arange(len(vocabulary.words)))
    with workspace.progress.stage("Weighting"):
        kept = list(workspace.keep(_weighted, ((matrix.weigher, vocabulary.select(own), shared) for own in groups)))
        sizes = np.empty(len(vocabulary.words), np.int64)
        sizes[vocabulary.ranks] = np.concatenate([own_sizes for _, own_sizes in kept])
        # SciPy maps these without a copy only if both index arrays have its preferred type.
        index_type = np.int32 if sizes.sum() < 2**31 else np.int64
        starts = starts_of(sizes).astype(index_type)
        columns = allocate("columns", (int(starts[-1]),), index_type)
        values = allocate("values", (int(starts[-1]),), np.float32)

        def place(own: Array, held: Held[Rows]) -> None:
            rows = held.get()
            for span in spans_by_size(rows.sizes, _SCATTERED_ENTRIES, _SCATTERED_ROWS):
                entries = slice(rows.starts[span.start], rows.starts[span.stop])
                shift = starts[vocabulary.ranks[own[span]]] - rows.starts[span]
                places = np.repeat(shift, rows.sizes[span]) + np.arange(entries.start, entries.stop)
                columns[places], values[places] = rows.columns[entries], rows.values[entries]
                workspace.release(columns, values)

        workspace.each(lambda n: place(groups[n], kept[n][0][0]), range(len(groups)))
    dim = len(document_keys) if by_document else len(matrix.columns)
    return Vectors(vocabulary.words, vocabulary.frequencies, dim, SparseRows(starts, columns, values))


def _copy_matrix(keys: Array, document_keys: Array) -> Any:
    """Ones from each stored column to its documents."""
    import scipy.sparse

    documents = np.flatnonzero(np.isin(document_keys, keys))
    places = np.searchsorted(keys, document_keys[documents]), documents
    return scipy.sparse.csr_array((np.ones(len(documents), np.float32), places), (len(keys), len(document_keys)))


def _weighted(weigher: Weigher, selection: Selection, copy_matrix: Held[Any]) -> tuple[list[Rows], Array]:
    pieces = []
    for piece in weigher.pieces(selection):
        filled = piece.values != 0
        pieces.append((np.diff(starts_of(filled)[piece.starts]), piece.columns[filled], piece.values[filled]))
    sizes, columns, values = map(np.concatenate, zip(*pieces))
    rows = Rows(starts_of(sizes), columns, values)
    if (copies := copy_matrix.get()) is not None:
        expanded = type(copies)((values, columns, rows.starts), (len(sizes), copies.shape[0])) @ copies
        expanded.sort_indices()
        rows = Rows(expanded.indptr.astype(np.int64), expanded.indices, expanded.data)
    return [rows], rows.sizes
