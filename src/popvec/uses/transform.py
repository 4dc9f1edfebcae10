"""The à la carte transform (Khodak et al. 2018): from the mean of a use's context vectors to a vector for the use."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from popvec.options.errors import InputError
from popvec.options.paths import PathLike
from popvec.options.wording import option
from popvec.runtime.arrays import Array
from popvec.runtime.inputs import note_input
from popvec.runtime.workspace import Workspace
from popvec.stats.regression import ridge_towards_identity
from popvec.uses.vectors import ContextVectors, WordVectors
from popvec.uses.windows import WindowReader

_FITTED_WORDS = 20_000
_LEAST_USES = 10  # of a word that the transform is fitted on
_MOST_USES = 300


class Transform(NamedTuple):
    """A use's vector is its mean context @ matrix.T + offset."""

    matrix: Array
    offset: Array


def mean_contexts(windows: Array, contexts: ContextVectors) -> tuple[Array, Array]:
    """The flat mean of each window's vectors, and which windows have any. A word without one keeps its place."""
    known = np.count_nonzero(windows != contexts.nothing, axis=1)
    taken = np.flatnonzero(known)
    return contexts.sums(windows[taken], np.ones(windows.shape[1])) / known[taken, None], taken


def read_transform(source: PathLike | Array, dim: int) -> Transform:
    """A square matrix, as conText publishes them, from a .npy file or an array."""
    name = "The transform"
    if not isinstance(source, np.ndarray):
        name = str(source)
        note_input(source)
        try:
            source = np.lib.format.open_memmap(Path(source), "r")  # it cannot unpickle
        except ValueError as error:
            raise InputError(
                f"{name} is not a .npy file of numbers ({error}). Save it with numpy.save.", path=name
            ) from error
    if source.shape != (dim, dim) or source.dtype.kind not in "fiu" or not np.isfinite(source).all():
        raise InputError(
            f"{name} has the shape {source.shape}, and must be {dim} by {dim} finite numbers, as the model has {dim} "
            "dimensions. Give the transform that was made for these vectors.",
            option="transform",
        )
    return Transform(np.array(source, np.float64), np.zeros(dim))


def fit_transform(reader: WindowReader, vectors: WordVectors, workspace: Workspace) -> Transform:
    """So that each common word's mean context in this text comes near its own vector. It is blind to the fields."""

    def fit() -> dict[str, Array]:
        matrix, offset = _fitted(reader, workspace)
        return {"matrix": matrix.astype(np.float32), "offset": offset}

    return Transform(**vectors.cache.arrays("transform", fit, vectors.key, reader.window))


def _fitted(reader: WindowReader, workspace: Workspace) -> tuple[Array, Array]:
    collection, contexts = reader.collection, reader.contexts
    words = contexts.words[:_FITTED_WORDS]
    frequencies = collection.frequencies[words]
    words = words[frequencies >= min(_LEAST_USES, np.median(frequencies))]
    fitted, means = [], []
    for batch in reader.of_words(words, collection.lengths > 0, _MOST_USES, workspace):
        for target, windows, _ in batch:
            in_each_window, taken = mean_contexts(windows, contexts)
            if len(taken):
                fitted.append(target.own_words[0])
                means.append(in_each_window.mean(axis=0))
    if len(fitted) < 3:
        raise InputError(
            f"Too few words have vectors and contexts to fit a transform. Give more text, or {option('transform')}."
        )
    vectors = contexts.table[contexts.rows[fitted]].astype(np.float64)
    return ridge_towards_identity(np.array(means), vectors, np.log1p(collection.frequencies[fitted]))
