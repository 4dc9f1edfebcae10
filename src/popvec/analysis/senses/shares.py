"""Each sense's share of a word's uses, with an interval over units."""

from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array
from popvec.collection.columns import ABSENT
from popvec.stats.resampling import LEAST_UNITS, weighted_mean_error


class Share(NamedTuple):
    """All are None where the word is not used, and the ends where it is used in too few units."""

    share: float | None = None
    low: float | None = None
    high: float | None = None


class Shares(NamedTuple):
    """For each use: its sense, whether it lies outside repeated wording, and its unit."""

    senses: Array
    is_evidence: Array
    units: Array

    def of_sense(self, sense: int, chosen: Array) -> Share:
        """Among the chosen uses, of which repeated ones count once."""
        chosen = chosen & self.is_evidence
        if not chosen.any():
            return Share()
        has_sense, units = (self.senses[chosen] == sense).astype(np.float64), self.units[chosen]
        share = float(has_sense.mean())
        count = len(np.unique(units[units != ABSENT]))
        if count < LEAST_UNITS:
            return Share(share)
        errors = weighted_mean_error(has_sense, np.ones(len(units)), units)
        if not errors.errors[0] and share in (0, 1):  # the rule of three, since no unit differs from another
            reach = min(1.0, 3 / count)
            return Share(share, max(0.0, share - reach), min(1.0, share + reach))
        return Share(share, *errors.interval(0, share, least=0, most=1))
