"""The epochs of skip-gram and CBOW (Mikolov et al. 2013)."""

import itertools

import numpy as np

from popvec.base.arrays import Array
from popvec.base.errors import InputError
from popvec.base.hashing import mix_one
from popvec.base.settings import Settings
from popvec.base.wording import option
from popvec.base.workspace import Workspace
from popvec.derive.survey import RankedWords
from popvec.derive.vectors import Start
from popvec.predict import softmax
from popvec.predict.negative_sampling import NegativeSampling
from popvec.predict.stream import chances_of_staying, chunks, shuffled
from popvec.predict.weights import diverged, initial_weights
from popvec.text.tokens.tokenise import Blocks

_LEAST_RATE = 0.004  # of the first, as in gensim
_RUNAWAY, _WORSE = 5, 1.25  # times the loss of vectors that know nothing: at any moment, and over an epoch
_FEW_TOKENS = 100_000


def train_word2vec(
    blocks: Blocks,
    vocabulary: RankedWords,
    start: Start | None,
    settings: Settings,
    workspace: Workspace,
    is_cbow: bool,
) -> Array:
    """Gives the table of weights, by rank."""
    frequencies, progress = vocabulary.frequencies, workspace.progress
    if settings.loss == "softmax":
        softmax.check_size(len(frequencies))
    hashes = vocabulary.packed.hashes[np.argsort(vocabulary.ranks)]
    chances = chances_of_staying(frequencies, settings.sample)
    tokens = float(chances @ frequencies)
    weights = initial_weights(len(frequencies), settings, start, workspace, NegativeSampling.spare_rows)
    if tokens < min(_FEW_TOKENS, frequencies.sum() / 4):
        progress.notice(
            f"{option('sample')} {settings.sample:g} leaves {tokens:,.0f} of {frequencies.sum():,} tokens in an "
            f"epoch. For so small a text, try {option('sample', 0)} and more {option('epochs')}."
        )
    learner = (
        softmax.Softmax(weights[: 2 * len(frequencies)], settings)
        if settings.loss == "softmax"
        else NegativeSampling(weights, frequencies, tokens, settings, workspace, is_cbow)
    )
    keys = (mix_one(mix_one(settings.seed) + number) >> 1 for number in itertools.count(1))
    done, planned, learned = 0, tokens * settings.epochs, False
    with progress.stage("Training", planned) as advance:
        for _ in range(settings.epochs):
            in_order = chunks(blocks(), hashes, chances, next(keys), learner.chunk, settings.window)
            waiting, total, count = shuffled(in_order, next(keys)), 0.0, 0
            while some := list(itertools.islice(waiting, learner.lanes)):
                rate = settings.learning_rate * max(_LEAST_RATE, 1 - done / planned)
                loss, predictions = learner.train(some, [next(keys) for _ in some], rate)
                total, count = total + loss, count + predictions
                if not total <= _RUNAWAY * learner.first_loss * count:
                    raise diverged(settings)
                taken = sum(int(np.count_nonzero(chunk[settings.window : -settings.window] >= 0)) for chunk in some)
                done, progress.status = done + taken, f"loss {total / max(count, 1):.3f}"
                advance(taken)
            if start is None and total > _WORSE * learner.first_loss * count:
                raise diverged(settings)
            progress.epoch(total / max(count, 1), settings.epochs)
            learned = learned or count > 0
    if not learned:
        raise InputError(
            f"No two words of the vocabulary ever met in a window. Give longer documents, or {option('sample', 0)}."
        )
    return weights[: 2 * len(frequencies)]
