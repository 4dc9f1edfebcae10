"""Documents as weighted means of their words' normalised vectors."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from popvec.options import checks
from popvec.runtime.arrays import Array, normalised, starts_of
from popvec.runtime.blas import one_blas_thread
from popvec.runtime.workspace import Workspace
from popvec.space import measures
from popvec.space.space import Space
from popvec.text.tokens.normalise import JOINED_BY
from popvec.text.tokens.tokenise import END, Block
from popvec.text.tokens.words import Words

_SIF = 1e-3  # a word of this relative frequency gets half weight (Arora, Liang and Ma 2017)
# Long documents all lie near the corpus's average one, so that is taken out. A little stays, or a document that is the
# whole corpus would be left with rounding alone.
_CENTRED_SHARE = 0.9
_ZIPF_FIRST = 1e7
_TASK_CELLS = 1 << 21


class Embedded(NamedTuple):
    """The vectors of consecutive documents."""

    vectors: Array
    known: Array  # how many of each document's tokens have a vector


class Pooling(NamedTuple):
    """How words' vectors make a document's: the mean of (unit vector - `centre`) under these `weights`.

    With `to_length_1`, the result is then scaled to that.
    """

    weights: Array
    centre: Array | None = None
    to_length_1: bool = False

    @classmethod
    def of(cls, kind: str, space: Space, frequencies: Array | None) -> "Pooling":
        """Without frequencies, Zipf's law estimates them from the words' order."""
        kind, lengths = checks.one_of("weights", kind, ("log", "sif", "mean", "length")), space.lengths(centred=False)
        if frequencies is None:
            frequencies = _ZIPF_FIRST / np.arange(1, len(lengths) + 1)
        if kind == "length":
            return cls(lengths, to_length_1=True)
        if kind != "log":
            return cls(sif_weights(frequencies) if kind == "sif" else np.ones(len(lengths)))
        weights = np.log((frequencies.sum() + 1) / np.maximum(frequencies, 1))
        shares = weights * frequencies / np.where(lengths > 0, lengths, np.inf) / (weights @ frequencies)
        with one_blas_thread():
            return cls(weights, (_CENTRED_SHARE * shares).astype(np.float32) @ space.rows, to_length_1=True)

    def terms(self, space: Space, rows: Array) -> Array:
        """What each of these words adds to the sum of a document."""
        directions = normalised(measures.dense(space.rows[rows]))
        return (directions - (0 if self.centre is None else self.centre)) * self.weights[rows, None].astype(np.float32)


def sif_weights(frequencies: Array) -> Array:
    """The smooth inverse frequency."""
    return _SIF / (_SIF + frequencies / frequencies.sum())


def split_unknown(block: Block, row_of: Callable[[list[str]], Array]) -> Block:
    """The block with each token like new_jersey that has no row cut at its underscores."""
    words = block.words.strings()
    is_unknown = row_of(words) < 0
    pieces = [word.split(JOINED_BY) if unknown else [word] for word, unknown in zip(words, is_unknown)]
    sizes = np.array([*map(len, pieces), 1])  # the last is END's
    firsts = np.append(starts_of(sizes)[:-2], END)
    token_starts = starts_of(sizes[block.ids])
    ids = np.repeat(firsts[block.ids] - token_starts[:-1], sizes[block.ids]) + np.arange(token_starts[-1])
    return Block(ids.astype(np.int32), *Words.of(piece for of_word in pieces for piece in of_word))


def embed_blocks(
    blocks: Iterable[Block],
    row_of: Callable[[list[str]], Array],
    space: Space,
    pooling: Pooling,
    workspace: Workspace,
    guess: Callable[[list[str]], Array] | None = None,
) -> Iterator[Embedded]:
    """A row for each END, in order. A document without a known word gets zeros. `guess` serves unseen words."""
    lengths, weights = space.lengths(centred=False), pooling.weights
    dim = space.rows.shape[1]
    # A word's factor both normalises its vector and weights it.
    factors = (weights / np.where(lengths > 0, lengths, np.inf)).astype(np.float32)
    documents_per_task = max(1, _TASK_CELLS // dim)

    def tasks() -> Iterator[tuple[Any, ...]]:
        for block in blocks:
            words = block.words.strings()
            rows = np.append(row_of(words), -1)
            terms = rows, factors[rows], weights[rows], space.rows
            if guess and isinstance(space.rows, np.ndarray):
                terms = _with_guesses(words, guess, max(1, weights.max()), *terms)
            ends = np.flatnonzero(block.ids == END)
            for ids in np.split(block.ids, ends[documents_per_task::documents_per_task]):
                yield ids, *terms

    def add_up(ids: Array, rows: Array, block_factors: Array, block_weights: Array, table: Any) -> list[Array]:
        """Each document's sum of vectors, sum of weights and number of known tokens. The last is still open."""
        from popvec.space import document_kernels

        count = np.count_nonzero(ids == END) + 1
        sums = np.zeros((count, dim), np.float32)
        totals = np.zeros(count)
        known = np.zeros(count, np.int64)
        if isinstance(space.rows, np.ndarray):
            vectors = table.reshape(-1)
            document_kernels.sum_documents(ids, rows, block_factors, block_weights, vectors, sums, totals, known)
            return [sums, totals, known]

        # For sparse rows the kernel only counts, and a product of sparse matrices gives the sums.
        no_vectors = np.empty(0, np.float32)
        document_kernels.sum_documents(ids, rows, block_factors, block_weights, no_vectors, sums[:, :0], totals, known)
        has_vector = rows[ids] >= 0
        known_ids = ids[has_vector]
        documents = np.cumsum(ids == END)[has_vector]
        terms = type(space.rows)((block_factors[known_ids], (documents, rows[known_ids])), (count, len(weights)))
        return [measures.dense(terms @ space.rows), totals, known]

    still_open: list[Array | int] = [0, 0, 0]
    for parts in workspace.local(add_up, tasks()):
        for part, carried in zip(parts, still_open):
            part[0] += carried
        still_open = [part[-1].copy() for part in parts]
        sums, totals, known = (part[:-1] for part in parts)
        if len(known):
            sums /= np.where(totals > 0, totals, 1).astype(np.float32)[:, None]
            if pooling.centre is not None:
                sums[known > 0] -= pooling.centre
            yield Embedded(normalised(sums) if pooling.to_length_1 else sums, known)


def _with_guesses(
    words: list[str],
    guess: Callable[[list[str]], Array],
    full: float,
    rows: Array,
    factors: Array,
    weights: Array,
    vectors: Array,
) -> tuple[Array, Array, Array, Array]:
    """The same four for a table of the block's own, which has a row for each word. An unseen word has `full` weight."""
    unseen = np.flatnonzero(rows[:-1] < 0)
    table = vectors[rows]
    table[unseen] = normalised(guess([words[at] for at in unseen]))
    factors[unseen] = weights[unseen] = full
    own_rows = np.where(table.any(axis=1), np.arange(len(table)), -1)
    own_rows[-1] = -1
    return own_rows, factors, weights, table
