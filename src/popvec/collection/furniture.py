"""Page furniture: short formulas such as "For Immediate Release", which stand at the head or foot of documents."""

from collections.abc import Iterator

import numpy as np

from popvec.base.arrays import Array
from popvec.base.hashing import GOLDEN
from popvec.collection.collection import Collection

_LENGTH = 3  # tokens
_HEAD, _FOOT = 50, 25  # tokens
_LONG_DOCUMENT = 200  # a shorter one has too little between its head and its foot to tell furniture by
_LEAST_USES = 5
_LEAST_SHARE = 0.75  # of a formula's uses that lie at a head or a foot
_FILTER_BITS = 22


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
