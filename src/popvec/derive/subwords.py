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

# A word's spelling weighs _LEAST_SHARE + _RARE / (_RARE + frequency) against its contexts' 1.
_LEAST_SHARE, _RARE = 0.25, 100
_ROWS = 2048  # a block of dense work; fixed, so that sums add in one order


def with_subwords(vectors: Vectors, material: Material) -> Vectors:
    """These dense vectors with spelling blended in, if the settings ask for that."""
    if not material.settings.subwords:
        return vectors
    plain, workspace = vectors.rows, material.workspace
    assert vectors.frequencies is not None and not isinstance(plain, SparseRows)
    workspace.next_stage()
    with workspace.progress.stage("Subwords"):
        blended = material.allocate("vectors", plain.shape, np.float32)
        centre = blend_subwords(vectors.words, vectors.frequencies, plain, blended, workspace)
    return replace(vectors, rows=blended, subwords=Subwords(plain, centre))


def blend_subwords(words: list[str], frequencies: Array, plain: Array, out: Array, workspace: Workspace) -> Array:
    """Write each word's unit, centred vector plus its share of its n-grams' unit sum. Gives the centre."""
    grams = (LONGEST_GRAM - SHORTEST_GRAM + 1) * sum(map(len, words))
    slice_bytes = 8 * SLICE * len(words)
    workspace.budget.check_stage(
        max(16 * grams, 8 * grams + slice_bytes),
        f"Subwords for {len(words):,} words",
        f"raise {option('min_count')}, or pass {option('subwords', False)}",
    )
    starts, members = _words_by_gram(words, grams)
    blocks, inverse_lengths = spans(len(words), _ROWS), np.empty((len(words), 1), np.float32)

    def measure(rows: slice) -> Array:
        lengths = np.sqrt(np.einsum("ij,ij->i", plain[rows], plain[rows]))
        inverse_lengths[rows, 0] = 1 / np.where(lengths > 0, lengths, 1)
        total = inverse_lengths[rows, 0] @ plain[rows]
        workspace.release(plain)
        return total.astype(np.float64)

    centre = (sum(workspace.local(measure, ((rows,) for rows in blocks)), np.zeros(())) / len(words)).astype(np.float32)

    def sum_grams(slices: list[slice]) -> None:
        vectors, sums = (aligned_zeros((len(words), SLICE), np.float32) for _ in range(2))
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
    lanes = max(1, min(workspace.threads, len(slices), (workspace.budget.stage - 8 * grams) // slice_bytes))
    workspace.each(sum_grams, [slices[lane::lanes] for lane in range(lanes)])
    workspace.each(blend, blocks)
    return centre


def _words_by_gram(words: list[str], most: int) -> tuple[Array, Array]:
    """Where each n-gram's list starts, and the lists of distinct words."""
    characters = np.frombuffer((BEGIN + (FINISH + BEGIN).join(words) + FINISH).encode("utf-32-le"), np.uint32)
    word_starts = starts_of(np.fromiter(map(len, words), np.int64, len(words)) + 2)
    word_bits, pairs = len(words).bit_length(), np.empty(most, np.uint64)
    pairs = pairs[: kernels.list_grams(characters, word_starts, word_bits, pairs)]
    pairs.sort()
    pairs = pairs[_differs_from_last(pairs)]
    members = pairs.astype(np.uint32) & np.uint32((1 << word_bits) - 1)
    pairs >>= np.uint64(word_bits)
    return np.flatnonzero(np.append(_differs_from_last(pairs), True)), members


def _differs_from_last(values: Array) -> Array:
    return np.append(True, values[1:] != values[:-1])[: len(values)]
