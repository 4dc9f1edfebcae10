"""Blending spelling into the vectors, with no training."""

from dataclasses import replace

import numpy as np

from popvec.base.arrays import Array, aligned_zeros, spans, starts_of
from popvec.base.wording import option
from popvec.base.workspace import Workspace
from popvec.derive import subword_kernels as kernels
from popvec.derive.spelling import BEGIN, FINISH, LONGEST_GRAM, SHORTEST_GRAM
from popvec.derive.subword_kernels import SLICE
from popvec.derive.vectors import Material, SparseRows, Subwords, Vectors

# A word's vector has weight 1, and its spelling _LEAST_SHARE + _RARE / (_RARE + frequency): more for a rare word.
_LEAST_SHARE = 0.25
_RARE = 100
_ROWS = 2048  # a block of dense work; fixed, so that sums add in one order


def with_subwords(vectors: Vectors, material: Material) -> Vectors:
    """These dense vectors with spelling blended in, if the settings ask for that."""
    if not material.settings.subwords:
        return vectors
    plain = vectors.rows
    workspace = material.workspace
    assert vectors.frequencies is not None and not isinstance(plain, SparseRows)
    workspace.next_stage()
    with workspace.progress.stage("Subwords"):
        blended = material.allocate("vectors", plain.shape, np.float32)
        centre = blend_subwords(vectors.words, vectors.frequencies, plain, blended, workspace)
    return replace(vectors, rows=blended, subwords=Subwords(plain, centre))


def blend_subwords(words: list[str], frequencies: Array, plain: Array, out: Array, workspace: Workspace) -> Array:
    """Write to `out` each word's normalised, centred vector plus a share of the normalised sum of its n-grams.

    Returns the centre, which is the mean of the normalised vectors.
    """
    grams = (LONGEST_GRAM - SHORTEST_GRAM + 1) * sum(map(len, words))
    slice_bytes = 8 * SLICE * len(words)
    workspace.budget.check_stage(
        max(16 * grams, 8 * grams + slice_bytes),
        f"Subwords for {len(words):,} words",
        f"raise {option('min_count')}, or pass {option('subwords', False)}",
    )
    starts, members = _words_by_gram(words, grams)
    blocks = spans(len(words), _ROWS)
    inverse_lengths = np.empty((len(words), 1), np.float32)

    def sum_normalised(rows: slice) -> Array:
        """The sum of these rows at length 1. This also fills in their `inverse_lengths`."""
        lengths = np.sqrt(np.einsum("ij,ij->i", plain[rows], plain[rows]))
        inverse_lengths[rows, 0] = 1 / np.where(lengths > 0, lengths, 1)
        total = inverse_lengths[rows, 0] @ plain[rows]
        workspace.release(plain)
        return total.astype(np.float64)

    block_sums = workspace.local(sum_normalised, ((rows,) for rows in blocks))
    centre = (sum(block_sums, np.zeros(())) / len(words)).astype(np.float32)

    def sum_grams(slices: list[slice]) -> None:
        vectors = aligned_zeros((len(words), SLICE), np.float32)
        sums = aligned_zeros((len(words), SLICE), np.float32)
        for columns in slices:
            width = columns.stop - columns.start
            for rows in blocks:
                kernels.centre_slice(plain[rows], columns.start, inverse_lengths[rows], centre, vectors[rows])
                workspace.release(plain)
            sums[:] = 0
            kernels.add_gram_vectors(starts, members, vectors.ravel(), np.zeros(SLICE, np.float32), sums.ravel())
            for rows in blocks:
                out[rows, columns] = sums[rows, :width]
                workspace.release(out)

    def blend(rows: slice) -> None:
        share = (_LEAST_SHARE + _RARE / (_RARE + frequencies[rows, None])).astype(np.float32)
        lengths = np.sqrt(np.einsum("ij,ij->i", out[rows], out[rows]))[:, None]
        kernels.blend(plain[rows], inverse_lengths[rows], centre, share / np.where(lengths > 0, lengths, 1), out[rows])
        workspace.release(plain, out)

    slices = spans(plain.shape[1], SLICE)
    slices_that_fit = (workspace.budget.stage - 8 * grams) // slice_bytes
    lanes = max(1, min(workspace.threads, len(slices), slices_that_fit))
    workspace.each(sum_grams, [slices[lane::lanes] for lane in range(lanes)])
    workspace.each(blend, blocks)
    return centre


def _words_by_gram(words: list[str], most: int) -> tuple[Array, Array]:
    """An inverted index: where each n-gram's list starts, and the lists of the distinct words that contain it."""
    characters = np.frombuffer((BEGIN + (FINISH + BEGIN).join(words) + FINISH).encode("utf-32-le"), np.uint32)
    word_starts = starts_of(np.fromiter(map(len, words), np.int64, len(words)) + 2)
    word_bits = len(words).bit_length()
    pairs = np.empty(most, np.uint64)
    count = kernels.list_grams(characters, word_starts, word_bits, pairs)
    pairs = pairs[:count]
    pairs.sort()
    pairs = pairs[_differs_from_previous(pairs)]
    members = pairs.astype(np.uint32) & np.uint32((1 << word_bits) - 1)
    pairs >>= np.uint64(word_bits)
    return np.flatnonzero(np.append(_differs_from_previous(pairs), True)), members


def _differs_from_previous(values: Array) -> Array:
    return np.append(True, values[1:] != values[:-1])[: len(values)]
