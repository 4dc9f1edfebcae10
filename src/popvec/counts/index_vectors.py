"""Index vectors, made from a hash of their context. This is part of the stored format."""

from fractions import Fraction

import numpy as np

from popvec.counts.rows import Rows
from popvec.options.methods import METHODS
from popvec.options.settings import Settings
from popvec.runtime.arrays import Array
from popvec.runtime.hashing import GOLDEN, mix, mix_one

_UNIFORM_BITS = 24  # U is a multiple of 2^-24, so a value leaves 39 bits for the count


def index_vectors(context_hashes: Array, settings: Settings) -> Rows:
    """A row of `nonzeros` entries for each context. Entries may share a column, and then add."""
    kind = METHODS[settings.method].index_vectors
    nonzeros = settings.nonzeros
    keyed = mix(context_hashes ^ np.uint64(mix_one(settings.seed + int(GOLDEN))))
    draws = mix(keyed[:, None] + np.arange(1, nonzeros + 1, dtype=np.uint64) * GOLDEN).ravel()
    if kind == "balanced":
        values = np.resize(np.array([1, -1], np.int64), len(draws))
    else:
        more_bits = mix(draws)
        uniform = (more_bits >> np.uint64(64 - _UNIFORM_BITS)).astype(np.int64) + 1
        if kind == "cauchy":
            values = floor_power(uniform, 1.0)
            is_negative = (more_bits & np.uint64(1)) == 1
            values[is_negative] *= -1
        else:
            values = floor_power(uniform, settings.alpha)
    columns = (draws % np.uint64(settings.width)).astype(np.uint32)
    return Rows(np.arange(len(context_hashes) + 1) * nonzeros, columns, values)


def floor_power(uniform: Array, alpha: float) -> Array:
    """floor(U^-alpha) for U = uniform / 2^24, the same on every machine."""
    power = Fraction(alpha).limit_denominator(1000)
    if not power:
        return np.ones(len(uniform), np.int64)
    estimate = (2.0**_UNIFORM_BITS / uniform) ** float(power)
    values = estimate.astype(np.int64)
    nearest = np.rint(estimate)
    # Next to a whole number, machines may round to different sides, so decide there with exact integers:
    # for alpha = p / q, whole <= U^-alpha exactly when whole^q * uniform^p <= 2^(24 p).
    p, q = power.as_integer_ratio()
    for at in np.flatnonzero(np.abs(estimate - nearest) < 1e-12 * estimate).tolist():
        whole = int(nearest[at])
        if whole**q * int(uniform[at]) ** p <= 2 ** (_UNIFORM_BITS * p):
            values[at] = whole
        else:
            values[at] = whole - 1
    return values
