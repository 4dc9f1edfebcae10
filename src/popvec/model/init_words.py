"""Keeping the words of the model from which training began."""

from dataclasses import replace

import numpy as np

from popvec.base.arrays import Array, normalised
from popvec.derive.vectors import Vectors
from popvec.space.embeddings import Embeddings


def with_words_of(init: Embeddings, trained: Vectors) -> Vectors:
    """The trained words, and after them the others as they were, with a frequency of 0."""
    known = set(trained.words)
    rows = np.array([row for row, word in enumerate(init.vectors.words) if word not in known], np.int64)
    kept = init.plain.rows[rows]

    def stacked(own: object, more: Array) -> Array:
        assert isinstance(own, np.ndarray)
        return np.concatenate([own, more.astype(own.dtype)])

    vectors = replace(
        trained,
        words=[*trained.words, *(init.vectors.words[row] for row in rows)],
        frequencies=stacked(trained.frequencies, np.zeros(len(rows))),
        rows=stacked(trained.rows, normalised(kept) - trained.subwords.centre if trained.subwords else kept),
    )
    if trained.subwords:
        vectors = replace(vectors, subwords=trained.subwords._replace(plain=stacked(trained.subwords.plain, kept)))
    if trained.contexts is not None:
        contexts = np.zeros_like(kept) if init.vectors.contexts is None else init.vectors.contexts[rows]
        vectors = replace(vectors, contexts=stacked(trained.contexts, contexts))
    return vectors
