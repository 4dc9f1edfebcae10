"""Taking a share of each word's cluster out of its vector (after Hara et al. 2015, localized centering).

Words of one kind, such as surnames or plants, crowd together, so that any two of them seem closely related. Subtracting
what they have in common spreads them out, and makes cosines comparable from one region to another.
"""

import numpy as np

from popvec.runtime.arrays import Array, normalised, spans
from popvec.runtime.workspace import Workspace

# These are tuned on MEN's development pairs, the other similarity sets and the analogies.
_CLUSTERED_WORDS = 20_000
_CLUSTERS_FOR_A_DIMENSION = 2 / 3
_LEAST_WORDS_IN_A_CLUSTER = 50  # on average
_ROUNDS = 4
_TEMPERATURE = 0.1  # in cosines: a word belongs in part to any cluster that is about so much farther than its nearest
_ROWS = 2048  # a block of dense work; fixed, so that sums add in one order


def centre_locally(vectors: Array, share: float, workspace: Workspace) -> None:
    """Change the vectors in place. They are by falling frequency."""
    centres = _cluster_centres(normalised(vectors[:_CLUSTERED_WORDS]), workspace)
    directions = normalised(centres).T

    def centre(rows: slice) -> None:
        block = normalised(vectors[rows])
        memberships = np.exp(block @ directions / _TEMPERATURE)
        memberships /= memberships.sum(axis=1, keepdims=True)
        vectors[rows] = block - share * (memberships @ centres)
        workspace.release(vectors)

    workspace.each(centre, spans(len(vectors), _ROWS))


def _cluster_centres(points: Array, workspace: Workspace) -> Array:
    """A few rounds of spherical k-means, from words that are spread evenly over the ranks."""
    clusters = _CLUSTERS_FOR_A_DIMENSION * points.shape[1]
    centres = points[:: max(_LEAST_WORDS_IN_A_CLUSTER, round(len(points) / clusters))]

    def sums_and_sizes(rows: slice, directions: Array) -> Array:
        nearest = (points[rows] @ directions).argmax(axis=1)
        is_member = (nearest == np.arange(directions.shape[1])[:, None]).astype(np.float32)
        return np.column_stack([is_member @ points[rows], is_member.sum(axis=1)])

    for _ in range(_ROUNDS):
        directions = normalised(centres).T
        tasks = [(rows, directions) for rows in spans(len(points), _ROWS)]
        totals = np.sum(list(workspace.local(sums_and_sizes, tasks)), axis=0)
        centres = totals[:, :-1] / np.maximum(totals[:, -1:], 1)
    return centres
