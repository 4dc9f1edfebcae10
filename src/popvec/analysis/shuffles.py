"""Dealing whole units to periods at random, and judging many words against those deals at once."""

from typing import NamedTuple

import numpy as np

from popvec.analysis.findings import SIGNIFICANCE
from popvec.analysis.use_kernels import GROUP
from popvec.base.arrays import Array
from popvec.base.memory import check_fits


def deal(units: Array, periods: Array, labellings: int) -> tuple[Array, Array]:
    """Each record's cell, and the cells' periods in each labelling, GROUP labellings to a word.

    Units that span equally many periods trade their sets of periods, and a unit's own cells trade places.
    So units with one period each are simply shuffled, and authors who write on both sides swap sides.
    """
    span = int(periods.max()) + 1
    keys, cell_of = np.unique(units * span + periods, return_inverse=True)
    true, sizes = (keys % span).astype(np.uint8), np.bincount(keys // span)
    check_fits(len(keys) * labellings, f"Shuffles of {len(keys):,} units", "Lower --shuffles, or name a --unit.")
    alike = [np.flatnonzero(sizes[keys // span] == size).reshape(-1, size) for size in np.unique(sizes)]
    labels, random = np.empty((labellings // GROUP, len(keys), GROUP), np.uint8), np.random.default_rng(0)
    for cells in alike:
        own = true[cells]
        for group in range(len(labels)):
            dealt = np.stack([np.take(own, random.permutation(len(own)), axis=0) for _ in range(GROUP)], axis=2)
            labels[group, cells] = random.permuted(dealt, axis=1) if cells.shape[1] > 1 else dealt
    labels[0, :, 0] = true
    return cell_of, labels.view(np.uint64)[:, :, 0]


class Verdict(NamedTuple):
    p: Array
    p_adjusted: Array  # for all the words at once
    by_chance: Array  # the share of each word's distance that it needs to be significant
    least_p: float  # that any word could have reached


def judge(ratios: Array) -> Verdict:
    """`ratios` has a row for each word, with the true labelling first (Westfall and Young's maxT)."""
    slack = 1e-3  # the same labelling, mirrored, sums in another order
    roots = np.cbrt(ratios)  # near enough to normal, for a sum of squares, that all words' tails are alike
    as_large = roots >= roots[:, :1] - slack / 10
    # The true labelling is standardised with the others, so that under the null all are exchangeable.
    centre, spread = roots.mean(axis=1), roots.std(axis=1) + slack * 10
    standard = (roots - centre[:, None]) / spread[:, None]
    largest = np.sort(standard.max(axis=0))
    p_adjusted = 1 - np.searchsorted(largest, standard[:, 0] - slack) / len(largest)
    needed = largest[-1 - int(SIGNIFICANCE * len(largest))] + slack
    # A large change swells its own spread, which would hide its size.
    among_shuffles = roots[:, 1:].mean(axis=1) + needed * roots[:, 1:].std(axis=1)
    seldom = np.where(standard[:, 0] > needed, among_shuffles, centre + needed * spread)
    same = np.all(np.abs(roots - roots[:, :1]) < slack, axis=0)
    p = as_large.mean(axis=1)
    return Verdict(p, np.maximum(p, p_adjusted).round(12), (seldom / np.maximum(roots[:, 0], 1e-6)) ** 1.5, same.mean())
