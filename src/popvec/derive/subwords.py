"""Blending spelling into the vectors, with no training.

Each character n-gram gets a vector from the words that contain it, and each word takes a share of its n-grams' sum.
As the mean of its words, an n-gram is credited with all of their meaning. By ridge regression it gets only what it
adds to their other n-grams, so that -ed stands for the past tense and little else.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from popvec.derive import subword_kernels as kernels
from popvec.derive.local_centring import centre_locally
from popvec.derive.spelling import BEGIN, FINISH, LONGEST_GRAM, SHORTEST_GRAM
from popvec.derive.subword_kernels import SLICE
from popvec.derive.vectors import Material, SparseRows, Subwords, Vectors
from popvec.options.settings import Settings
from popvec.options.wording import option
from popvec.runtime.arrays import Array, aligned_zeros, spans, starts_of
from popvec.runtime.workspace import Workspace

_RARE = 100  # a word of this frequency counts as half rare, and a rare word takes more of its spelling
_LEAST_LEADING = 100  # dimensions by which words are clustered for centring
_ROWS = 2048  # a block of dense work; fixed, so that sums add in one order

# The regression's constants are tuned on MEN's development pairs, the other similarity sets and the analogies.
_PENALTY = 30.0  # in words of full weight
_STEP = 0.7  # a full step would let the n-grams that come first take too much
_RIDGE_SHARE = 1.15  # of spelling, from the second recipe on
_HALF_WEIGHT = 30  # a word of this frequency has half weight, since its own vector is less certain


class Grams(NamedTuple):
    """The words of n-gram g are members[starts[g] : starts[g + 1]]. N-grams are in the order of their hashes."""

    starts: Array
    members: Array


def most_grams(words: list[str], shortest: int) -> int:
    """An upper bound on the number of n-grams in all these words."""
    return (LONGEST_GRAM - shortest + 1) * sum(map(len, words))


def index_grams(words: list[str], shortest: int, least_words: int) -> Grams:
    """The n-grams of `shortest` characters or more that at least `least_words` of the words share."""
    characters = np.frombuffer((BEGIN + (FINISH + BEGIN).join(words) + FINISH).encode("utf-32-le"), np.uint32)
    word_starts = starts_of(np.fromiter(map(len, words), np.int64, len(words)) + 2)
    word_bits = len(words).bit_length()
    pairs = np.empty(most_grams(words, shortest), np.uint64)
    pairs = pairs[: kernels.list_grams(characters, word_starts, shortest, word_bits, pairs)]
    pairs.sort()
    starts = np.zeros(len(pairs) // least_words + 1, np.int64)
    members = np.empty(len(pairs), np.uint32)
    count = kernels.group_grams(pairs, word_bits, least_words, starts, members)
    return Grams(starts[: count + 1], members[: starts[count]])


class _Centred(NamedTuple):
    """The plain vectors, with what takes them to length 1 and then to a mean of zero."""

    plain: Array
    inverse_lengths: Array
    centre: Array


def with_subwords(vectors: Vectors, material: Material) -> Vectors:
    """These dense vectors with spelling blended in, if the settings ask for that."""
    settings, workspace = material.settings, material.workspace
    if not settings.subwords:
        return vectors
    plain = vectors.rows
    assert vectors.frequencies is not None and not isinstance(plain, SparseRows)
    material.settled(plain, len(plain))
    spelling = _spelling_of(settings)
    workspace.next_stage()
    with workspace.progress.stage("Subwords"):
        pairs = most_grams(vectors.words, spelling.shortest_gram)
        workspace.budget.check_stage(
            max(16 * pairs, 8 * pairs + _slice_bytes(plain)),
            f"Subwords for {len(plain):,} words",
            f"raise {option('min_count')}, or pass {option('subwords', False)}",
        )
        blended = material.allocate("vectors", plain.shape, np.float32)
        # Indexing takes one thread, so the others measure the vectors meanwhile.
        indexing = workspace.start(index_grams, vectors.words, spelling.shortest_gram, spelling.least_words)
        centred = _centred(plain, workspace)
        shares = spelling.share + spelling.more_if_rare * _RARE / (_RARE + vectors.frequencies)
        spelling.blend(indexing.result(), centred, vectors.frequencies, shares.astype(np.float32), blended, workspace)
    if spelling.local_centring:
        with workspace.progress.stage("Centring"):
            leading = vectors.dim if settings.recipe == 1 else max(_LEAST_LEADING, vectors.dim // 2)
            centre_locally(blended, spelling.local_centring, leading, workspace, material.settled)
    return replace(vectors, rows=blended, subwords=Subwords(plain, centred.centre))


def _centred(plain: Array, workspace: Workspace) -> _Centred:
    inverse_lengths = np.empty((len(plain), 1), np.float32)

    def sum_normalised(rows: slice) -> Array:
        """The sum of these rows at length 1. This also fills in their `inverse_lengths`."""
        lengths = np.sqrt(np.einsum("ij,ij->i", plain[rows], plain[rows]))
        inverse_lengths[rows, 0] = 1 / np.where(lengths > 0, lengths, 1)
        total = inverse_lengths[rows, 0] @ plain[rows]
        workspace.release(plain)
        return total.astype(np.float64)

    block_sums = workspace.local(sum_normalised, ((rows,) for rows in spans(len(plain), _ROWS)))
    return _Centred(plain, inverse_lengths, (sum(block_sums, np.zeros(())) / len(plain)).astype(np.float32))


def _blend_by_ridge(
    grams: Grams, centred: _Centred, frequencies: Array, shares: Array, out: Array, workspace: Workspace
) -> None:
    """One sweep of coordinate descent on Σ weight · |word - Σ its n-grams|² + penalty · Σ |n-gram|².

    It takes one pass over the index, as the means do, and needs to keep only the words' residuals.
    """
    plain, inverse_lengths, centre = centred
    weights = (frequencies / (frequencies + _HALF_WEIGHT)).astype(np.float32)
    gram_weights = np.add.reduceat(weights[grams.members], grams.starts[:-1])
    steps = (_STEP / (gram_weights + _PENALTY)).astype(np.float32)

    def fit(first_column: int, residuals: Array) -> None:
        kernels.subtract_gram_vectors(*grams, weights, steps, np.zeros(SLICE, np.float32), residuals.ravel())
        for rows in spans(len(plain), _ROWS):
            kernels.blend_fitted(
                plain[rows], first_column, inverse_lengths[rows], centre, shares[rows], residuals[rows], out[rows]
            )
            workspace.release(plain, out)

    _each_slice(fit, grams, centred, workspace)


def _blend_by_means(grams: Grams, centred: _Centred, _: Array, shares: Array, out: Array, workspace: Workspace) -> None:
    """Each word gets a share of the sum of its n-grams' means, at length 1."""
    plain, inverse_lengths, centre = centred
    blocks = spans(len(plain), _ROWS)

    def sum_grams(first_column: int, vectors: Array) -> None:
        sums = aligned_zeros(vectors.shape, np.float32)
        kernels.add_gram_vectors(*grams, vectors.ravel(), np.zeros(SLICE, np.float32), sums.ravel())
        for rows in blocks:
            out[rows, first_column : first_column + SLICE] = sums[rows, : len(centre) - first_column]
            workspace.release(out)

    def blend(rows: slice) -> None:
        lengths = np.sqrt(np.einsum("ij,ij->i", out[rows], out[rows]))[:, None]
        factors = shares[rows, None] / np.where(lengths > 0, lengths, 1)
        kernels.blend(plain[rows], inverse_lengths[rows], centre, factors, out[rows])
        workspace.release(plain, out)

    _each_slice(sum_grams, grams, centred, workspace)
    workspace.each(blend, blocks)


