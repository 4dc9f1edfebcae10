"""GloVe (Pennington, Socher and Manning 2014), fitted on exact counts.

Words are cut into bands, and the counts into tiles of one band by another. Tiles that share no band touch no row
in common, so threads can take them in any order and give the same bytes.
"""

from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array, spans_by_size
from popvec.base.errors import InputError
from popvec.base.held import Held
from popvec.base.settings import Settings
from popvec.base.wording import option
from popvec.base.workspace import Workspace
from popvec.counts.window import window_weights
from popvec.derive.survey import Columns, RankedWords
from popvec.derive.vectors import Start
from popvec.predict import glove_kernels
from popvec.predict.weights import diverged, initial_weights

_POWER = 0.75
_BAND_ENTRIES, _BAND_WORDS, _USUAL_BANDS = 1 << 20, 1 << 14, 256
_RUNAWAY = 100  # a mean squared error in log counts


class Tile(NamedTuple):
    words: Array  # within their band
    contexts: Array
    counts: Array


def fit_glove(
    vocabulary: RankedWords, columns: Columns, start: Start | None, settings: Settings, workspace: Workspace
) -> Array:
    """Gives the table of weights, in the vocabulary's stored order."""
    size, progress = len(vocabulary.words), workspace.progress
    bands = spans_by_size(vocabulary.sizes, max(_BAND_ENTRIES, vocabulary.sizes.sum() // _USUAL_BANDS), _BAND_WORDS)
    with progress.stage("Tiling"):
        tiles = _tiles(vocabulary, columns, bands, settings, workspace)
    weights = initial_weights(
        size, settings, start and start._replace(rows=start.rows[vocabulary.ranks]), workspace, is_glove=True
    )
    state, random = np.zeros((2 * size, 4), np.float32), np.random.default_rng(settings.seed)

    def fit(band: int, other: int) -> tuple[float, float]:
        words, contexts, counts = tiles[band][other].get()
        importance = np.minimum(counts / np.float32(settings.x_max), 1) ** np.float32(_POWER)
        entries = bands[band].start, size + bands[other].start, words, contexts, np.log(counts), importance
        return glove_kernels.fit_tile(weights, state, *entries, settings.learning_rate, settings.dim), importance.sum()

    with progress.stage("Training", settings.epochs * len(bands)) as advance:
        for _ in range(settings.epochs):
            totals = np.zeros(2)
            for offset in random.permutation(len(bands)).tolist():
                pairs = ((band, (band + offset) % len(bands)) for band in range(len(bands)))
                totals += np.sum(list(workspace.local(fit, pairs)), axis=0)
                if not totals[0] <= _RUNAWAY * totals[1]:
                    raise diverged(settings)
                progress.status = f"loss {totals[0] / (totals[1] or 1):.4f}"
                advance(1)
            if not totals[1]:
                raise InputError(f"No two words of the vocabulary ever met in a window. Lower {option('min_count')}.")
            progress.epoch(totals[0] / totals[1], settings.epochs)
    return weights


def _tiles(
    vocabulary: RankedWords, columns: Columns, bands: list[slice], settings: Settings, workspace: Workspace
) -> list[list[Held[Tile]]]:
    """A count is in meetings at distance 1."""
    hashes, nearest = vocabulary.packed.hashes, np.float32(window_weights(settings).max())
    places = np.minimum(np.searchsorted(hashes, columns.keys), len(hashes) - 1)
    firsts = np.array([band.start for band in bands])
    band_of = np.searchsorted(firsts, places, "right") - 1
    within = (places - firsts[band_of]).astype(np.uint16)
    band_of = np.where(hashes[places] == columns.keys, band_of, len(bands)).astype(np.uint16)  # the last is dropped

    def cut(band: slice) -> list[Held[Tile]]:
        parts, done = [], 0
        for rows in vocabulary.select(np.arange(band.start, band.stop)).pieces(columns):
            words = np.repeat(np.arange(done, done := done + len(rows.sizes), dtype=np.uint16), rows.sizes)
            parts.append((band_of[rows.columns], words, within[rows.columns], rows.values.astype(np.float32) / nearest))
        others, *entries = map(np.concatenate, zip(*parts))
        order = np.argsort(others, kind="stable")
        groups = np.split(order, np.searchsorted(others[order], np.arange(1, len(bands) + 1)))[:-1]
        return [workspace.hold(Tile(*(array[group] for array in entries))) for group in groups]

    return list(workspace.local(cut, ((band,) for band in bands)))
