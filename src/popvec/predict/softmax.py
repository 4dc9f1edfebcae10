"""Skip-gram with the full softmax, written to be read: p(c | w) = exp(W_w · C_c) / Σ_l exp(W_w · C_l)."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax

from popvec.base.arrays import Array
from popvec.base.errors import InputError
from popvec.base.settings import Settings
from popvec.base.wording import option

MOST_WORDS = 5000


def loss_and_gradients(words: Array, contexts: Array, counts: Array) -> tuple[float, Array, Array]:
    """The sum of -log p(c | w), where words[i] met context c counts[i, c] times; and its slopes in both."""
    logs = log_softmax(words @ contexts.T, axis=1)
    errors = np.exp(logs) * counts.sum(axis=1, keepdims=True) - counts
    return -float(np.vdot(counts, logs)), errors @ contexts, errors.T @ words


def check_size(words: int) -> None:
    if words > MOST_WORDS:
        raise InputError(
            f"{option('loss', 'softmax')} scores every word of the vocabulary at every step, so it takes at most "
            f"{MOST_WORDS:,} words; this text has {words:,}. Raise {option('min_count')}, or use "
            f"{option('loss', 'negative')}."
        )


class Softmax:
    chunk, lanes = 32, 1

    def __init__(self, weights: Array, settings: Settings) -> None:
        self.words, self.contexts = np.split(weights, 2)
        self.window, self.first_loss = settings.window, np.log(len(self.words))

    def train(self, chunks: Sequence[Array], keys: Sequence[int], rate: float) -> tuple[float, int]:
        """One step on one chunk. Gives its loss, and its number of predictions."""
        (chunk,), window = chunks, self.window
        centres = window + np.flatnonzero(chunk[window:-window] >= 0)
        reaches, documents = np.random.default_rng(keys).integers(1, window + 1, len(centres)), np.cumsum(chunk < 0)
        offsets = np.delete(np.arange(-window, window + 1), window)
        places = centres[:, None] + offsets
        meets = (
            (np.abs(offsets) <= reaches[:, None])
            & (chunk[places] >= 0)
            & (documents[places] == documents[centres, None])
        )
        counts = np.zeros((len(centres), len(self.contexts)), np.float32)
        np.add.at(counts, (np.nonzero(meets)[0], chunk[places[meets]]), 1)
        with np.errstate(all="ignore"):  # the caller sees divergence in the loss
            loss, word_slopes, context_slopes = loss_and_gradients(self.words[chunk[centres]], self.contexts, counts)
            np.subtract.at(self.words, chunk[centres], rate * word_slopes)
            self.contexts -= rate * context_slopes
        return loss, int(meets.sum())
