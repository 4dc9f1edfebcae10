"""The user's own list of spellings or lemmas. Each entry of `replace` is a form, a tab, and its word."""

import functools

import numpy as np

from popvec.options.settings import Settings
from popvec.runtime.arrays import Array
from popvec.text.tokens.words import Words, hashes_of


def are_replaced(words: Words, settings: Settings) -> Array:
    """Whether each word is a form in the list."""
    hashes, _ = _table(settings.replace)
    return np.append(hashes, np.uint64(0))[hashes.searchsorted(words.hashes)] == words.hashes


def replaced(spellings: list[str], settings: Settings) -> list[str]:
    """The words that these count as."""
    if not settings.replace:
        return spellings
    (hashes, targets), forms = _table(settings.replace), Words.of(spellings)
    places, is_listed = hashes.searchsorted(forms.hashes).tolist(), are_replaced(forms, settings).tolist()
    return [targets[at] if listed else spelling for spelling, at, listed in zip(spellings, places, is_listed)]


@functools.lru_cache(2)
def _table(entries: tuple[str, ...]) -> tuple[Array, list[str]]:
    """The forms' hashes in order, and the word for each."""
    forms, targets = zip(*(entry.split("\t") for entry in entries))
    hashes = hashes_of(forms)
    order = np.argsort(hashes)
    return hashes[order], [targets[at] for at in order.tolist()]
