"""Vectors without SVD: the weighted rows themselves."""

from typing import Any

import numpy as np

from popvec.counts.rows import Rows
from popvec.derive.matrix import Matrix, Weigher
from popvec.derive.survey import Selection
from popvec.derive.vectors import Allocate, SparseRows, Vectors
from popvec.runtime.arrays import Array, spans_by_size, starts_of
from popvec.runtime.held import Held

_SCATTERED_ENTRIES = 1 << 19
_SCATTERED_ROWS = 512


def sparse_vectors(matrix: Matrix, document_keys: Array, allocate: Allocate) -> Vectors:
    """The weighted rows, by rank. Where columns are documents, each document gets a column, in the order read."""
    vocabulary = matrix.vocabulary
    workspace = matrix.workspace
    if matrix.columns.copies is None:
        dim = len(matrix.columns)
        copy_matrix = workspace.share(None)
    else:
        dim = len(document_keys)
        copy_matrix = workspace.share(_copy_matrix(matrix.columns.keys, document_keys))
    groups = matrix.tasks(np.arange(len(vocabulary.words)))
    with workspace.progress.stage("Weighting"):
        tasks = ((matrix.weigher, vocabulary.select(group), copy_matrix) for group in groups)
        kept = list(workspace.keep(_weighted, tasks))
        sizes = np.empty(len(vocabulary.words), np.int64)
        sizes[vocabulary.ranks] = np.concatenate([group_sizes for _, group_sizes in kept])
        # SciPy maps these without a copy only if both index arrays have its preferred type.
        index_type = np.int32 if sizes.sum() < 2**31 else np.int64
        starts = starts_of(sizes).astype(index_type)
        columns = allocate("columns", (int(starts[-1]),), index_type)
        values = allocate("values", (int(starts[-1]),), np.float32)

        def place(number: int) -> None:
            """Copy one group's rows from stored order to their places by rank."""
            group = groups[number]
            (held,), _ = kept[number]
            rows = held.get()
            for span in spans_by_size(rows.sizes, _SCATTERED_ENTRIES, _SCATTERED_ROWS):
                entries = slice(rows.starts[span.start], rows.starts[span.stop])
                shift = starts[vocabulary.ranks[group[span]]] - rows.starts[span]
                places = np.repeat(shift, rows.sizes[span]) + np.arange(entries.start, entries.stop)
                columns[places] = rows.columns[entries]
                values[places] = rows.values[entries]
                workspace.release(columns, values)

        workspace.each(place, range(len(groups)))
    return Vectors(vocabulary.words, vocabulary.frequencies, dim, SparseRows(starts, columns, values))


def _copy_matrix(keys: Array, document_keys: Array) -> Any:
    """The matrix of ones that copies each stored column to all the identical documents that share it."""
    import scipy.sparse

    documents = np.flatnonzero(np.isin(document_keys, keys))
    places = np.searchsorted(keys, document_keys[documents]), documents
    return scipy.sparse.csr_array((np.ones(len(documents), np.float32), places), (len(keys), len(document_keys)))


def _weighted(weigher: Weigher, selection: Selection, copy_matrix: Held[Any]) -> tuple[list[Rows], Array]:
    """The selection's weighted rows without their zeros, and the number of entries in each."""
    pieces = []
    for piece in weigher.pieces(selection):
        filled = piece.values != 0
        filled_in_row = np.diff(starts_of(filled)[piece.starts])
        pieces.append((filled_in_row, piece.columns[filled], piece.values[filled]))
    sizes, columns, values = map(np.concatenate, zip(*pieces))
    rows = Rows(starts_of(sizes), columns, values)
    copies = copy_matrix.get()
    if copies is not None:
        import scipy.sparse

        expanded = scipy.sparse.csr_array((values, columns, rows.starts), (len(sizes), copies.shape[0])) @ copies
        expanded.sort_indices()
        rows = Rows(expanded.indptr.astype(np.int64), expanded.indices, expanded.data)
    return [rows], rows.sizes
