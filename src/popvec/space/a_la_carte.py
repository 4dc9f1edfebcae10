"""A vector for a word from the words around its uses (after Khodak et al. 2018).

À la carte embedding multiplies the sum of the contexts' vectors by a matrix, which is usually fitted on the text that
the vectors came from. That text is seldom at hand. Most of what the matrix does is to play down the directions in which
all contexts vary, so the inverse square root of their covariance serves as well, and needs only the vectors.
"""

import numpy as np

from popvec.runtime.arrays import Array, normalised

REACH = 30  # tokens on each side of a use
_HALF_WEIGHT = 1e-3  # SIF: a context of this relative frequency gets half weight
_MEASURED_WORDS = 50_000
_SHRINKAGE = 0.1  # of the mean variance, added in every direction, since few words give a poor covariance
_ZIPF_FIRST = 10**7


def known_or_zipf(frequencies: Array | None, words: int) -> Array:
    """Another tool's file has no frequencies, so Zipf's law estimates them from the order of its words."""
    if frequencies is not None:
        return frequencies
    return np.maximum(_ZIPF_FIRST // np.arange(1, words + 1), 1)


class ALaCarte:
    """`vectors` are those of the possible contexts, commonest first."""

    def __init__(self, vectors: Array, frequencies: Array) -> None:
        self._vectors = vectors
        shares = frequencies / frequencies.sum()
        self._weights = (_HALF_WEIGHT / (_HALF_WEIGHT + shares)).astype(np.float32)
        common = vectors[:_MEASURED_WORDS]
        masses = (shares * self._weights)[: len(common)].astype(np.float32)
        masses /= masses.sum()
        self.length = float(np.median(np.linalg.norm(common, axis=1)))  # of a usual vector
        self.centre = masses @ normalised(common)
        centred = normalised(common) - self.centre
        variances, axes = np.linalg.eigh((centred.T * masses) @ centred)
        scales = (np.maximum(variances, 0) + _SHRINKAGE * variances.mean() + 1e-12) ** -0.5
        self._transform = (axes * scales) @ axes.T

    def contexts(self, rows: Array) -> Array:
        """What each of these words adds to the sum of a use's contexts."""
        return (normalised(self._vectors[rows]) - self.centre) * self._weights[rows, None]

    def of_uses(self, windows: Array) -> Array:
        """A word's vector, from a row for each use: the rows of the REACH tokens on each side, negative for none.

        A context counts by the root of the sum of its nearness, 1 / distance. Without the root, a name that one text
        keeps repeating beside the word would decide. Zeros if there is no context.
        """
        distances = np.arange(1, REACH + 1)
        nearness = np.broadcast_to(1 / np.concatenate([distances[::-1], distances]), windows.shape)
        rows, places = np.unique(windows[windows >= 0], return_inverse=True)
        weights = np.sqrt(np.bincount(places, nearness[windows >= 0])).astype(np.float32)
        return self.length * self.directions(weights @ self.contexts(rows))

    def directions(self, sums: Array) -> Array:
        """From sums of contexts, vectors of length 1."""
        return normalised(sums @ self._transform)
