"""Rates and shares: their intervals over units, and their ratios between groups."""

from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array
from popvec.stats.corrections import SIGNIFICANCE
from popvec.stats.distributions import student_quantile
from popvec.stats.resampling import Bounds
from popvec.stats.verdicts import Verdicts

_FOR_NO_USE = 0.5  # stands in for a count of zero in a log ratio


def wilson_bounds(share: Array, trials: Array, critical: Array | float) -> tuple[Array, Array]:
    """Wilson's score interval for a share of so many independent trials."""
    pull = critical**2 / trials
    centre, reach = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return share**2 / (centre + reach), 1 - (1 - share) ** 2 / (1 + pull - centre + reach)


def design_effect(counts: Array, totals: Array) -> float:
    """How many times a share's variance over these units, by the jackknife, exceeds that of independent trials."""
    counts, totals = counts[totals > 0], totals[totals > 0]
    if len(totals) < 2 or not 0 < counts.sum() < totals.sum():
        return 1.0
    share, left_out = counts.sum() / totals.sum(), (counts.sum() - counts) / (totals.sum() - totals)
    return float((len(totals) - 1) * left_out.var() / (share * (1 - share) / totals.sum()))


def share_bounds(counts: Array, totals: Array, least_inflation: float = 1) -> Bounds:
    """A 95% interval for the share that these units' counts make of their totals (Korn and Graubard 1998).

    It is Wilson's, as if the trials were fewer by the design effect, or by `least_inflation` if that is more. Units
    that happen to agree cannot make a share surer than if each trial were independent.
    """
    if len(totals) < 2:
        return Bounds()
    share = counts.sum() / totals.sum()
    # A variance that rests on a few units is itself unsure. Normal errors give this as many degrees as there are units.
    squares = (counts - share * totals) ** 2
    freedom = min(len(totals) - 1, round(3 * squares.sum() ** 2 / np.sum(squares**2)) if squares.any() else np.inf)
    trials = totals.sum() / max(design_effect(counts, totals), least_inflation, 1)
    return Bounds(*map(float, wilson_bounds(share, trials, student_quantile(SIGNIFICANCE, freedom))))


class Rates(NamedTuple):
    """Terms' counts in some parts of the text, and each part's tokens and stratum.

    A *side* has a row for each part and a column for each comparison, with 1 where the part is on the first side.
    """

    counts: Array
    lengths: Array
    strata: Array

    def shares(self, sides: Array) -> Array:
        """For each part, the first side's share of its stratum's tokens."""
        is_in_stratum = (self.strata == np.unique(self.strata)[:, None]) * self.lengths
        return (is_in_stratum > 0).T @ (is_in_stratum @ sides / np.maximum(is_in_stratum.sum(axis=1), 1)[:, None])

    def log_ratios(self, sides: Array) -> Array:
        """By Mantel and Haenszel's weights: a part counts by the other side's share of its stratum."""
        shares, logs = self.shares(sides), []
        for weights in (sides * (1 - shares), (1 - sides) * shares):
            tokens, uses = self.lengths @ weights, self.counts @ weights
            for_no_use = _FOR_NO_USE * tokens / np.maximum(self.lengths @ (weights > 0), 1)
            logs.append(np.log2(np.maximum(np.where(uses > 0, uses, for_no_use), 1e-300) / np.maximum(tokens, 1e-300)))
        return logs[0] - logs[1]

    def token_deviates(self, values: Array) -> Array:
        """For each term and each column of the parts' `values`: its rising with them, were every token independent."""
        means = self.shares(values)
        excesses, variances = self.counts @ (values - means), self.counts @ (self.shares(values**2) - means**2)
        deviates = excesses / np.sqrt(np.maximum(variances, 1e-12))
        # Between two sides the count is binomial, and a rare word's tail is far from normal.
        uses = self.counts.sum(axis=1)
        rows, columns = np.nonzero((deviates > 1) & np.isin(values, (0, 1)).all(axis=0))
        expected = (self.counts @ means)[rows, columns]
        deviates[rows, columns] = _binomial_deviates(expected + excesses[rows, columns], uses[rows], expected)
        return deviates


def _binomial_deviates(counts: Array, trials: Array, expected: Array) -> Array:
    """The signed root of G², after half a use is taken off for continuity, with Barndorff-Nielsen's correction."""
    counts = np.maximum(counts - 0.5, expected + 1e-3 * np.minimum(trials - expected, 1))
    root = np.sqrt(
        2 * (counts * np.log(counts / expected) + (trials - counts) * np.log((trials - counts) / (trials - expected)))
    )
    log_odds = np.log(counts / expected * (trials - expected) / (trials - counts))
    return root + np.log(log_odds * np.sqrt(counts * (trials - counts) / trials) / root) / root


def log_ratio_bounds(log_ratios: Array, uses: Array, first_shares: Array, verdicts: Verdicts) -> tuple[Array, Array]:
    """Wilson's interval for the first side's share of a term's `uses`, as a log ratio.

    The uses count as that number of independent ones which would give the test's own deviate. `first_shares` are the
    first side's share of the tokens.
    """
    even_odds = first_shares / (1 - first_shares)
    shares = 1 / (1 + 2.0**-log_ratios / even_odds)
    variances = first_shares * (1 - first_shares)
    trials = variances / verdicts.standard_errors(shares - first_shares, np.sqrt(variances / uses)) ** 2
    low, high = (np.log2(end / (1 - end) / even_odds) for end in wilson_bounds(shares, trials, verdicts.critical))
    return low, high
