"""Skip-gram with the full softmax, written to be read: p(c | w) = exp(W_w · C_c) / Σ_l exp(W_w · C_l)."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax

from popvec.options.errors import InputError
from popvec.options.settings import Settings
from popvec.options.wording import option
from popvec.runtime.arrays import Array

MOST_WORDS = 5000


def loss_and_gradients(words: Array, contexts: Array, counts: Array) -> tuple[float, Array, Array]:
    """The sum of -log p(c | w), and its gradients for `words` and for `contexts`.

    counts[i, c] is how often words[i] co-occurred with context c.
    """
    logs = log_softmax(words @ contexts.T, axis=1)
    errors = np.exp(logs) * counts.sum(axis=1, keepdims=True) - counts
    return -float(np.vdot(counts, logs)), errors @ contexts, errors.T @ words


def check_size(words: int) -> None:
    """Refuse a vocabulary that is too large for the full softmax."""
    if words > MOST_WORDS:
        raise InputError(
            f"{option('loss', 'softmax')} scores every word of the vocabulary at every step, so it takes at most "
            f"{MOST_WORDS:,} words; this text has {words:,}. Raise {option('min_count')}, or use "
            f"{option('loss', 'negative')}."
        )


class Softmax:
    """Trains `weights` in place by gradient descent, on one small chunk of text at a time."""

    chunk = 32
    lanes = 1

    def __init__(self, weights: Array, settings: Settings) -> None:
        self.words, self.contexts = np.split(weights, 2)
        self.window = settings.window
        self.first_loss = np.log(len(self.words))  # of one prediction, before any training

    def train(self, chunks: Sequence[Array], keys: Sequence[int], rate: float) -> tuple[float, int]:
        """Take one step on one chunk. Returns the loss, and the number of predictions."""
        (chunk,) = chunks
        window = self.window
        centres = window + np.flatnonzero(chunk[window:-window] >= 0)
        reaches = np.random.default_rng(keys).integers(1, window + 1, len(centres))  # word2vec's dynamic window
        documents = np.cumsum(chunk < 0)
        offsets = np.delete(np.arange(-window, window + 1), window)
        places = centres[:, None] + offsets
        in_reach = np.abs(offsets) <= reaches[:, None]
        in_same_document = documents[places] == documents[centres, None]
        is_context = in_reach & in_same_document & (chunk[places] >= 0)
        counts = np.zeros((len(centres), len(self.contexts)), np.float32)
        np.add.at(counts, (np.nonzero(is_context)[0], chunk[places[is_context]]), 1)
        with np.errstate(all="ignore"):  # the caller sees divergence in the loss
            loss, word_gradients, context_gradients = loss_and_gradients(
                self.words[chunk[centres]], self.contexts, counts
            )
            np.subtract.at(self.words, chunk[centres], rate * word_gradients)
            self.contexts -= rate * context_gradients
        return loss, int(is_context.sum())
