"""Taking a share of each word's cluster out of its vector (after Hara et al. 2015, localized centering).

Words of one kind, such as surnames or plants, crowd together, so that any two of them seem closely related. Subtracting
what they have in common spreads them out, and makes cosines comparable from one region to another.
"""

from collections.abc import Callable

import numpy as np

from popvec.derive.subword_kernels import add_to_clusters
from popvec.runtime.arrays import Array, normalised, spans
from popvec.runtime.workspace import Workspace

# These are tuned on MEN's development pairs, the other similarity sets and the analogies.
_CLUSTERED_WORDS = 20_000
_CLUSTERS_FOR_A_DIMENSION = 2 / 3
_LEAST_WORDS_IN_A_CLUSTER = 50  # on average
_ROUNDS = 4
_TEMPERATURE = 0.1  # in cosines: a word belongs in part to any cluster that is about so much farther than its nearest
_ROWS = 2048  # a block of dense work; fixed, so that sums add in one order


def centre_locally(
    vectors: Array,
    share: float,
    leading: int,
    workspace: Workspace,
    on_done: Callable[[Array, int], None] = lambda *_: None,
) -> None:
    """Change the vectors in place. They are by falling frequency, and are clustered by their `leading` dimensions.

    `on_done` hears now and then how many of the first are final.
    """
    leading = min(leading, vectors.shape[1])
    centres = _cluster_centres(vectors[:_CLUSTERED_WORDS], leading, workspace)
    directions = normalised(centres).T[:leading] / np.float32(_TEMPERATURE)

    def centre(rows: slice) -> int:
        block = normalised(vectors[rows])
        memberships = np.exp(block[:, :leading] @ directions)
        memberships *= share / memberships.sum(axis=1, keepdims=True)
        np.subtract(block, memberships @ centres, out=vectors[rows])
        workspace.release(vectors)
        return rows.stop

    for done in workspace.local(centre, zip(spans(len(vectors), _ROWS))):
        on_done(vectors, done)


def _cluster_centres(vectors: Array, leading: int, workspace: Workspace) -> Array:
    """A few rounds of spherical k-means, from words that are spread evenly over the ranks."""
    points, blocks = np.empty_like(vectors), spans(len(vectors), _ROWS)

    def normalise(rows: slice) -> None:
        points[rows] = normalised(vectors[rows])

    def sums_and_sizes(rows: slice, directions: Array, width: int) -> Array:
        nearest = (points[rows, :leading] @ directions).argmax(axis=1)
        totals = np.zeros((directions.shape[1], width + 1), np.float32)
        add_to_clusters(points[rows], nearest, totals)
        return totals

    workspace.each(normalise, blocks)
    clusters = _CLUSTERS_FOR_A_DIMENSION * points.shape[1]
    centres = points[:: max(_LEAST_WORDS_IN_A_CLUSTER, round(len(points) / clusters))]
    for rounds_left in reversed(range(_ROUNDS)):
        directions, width = normalised(centres[:, :leading]).T, leading if rounds_left else points.shape[1]
        totals = np.sum(list(workspace.local(sums_and_sizes, ((rows, directions, width) for rows in blocks))), axis=0)
        centres = totals[:, :-1] / np.maximum(totals[:, -1:], 1)
    return centres
