"""Joining listed phrases into single words, leftmost and longest first, across the edges of blocks."""

import numpy as np

from popvec.base.arrays import starts_of
from popvec.text.normalise import JOINED_BY
from popvec.text.tokenise import END, Block
from popvec.text.words import Words


class PhraseJoiner:
    """Each phrase is its tokens with spaces between them."""

    def __init__(self, phrases: tuple[str, ...]) -> None:
        split = [tuple(phrase.split(" ")) for phrase in phrases]
        vocabulary = sorted({word for phrase in split for word in phrase})
        hashes = Words.of(vocabulary).hashes
        order = np.argsort(hashes)
        self.hashes, letter = hashes[order], {vocabulary[word]: place for place, word in enumerate(order.tolist())}
        paths = {tuple(letter[word] for word in phrase): JOINED_BY.join(phrase) for phrase in split}
        # Shorter prefixes first, so that each node's edges lie together and in order.
        prefixes = sorted({path[:n] for path in paths for n in range(2, len(path) + 1)}, key=lambda p: (len(p), p))
        nodes = [(first,) for first in range(len(vocabulary))] + prefixes
        number = {prefix: node for node, prefix in enumerate(nodes)}
        first_edges = starts_of(np.bincount([number[prefix[:-1]] for prefix in prefixes], minlength=len(nodes)))
        self.trie = first_edges, np.array([p[-1] for p in prefixes]), np.array([node in paths for node in nodes])
        self.joined, self.longest = Words.of(paths.get(node, "") for node in nodes), max(map(len, paths))
        self.waiting = Block(np.empty(0, np.int32), *Words.of([]))

    def join(self, block: Block) -> Block:
        """The last few tokens wait for the next block, unless this one ends a document."""
        from popvec.text import phrase_kernels

        words, carried = Words.joined([block.words, self.waiting.words]), self.waiting.ids
        ids = np.concatenate([np.where(carried == END, END, carried + block.words.size).astype(np.int32), block.ids])
        places = np.minimum(np.searchsorted(self.hashes, words.hashes), len(self.hashes) - 1)
        letters = np.append(np.where(self.hashes[places] == words.hashes, places, -1), -1)
        stop = len(ids) if len(ids) and ids[-1] == END else len(ids) - self.longest + 1
        out = np.empty_like(ids)
        read, written = phrase_kernels.join_phrases(ids, stop, letters, *self.trie, words.size, out)
        rest, out = ids[read:], out[:written]
        self.waiting = Block(np.where(rest == END, END, np.arange(len(rest))), *words.take(np.maximum(rest, 0)))
        is_phrase = out >= words.size
        used, renumbered = np.unique(out[is_phrase], return_inverse=True)
        out[is_phrase] = words.size + renumbered
        return Block(out, *Words.joined([words, self.joined.take(used - words.size)]))
