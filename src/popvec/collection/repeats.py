"""Wording that a text repeats: duplicate rows, reposts, reprints and page furniture."""

from dataclasses import replace

import numpy as np

from popvec.base.arrays import Array
from popvec.base.hashing import GOLDEN, mix
from popvec.base.workspace import Workspace
from popvec.collection.collection import Collection, Repeats
from popvec.collection.furniture import furniture_places

REPEAT_LENGTH = 8  # tokens; writers seldom hit on so many alike unless one copies another
_SLOTS_FOR_A_PLACE = 1.6
_SLOT_BYTES = 4


def without_repeats(collection: Collection, labels: Array, workspace: Workspace) -> Collection:
    """The same text, in which a token is hidden if it lies in wording that an earlier record of its label has too.

    Wording is a run of REPEAT_LENGTH tokens, the whole of a shorter record, or a piece of furniture. Each label keeps a
    copy of its own, so that what two sides share does not become a difference between them. A record whose label is
    negative stays whole.
    """
    from popvec.collection import use_kernels

    slots_wanted = int(collection.size * _SLOTS_FOR_A_PLACE) + 1024
    passes = -(-slots_wanted * _SLOT_BYTES // (collection.spare(workspace.budget).stage // 2))
    seen = np.empty(slots_wanted // passes, np.uint32)
    bits = np.zeros(collection.size // 8 + 1, np.uint8)
    labels = labels.astype(np.int32)
    for number in range(passes):  # each pass takes its share of the hashes, so that their table fits in memory
        seen[:] = 0
        for stretch in collection.stretches():
            tokens = collection.tokens(stretch.start - 1, stretch.stop + REPEAT_LENGTH)
            hashes, lengths = np.empty(len(tokens), np.uint64), np.empty(len(tokens), np.uint8)
            use_kernels.hash_wordings(tokens, collection.by_token(labels, stretch), REPEAT_LENGTH, hashes, lengths)
            count = stretch.stop - stretch.start
            use_kernels.mark_seen(hashes[:count], lengths, stretch.start, number, passes, seen, bits)
    furniture = furniture_places(collection, labels)
    np.bitwise_or.at(bits, furniture >> 3, (1 << (furniture & 7)).astype(np.uint8))

    lengths, frequencies = collection.lengths.copy(), collection.frequencies.copy()
    for stretch in collection.stretches():
        offsets = np.flatnonzero(Repeats.unpack(bits, stretch.start, stretch.stop))
        np.subtract.at(frequencies, collection.tokens(stretch.start, stretch.stop)[offsets], 1)
        np.subtract.at(lengths, collection.records_at(stretch.start + offsets), 1)
    return replace(collection, repeats=Repeats(bits, lengths, frequencies, collection))


def first_copies(collection: Collection) -> Array:
    """For each record, the first one that has just the same words."""
    sums, total = [], np.zeros(1, np.uint64)
    ends = collection.stream.ends
    for stretch in collection.stretches():
        tokens = collection.tokens(stretch.start, stretch.stop)
        running = total + np.cumsum(mix(tokens.astype(np.uint64) + GOLDEN))
        first, stop = np.searchsorted(ends, [stretch.start, stretch.stop])
        sums.append(running[ends[first:stop] - stretch.start])
        total = running[-1:]
    _, firsts, copies = np.unique(np.diff(np.concatenate(sums)), return_index=True, return_inverse=True)
    return firsts[copies]
