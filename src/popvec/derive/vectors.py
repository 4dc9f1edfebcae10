"""What deriving gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from popvec.base.arrays import Array, spans, starts_of
from popvec.base.errors import InputError
from popvec.base.workspace import Workspace
from popvec.counts.counts import Counts
from popvec.text.words import Words

Allocate = Callable[[str, tuple[int, ...], Any], Array]  # zeros of a name, shape and type, perhaps in a file


@dataclass(frozen=True)
class Vectors:
    """Words by falling frequency, and the arrays that docs/format.md lists under the same names."""

    words: list[str]
    dim: int
    arrays: dict[str, Array]
    stored_as: Any = None  # the store's records of the files that hold them, if any do

    @property
    def is_sparse(self) -> bool:
        return "starts" in self.arrays


def without_absent_words(vectors: Vectors, counts: Counts, workspace: Workspace) -> Vectors:
    """Drop the words that the counts no longer hold, without deriving anything afresh."""
    hashes, held = Words.of(vectors.words).hashes, np.zeros(len(vectors.words), np.bool_)
    order = np.argsort(hashes)
    for shard in counts.shards():
        rows = order[np.minimum(np.searchsorted(hashes, shard.hashes, sorter=order), len(order) - 1)]
        held[rows[hashes[rows] == shard.hashes]] = True
    if held.all():
        return vectors
    if not held.any():
        raise InputError("No word of the vocabulary would be left, so nothing was removed. Leave out --no-refit.")

    def kept(array: Array, keep: Array) -> Array:
        result, done = workspace.array((int(keep.sum()), *array.shape[1:]), array.dtype), 0
        for span in spans(len(array), (1 << 24) // array[:1].nbytes if len(array) else 1):
            part = array[span][keep[span]]
            result[done : (done := done + len(part))] = part
            workspace.release(array, result)
        return result

    arrays = dict(vectors.arrays)
    arrays |= {name: kept(arrays[name], held) for name in ("frequencies", "vectors", "plain") if name in arrays}
    if vectors.is_sparse:
        sizes = np.diff(arrays["starts"])
        arrays |= {name: kept(arrays[name], np.repeat(held, sizes)) for name in ("columns", "values")}
        arrays["starts"] = starts_of(sizes[held]).astype(arrays["starts"].dtype)
    return Vectors([word for word, stays in zip(vectors.words, held) if stays], vectors.dim, arrays)
