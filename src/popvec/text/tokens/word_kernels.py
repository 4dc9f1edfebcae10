"""Hashing, interning and gathering words that lie end to end in one array."""

import numpy as np

from popvec.runtime.arrays import Array, Out
from popvec.runtime.hashing import GOLDEN
from popvec.runtime.intrinsics import copy_items, mix, prefetch, unsigned
from popvec.runtime.jit import inline, kernel


@kernel
def hash_words(text: Array, starts: Array, hashes: Out) -> None:
    """The stored format's hash of a word: mix in eight bytes at a time, starting from its length."""
    for word in range(len(hashes)):
        state = np.uint64(starts[word + 1] - starts[word]) * GOLDEN
        for start in range(starts[word], starts[word + 1], 8):
            piece = np.uint64(0)
            for offset in range(min(8, starts[word + 1] - start)):
                piece |= np.uint64(text[unsigned(start + offset)]) << np.uint64(8 * offset)
            state = mix(state ^ piece)
        hashes[word] = state


@kernel
def gather(data: Array, starts: Array, chosen: Array, out: Out) -> None:
    """Copy the chosen runs of `data` into `out`, end to end."""
    at = 0
    for run in chosen:
        length = starts[run + 1] - starts[run]
        copy_items(out, at, data, starts[run], length)
        at += length


@inline
def _first_slot(hashes: Array, word: int, mask: int) -> int:
    return int(np.int64(hashes[min(word, len(hashes) - 1)])) & mask


@kernel
def intern(
    text: Array,
    starts: Array,
    hashes: Array,
    ids: Out,
    slots: Out,
    all_text: Out,
    all_starts: Out,
    all_hashes: Out,
    known: int,
) -> int:
    """Give each word its id in a table that has room for them all. A slot holds id + 1. Gives the new size."""
    mask = len(slots) - 1
    for word in range(len(hashes)):
        # Each step to a known word's text needs the one before, so they are sent for one after another.
        prefetch(slots, _first_slot(hashes, word + 24, mask))
        likely = np.int64(slots[_first_slot(hashes, word + 16, mask)]) - 1
        prefetch(all_hashes, likely)
        prefetch(all_starts, likely)
        prefetch(all_text, all_starts[max(0, slots[_first_slot(hashes, word + 8, mask)] - 1)])
        start = starts[word]
        length = starts[word + 1] - start
        slot = np.int64(hashes[word]) & mask
        while slots[slot]:
            other = slots[slot] - 1
            if all_hashes[other] == hashes[word] and all_starts[other + 1] - all_starts[other] == length:
                same = 0
                while same < length and all_text[all_starts[other] + same] == text[start + same]:
                    same += 1
                if same == length:
                    break
            slot = (slot + 1) & mask
        if not slots[slot]:
            copy_items(all_text, all_starts[known], text, start, length)
            all_starts[known + 1] = all_starts[known] + length
            all_hashes[known] = hashes[word]
            known += 1
            slots[slot] = known
        ids[word] = slots[slot] - 1
    return known


@kernel
def fill_slots(hashes: Array, slots: Out) -> None:
    """Enter distinct words into an empty hash table, as `intern` would have."""
    mask = len(slots) - 1
    for word in range(len(hashes)):
        slot = np.int64(hashes[word]) & mask
        while slots[slot]:
            slot = (slot + 1) & mask
        slots[slot] = word + 1


@kernel
def renumber(ids: Array, new_ids: Array, out: Out) -> None:
    """out = new_ids[ids], where an id of -1 takes the last of `new_ids`."""
    for at in range(len(ids)):
        out[at] = new_ids[ids[at]]


@kernel
def hash_spellings(text: Array, starts: Array, terms: Out) -> None:
    """For each word: its bytes as the coefficients of a polynomial at GOLDEN, and GOLDEN to the power of its length."""
    for word in range(len(terms)):
        value, power = np.uint64(0), np.uint64(1)
        for at in range(starts[word], starts[word + 1]):
            value, power = value * GOLDEN + np.uint64(text[unsigned(at)]), power * GOLDEN
        terms[word, 0], terms[word, 1] = value, power


@kernel
def hash_texts(ids: Array, terms: Array, values: Out) -> None:
    """The same polynomial for the words of each run that an END closes, and then for those after the last END."""
    run, value = 0, np.uint64(0)
    for word in ids:
        if word >= 0:
            value = value * terms[unsigned(word), 1] + terms[unsigned(word), 0]
        else:
            values[run], run, value = value, run + 1, np.uint64(0)
    values[run] = value
