"""Joining listed phrases into single words, leftmost and longest first, across the edges of blocks."""

import numpy as np

from popvec.runtime.arrays import Array, starts_of
from popvec.text.tokens.normalise import JOINED_BY
from popvec.text.tokens.tokenise import END, Block
from popvec.text.tokens.words import Words, hashes_of


class PhraseJoiner:
    """Joins phrases, each given as its tokens with spaces between them.

    The phrases are held in a trie. Its letters are the numbers of the words that occur in any phrase.
    """

    def __init__(self, phrases: tuple[str, ...]) -> None:
        split = [tuple(phrase.split(" ")) for phrase in phrases]
        vocabulary = sorted({word for phrase in split for word in phrase})
        hashes = hashes_of(tuple(vocabulary))
        order = np.argsort(hashes)
        self.hashes = hashes[order]
        letter = {vocabulary[word]: place for place, word in enumerate(order.tolist())}
        paths = {tuple(letter[word] for word in phrase): JOINED_BY.join(phrase) for phrase in split}
        # Shorter prefixes first, so that each node's edges lie together and in order.
        prefixes = sorted({path[:n] for path in paths for n in range(2, len(path) + 1)}, key=lambda p: (len(p), p))
        nodes = [(first,) for first in range(len(vocabulary))] + prefixes
        number = {prefix: node for node, prefix in enumerate(nodes)}
        first_edges = starts_of(np.bincount([number[prefix[:-1]] for prefix in prefixes], minlength=len(nodes)))
        edge_letters = np.array([prefix[-1] for prefix in prefixes])
        ends_phrase = np.array([node in paths for node in nodes])
        self.trie = first_edges, edge_letters, ends_phrase
        self.joined = Words.of(paths.get(node, "") for node in nodes)
        self.longest = max(map(len, paths))
        self.node_lengths = np.array([len(node) for node in nodes])
        self.waiting = Block(np.empty(0, np.int32), *Words.of([]))

    def join(self, block: Block) -> Block:
        """The block with its phrases joined. Its last few tokens wait for the next, unless it ends a document."""
        from popvec.text.tokens import phrase_kernels

        words = Words.joined([block.words, self.waiting.words])
        waiting_ids = np.where(self.waiting.ids == END, END, self.waiting.ids + block.words.size).astype(np.int32)
        ids = np.concatenate([waiting_ids, block.ids])
        letters = self._letters(words)
        if len(ids) and ids[-1] == END:
            stop = len(ids)
        else:
            stop = len(ids) - self.longest + 1
        out = np.empty_like(ids)
        read, written = phrase_kernels.join_phrases(ids, stop, letters, *self.trie, words.size, out)
        rest = ids[read:]
        out = out[:written]
        self.waiting = Block(np.where(rest == END, END, np.arange(len(rest))), *words.take(np.maximum(rest, 0)))
        is_phrase = out >= words.size
        used, renumbered = np.unique(out[is_phrase], return_inverse=True)
        out[is_phrase] = words.size + renumbered
        return Block(out, *Words.joined([words, self.joined.take(used - words.size)]))

    def token_counts(self, block: Block) -> Array:
        """For a block that is one whole document: how many of its tokens go into each token after joining."""
        from popvec.text.tokens import phrase_kernels

        words = block.words
        out = np.empty_like(block.ids)
        _, written = phrase_kernels.join_phrases(
            block.ids, len(block.ids), self._letters(words), *self.trie, words.size, out
        )
        return np.append(np.ones(words.size, np.int64), self.node_lengths)[out[:written]]

    def _letters(self, words: Words) -> Array:
        """Each word's number among the phrases' words, or -1; and a last -1 for END."""
        places = np.minimum(np.searchsorted(self.hashes, words.hashes), len(self.hashes) - 1)
        return np.append(np.where(self.hashes[places] == words.hashes, places, -1), -1)
