"""Very many strings in one run of bytes, each of which is decoded only when it is wanted."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from popvec.base.arrays import Array

_END = b"\xff"  # which is not in UTF-8


def encoded(strings: Sequence[str]) -> bytes:
    """Strings as `Strings` holds them. Such bytes may be joined."""
    return _END.join([*(string.encode(errors="surrogatepass") for string in strings), b""])


class Strings(Sequence[str]):
    """`load` gives the bytes. With `chosen`, these are only the strings of those numbers."""

    def __init__(self, load: Callable[[], bytes | bytearray], chosen: Array | None = None) -> None:
        self._load = functools.cache(load)
        self._chosen = chosen

    @functools.cached_property
    def _ends(self) -> Array:
        return np.flatnonzero(np.frombuffer(self._load(), np.uint8) == _END[0])

    def __len__(self) -> int:
        return len(self._ends if self._chosen is None else self._chosen)

    def __getitem__(self, number: Any) -> Any:
        if self._chosen is not None:
            number = self._chosen[number]
        start = self._ends[number - 1] + 1 if number else 0
        data: Any = self._load()
        return data[start : self._ends[number]].decode(errors="surrogatepass")

    def __iter__(self) -> Iterator[str]:
        pieces = self._load().split(_END)[:-1]
        chosen = pieces if self._chosen is None else map(pieces.__getitem__, self._chosen.tolist())
        return (piece.decode(errors="surrogatepass") for piece in chosen)

    def take(self, numbers: Array) -> "Strings":
        """Some of them."""
        return Strings(self._load, numbers if self._chosen is None else self._chosen[numbers])

    def data(self) -> bytes | bytearray:
        """For saving."""
        return self._load() if self._chosen is None else encoded(list(self))
