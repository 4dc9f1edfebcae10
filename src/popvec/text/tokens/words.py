"""Many words in three arrays, and a table that numbers distinct words."""

import functools
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from popvec.options.settings import Settings
from popvec.runtime.arrays import Array, starts_of

_CONCEALED = "\ufdef"  # a noncharacter, and so in no word


def gather_runs(data: Array, starts: Array, chosen: Array, padding: int = 0) -> tuple[Array, Array]:
    """The chosen runs of bytes, end to end, and where each starts."""
    from popvec.text.tokens import word_kernels

    new_starts = starts_of(starts[chosen + 1] - starts[chosen])
    out = np.empty(new_starts[-1] + padding, np.uint8)
    out[new_starts[-1] :] = 0
    word_kernels.gather(data, starts, np.ascontiguousarray(chosen, np.int64), out)
    return out, new_starts


class Words(NamedTuple):
    """A list of words that kernels can read. Word i is text[starts[i] : starts[i + 1]]."""

    text: Array  # UTF-8, end to end
    starts: Array
    hashes: Array

    @classmethod
    def hashed(cls, text: Array, starts: Array) -> "Words":
        """The words in this text, with their hashes computed."""
        from popvec.text.tokens import word_kernels

        hashes = np.empty(len(starts) - 1, np.uint64)
        word_kernels.hash_words(text, starts, hashes)
        return cls(text, starts, hashes)

    @classmethod
    def of(cls, words: Iterable[str]) -> "Words":
        """The words of these strings."""
        encoded = [word.encode(errors="replace") for word in words]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        return cls.hashed(np.frombuffer(b"".join(encoded), np.uint8), starts_of(lengths))

    @classmethod
    def joined(cls, parts: Sequence["Words"]) -> "Words":
        """Several lists as one, in order."""
        return cls(
            np.concatenate([part.text for part in parts]),
            starts_of(np.concatenate([part.lengths for part in parts])),
            np.concatenate([part.hashes for part in parts]),
        )

    @property
    def size(self) -> int:
        """The number of words."""
        return len(self.hashes)

    @property
    def lengths(self) -> Array:
        """Each word's length in bytes."""
        return np.diff(self.starts)

    def take(self, chosen: Array) -> "Words":
        """The words of these numbers, in the order given."""
        return Words(*gather_runs(self.text, self.starts, chosen), self.hashes[chosen])

    def strings(self) -> list[str]:
        """The words as Python strings."""
        text = self.text[self.starts[0] : self.starts[-1]]
        if self.size > 1 and text.all():  # one call decodes them all, with a zero byte between each two
            return np.insert(text, self.starts[1:-1] - self.starts[0], 0).tobytes().decode().split("\0")
        whole = self.text.tobytes()
        return [whole[start:stop].decode() for start, stop in pairwise(self.starts.tolist())]


class WordTable:
    """Numbers words in the order in which they first come."""

    def __init__(self) -> None:
        self.size = 0
        self._slots = np.zeros(16, np.int32)
        self._text = np.empty(0, np.uint8)
        self._starts = np.zeros(1, np.int64)
        self._hashes = np.empty(0, np.uint64)

    @property
    def text_bytes(self) -> int:
        """The length of all the words together, in bytes."""
        return int(self._starts[self.size])

    @property
    def words(self) -> Words:
        """The words so far, in the order of their numbers."""
        return Words(self._text[: self.text_bytes], self._starts[: self.size + 1], self._hashes[: self.size])

    def add(self, words: Words) -> Array:
        """Enter the words that are new, and give each word's number."""
        from popvec.text.tokens import word_kernels

        most = self.size + words.size
        self._text = _with_room(self._text, self.text_bytes, self.text_bytes + len(words.text))
        self._starts = _with_room(self._starts, self.size + 1, most + 1)
        self._hashes = _with_room(self._hashes, self.size, most)
        if 2 * most > len(self._slots):
            self._slots = np.zeros(1 << (2 * most).bit_length(), np.int32)
            word_kernels.fill_slots(self._hashes[: self.size], self._slots)
        ids = np.empty(words.size, np.int32)
        self.size = word_kernels.intern(*words, ids, self._slots, self._text, self._starts, self._hashes, self.size)
        return ids


def _with_room(array: Array, used: int, needed: int) -> Array:
    if needed <= len(array):
        return array
    larger = np.empty(2 * needed, array.dtype)
    larger[:used] = array[:used]
    return larger


def are_listed(words: Words, word_list: tuple[str, ...], settings: Settings) -> Array:
    """Whether each word is in the list. Among tagged lemmas, a listed word without a tag stands for all its tags."""
    found = np.isin(words.hashes, hashes_of(word_list))
    if settings.layer == "lemma-pos":
        untagged = Words.of(word.rpartition("-")[0] for word in words.strings())
        found |= np.isin(untagged.hashes, hashes_of(word_list))
    return found


def concealed(word: str) -> str:
    """What stands for a word in the lists of a model that must not name it: its hash, by which it is still known."""
    return word if word.startswith(_CONCEALED) else f"{_CONCEALED}{int(Words.of([word]).hashes[0]):x}"


@functools.lru_cache(8)
def hashes_of(words: tuple[str, ...]) -> Array:
    """For a list in the settings, whose words may be `concealed`."""
    hashes = Words.of(words).hashes
    for at, word in enumerate(words):
        if word.startswith(_CONCEALED):
            hashes[at] = int(word[1:], 16)
    return hashes
