"""k-means, and the choice of k. Importing SciPy's would take longer than all the rest of finding a word's senses."""

from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array

_STARTS = 10
_ROUNDS = 25
_SETTLED = 1e-3  # the share by which a round must lessen the squared error
_SAME = 1e-6  # a squared distance that is only rounding


class Clusters(NamedTuple):
    """Each point's cluster, numbered from the largest down, and the clusters' centres."""

    labels: Array
    centres: Array


def k_means(points: Array, k: int) -> Clusters:
    """The best of several starts by k-means++. They are the same on every run. An empty cluster is dropped."""
    points, random = points.astype(np.float32), np.random.default_rng(0)
    squares = np.vecdot(points, points)

    # All the starts go side by side, as centres[cluster, start], so that each step is one product.
    def distances_to(centres: Array) -> Array:
        """Squared, and without each point's own squared length."""
        products = centres.reshape(-1, points.shape[1]) @ points.T
        return np.vecdot(centres, centres)[..., None] - 2 * products.reshape(*centres.shape[:-1], -1)

    centres = points[random.integers(len(points), size=(1, _STARTS))]
    nearest = np.full((_STARTS, len(points)), np.inf)
    for _ in range(k - 1):
        nearest = np.minimum(nearest, distances_to(centres[-1]) + squares)
        running = np.where(nearest > _SAME, nearest, 0).cumsum(axis=1)
        chosen = np.argmax(running >= random.random((_STARTS, 1)) * running[:, -1:], axis=1)
        centres = np.concatenate([centres, points[chosen][None]])

    errors = np.full(_STARTS, np.inf)
    for _ in range(_ROUNDS):
        distances = distances_to(centres)
        least = distances.min(axis=0)
        before, errors = errors, least.sum(axis=1, dtype=np.float64) + squares.sum()
        if np.all(before - errors <= _SETTLED * errors):
            break
        members = (distances == least).astype(np.float32).reshape(k * _STARTS, -1)
        counts = members.sum(axis=1).reshape(k, -1, 1)
        centres = np.where(counts > 0, (members @ points).reshape(centres.shape) / np.maximum(counts, 1), centres)
    centres = centres[:, errors.argmin()]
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
