"""How strongly two words go together, from how often each occurs and how often they meet."""

import numpy as np

from popvec.base.arrays import Array


def log_dice(together: Array, first: Array | float, second: Array) -> Array:
    """14 + log2(2 · together / (first + second)) (Rychlý 2008). It does not grow with the size of the corpus."""
    with np.errstate(divide="ignore"):
        return 14 + np.log2(2 * together / (first + second))


def log_likelihood(together: Array, in_windows: float, frequency: Array, tokens: float) -> Array:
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
