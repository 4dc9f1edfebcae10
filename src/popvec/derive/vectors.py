"""The inputs and the result of deriving or training vectors."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from popvec.base.arrays import Array, spans, starts_of
from popvec.base.errors import InputError
from popvec.base.settings import Settings
from popvec.base.wording import option
from popvec.base.workspace import Workspace
from popvec.counts.counts import Counts
from popvec.derive.hashed_grams import HashedGrams
from popvec.text.tokens.tokenise import Blocks, no_blocks
from popvec.text.tokens.words import Words

Allocate = Callable[[str, tuple[int, ...], Any], Array]  # zeros of a name, shape and type, perhaps in a file
_COPIED_BYTES = 1 << 24  # at a time


class SparseRows(NamedTuple):
    """Compressed sparse rows, laid out as SciPy has them."""

    starts: Array
    columns: Array
    values: Array


class Subwords(NamedTuple):
    """What spelling was blended into: the plain vectors, and the mean of their normalised rows."""

    plain: Array
    centre: Array


@dataclass(frozen=True)
class Vectors:
    """Words by falling frequency, with a row for each."""

    words: list[str]
    frequencies: Array | None  # another tool's file has none
    dim: int
    rows: Array | SparseRows
    subwords: Subwords | None = None
    singular_values: Array | None = None
    documents: Array | None = None  # where the columns are documents, a row for each
    contexts: Array | None = None  # what word2vec learned for each word as a context
    ngrams: HashedGrams | None = None  # of a fastText model


class Start(NamedTuple):
    """Another model's vectors, from which training starts. `rows` gives each word's row in that model, or -1."""

    rows: Array
    vectors: Array
    contexts: Array | None


@dataclass(frozen=True)
class Material:
    """All that any method needs to make its vectors. `counts` is one segment."""

    counts: Counts
    settings: Settings
    workspace: Workspace
    allocate: Allocate
    blocks: Blocks = no_blocks
    start_for: Callable[[list[str]], Start] | None = None  # where training begins, for these words

    def word_rows(self, words: int, dim: int) -> Array:
        """Room for the words' dense rows, under the name that they are stored by."""
        if self.settings.subwords:
            return self.allocate("plain", (words, dim), np.float32)
        return self.allocate("vectors", (words, dim), np.float32)


def without_absent_words(vectors: Vectors, counts: Counts, workspace: Workspace) -> Vectors:
    """Drop the words that the counts no longer hold, without deriving anything afresh."""
    stays = _are_counted(vectors.words, counts)
    if stays.all():
        return vectors
    if not stays.any():
        raise InputError(
            f"No word of the vocabulary would be left, so nothing was removed. Leave out {option('refit', False)}."
        )
    rows = vectors.rows
    if isinstance(rows, SparseRows):
        sizes = np.diff(rows.starts)
        entry_stays = np.repeat(stays, sizes)
        rows = SparseRows(
            starts_of(sizes[stays]).astype(rows.starts.dtype),
            _chosen_rows(rows.columns, entry_stays, workspace),
            _chosen_rows(rows.values, entry_stays, workspace),
        )
    else:
        rows = _chosen_rows(rows, stays, workspace)
    subwords = vectors.subwords
    if subwords:
        subwords = subwords._replace(plain=_chosen_rows(subwords.plain, stays, workspace))
    assert vectors.frequencies is not None
    words = [word for word, word_stays in zip(vectors.words, stays) if word_stays]
    return replace(vectors, words=words, frequencies=vectors.frequencies[stays], rows=rows, subwords=subwords)


def _are_counted(words: list[str], counts: Counts) -> Array:
    hashes = Words.of(words).hashes
    order = np.argsort(hashes)
    found = np.zeros(len(words), np.bool_)
    for shard in counts.shards():
        rows = order[np.minimum(np.searchsorted(hashes, shard.hashes, sorter=order), len(order) - 1)]
        found[rows[hashes[rows] == shard.hashes]] = True
    return found


def _chosen_rows(array: Array, chosen: Array, workspace: Workspace) -> Array:
    """array[chosen], in bounded memory."""
    result = workspace.array((int(chosen.sum()), *array.shape[1:]), array.dtype)
    done = 0
    for span in spans(len(array), _COPIED_BYTES // max(1, array[:1].nbytes)):
        part = array[span][chosen[span]]
        result[done : done + len(part)] = part
        done += len(part)
        workspace.release(array, result)
    return result
