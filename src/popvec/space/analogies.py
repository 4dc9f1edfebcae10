"""How `analogy` answers by default. The constants are tuned on Mikolov's questions, with English Wikipedia."""

import os

import numpy as np

from popvec.runtime.arrays import Array
from popvec.space.a_la_carte import known_or_zipf
from popvec.space.embeddings import Embeddings

_PLAIN_SHARE = 0.7  # in a question of meaning, where look-alikes of the words would else come first
_RARITY_POWER = 0.02
_LEAST_STEM = 3  # letters
_LONGEST_ENDING = 2  # that the shorter word may have of its own
_NO_ZERO = 0.001


def plain_share(a: str, b: str) -> float:
    """How far spelling is left out. It counts in full if the first two words share a stem, as walk and walked do."""
    shorter, longer = sorted((str(a).lower(), str(b).lower()), key=len)
    stem = len(os.path.commonprefix([shorter, longer]))  # noqa: RUF071, RUF100 (these are no paths)
    has_prefix = len(shorter) > _LEAST_STEM and longer.endswith(shorter)
    return 0.0 if has_prefix or stem >= max(_LEAST_STEM, len(shorter) - _LONGEST_ENDING) else _PLAIN_SHARE


def rarities(embeddings: Embeddings) -> Array:
    """For each word, the factor by which `analogy_scores` may mark it down."""
    frequencies = known_or_zipf(embeddings.vocabulary.frequencies, len(embeddings.vocabulary))
    return (np.maximum(frequencies, 1) ** _RARITY_POWER).astype(np.float32)


def analogy_scores(similarities: Array, rarity: Array, asked: list[int]) -> Array:
    """3CosMul (Levy and Goldberg 2014), from each word's similarity to a, b and c, whose rows are `asked`.

    A word that is rarer than the question suggests, frequency(b) · frequency(c) / frequency(a), is marked down a
    little: a rare word's vector is noisy, and among so many some lie near by chance.
    """
    to_a, to_b, to_c = (1 + similarities) / 2
    scores = to_b * to_c / (to_a + _NO_ZERO)
    if len(asked) < len(similarities):  # a word that was guessed from its spelling has no frequency
        return scores
    of_a, of_b, of_c = rarity[asked]
    return scores * np.minimum(rarity[: len(scores)] * of_a / (of_b * of_c), 1)
