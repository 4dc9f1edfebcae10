"""The epochs of skip-gram and CBOW (Mikolov et al. 2013)."""

import itertools

import numpy as np

from popvec.derive.survey import RankedWords
from popvec.derive.vectors import Start
from popvec.options.errors import InputError
from popvec.options.settings import Settings
from popvec.options.wording import option
from popvec.runtime.arrays import Array
from popvec.runtime.hashing import mix_one
from popvec.runtime.workspace import Workspace
from popvec.text.tokens.tokenise import Blocks
from popvec.train import softmax
from popvec.train.negative_sampling import NegativeSampling
from popvec.train.stream import chances_of_staying, chunks, shuffled
from popvec.train.weights import diverged, initial_weights

_LEAST_RATE = 0.004  # the learning rate falls to this share of its first value, as in gensim
# Training has diverged if the loss is so many times that of untrained vectors: at any moment, or over a whole epoch.
_RUNAWAY = 5
_WORSE = 1.25
_FEW_TOKENS = 100_000


def train_word2vec(
    blocks: Blocks,
    vocabulary: RankedWords,
    start: Start | None,
    settings: Settings,
    workspace: Workspace,
    is_cbow: bool,
) -> Array:
    """Train, and return the table of weights, by rank."""
    frequencies = vocabulary.frequencies
    progress = workspace.progress
    if settings.loss == "softmax":
        softmax.check_size(len(frequencies))
    hashes = vocabulary.packed.hashes[np.argsort(vocabulary.ranks)]
    chances = chances_of_staying(frequencies, settings.sample)
    tokens = float(chances @ frequencies)
    weights = initial_weights(len(frequencies), settings, start, workspace, NegativeSampling.spare_rows)
    if tokens < min(_FEW_TOKENS, frequencies.sum() / 4):
        progress.notice(
            f"{option('sample')} {settings.sample:g} leaves {tokens:,.0f} of {frequencies.sum():,} tokens in an "
            f"epoch. For so small a text, leave that option out."
        )
    learner: softmax.Softmax | NegativeSampling
    if settings.loss == "softmax":
        learner = softmax.Softmax(weights[: 2 * len(frequencies)], settings)
    else:
        learner = NegativeSampling(weights, frequencies, tokens, settings, workspace, is_cbow)
    keys = (mix_one(mix_one(settings.seed) + number) >> 1 for number in itertools.count(1))  # seeds for random draws
    planned = tokens * settings.epochs
    done = 0
    learned = False
    with progress.stage("Training", planned) as advance:
        for _ in range(settings.epochs):
            in_order = chunks(blocks(), hashes, chances, next(keys), learner.chunk, settings.window)
            waiting = shuffled(in_order, next(keys))
            epoch_loss = 0.0
            epoch_predictions = 0
            while True:
                round_chunks = list(itertools.islice(waiting, learner.lanes))
                if not round_chunks:
                    break
                rate = settings.learning_rate * max(_LEAST_RATE, 1 - done / planned)
                loss, predictions = learner.train(round_chunks, [next(keys) for _ in round_chunks], rate)
                epoch_loss += loss
                epoch_predictions += predictions
                if not epoch_loss <= _RUNAWAY * learner.first_loss * epoch_predictions:  # NaN fails this too
                    raise diverged(settings)
                trained = sum(_tokens_in(chunk, settings.window) for chunk in round_chunks)
                done += trained
                progress.status = f"loss {epoch_loss / max(epoch_predictions, 1):.3f}"
                advance(trained)
            if start is None and epoch_loss > _WORSE * learner.first_loss * epoch_predictions:
                raise diverged(settings)
            progress.epoch(epoch_loss / max(epoch_predictions, 1), settings.epochs)
            learned = learned or epoch_predictions > 0
    if not learned:
        raise InputError(
            f"No two words of the vocabulary ever met in a window. Give longer documents, or {option('sample', 0)}."
        )
    return weights[: 2 * len(frequencies)]


def _tokens_in(chunk: Array, margin: int) -> int:
    """How many words a chunk has between its margins."""
    return int(np.count_nonzero(chunk[margin:-margin] >= 0))
