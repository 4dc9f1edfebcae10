"""The text as word2vec trains on it: the vocabulary's ranks, with frequent words subsampled, in chunks of one size."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from popvec.runtime.arrays import Array
from popvec.text.tokens.tokenise import END, Block
from popvec.train import step_kernels

_SHUFFLED = 512


def chances_of_staying(frequencies: Array, sample: float) -> Array:
    """Each word's chance of surviving subsampling: sqrt(t / f) + t / f, as in word2vec's code and gensim."""
    if not sample:
        return np.ones(len(frequencies))
    ratio = sample * frequencies.sum() / frequencies
    return np.minimum(np.sqrt(ratio) + ratio, 1)


def chunks(blocks: Iterable[Block], hashes: Array, chances: Array, key: int, size: int, margin: int) -> Iterator[Array]:
    """The subsampled text, `size` tokens at a time, with `margin` more at each end as context.

    `hashes` and `chances` have an item for each word, by rank.
    """
    order = np.argsort(hashes)
    sorted_hashes = hashes[order]
    limits = np.ceil(chances * (1 << 30)).astype(np.int64)
    waiting = np.full(margin, END, np.int32)
    seen = 0
    for block in blocks:
        places = np.minimum(np.searchsorted(sorted_hashes, block.hashes), len(order) - 1)
        ranks = np.where(sorted_hashes[places] == block.hashes, order[places], -1)
        stream = np.append(waiting, np.empty(len(block.ids) + 1, np.int32))
        seen, length = step_kernels.thin(block.ids, ranks, limits, key, seen, stream, len(waiting))
        waiting = stream[:length]
        while len(waiting) >= size + 2 * margin:
            yield waiting[: size + 2 * margin].copy()
            waiting = waiting[size:]
    waiting = np.append(waiting, np.full(margin, END, np.int32))
    for start in range(0, len(waiting) - 2 * margin, size):
        yield waiting[start : start + size + 2 * margin]


def shuffled(chunks: Iterator[Array], key: int) -> Iterator[Array]:
    """Shuffle the chunks within runs of a fixed length.

    Lanes that train side by side then seldom have the same topic's rare words.
    """
    random = np.random.default_rng(key)
    while True:
        run = list(itertools.islice(chunks, _SHUFFLED))
        if not run:
            return
        yield from (run[place] for place in random.permutation(len(run)))
