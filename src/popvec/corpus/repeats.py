"""Wording that a text repeats: duplicate rows, reposts, reprints and page furniture."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from popvec.corpus.collection import Collection, Repeats
from popvec.runtime.arrays import Array
from popvec.runtime.hashing import GOLDEN, mix
from popvec.runtime.workspace import Workspace

REPEAT_LENGTH = 8  # tokens; writers seldom hit on so many alike unless one copies another
_SLOTS_FOR_A_PLACE = 1.6
_SLOT_BYTES = 4
_LENGTH = 3  # tokens
_HEAD, _FOOT = 50, 25  # tokens
_LONG_DOCUMENT = 200  # a shorter one has too little between its head and its foot to tell furniture by
_LEAST_USES = 5
_LEAST_SHARE = 0.75  # of a formula's uses that lie at a head or a foot
_FILTER_BITS = 22


def without_repeats(collection: Collection, labels: Array, workspace: Workspace) -> Collection:
    """The same text, in which a token is hidden if it lies in wording that an earlier record of its label has too.

    Wording is a run of REPEAT_LENGTH tokens, the whole of a shorter record, or a piece of furniture. Each label keeps a
    copy of its own, so that what two sides share does not become a difference between them. A record whose label is
    negative stays whole.
    """
    from popvec.corpus import use_kernels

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


def furniture_places(collection: Collection, labels: Array) -> Array:
    """The places of the tokens of furniture, but for its first use under each label. Negative labels have none."""
    formulas = _formulas(collection)
    if not len(formulas):
        return np.empty(0, np.int64)
    found = list(_uses(collection, formulas, labels >= 0))
    places, numbers = (np.concatenate(parts) for parts in zip(*found))
    is_marginal = _is_marginal(collection, places)
    places, numbers = places[is_marginal], numbers[is_marginal]
    _, firsts = np.unique(numbers * (labels.max() + 1) + labels[collection.records_at(places)], return_index=True)
    return np.add.outer(np.delete(places, firsts), np.arange(_LENGTH)).ravel()


def _formulas(collection: Collection) -> Array:
    """Their hashes, in order."""
    is_long, ends = collection.lengths >= _LONG_DOCUMENT, collection.stream.ends
    if is_long.sum() < _LEAST_USES:
        return np.empty(0, np.uint64)
    heads = np.add.outer(ends[:-1][is_long] + 1, np.arange(_HEAD))
    feet = np.add.outer(ends[1:][is_long] - _FOOT, np.arange(_FOOT - _LENGTH + 1))
    margins, in_margins = np.hstack([heads, feet]).ravel(), []
    for stretch in collection.stretches():
        offsets = margins[slice(*np.searchsorted(margins, [stretch.start, stretch.stop]))] - stretch.start
        tokens = collection.tokens(stretch.start, stretch.stop + _LENGTH)
        in_margins.append(_hashes([tokens[offsets + step] for step in range(_LENGTH)]))
    candidates, marginal_uses = np.unique(np.concatenate(in_margins), return_counts=True)
    candidates, marginal_uses = candidates[marginal_uses >= _LEAST_USES], marginal_uses[marginal_uses >= _LEAST_USES]

    all_uses = np.zeros(len(candidates), np.int64)
    for _, numbers in _uses(collection, candidates, is_long) if len(candidates) else ():
        all_uses += np.bincount(numbers, minlength=len(candidates))
    return candidates[marginal_uses >= _LEAST_SHARE * all_uses]


def _uses(collection: Collection, wanted: Array, chosen: Array) -> Iterator[tuple[Array, Array]]:
    """A stretch at a time: the places in the chosen records that begin a wanted formula, and which one."""
    shift = np.uint64(64 - _FILTER_BITS)
    may_be_wanted = np.zeros(1 << _FILTER_BITS, np.bool_)  # spares searching for most
    may_be_wanted[wanted >> shift] = True
    for stretch in collection.stretches():
        tokens, size = collection.tokens(stretch.start, stretch.stop + _LENGTH), stretch.stop - stretch.start
        hashes = _hashes([tokens[step : step + size] for step in range(_LENGTH)])
        offsets = np.flatnonzero(may_be_wanted[(hashes >> shift).view(np.int64)] & collection.by_token(chosen, stretch))
        numbers = np.minimum(np.searchsorted(wanted, hashes[offsets]), len(wanted) - 1)
        is_wanted = wanted[numbers] == hashes[offsets]
        yield stretch.start + offsets[is_wanted], numbers[is_wanted]


def _hashes(columns: list[Array]) -> Array:
    hashes = np.zeros(len(columns[0]), np.uint64)
    for tokens in columns:
        hashes += tokens.view(np.uint32)
        hashes *= GOLDEN
    return hashes


def _is_marginal(collection: Collection, places: Array) -> Array:
    records, ends = collection.records_at(places), collection.stream.ends
    return (places <= ends[records] + _HEAD) | (places >= ends[records + 1] - _FOOT)
