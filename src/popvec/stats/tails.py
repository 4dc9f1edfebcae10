"""The tail of a sum of squares, from its values under a few hundred shuffles of the labels."""

from collections.abc import Sequence

import numpy as np

from popvec.runtime.arrays import Array
from popvec.stats.distributions import normal_deviate
from popvec.stats.verdicts import allowing_for_crossed_units

_LEAST_SPREAD = 1e-2
_TIE = 1e-3  # a labelling and its mirror image give one statistic, but sum it in another order
_BAND = 1000  # hypotheses that pool their shuffles
_LEAST_FITTED, _FITTED_SHARE = 20, 2e-4  # how many of a pool's largest values the curve is fitted to


def tail_deviates(statistics: Array, sizes: Array | None = None) -> Array:
    """`statistics` has a row for each hypothesis and a column for each labelling, the true one first.

    Cube roots are nearly normal (Wilson and Hilferty 1931), so each row is standardised on that scale. Rows with like
    `sizes` have like tails, and are judged against all their shuffles together. Beyond the largest of those, the tail
    goes on as they show it to fall, so the number of shuffles sets no floor under p.
    """
    roots = np.cbrt(statistics)
    # The true labelling is standardised with the others, so that under the null hypothesis all are exchangeable.
    standardised = (roots - roots.mean(axis=1, keepdims=True)) / (roots.std(axis=1, keepdims=True) + _LEAST_SPREAD)
    order = np.arange(len(roots)) if sizes is None else np.argsort(sizes, kind="stable")
    p = np.empty(len(roots))
    for band in np.array_split(order, max(1, len(order) // _BAND)):
        p[band] = _pooled_p(standardised[band, 0], np.sort(standardised[band, 1:], axis=None))
    return normal_deviate(p)


def crossed_tail_deviates(statistics: Sequence[Array], sizes: Array | None = None) -> Array:
    """From the statistics under each of a design's `unit_sets`, each of which allows for a part of the variance."""
    if len(statistics) == 1:
        return tail_deviates(statistics[0], sizes)
    by_chance = [np.maximum(own[:, 1:].mean(axis=1), 1e-12) for own in statistics]
    ratios = allowing_for_crossed_units([own[:, 0] / usual for own, usual in zip(statistics, by_chance)])
    allowed = (np.column_stack([ratios * usual, own[:, 1:]]) for own, usual in zip(statistics, by_chance))
    return np.min([tail_deviates(own, sizes) for own in allowed], axis=0)


def _pooled_p(observed: Array, null: Array) -> Array:
    as_large = len(null) - np.searchsorted(null, observed - np.float32(_TIE))
    fitted = min(max(_LEAST_FITTED, int(_FITTED_SHARE * len(null))), len(null) // 4)
    # Half a normal deviate's square has an exponential tail of scale 1. A heavier tail has a larger scale.
    largest = np.maximum(null[-fitted - 1 :], 0).astype(np.float64) ** 2 / 2
    scale = max(1.0, float(np.mean(largest[1:] - largest[0])))
    beyond = np.maximum(np.maximum(observed, 0).astype(np.float64) ** 2 / 2 - largest[0], 0)
    on_the_curve = np.maximum((1 + fitted) * np.exp(-beyond / scale), as_large)
    return np.where(as_large < fitted, on_the_curve, 1 + as_large) / (1 + len(null))
