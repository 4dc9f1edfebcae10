"""Log ratios of rates between groups, within strata, and their intervals over units."""

from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array
from popvec.stats.distributions import student_quantile

_FOR_NO_USE = 0.5  # stands in for a count of zero in a log ratio
_JACKKNIFE_GROUPS = 100


class Rates(NamedTuple):
    """Terms' counts in some parts of the text, and each part's tokens, stratum and group."""

    counts: Array
    lengths: Array
    strata: Array
    labels: Array

    def log_ratios(self, group: int, is_kept: Array | None = None) -> Array:
        """Of a group against the others, within strata. `is_kept` has a column of parts for each result wanted."""
        rates = []
        for weights in self._weights(group):
            kept = weights[:, None] * (1 if is_kept is None else is_kept)
            with np.errstate(divide="ignore", invalid="ignore"):  # where a side has no text
                uses, for_no_use = (
                    self.counts @ kept,
                    _FOR_NO_USE * (weights @ self.lengths) / self.lengths[weights > 0].sum(),
                )
                rates.append(np.log2(np.where(uses > 0, uses, for_no_use) / (self.lengths @ kept)))
        return rates[0] - rates[1]

    def intervals(self, groups: Array, units: Array, chance: float) -> tuple[Array, Array]:
        """For each term's log ratio in its group, by the jackknife over units. They miss by this `chance`."""
        left_out = np.unique(units, return_inverse=True)[1] % _JACKKNIFE_GROUPS
        is_kept = left_out[:, None] != np.arange(left_out.max() + 1)
        low, high = np.full((2, len(groups)), np.nan)
        for group in np.unique(groups):
            own, is_inside = self._replace(counts=self.counts[groups == group].astype(np.float64)), self.labels == group
            variances = (is_kept.shape[1] - 1) * own.log_ratios(group, is_kept).var(axis=1)
            # Units that happen to agree cannot make a count surer than if each token were independent.
            least = (
                sum(1 / np.maximum(own.counts @ side, _FOR_NO_USE) for side in (is_inside, ~is_inside)) / np.log(2) ** 2
            )
            freedom = len(np.unique(left_out[is_inside])) + len(np.unique(left_out[~is_inside])) - 2
            reach = np.sqrt(np.maximum(variances, least)) * student_quantile(chance, freedom)
            ratios = own.log_ratios(group)[:, 0]
            low[groups == group], high[groups == group] = ratios - reach, ratios + reach
        return low, high

    def _weights(self, group: int) -> tuple[Array, Array]:
        """Mantel and Haenszel's: a part counts by the other side's share of its stratum."""
        is_inside = self.labels == group
        share = (
            np.bincount(self.strata, self.lengths * is_inside) / np.maximum(np.bincount(self.strata, self.lengths), 1)
        )[self.strata]
        return is_inside * (1 - share), ~is_inside * share
