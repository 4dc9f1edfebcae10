"""How strongly things go together: two lists of numbers by their ranks, and two words by how often they meet."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from popvec.runtime.arrays import Array, spans
from popvec.stats.distributions import student_p


class Correlation(NamedTuple):
    """Spearman's rho, its two-sided p by Student's approximation, and the number of pairs. NaN where undefined."""

    rho: float
    p: float
    pairs: int


def spearman(first: Array, second: Array) -> Correlation:
    """Of the pairs in which both values are finite."""
    both = np.isfinite(first + second)
    pairs = int(both.sum())
    if pairs < 3:
        return Correlation(np.nan, np.nan, pairs)
    (rho,) = spearman_in_samples(first[both], second[both], np.arange(pairs)[None])
    t = rho * np.sqrt((pairs - 2) / max(1 - rho**2, 1e-300))
    return Correlation(float(rho), student_p(float(t), pairs - 2), pairs)


def spearman_in_samples(first: Array, second: Array, samples: Array) -> Array:
    """Spearman's rho in each row of sampled indexes, or NaN where one side is constant."""
    first, second = _centred_ranks(first, samples), _centred_ranks(second, samples)
    spread = np.sqrt((first**2).sum(axis=1) * (second**2).sum(axis=1))
    return (first * second).sum(axis=1) / np.where(spread > 0, spread, np.nan)


def _centred_ranks(values: Array, samples: Array) -> Array:
    """Ties share their mean rank. The values are sorted once; each sample then needs only a count."""
    _, levels = np.unique(values, return_inverse=True)
    places = levels[samples] + np.arange(len(samples))[:, None] * len(values)
    times = np.bincount(places.ravel(), minlength=len(samples) * len(values)).reshape(len(samples), -1)
    mean_ranks = times.cumsum(axis=1) - times / 2
    return mean_ranks.ravel()[places] - samples.shape[1] / 2


class Peers:
    """A reference sample, in which any size has as its peers the `count` items that are nearest to it in rank."""

    def __init__(self, sizes: Array, count: int) -> None:
        self._order = np.argsort(sizes, kind="stable")
        self._sizes = sizes[self._order]
        self._count = min(count, len(sizes))

    def quantiles(self, reference: Array, sizes: Array, share: float) -> Array:
        """For each size, the value under which this share of its peers' lie. `reference` has one for each item."""
        windows, place = sliding_window_view(reference[self._order], self._count), round(share * (self._count - 1))
        firsts = self._firsts(sizes)
        return np.concatenate(
            [np.partition(windows[firsts[span]], place)[:, place] for span in spans(len(sizes), 4096)]
        )

    def percentiles(self, reference: Array, sizes: Array, values: Array) -> Array:
        """For each size and value, the percentage of its peers whose value is lower. A tie counts half."""
        windows = sliding_window_view(reference[self._order], self._count)
        firsts = self._firsts(sizes)
        percentiles = np.empty(len(sizes))
        for span in spans(len(sizes), 4096):
            percentiles[span] = 50 + 50 * np.sign(values[span, None] - windows[firsts[span]]).mean(axis=1)
        return percentiles

    def _firsts(self, sizes: Array) -> Array:
        ranks = (np.searchsorted(self._sizes, sizes, "left") + np.searchsorted(self._sizes, sizes, "right")) // 2
        return np.clip(ranks - self._count // 2, 0, len(self._sizes) - self._count)


def log_dice(together: Array, first: Array | float, second: Array) -> Array:
    """14 + log2(2 · together / (first + second)) (Rychlý 2008). It does not grow with the size of the corpus."""
    with np.errstate(divide="ignore"):
        return 14 + np.log2(2 * together / (first + second))


def log_likelihood(together: Array, in_windows: Array | float, frequency: Array, tokens: float) -> Array:
    """Dunning's G² for a word's count inside and outside another's windows, with the sign of the difference."""
    observed = np.array(
        [together, in_windows - together, frequency - together, tokens - in_windows - frequency + together]
    )
    inside, share = in_windows / tokens, frequency / tokens
    expected = tokens * np.array(
        [inside * share, inside * (1 - share), (1 - inside) * share, (1 - inside) * (1 - share)]
    )
    ratios = np.divide(observed, expected, out=np.ones_like(expected), where=observed > 0)
    return 2 * np.sum(observed * np.log(ratios), axis=0) * np.sign(together - expected[0])
