"""Skip-gram and CBOW with negative sampling, the same for any number of threads.

In a round, each of a fixed number of lanes trains its own copy of the rows that its chunk of text needs. Their
changes are then added in the lanes' order. With `racing`, lanes write straight to the table, as in other tools.
"""

from collections.abc import Sequence

import numpy as np

from popvec.options.settings import Settings
from popvec.runtime.arrays import Array, aligned_zeros, scratch
from popvec.runtime.workspace import Workspace
from popvec.train import step_kernels as kernels
from popvec.train.step_kernels import GROUP, SPARE_ROWS, STRETCH

_CHUNK = 8192
# Lanes see one another's work only between rounds. So a short training gets few, and any begins with few.
_MOST_LANES = 16
_LEAST_ROUNDS = 500
_ROUNDS_TO_DOUBLE = 16
# The negatives that a stretch draws, and then reuses. Skip-gram's steps move each further, so it draws more.
_CBOW_POOL = 50
_SKIPGRAM_POOL = 160
_LEAST_POOL = 8  # a pool has enough negatives for at least this many steps
# At a learning rate of 1, one score moves a row at most about this share of the way to where it would settle.
_STIFFNESS = 0.25


def alias_table(weights: Array) -> tuple[Array, Array]:
    """The ceilings and aliases of Walker's method for drawing words in proportion to their weights.

    Draw a word uniformly. Keep it if 32 random bits are under its ceiling, and otherwise take its alias.
    """
    shares = (weights * (len(weights) / weights.sum())).tolist()
    aliases = list(range(len(weights)))
    small = [word for word, share in enumerate(shares) if share < 1]
    large = [word for word, share in enumerate(shares) if not share < 1]
    while small and large:
        word = small.pop()
        alias = large[-1]
        aliases[word] = alias
        shares[alias] -= 1 - shares[word]
        if shares[alias] < 1:
            small.append(large.pop())
    return (np.array(shares) * 2**32).astype(np.uint64), np.array(aliases, np.int32)


def _most_lanes(tokens: float, settings: Settings) -> int:
    """A power of two, at least 2, that leaves the training about _LEAST_ROUNDS rounds or more."""
    if settings.racing:
        return _MOST_LANES
    wanted = int(tokens * settings.epochs // (_CHUNK * _LEAST_ROUNDS))
    return min(1 << max(1, wanted.bit_length() - 1), _MOST_LANES)


class NegativeSampling:
    """Trains `weights` in place. After the contexts' rows it needs `spare_rows` more, for lanes that race on it."""

    chunk = _CHUNK
    spare_rows = SPARE_ROWS * _MOST_LANES

    def __init__(
        self, weights: Array, frequencies: Array, tokens: float, settings: Settings, workspace: Workspace, is_cbow: bool
    ) -> None:
        self.weights = weights
        self.words = len(frequencies)
        self.settings = settings
        self.workspace = workspace
        self.is_cbow = is_cbow
        self.first_loss = (1 + settings.negative) * np.log(2)  # of one prediction, before any training
        self._rounds = 0
        self._most_lanes = _most_lanes(tokens, settings)

        self._ceilings, self._aliases = alias_table(frequencies.astype(np.float64) ** settings.negative_exponent)
        pool = _CBOW_POOL if is_cbow else _SKIPGRAM_POOL
        steps = max(_LEAST_POOL, pool // settings.negative)
        # With one more than whole steps use, the negatives fall into different groups each time round the pool.
        self._pool_size = _CHUNK // STRETCH * (steps * settings.negative + 1)

        # Each lane has a table of copied rows. Beside it are the row of `weights` that each is a copy of, the number
        # of scores that each took part in, and how many are in use.
        lanes = self._most_lanes
        size = SPARE_ROWS + 1 + min(len(weights), 2 * (_CHUNK + 2 * settings.window) + self._pool_size)
        tables = 0 if settings.racing else lanes
        self._tables = aligned_zeros((tables, size, weights.shape[1]), np.float32)
        self._rows, self._loads = np.zeros((2, lanes, size), np.int32)
        self._counts = np.zeros(lanes, np.int64)
        # `add_changes` links each row's copies into a list with these.
        self._latest = np.zeros(len(weights), np.int32)
        self._earlier = np.zeros(lanes * size, np.int32)

    @property
    def lanes(self) -> int:
        """How many chunks the next round takes. This starts at 1, and doubles at intervals up to its limit."""
        doublings = min(self._rounds // _ROUNDS_TO_DOUBLE, _MOST_LANES)
        return min(self._most_lanes, 1 << doublings)

    def train(self, chunks: Sequence[Array], keys: Sequence[int], rate: float) -> tuple[float, int]:
        """Train one round, with a lane for each chunk. Returns the loss, and the number of predictions."""
        tasks = ((lane, chunk, key, rate) for lane, (chunk, key) in enumerate(zip(chunks, keys)))
        losses, predictions = zip(*self.workspace.local(self._train_lane, tasks))
        if not self.settings.racing:
            self._add_changes(len(chunks), rate)
        self._rounds += 1
        return sum(losses), sum(predictions)

    def _add_changes(self, lanes: int, rate: float) -> None:
        """Add what the lanes learned to `weights`. Each thread takes a share of the rows."""
        shares = min(self.workspace.threads, lanes)
        _, size, width = self._tables.shape
        tables = self._tables.reshape(-1, width)
        rows = self._rows.ravel()
        loads = self._loads.ravel()
        counts = self._counts[:lanes]
        stiffness = _STIFFNESS * rate

        def add(share: int) -> None:
            changed = scratch("changed rows", len(tables) + 1, np.int32)
            total = aligned_zeros((2, width), np.float32)
            kernels.add_changes(
                self.weights, tables, rows, loads, counts, size, stiffness,
                share, shares, changed, total, self._latest, self._earlier,
            )  # fmt: skip

        self.workspace.each(add, range(shares))

    def _train_lane(self, lane: int, chunk: Array, key: int, rate: float) -> tuple[float, int]:
        settings = self.settings
        pool = np.empty(self._pool_size, np.int32)
        kernels.draw_negatives(key, self._ceilings, self._aliases, pool)
        # A word's row as a context is `self.words` after its row as a word.
        pool += self.words
        input_rows = chunk.copy()
        output_rows = np.where(chunk < 0, chunk, chunk + self.words)

        rows = self._rows[lane]
        needed = np.zeros(_CHUNK // STRETCH, np.int64)
        if settings.racing:
            table = self.weights
            spare = 2 * self.words + SPARE_ROWS * lane
            loads = scratch("loads", len(table), np.int32)
        else:
            slots = scratch("slots", len(self.weights), np.int32)
            kernels.renumber(input_rows, output_rows, pool, settings.window, slots, rows, needed)
            self._counts[lane] = needed[-1]
            table = self._tables[lane]
            spare = 0
            loads = self._loads[lane]
            loads[:] = 0

        # Working space for one step.
        inputs = np.empty(2 * settings.window, np.int64)
        outputs = np.empty((settings.negative // GROUP + 1) * GROUP, np.int64)
        steps = np.empty(2 * settings.window * GROUP, np.float32)
        return kernels.train_chunk(
            self.weights, rows, needed, table, spare, input_rows, output_rows, pool,
            settings.window, settings.negative, self.is_cbow, rate, key, kernels.LOGISTIC,
            inputs, outputs, steps, loads,
        )  # fmt: skip
