"""fastText's table of character n-grams, in which a hash of each n-gram's bytes gives its row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array, starts_of


class HashedGrams(NamedTuple):
    """`gram_lengths` holds the least and the most characters of an n-gram."""

    gram_table: Array
    gram_lengths: Array

    def sums(self, words: Sequence[str]) -> tuple[Array, Array]:
        """For each word, the sum of its n-grams' rows, and their number."""
        from popvec.derive import subword_kernels

        marked = [f"<{word}>".encode(errors="replace") for word in words]
        starts = starts_of(np.fromiter(map(len, marked), np.int64, len(marked)))
        sums, counts = np.zeros((len(words), self.gram_table.shape[1]), np.float32), np.zeros(len(words), np.int64)
        if len(self.gram_table):
            text = np.frombuffer(b"".join(marked), np.int8)
            shortest, longest = self.gram_lengths.tolist()
            subword_kernels.add_grams(text, starts, shortest, longest, self.gram_table, sums, counts)
        return sums, counts

    def mean_vectors(self, words: Sequence[str]) -> Array:
        """fastText's vectors for unseen words."""
        sums, counts = self.sums(words)
        return sums / np.maximum(counts, 1).astype(np.float32)[:, None]
