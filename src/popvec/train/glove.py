"""GloVe (Pennington, Socher and Manning 2014), fitted on exact counts.

Words are cut into bands, and the counts into tiles of one band by another. Tiles that share no band touch no row
in common, so threads can take them in any order and give the same bytes.
"""

from typing import NamedTuple

import numpy as np

from popvec.counts.window import window_weights
from popvec.derive.survey import Columns, RankedWords
from popvec.derive.vectors import Start
from popvec.options.errors import InputError
from popvec.options.settings import Settings
from popvec.options.wording import option
from popvec.runtime.arrays import Array, spans_by_size
from popvec.runtime.held import Held
from popvec.runtime.workspace import Workspace
from popvec.train import glove_kernels
from popvec.train.weights import diverged, initial_weights

_POWER = 0.75  # the paper's alpha, in the weight min(count / x_max, 1)^alpha
_BAND_ENTRIES = 1 << 20
_BAND_WORDS = 1 << 14  # a tile numbers its words in 16 bits
_USUAL_BANDS = 256
_SETTLING_SHARE = 1 / 3  # of the epochs, in which the rate falls: AdaGrad alone leaves the vectors noisy
_RUNAWAY = 100  # training has diverged if the mean squared error in log counts passes this


class Tile(NamedTuple):
    """The counts of one band's words with another band's contexts, an item for each non-zero entry."""

    words: Array  # within their band
    contexts: Array
    counts: Array


def fit_glove(
    vocabulary: RankedWords, columns: Columns, start: Start | None, settings: Settings, workspace: Workspace
) -> Array:
    """Train, and return the table of weights, in the vocabulary's stored order."""
    size = len(vocabulary.words)
    progress = workspace.progress
    band_entries = max(_BAND_ENTRIES, vocabulary.sizes.sum() // _USUAL_BANDS)
    bands = spans_by_size(vocabulary.sizes, band_entries, _BAND_WORDS)
    with progress.stage("Tiling"):
        tiles = _tiles(vocabulary, columns, bands, settings, workspace)
    if start is not None:
        start = start._replace(rows=start.rows[vocabulary.ranks])
    weights = initial_weights(size, settings, start, workspace, is_glove=True)
    state = np.zeros((2 * size, 4), np.float32)  # each row's bias, and AdaGrad's sums
    random = np.random.default_rng(settings.seed)

    def fit(word_band: int, context_band: int, rate: float) -> tuple[float, float]:
        """Train on one tile. Returns its weighted squared error, and the sum of its entries' importance."""
        words, contexts, counts = tiles[word_band][context_band].get()
        importance = np.minimum(counts / np.float32(settings.x_max), 1) ** np.float32(_POWER)
        first_word = bands[word_band].start
        first_context = size + bands[context_band].start
        loss = glove_kernels.fit_tile(
            weights, state, first_word, first_context,
            words, contexts, np.log(counts), importance,
            rate, settings.dim,
        )  # fmt: skip
        return loss, importance.sum()

    with progress.stage("Training", settings.epochs * len(bands)) as advance:
        for epoch in range(settings.epochs):
            rate = settings.learning_rate
            if settings.recipe > 2:
                rate *= min(1, (settings.epochs - epoch) / (_SETTLING_SHARE * settings.epochs + 1))
            total_loss = total_importance = np.float64(0)
            for offset in random.permutation(len(bands)).tolist():
                diagonal = ((band, (band + offset) % len(bands), rate) for band in range(len(bands)))
                loss, importance = np.sum(list(workspace.local(fit, diagonal)), axis=0)
                total_loss += loss
                total_importance += importance
                if not total_loss <= _RUNAWAY * total_importance:  # written so that NaN fails too
                    raise diverged(settings)
                progress.status = f"loss {total_loss / (total_importance or 1):.4f}"
                advance(1)
            if not total_importance:
                raise InputError(f"No two words of the vocabulary ever met in a window. Lower {option('min_count')}.")
            progress.epoch(total_loss / total_importance, settings.epochs)
    return weights


def _tiles(
    vocabulary: RankedWords, columns: Columns, bands: list[slice], settings: Settings, workspace: Workspace
) -> list[list[Held[Tile]]]:
    """The tiles, by word band and then by context band. A co-occurrence at distance 1 counts as 1."""
    hashes = vocabulary.packed.hashes
    nearest = np.float32(window_weights(settings).max())
    places = np.minimum(np.searchsorted(hashes, columns.keys), len(hashes) - 1)
    firsts = np.array([band.start for band in bands])
    band_of = np.searchsorted(firsts, places, "right") - 1
    within = (places - firsts[band_of]).astype(np.uint16)
    # Contexts outside the vocabulary go to one extra band, which is dropped.
    band_of = np.where(hashes[places] == columns.keys, band_of, len(bands)).astype(np.uint16)

    def cut(band: slice) -> list[Held[Tile]]:
        parts = []
        first = 0
        for rows in vocabulary.select(np.arange(band.start, band.stop)).pieces(columns):
            stop = first + len(rows.sizes)
            words = np.repeat(np.arange(first, stop, dtype=np.uint16), rows.sizes)
            counts = rows.values.astype(np.float32) / nearest
            parts.append((band_of[rows.columns], words, within[rows.columns], counts))
            first = stop
        context_bands, words, contexts, counts = map(np.concatenate, zip(*parts))
        order = np.argsort(context_bands, kind="stable")
        band_ends = np.searchsorted(context_bands[order], np.arange(1, len(bands) + 1))
        groups = np.split(order, band_ends)[:-1]
        return [workspace.hold(Tile(words[group], contexts[group], counts[group])) for group in groups]

    return list(workspace.local(cut, ((band,) for band in bands)))