def _each_slice(work: Callable[[int, Array], None], grams: Grams, centred: _Centred, workspace: Workspace) -> None:
    """Call `work` with each SLICE columns of the centred vectors, and the number of the first."""
    plain, inverse_lengths, centre = centred

    def work_on(first_columns: range) -> None:
        vectors = aligned_zeros((len(plain), SLICE), np.float32)
        for first in first_columns:
            for rows in spans(len(plain), _ROWS):
                kernels.centre_slice(plain[rows], first, inverse_lengths[rows], centre, vectors[rows])
                workspace.release(plain)
            work(first, vectors)

    slices = range(0, plain.shape[1], SLICE)
    slices_that_fit = (workspace.budget.stage - 8 * len(grams.members)) // _slice_bytes(plain)
    lanes = max(1, min(workspace.threads, len(slices), slices_that_fit))
    workspace.each(work_on, [slices[lane::lanes] for lane in range(lanes)])


def _slice_bytes(plain: Array) -> int:
    return 8 * SLICE * len(plain)


class _Spelling(NamedTuple):
    shortest_gram: int
    least_words: int  # that must share an n-gram
    blend: Callable[[Grams, _Centred, Array, Array, Array, Workspace], None]
    share: float  # of spelling in a common word, beside its own vector's 1
    more_if_rare: float
    local_centring: float


_SPELLINGS = {
    "ridge": _Spelling(3, 3, _blend_by_ridge, share=0.9, more_if_rare=3, local_centring=0.3),
    "mean": _Spelling(SHORTEST_GRAM, 1, _blend_by_means, share=0.25, more_if_rare=1, local_centring=0),
}


def _spelling_of(settings: Settings) -> _Spelling:
    spelling = _SPELLINGS[settings.spelling]
    if settings.spelling == "ridge" and settings.recipe > 1:
        spelling = spelling._replace(share=_RIDGE_SHARE)
    if settings.spelling_share is not None:
        spelling = spelling._replace(share=settings.spelling_share)
    if settings.local_centring is not None:
        spelling = spelling._replace(local_centring=settings.local_centring)
    return spelling
