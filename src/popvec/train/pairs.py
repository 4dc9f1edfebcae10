"""First-order relations as word2vec's context vectors predict them."""

import numpy as np
from scipy.special import expit, softmax

from popvec.derive.contexts import FirstOrder
from popvec.derive.vectors import Vectors
from popvec.options.settings import Settings
from popvec.runtime.arrays import Array
from popvec.stats.correlation import log_dice
from popvec.text.tokens.words import Words
from popvec.train.stream import chances_of_staying


def _scores(vectors: Vectors, words: Array, contexts: Array | slice) -> Array:
    word_rows = vectors.rows
    if vectors.subwords:  # the contexts were trained with the rows as they were before spelling was blended in
        word_rows = vectors.subwords.plain
    assert isinstance(word_rows, np.ndarray) and vectors.contexts is not None
    return (word_rows[words] @ vectors.contexts[contexts].T).astype(np.float64)


def predicted_pairs(vectors: Vectors, settings: Settings, rows: Array) -> FirstOrder:
    """The counts and PPMI that the vectors predict for these words with every context."""
    frequencies = vectors.frequencies
    assert frequencies is not None
    scores = _scores(vectors, rows, slice(None))
    if settings.loss == "negative":
        # The scores are the log odds of a true context against a negative (Levy and Goldberg 2014), so add back
        # the logarithm of the negatives' distribution.
        scores += settings.negative_exponent * np.log(frequencies)
    chances = softmax(scores, axis=1)
    trained_on = frequencies * chances_of_staying(frequencies, settings.sample)
    counts = np.rint(chances * frequencies[rows, None] * (settings.window + 1)).astype(np.int64)
    ppmi = np.log2(np.maximum(chances * trained_on.sum() / trained_on, 1))
    totals = frequencies * (settings.window + 1)
    dice = log_dice(counts, totals[rows, None], totals)
    return FirstOrder(Words.of(vectors.words), counts, ppmi, dice)


def mean_chance(vectors: Vectors, words: Array, contexts: Array) -> Array:
    """For each word, the mean of σ(W_w · C_z) over the contexts (Rekabsaz et al. 2021)."""
    return expit(_scores(vectors, words, contexts)).mean(axis=1)
