"""k-means, and the choice of k."""

import warnings
from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array

_STARTS = 10
_ROUNDS = 25


class Clusters(NamedTuple):
    """Each point's cluster, numbered from the largest down, and the clusters' centres."""

    labels: Array
    centres: Array


def k_means(points: Array, k: int) -> Clusters:
    """The best of several starts by k-means++. They are the same on every run. An empty cluster is dropped."""
    from scipy.cluster.vq import kmeans2

    k = min(k, len(np.unique(points, axis=0)))
    random = np.random.default_rng(0)
    with warnings.catch_warnings(action="ignore"):  # about an empty cluster
        runs = [kmeans2(points, k, _ROUNDS, minit="++", seed=random)[0] for _ in range(_STARTS)]
    centres = min(runs, key=lambda centres: _squared_distances(points, centres).min(axis=1).sum())
    sizes = np.bincount(nearest_centres(points, centres), minlength=k)
    centres = centres[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]
    return Clusters(nearest_centres(points, centres), centres)


def nearest_centres(points: Array, centres: Array) -> Array:
    """The number of each point's nearest centre."""
    return _squared_distances(points, centres).argmin(axis=1)


def silhouette(points: Array, labels: Array) -> float:
    """Rousseeuw's mean silhouette under squared distances, which needs only each cluster's mean and variance."""
    count = int(labels.max()) + 1
    if count < 2:
        return 0.0
    members = [points[labels == cluster] for cluster in range(count)]
    sizes = np.array([len(cluster) for cluster in members])
    variances = np.array([cluster.var(axis=0).sum() for cluster in members])
    to_members = _squared_distances(points, np.array([cluster.mean(axis=0) for cluster in members])) + variances
    everyone = np.arange(len(points))
    within = to_members[everyone, labels] * (sizes / np.maximum(sizes - 1, 1))[labels]  # without the point itself
    to_members[everyone, labels] = np.inf
    between = to_members.min(axis=1)
    widths = (between - within) / np.maximum(np.maximum(between, within), 1e-12)
    return float(np.mean(np.where(sizes[labels] > 1, widths, 0)))


def _squared_distances(points: Array, centres: Array) -> Array:
    lengths = np.einsum("ij,ij->i", points, points)
    return lengths[:, None] - 2 * points @ centres.T + np.einsum("ij,ij->i", centres, centres)
