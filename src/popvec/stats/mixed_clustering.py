"""Spherical k-means (Dhillon and Modha 2001) for points that have a sparse part and a dense one.

k-means from random starts settles far from its best when clusters hang on single words. So the points first go into
several times too many clusters, which are then merged by Ward's criterion, and k-means goes on from there.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from popvec.runtime.arrays import Array

_TOO_MANY = 4  # times the clusters that are wanted
_LEAST_FINE_CLUSTERS, _ENOUGH_FINE_CLUSTERS = 32, 320
_FINE_ROUNDS, _ROUNDS = 4, 15
_SETTLED = 0.003  # the share of the points that may still move


class Centres(NamedTuple):
    """The sum of each cluster's points, as a column of each part."""

    of_sparse: Array
    of_dense: Array

    @property
    def lengths(self) -> Array:
        """Of each sum."""
        return np.sqrt(sum(np.einsum("ij,ij->j", part, part) for part in self))

    def take(self, clusters: Array) -> "Centres":
        """Some of them."""
        return Centres(*(np.ascontiguousarray(part[:, clusters]) for part in self))


class Points(NamedTuple):
    """The two parts of a point have length 1 together."""

    sparse_part: sparse.csr_array
    dense_part: Array

    @property
    def size(self) -> int:
        """How many there are."""
        return len(self.dense_part)

    def take(self, chosen: Array) -> "Points":
        """Some of them."""
        return Points(self.sparse_part[chosen], self.dense_part[chosen])

    def centres(self, labels: Array) -> Centres:
        """Of the clusters with these labels."""
        members = sparse.csr_array((np.ones(self.size, np.float32), (labels, np.arange(self.size))))
        of_sparse = (members @ self.sparse_part).T.toarray(order="C")
        return Centres(of_sparse, np.ascontiguousarray((members @ self.dense_part).T))

    def cosines(self, centres: Centres) -> Array:
        """A row for each point, and a column for each centre."""
        products = self.sparse_part @ centres.of_sparse + self.dense_part @ centres.of_dense
        products /= np.maximum(centres.lengths, 1e-12)
        return products

    def cosines_to_the_others(self, labels: Array) -> Array:
        """Each point's cosine to the sum of the rest of its cluster."""
        centres = self.centres(labels)
        lengths = centres.lengths[labels]
        products = self.cosines(centres)[np.arange(self.size), labels] * lengths
        squares = self.sparse_part.power(2).sum(axis=1) + np.vecdot(self.dense_part, self.dense_part)
        return (products - squares) / np.sqrt(np.maximum(lengths**2 - 2 * products + squares, 1e-4))


def cluster(points: Points, k: int, seed: int = 0) -> Array:
    """Each point's cluster, of `k` or fewer if the points do not differ enough. It is the same on every run."""
    fine = min(max(_TOO_MANY * k, _LEAST_FINE_CLUSTERS), max(2 * k, _ENOUGH_FINE_CLUSTERS), points.size)
    seeds = points.take(np.random.default_rng(seed).choice(points.size, fine, replace=False))
    labels = refined(points, points.cosines(seeds.centres(np.arange(fine))).argmax(axis=1), _FINE_ROUNDS)
    return refined(points, _merged_by_ward(points.centres(labels), k)[0][labels])


def refined(points: Points, labels: Array, rounds: int = _ROUNDS) -> Array:
    """After Lloyd's rounds. The clusters are numbered without gaps."""
    for _ in range(rounds):
        before = np.unique(labels, return_inverse=True)[1]
        labels = points.cosines(points.centres(before)).argmax(axis=1)
        if np.mean(labels != before) <= _SETTLED:
            break
    return np.unique(labels, return_inverse=True)[1]


def _merged_by_ward(centres: Centres, k: int) -> tuple[Array, Array]:
    """Each cluster's new label, and each merger's loss: by how much it lessens the points' cosines to their centres."""
    products = np.add(*(part.T @ part for part in centres), dtype=np.float64)
    labels, is_left = np.arange(len(products)), np.ones(len(products), np.bool_)

    def losses_with(one: int) -> Array:
        squares = products.diagonal()
        losses = np.sqrt(squares[one]) + np.sqrt(squares) - np.sqrt(np.abs(squares[one] + squares + 2 * products[one]))
        return np.where(is_left & (np.arange(len(losses)) != one), losses, np.inf)

    losses = np.array([losses_with(one) for one in range(len(products))])
    paid = np.zeros(max(len(products) - k, 0))
    for step in range(len(paid)):
        kept, merged = divmod(int(losses.argmin()), len(losses))
        paid[step] = losses[kept, merged]
        products[kept] += products[merged]
        products[:, kept] += products[:, merged]
        labels[labels == merged], is_left[merged] = kept, False
        losses[merged] = losses[:, merged] = np.inf
        losses[kept] = losses[:, kept] = losses_with(kept)
    return labels, paid


def merged_up_to_a_jump(points: Points, labels: Array, jump: float) -> Array:
    """By Ward's criterion, until a merger would lose `jump` times what the last did. If none would, not at all."""
    centres = points.centres(labels)
    _, losses = _merged_by_ward(centres, 1)
    jumps = np.flatnonzero(losses[1:] >= jump * np.maximum.accumulate(np.maximum(losses[:-1], 1e-3)))
    if not len(jumps):
        return labels
    return refined(points, _merged_by_ward(centres, len(losses) - int(jumps[0]))[0][labels])


def with_alike_merged(points: Array, labels: Array, alike: float) -> Array:
    """Two clusters are one if their points' mean product across the two is `alike` times that within them."""
    labels = labels.copy()
    while labels.max():
        sizes, count = np.bincount(labels), int(labels.max()) + 1
        sums = (labels == np.arange(count)[:, None]).astype(np.float32) @ points
        with_themselves = np.bincount(labels, np.vecdot(points, points))
        within = (np.vecdot(sums, sums) - with_themselves) / np.maximum(sizes * (sizes - 1), 1)
        across = sums @ sums.T / np.outer(sizes, sizes)
        likeness = np.triu(across / np.sqrt(np.maximum(np.outer(within, within), 1e-6)), 1)
        kept, merged = divmod(int(likeness.argmax()), count)
        if likeness[kept, merged] < alike:
            break
        labels = np.where(labels == merged, kept, labels - (labels > merged))
    return labels


def best_jaccards(labels: Array, others: Array, count: int = 0) -> Array:
    """For each cluster of `labels`, its greatest overlap with one of `others`, as a share of their union.

    There are at least `count` of them, and one without points has no overlap.
    """
    shape = max(count, int(labels.max()) + 1), int(others.max()) + 1
    shared = np.bincount(labels * shape[1] + others, minlength=shape[0] * shape[1]).reshape(shape)
    return np.max(shared / np.maximum(shared.sum(axis=1)[:, None] + shared.sum(axis=0) - shared, 1), axis=1)
