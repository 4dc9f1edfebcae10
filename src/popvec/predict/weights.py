"""The table that training works on: a row for each word, and then one for each word as a context."""

from collections.abc import Sequence

import numpy as np

from popvec.base.arrays import Array, aligned_zeros, normalised, spans
from popvec.base.errors import InputError, SettingsError
from popvec.base.float_rows import LANES
from popvec.base.progress import Progress, counted
from popvec.base.settings import Settings
from popvec.base.wording import option
from popvec.base.workspace import Workspace
from popvec.derive.vectors import Start

ROWS = 2048
# A warm start scores a pair at _LIKENESS * cosine - _UNLIKELY, about what training would.
_LIKENESS, _UNLIKELY = 6.0, 3.0


def initial_weights(
    words: int, settings: Settings, start: Start | None, workspace: Workspace, spare: int = 0, is_glove: bool = False
) -> Array:
    dim = settings.dim
    width = -(-dim // LANES) * LANES
    workspace.budget.check_stage(
        8 * words * width, f"Training {words:,} words", f"raise {option('min_count')} or lower {option('dim')}"
    )
    weights, random = aligned_zeros((2 * words + spare, width), np.float32), np.random.default_rng(settings.seed)
    for span in spans(2 * words if is_glove else words, ROWS):
        weights[span, :dim] = (random.random((span.stop - span.start, dim), np.float32) - 0.5) * (2 / dim)
    if start is not None:
        given = start.vectors.shape[1]  # a small text's default model has fewer dimensions than were asked for
        _warm(weights[:words, :given], weights[words : 2 * words, :given], start, is_glove, workspace.progress)
    return weights


def _warm(own: Array, contexts: Array, start: Start, has_biases: bool, progress: Progress) -> None:
    known = np.flatnonzero(start.rows >= 0)
    if not len(known):
        raise InputError(
            f"The model of {option('init')} has none of this text's words. Check its language and its tokens."
        )
    if len(known) < len(own):
        progress.notice(
            f"{option('init')} lacks {counted(len(own) - len(known), 'word')} of {len(own):,}, which begin at random."
        )
    if dropped := len(start.vectors) - len(np.unique(start.rows[known])):
        progress.notice(
            f"{counted(dropped, 'word')} of {option('init')} are not in this text's vocabulary, and get no vector."
        )
    groups: Sequence[Array] = [known[span] for span in spans(len(known), ROWS)]
    if start.contexts is not None and not has_biases:
        for rows in groups:
            own[rows], contexts[rows] = start.vectors[start.rows[rows]], start.contexts[start.rows[rows]]
        return
    # What all the vectors share is taken away. Its direction then serves to make most pairs unlikely.
    common = normalised(sum((normalised(start.vectors[start.rows[rows]]).sum(axis=0) for rows in groups), np.zeros(())))
    offset = common * (0 if has_biases else np.sqrt(_UNLIKELY))
    for rows in groups:
        vectors = start.vectors[start.rows[rows]]
        vectors = normalised(vectors - np.outer(vectors @ common, common)) * np.sqrt(_LIKENESS)
        own[rows], contexts[rows] = vectors + offset, vectors - offset


def diverged(settings: Settings) -> SettingsError:
    return SettingsError(
        f"Training diverged: the loss grew instead of falling. Lower {option('learning_rate')} from "
        f"{settings.learning_rate:g}."
    )
