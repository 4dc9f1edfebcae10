"""A key for each document's text, by which a model knows a document that comes again in another file."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array
from popvec.runtime.hashing import GOLDEN, MASK, mix
from popvec.text.tokens.tokenise import END, Block

# People often give the same short answer, so only longer documents show that a text has been seen before.
_LEAST_TELLING_TOKENS = 6
_IS_TELLING = np.uint64(1)  # a key's lowest bit
_LEAST_SHARED, _LEAST_SHARE = 10, 0.1


class Runs(NamedTuple):
    """A block's runs of tokens: one for each END, and a last one that the next block goes on with.

    A run's value is a polynomial in its bytes, so it does not depend on where the text was cut into words or blocks.
    """

    lengths: Array
    values: Array
    first_bytes: int

    @classmethod
    def of(cls, block: Block) -> "Runs":
        """This part of the work can be done on any thread."""
        from popvec.text.tokens import word_kernels

        lengths = np.diff(np.flatnonzero(block.ids == END), prepend=-1, append=len(block.ids)) - 1
        terms, values = np.empty((block.words.size, 2), np.uint64), np.empty(len(lengths), np.uint64)
        word_kernels.hash_spellings(block.text, block.starts, terms)
        word_kernels.hash_texts(block.ids, terms, values)
        first_words = block.ids[: lengths[0]]
        return cls(lengths, values, int(np.sum(block.starts[first_words + 1] - block.starts[first_words])))


class Documents:
    """Joins the runs of consecutive blocks into documents."""

    def __init__(self) -> None:
        self._open_length = self._open_value = 0

    def closed_by(self, runs: Runs) -> tuple[Array, Array]:
        """The length of each record that ends in this block, and the key of each that has tokens."""
        lengths, values = runs.lengths.copy(), runs.values.copy()
        lengths[0] += self._open_length
        values[0] = (self._open_value * pow(int(GOLDEN), runs.first_bytes, MASK + 1) + int(values[0])) & MASK
        self._open_length, self._open_value = int(lengths[-1]), int(values[-1])
        keys = mix(values[:-1]) & ~_IS_TELLING | (lengths[:-1] >= _LEAST_TELLING_TOKENS)
        return lengths[:-1], keys[lengths[:-1] > 0]


def overlap(held: Array, given: Array) -> bool:
    """Whether these two texts have a source in common, and not just a few reprints and stock phrases.

    They do if most of the given documents are held, or if many that are held only once come again.
    """
    held, times = np.unique(held[held & _IS_TELLING > 0], return_counts=True)
    given = np.unique(given[given & _IS_TELLING > 0])
    is_shared = np.isin(held, given, assume_unique=True)
    many = max(_LEAST_SHARED, _LEAST_SHARE * min(len(held), len(given)))
    return bool(is_shared.sum() > len(given) / 2 or np.sum(is_shared & (times == 1)) >= many)


def are_beyond(keys: Array, others: Array) -> Array:
    """Which of the keys are left when each of the `others` has taken away one that equals it."""
    order, others = np.argsort(keys, kind="stable"), np.sort(others)
    ordered = keys[order]
    later_copies = np.searchsorted(ordered, ordered, "right") - 1 - np.arange(len(keys))
    is_left = np.empty(len(keys), np.bool_)
    is_left[order] = later_copies >= np.searchsorted(others, ordered, "right") - np.searchsorted(others, ordered)
    return is_left


def only_documents(blocks: Iterable[Block], is_taken: Array) -> Iterator[Block]:
    """`is_taken` has an item for each document that has tokens."""
    begun, follows_end = 0, True
    for block in blocks:
        is_end = block.ids == END
        begins = ~is_end & np.append(follows_end, is_end[:-1])
        numbers = begun + np.cumsum(begins) - 1
        begun, follows_end = int(numbers[-1]) + 1, bool(is_end[-1])
        ids = block.ids[is_end | is_taken[numbers]]
        used, ids = np.unique(np.append(ids, END), return_inverse=True)  # END is the least
        yield Block((ids[:-1] - 1).astype(np.int32), *block.words.take(used[1:]))
