"""Finding phrases in a stream of token ids."""

import numpy as np

from popvec.base.arrays import Array, Out
from popvec.base.jit import inline, kernel


@inline
def _find(values: Array, low: int, high: int, wanted: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if values[middle] == wanted:
            return middle
        low, high = (middle + 1, high) if values[middle] < wanted else (low, middle)
    return -1


@kernel
def join_phrases(
    ids: Array,
    stop: int,
    letters: Array,
    first_edges: Array,
    edge_letters: Array,
    ends_phrase: Array,
    base: int,
    out: Out,
) -> tuple[int, int]:
    """Copy ids, putting base + its node for the longest phrase at each place before `stop`.

    `letters` numbers the words that phrases use, and is -1 for the others and, last, for END. In the trie,
    node w stands after first letter w, and edge e leads to node len(first_edges) - 1 - len(edge_letters) + e.
    Gives how many ids were read and how many written.
    """
    at = written = 0
    inner = len(first_edges) - 1 - len(edge_letters)
    while at < stop:
        token, length, node, reach = np.int64(ids[at]), 1, np.int64(letters[ids[at]]), 1
        while node >= 0 and at + reach < len(ids) and letters[ids[at + reach]] >= 0:
            edge = _find(edge_letters, first_edges[node], first_edges[node + 1], letters[ids[at + reach]])
            node, reach = inner + edge if edge >= 0 else -1, reach + 1
            if node >= 0 and ends_phrase[node]:
                token, length = base + node, reach
        out[written] = token
        at, written = at + length, written + 1
    return at, written
