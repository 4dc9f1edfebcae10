"""Finding phrases in a stream of token ids."""

import numpy as np

from popvec.runtime.arrays import Array, Out
from popvec.runtime.jit import inline, kernel


@inline
def _find(values: Array, low: int, high: int, wanted: int) -> int:
    """Where `wanted` stands in the sorted values[low:high], or -1."""
    while low < high:
        middle = (low + high) >> 1
        if values[middle] == wanted:
            return middle
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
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
    first_edge_node = len(first_edges) - 1 - len(edge_letters)
    while at < stop:
        token = np.int64(ids[at])
        length = 1  # of the longest match so far
        node = np.int64(letters[ids[at]])
        reach = 1  # tokens that lead to `node`
        while node >= 0 and at + reach < len(ids) and letters[ids[at + reach]] >= 0:
            edge = _find(edge_letters, first_edges[node], first_edges[node + 1], letters[ids[at + reach]])
            if edge < 0:
                break
            node = first_edge_node + edge
            reach += 1
            if ends_phrase[node]:
                token = base + node
                length = reach
        out[written] = token
        at += length
        written += 1
    return at, written
