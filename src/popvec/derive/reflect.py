"""Reflective random indexing (after Cohen, Schvaneveldt and Widdows 2010), from word-by-document counts."""

from dataclasses import replace

import numpy as np
import scipy.sparse

from popvec.counts.counts import Counts
from popvec.counts.dense_rows import float_segment
from popvec.counts.index_vectors import index_vectors
from popvec.counts.rows import Rows
from popvec.derive.matrix import Matrix
from popvec.options.settings import Settings
from popvec.options.wording import option
from popvec.runtime.arrays import spans

_SLICE = 32  # columns never mix, so each task reflects a few


def reflected(matrix: Matrix, counts: Counts, settings: Settings) -> Counts:
    """Each cycle gives a document the sum of its words' vectors, and then a word the sum of its documents'.

    Plain sums would drown in "the", so terms are weighted by log(1 + documents / documents with the word),
    and documents are scaled to one length.
    """
    vocabulary = matrix.vocabulary
    columns = matrix.columns
    workspace = matrix.workspace
    words = len(vocabulary.words)
    copies = columns.copies
    assert copies is not None
    needed = 40 * vocabulary.sizes.sum() + workspace.threads * 8 * _SLICE * (words + len(columns))
    workspace.budget.check_stage(needed, f"{option('method', 'rri')}", f"raise {option('min_count')}")
    pieces = [(rows.columns.copy(), rows.values.copy()) for rows in vocabulary.select(np.arange(words)).pieces(columns)]
    indices, totals = map(np.concatenate, zip(*pieces))
    rows = Rows(np.append(0, np.cumsum(vocabulary.sizes)), indices, totals)
    idf = np.log1p(columns.documents / rows.sum_by_row(copies[indices]))
    weights = totals / copies[indices] * np.repeat(idf, rows.sizes)
    squared_lengths = np.bincount(indices, weights**2, len(columns))
    weights *= np.sqrt(copies / squared_lengths)[indices]
    terms = scipy.sparse.csr_array(
        (weights.astype(np.float32), indices.astype(np.int64), rows.starts), (words, len(columns))
    )
    index = index_vectors(vocabulary.packed.hashes, settings)
    initial = scipy.sparse.csr_array(
        (index.values.astype(np.float32), index.columns.astype(np.int64), index.starts), (words, settings.width)
    ).tocsc()
    dense = workspace.array((words, settings.width), np.float32)

    # Estimate by power iteration how much one cycle can grow a vector. Dividing by that keeps the floats in range.
    growth = np.float32(1)
    probe = np.ones(words, np.float32)
    for _ in range(3):
        probe = terms @ (terms.T @ (probe / growth))
        growth = probe.max()

    def reflect(some_columns: slice) -> None:
        vectors = initial[:, some_columns].toarray(order="C")
        for cycle in range(settings.cycles):
            if cycle:
                vectors = vectors / growth
            vectors = terms @ (terms.T @ vectors)
        for span in spans(words, 1 << 13):
            dense[span, some_columns] = vectors[span]
            workspace.release(dense)

    with workspace.progress.stage("Reflecting"):
        workspace.each(reflect, spans(settings.width, _SLICE))
        frequencies = vocabulary.frequencies[vocabulary.ranks]
        segment = float_segment(vocabulary.packed, frequencies, np.arange(words), dense, workspace)
    return replace(counts, segments=[segment], floats=True)
