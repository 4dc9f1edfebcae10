"""The table that training works on: a row for each word, and then one for each word as a context."""

from collections.abc import Sequence

import numpy as np

from popvec.derive.vectors import Start
from popvec.options.errors import InputError, SettingsError
from popvec.options.settings import Settings
from popvec.options.wording import counted, option
from popvec.runtime.arrays import Array, aligned_zeros, normalised, spans
from popvec.runtime.intrinsics import LANES
from popvec.runtime.progress import Progress
from popvec.runtime.workspace import Workspace

ROWS = 2048
# A warm start scores a pair at _LIKENESS * cosine - _UNLIKELY, about what training would.
_LIKENESS = 6.0
_UNLIKELY = 3.0


def initial_weights(
    words: int, settings: Settings, start: Start | None, workspace: Workspace, spare: int = 0, is_glove: bool = False
) -> Array:
    """The table before training: small random values, or the vectors of `start` for the words that it has.

    word2vec's contexts start as zeros, and GloVe's at random. Rows are padded for the kernels, and `spare` more
    follow the contexts.
    """
    dim = settings.dim
    width = -(-dim // LANES) * LANES
    workspace.budget.check_stage(
        8 * words * width, f"Training {words:,} words", f"raise {option('min_count')} or lower {option('dim')}"
    )
    weights = aligned_zeros((2 * words + spare, width), np.float32)
    random = np.random.default_rng(settings.seed)
    random_rows = words
    if is_glove:
        random_rows = 2 * words
    for span in spans(random_rows, ROWS):
        weights[span, :dim] = (random.random((span.stop - span.start, dim), np.float32) - 0.5) * (2 / dim)
    if start is not None:
        given = start.vectors.shape[1]  # a small text's default model has fewer dimensions than were asked for
        _warm_start(weights[:words, :given], weights[words : 2 * words, :given], start, is_glove, workspace.progress)
    return weights


def _warm_start(words: Array, contexts: Array, start: Start, has_biases: bool, progress: Progress) -> None:
    """Overwrite the rows of the words that `start` knows, as words and as contexts."""
    known = np.flatnonzero(start.rows >= 0)
    if not len(known):
        raise InputError(
            f"The model of {option('init')} has none of this text's words. Check its language and its tokens."
        )
    unknown = len(words) - len(known)
    if unknown:
        progress.notice(
            f"{option('init')} lacks {counted(unknown, 'word')} of {len(words):,}. Such words begin at random."
        )
    dropped = len(start.vectors) - len(np.unique(start.rows[known]))
    if dropped:
        progress.notice(
            f"This text's vocabulary lacks {counted(dropped, 'word')} of {option('init')}. Such words get no vector."
        )
    groups: Sequence[Array] = [known[span] for span in spans(len(known), ROWS)]
    if start.contexts is not None and not has_biases:
        for rows in groups:
            words[rows] = start.vectors[start.rows[rows]]
            contexts[rows] = start.contexts[start.rows[rows]]
        return
    # Remove the direction that all the vectors share. Adding it to words and subtracting it from contexts then lowers
    # every score, which makes most pairs unlikely. GloVe has biases for that.
    group_sums = (normalised(start.vectors[start.rows[rows]]).sum(axis=0) for rows in groups)
    common = normalised(sum(group_sums, np.zeros(())))
    offset_length = 0.0
    if not has_biases:
        offset_length = np.sqrt(_UNLIKELY)
    offset = common * offset_length
    for rows in groups:
        vectors = start.vectors[start.rows[rows]]
        vectors = normalised(vectors - np.outer(vectors @ common, common)) * np.sqrt(_LIKENESS)
        words[rows] = vectors + offset
        contexts[rows] = vectors - offset


def diverged(settings: Settings) -> SettingsError:
    """The error to raise when the loss runs away."""
    return SettingsError(
        f"Training diverged: the loss grew instead of falling. Lower {option('learning_rate')} from "
        f"{settings.learning_rate:g}."
    )
