"""Documents as weighted means of their words' unit vectors."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from popvec.base import checks
from popvec.base.arrays import Array
from popvec.base.workspace import Workspace
from popvec.space import measures
from popvec.space.space import Space
from popvec.text.tokens.tokenise import END, Block

_SIF = 1e-3  # a word of this relative frequency gets half weight (Arora, Liang and Ma 2017)
_TASK_CELLS = 1 << 21


class Embedded(NamedTuple):
    vectors: Array
    known: Array  # each document's tokens that have a vector


def word_weights(kind: str, frequencies: Array | None, words: int) -> Array:
    """Without frequencies, Zipf's law estimates them from the words' order."""
    kind = checks.one_of("weights", kind, ("sif", "mean"))
    counts = 1 / np.arange(1, words + 1) if frequencies is None else frequencies
    return np.ones(words) if kind == "mean" else _SIF / (_SIF + counts / counts.sum())


def embed_blocks(
    blocks: Iterable[Block], row_of: Callable[[list[str]], Array], space: Space, weights: Array, workspace: Workspace
) -> Iterator[Embedded]:
    """A row for each END, in order. A document without a known word gets zeros."""
    lengths, dim = space.lengths(centred=False), space.rows.shape[1]
    factors = (weights / np.where(lengths > 0, lengths, np.inf)).astype(np.float32)

    def tasks() -> Iterator[tuple[Array, ...]]:
        for block in blocks:
            rows = np.append(row_of(block.words.strings()), -1)
            for ids in np.split(block.ids, np.flatnonzero(block.ids == END)[:: max(1, _TASK_CELLS // dim)][1:]):
                yield ids, rows, factors[rows], weights[rows]

    def add_up(ids: Array, rows: Array, own_factors: Array, own_weights: Array) -> list[Array]:
        """The last row is of a document that is still open."""
        from popvec.space import document_kernels

        count = np.count_nonzero(ids == END) + 1
        sums, totals, known = np.zeros((count, dim), np.float32), np.zeros(count), np.zeros(count, np.int64)
        is_dense = isinstance(space.rows, np.ndarray)
        vectors = space.rows.reshape(-1) if is_dense else np.empty(0, np.float32)
        document_kernels.sum_documents(
            ids, rows, own_factors, own_weights, vectors, sums if is_dense else sums[:, :0], totals, known
        )
        if not is_dense:
            found = rows[ids] >= 0
            terms = own_factors[ids[found]], (np.cumsum(ids == END)[found], rows[ids[found]])
            sums = measures.dense(type(space.rows)(terms, (count, len(weights))) @ space.rows)
        return [sums, totals, known]

    still_open: list[Array | int] = [0, 0, 0]
    for parts in workspace.local(add_up, tasks()):
        for part, carried in zip(parts, still_open):
            part[0] += carried
        still_open = [part[-1].copy() for part in parts]
        sums, totals, known = (part[:-1] for part in parts)
        if len(known):
            sums /= np.where(totals > 0, totals, 1).astype(np.float32)[:, None]
            yield Embedded(sums, known)
