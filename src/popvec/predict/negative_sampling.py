"""Skip-gram and CBOW with negative sampling, the same for any number of threads.

In a round, each of a fixed number of lanes trains its own copy of the rows that its chunk of text needs. Their
changes are then added in the lanes' order. With --racing, lanes write straight to the table, as in other tools.
"""

from collections.abc import Sequence

import numpy as np

from popvec.base.arrays import Array, aligned_zeros, scratch
from popvec.base.settings import Settings
from popvec.base.workspace import Workspace
from popvec.predict import step_kernels as kernels
from popvec.predict.step_kernels import GROUP, SPARE_ROWS, STRETCH

_CHUNK = 8192
# Lanes see one another's work only between rounds. So a short training gets few, and any begins with few.
_MOST_LANES, _LEAST_ROUNDS, _ROUNDS_TO_DOUBLE = 16, 500, 16
# The negatives that a stretch draws, and then reuses. Skip-gram's steps move each further, so it draws more.
_CBOW_POOL = 50
_SKIPGRAM_POOL = 160
_LEAST_POOL = 8  # steps' worth
_STIFFNESS = 0.25  # about the largest share of its way that a row goes for each score, at a learning rate of 1


def alias_table(weights: Array) -> tuple[Array, Array]:
    """Walker's method: draw a word evenly, and keep it if 32 random bits are under its ceiling, or take its alias."""
    shares, aliases = (weights * (len(weights) / weights.sum())).tolist(), list(range(len(weights)))
    small, large = ([word for word, share in enumerate(shares) if (share < 1) == is_small] for is_small in (1, 0))
    while small and large:
        aliases[word := small.pop()] = large[-1]
        shares[large[-1]] -= 1 - shares[word]
        if shares[large[-1]] < 1:
            small.append(large.pop())
    return (np.array(shares) * 2**32).astype(np.uint64), np.array(aliases, np.int32)


class NegativeSampling:
    """`weights` has `spare_rows` after the contexts', for lanes that race on it."""

    chunk, spare_rows = _CHUNK, SPARE_ROWS * _MOST_LANES

    def __init__(
        self, weights: Array, frequencies: Array, tokens: float, settings: Settings, workspace: Workspace, is_cbow: bool
    ) -> None:
        self.weights, self.words, self.settings, self.workspace = weights, len(frequencies), settings, workspace
        self.first_loss = (1 + settings.negative) * np.log(2)
        self._rounds, wanted = 0, int(tokens * settings.epochs // (_CHUNK * _LEAST_ROUNDS))
        lanes = self._most_lanes = (
            _MOST_LANES if settings.racing else min(1 << max(1, wanted.bit_length() - 1), _MOST_LANES)
        )
        self._aliases = alias_table(frequencies.astype(np.float64) ** settings.negative_exponent)
        self.is_cbow = is_cbow
        pool = _CBOW_POOL if is_cbow else _SKIPGRAM_POOL
        steps = max(_LEAST_POOL, pool // settings.negative)
        self._pool = _CHUNK // STRETCH * (steps * settings.negative + 1)  # one more, so that their company varies
        size = SPARE_ROWS + 1 + min(len(weights), 2 * (_CHUNK + 2 * settings.window) + self._pool)
        self._tables = aligned_zeros((0 if settings.racing else lanes, size, weights.shape[1]), np.float32)
        self._rows, self._loads = np.zeros((2, lanes, size), np.int32)
        self._counts = np.zeros(lanes, np.int64)
        self._links = np.zeros(len(weights), np.int32), np.zeros(lanes * size, np.int32)

    @property
    def lanes(self) -> int:
        return min(self._most_lanes, 1 << min(self._rounds // _ROUNDS_TO_DOUBLE, _MOST_LANES))

    def train(self, chunks: Sequence[Array], keys: Sequence[int], rate: float) -> tuple[float, int]:
        """One round. Gives its loss, and its number of predictions."""
        tasks = ((lane, chunk, key, rate) for lane, (chunk, key) in enumerate(zip(chunks, keys)))
        losses, predictions = zip(*self.workspace.local(self._train_lane, tasks))
        shares, tables = min(self.workspace.threads, len(chunks)), self._tables.reshape(-1, self.weights.shape[1])
        lanes = tables, self._rows.ravel(), self._loads.ravel(), self._counts[: len(chunks)], self._rows.shape[1]

        def add(share: int) -> None:
            room = scratch("own rows", len(tables) + 1, np.int32), aligned_zeros((2, tables.shape[1]), np.float32)
            kernels.add_changes(self.weights, *lanes, _STIFFNESS * rate, share, shares, *room, *self._links)

        self.workspace.each(add, range(0 if self.settings.racing else shares))
        self._rounds += 1
        return sum(losses), sum(predictions)

    def _train_lane(self, lane: int, chunk: Array, key: int, rate: float) -> tuple[float, int]:
        settings, rows, needed = self.settings, self._rows[lane], np.zeros(_CHUNK // STRETCH, np.int64)
        kernels.draw_negatives(key, *self._aliases, pool := np.empty(self._pool, np.int32))
        inputs, outputs, pool = chunk.copy(), np.where(chunk < 0, chunk, chunk + self.words), pool + self.words
        if settings.racing:
            table, spare = self.weights, 2 * self.words + SPARE_ROWS * lane
            loads = scratch("loads", len(table), np.int32)
        else:
            slots = scratch("slots", len(self.weights), np.int32)
            kernels.renumber(inputs, outputs, pool, settings.window, slots, rows, needed)
            table, spare, loads = self._tables[lane], 0, self._loads[lane]
            self._counts[lane], loads[:] = needed[-1], 0
        room = (
            np.empty(2 * settings.window, np.int64),
            np.empty((settings.negative // GROUP + 1) * GROUP, np.int64),
            np.empty(2 * settings.window * GROUP, np.float32),
        )
        how = settings.window, settings.negative, self.is_cbow, rate, key, kernels.LOGISTIC
        return kernels.train_chunk(self.weights, rows, needed, table, spare, inputs, outputs, pool, *how, *room, loads)
