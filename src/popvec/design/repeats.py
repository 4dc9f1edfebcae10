"""Wording that a text repeats: duplicate rows, reposts, reprints and page furniture."""

from collections.abc import Iterator

import numpy as np

from popvec.corpus.collection import Collection
from popvec.runtime.arrays import Array, scratch
from popvec.runtime.hashing import GOLDEN, mix
from popvec.runtime.workspace import Workspace

REPEAT_LENGTH = 8  # tokens; writers seldom hit on so many alike unless one copies another
_SLOTS_FOR_A_PLACE = 1.6
_SLOT_BYTES = 4
_FORMULA_LENGTH = 3  # tokens
_HEAD, _FOOT = 50, 25  # tokens
_LONG_DOCUMENT = 200  # a shorter one has too little between its head and its foot to tell furniture by
_LEAST_USES = 5
_LEAST_SHARE = 0.75  # of a formula's uses that lie at a head or a foot
_PLACE_BITS = 40


def repeated_places(text: Collection, workspace: Workspace) -> Array:
    """A bit for each place, set for furniture and for all but one copy of each run of REPEAT_LENGTH tokens.

    The copy that stays is in a record that is chosen at random, so that no group or period gains by coming first.
    A shorter record is never a repeat: many people give the same short answer.
    """
    repeated = _Wordings(_seen_twice(text, workspace), REPEAT_LENGTH)
    luck = mix(np.arange(len(text.lengths), dtype=np.uint64) + GOLDEN) >> np.uint64(_PLACE_BITS + 1)
    found, best = list(repeated.uses(text, workspace)), np.full(len(repeated.hashes), np.iinfo(np.int64).max)
    for places, numbers in found:
        np.minimum.at(best, numbers, luck[text.records_at(places)].astype(np.int64) << _PLACE_BITS | places)
    bits = np.zeros(text.size // 8 + 2, np.uint8)
    for places, numbers in found:
        _mark(bits, places[places != best[numbers] & (1 << _PLACE_BITS) - 1], REPEAT_LENGTH)
    _mark(bits, _furniture(text, workspace), _FORMULA_LENGTH)
    return bits


def first_copies(collection: Collection) -> Array:
    """For each record, the first one that has just the same words; but a short one is its own first copy."""
    sums, total = [], np.zeros(1, np.uint64)
    ends = collection.stream.ends
    for stretch in collection.stretches():
        tokens = collection.tokens(stretch.start, stretch.stop)
        running = total + np.cumsum(mix(tokens.astype(np.uint64) + GOLDEN))
        first, stop = np.searchsorted(ends, [stretch.start, stretch.stop])
        sums.append(running[ends[first:stop] - stretch.start])
        total = running[-1:]
    _, firsts, copies = np.unique(np.diff(np.concatenate(sums)), return_index=True, return_inverse=True)
    return np.where(collection.lengths < REPEAT_LENGTH, np.arange(len(copies)), firsts[copies])


def _mark(bits: Array, places: Array, length: int) -> None:
    """Set the bits of so many places, eight at most, from each of these on."""
    masks = ((1 << length) - 1) << (places & 7)
    for byte in (0, 1):
        np.bitwise_or.at(bits, (places >> 3) + byte, (masks >> 8 * byte).astype(np.uint8))


def _hashes(text: Collection, stretch: slice, length: int, out: Array | None = None) -> Array:
    from popvec.design import design_kernels

    hashes = np.empty(stretch.stop - stretch.start, np.uint64) if out is None else out
    design_kernels.hash_wordings(text.tokens(stretch.start, stretch.stop + length), length, hashes)
    return hashes


def _seen_twice(text: Collection, workspace: Workspace) -> Array:
    from popvec.design import design_kernels

    slots_wanted = int(text.size * _SLOTS_FOR_A_PLACE) + 1024
    passes = -(-slots_wanted * _SLOT_BYTES // (text.spare(workspace.budget).stage // 2))
    seen, again = np.empty(slots_wanted // passes, np.uint32), []
    for number in range(passes):  # each pass takes its share of the hashes, so that their table fits in memory
        seen[:] = 0
        for hashes in workspace.local(_hashes, ((text, stretch, REPEAT_LENGTH) for stretch in text.stretches())):
            again.append(hashes[: design_kernels.keep_seen(hashes, number, passes, seen)].copy())
    return np.concatenate(again)


class _Wordings:
    """Some runs of `length` tokens, by their hashes."""

    def __init__(self, hashes: Array, length: int) -> None:
        hashes = np.sort(hashes[hashes > 0])
        self.hashes, self._length = hashes[np.diff(hashes, prepend=np.uint64(0)) > 0], length
        bits = max(10, (4 * len(self.hashes)).bit_length())
        self._shift = 64 - bits
        in_buckets = np.bincount((self.hashes >> np.uint64(self._shift)).astype(np.int64), minlength=1 << bits)
        self._bucket_starts = np.append(0, np.cumsum(in_buckets)).astype(np.int32)

    def uses(self, text: Collection, workspace: Workspace) -> Iterator[tuple[Array, Array]]:
        """A stretch at a time: the places that begin one of them, and which one."""
        from popvec.design import design_kernels

        def in_stretch(stretch: slice) -> tuple[Array, Array]:
            size = stretch.stop - stretch.start
            hashes = _hashes(text, stretch, self._length, scratch("wordings", size, np.uint64))
            offsets, numbers = scratch("found", 2 * size, np.int32).reshape(2, -1)
            count = design_kernels.find_wanted(hashes, self.hashes, self._bucket_starts, self._shift, offsets, numbers)
            return np.int64(stretch.start) + offsets[:count], numbers[:count].copy()

        return workspace.local(in_stretch, ((stretch,) for stretch in text.stretches()))


def _furniture(text: Collection, workspace: Workspace) -> Array:
    """The places at the head or foot of a document that begin a formula which seldom stands anywhere else."""
    is_long, ends = text.lengths >= _LONG_DOCUMENT, text.stream.ends
    if is_long.sum() < _LEAST_USES:
        return np.empty(0, np.int64)
    heads = np.add.outer(ends[:-1][is_long] + 1, np.arange(_HEAD))
    feet = np.add.outer(ends[1:][is_long] - _FOOT, np.arange(_FOOT - _FORMULA_LENGTH + 1))
    margins = np.hstack([heads, feet]).ravel()

    def in_margins(stretch: slice) -> Array:
        offsets = margins[slice(*np.searchsorted(margins, [stretch.start, stretch.stop]))] - stretch.start
        return _hashes(text, stretch, _FORMULA_LENGTH)[offsets]

    hashes = np.concatenate(list(workspace.local(in_margins, ((stretch,) for stretch in text.stretches()))))
    candidates, marginal_uses = np.unique(hashes, return_counts=True)
    formulas = _Wordings(candidates[marginal_uses >= _LEAST_USES], _FORMULA_LENGTH)
    places, numbers = (np.concatenate(parts) for parts in zip(*formulas.uses(text, workspace)))
    records = text.records_at(places)
    is_marginal = (places <= ends[records] + _HEAD) | (places >= ends[records + 1] - _FOOT)
    in_long_records = np.bincount(numbers[is_long[records]], minlength=len(formulas.hashes))
    is_furniture = marginal_uses[marginal_uses >= _LEAST_USES] >= _LEAST_SHARE * in_long_records
    return places[is_marginal & is_furniture[numbers]]
