"""The hashes of the stored format, for NumPy. `intrinsics.mix` is the same mixer for kernels."""

import numpy as np

from popvec.runtime.arrays import Array

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
MIX_FIRST = np.uint64(0xBF58476D1CE4E5B9)
MIX_SECOND = np.uint64(0x94D049BB133111EB)
MASK = 2**64 - 1


def mix(values: Array) -> Array:
    """SplitMix64's finaliser (Steele, Lea and Flood 2014): a bijection on 64 bits."""
    values = (values ^ (values >> np.uint64(30))) * MIX_FIRST
    values = (values ^ (values >> np.uint64(27))) * MIX_SECOND
    return values ^ (values >> np.uint64(31))


def mix_one(value: int) -> int:
    """`mix` for one Python int, of which the lowest 64 bits are used."""
    return int(mix(np.array([value & MASK], np.uint64))[0])
