"""The scan of incremental semantic analysis."""

import numpy as np

from popvec.base.arrays import Array, Out
from popvec.base.jit import kernel

_FADED = 16  # exp(-16) is below what a float32 sum can show


@kernel
def scan(
    stream: Array, start: int, stop: int, steps: Array, decay: float, is_context: Array,
    index_starts: Array, index_columns: Array, index_values: Array, seen: Out, shares: Out, rows: Out,
) -> None:  # fmt: skip
    """For each context c of each token: row += step * (k * row(c) + (1 - k) * index(c)).

    k = exp(-seen[c] / decay) is kept in `shares`: the more often a context has been seen, the less of its learned row
    it passes on. Contexts on the left come first, and on each side the nearest.
    """
    for centre in range(start, stop):
        word = stream[centre]
        if word < 0:
            continue
        seen[word] += 1
        if seen[word] < _FADED * decay:
            shares[word] = np.exp(-seen[word] / decay)
        else:
            shares[word] = 0
        for direction in range(-1, 2, 2):
            for distance in range(1, len(steps)):
                context = stream[centre + direction * distance]
                if context < 0:
                    break
                if not is_context[context]:
                    continue
                learnt = steps[distance] * shares[context]
                if learnt:
                    for column in range(rows.shape[1]):
                        rows[word, column] += learnt * rows[context, column]
                for entry in range(index_starts[context], index_starts[context + 1]):
                    rows[word, index_columns[entry]] += (steps[distance] - learnt) * index_values[entry]
