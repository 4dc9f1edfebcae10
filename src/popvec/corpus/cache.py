"""What studies of one corpus share, made once: kept in memory and, if the corpus is saved, in its folder."""

import functools
import threading
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import xxhash

from popvec.options.errors import ResourceError
from popvec.runtime.arrays import Array
from popvec.runtime.atomic import atomic_file
from popvec.runtime.inputs import untracked
from popvec.text.kept.folder import CACHE_FILE

T = TypeVar("T")
Arrays = dict[str, Array]

_MOST_OF_A_KIND = 4
_PACKAGE = Path(__file__).parents[1]


@functools.cache
def _code_digest() -> str:
    """Of all popvec's source, so that no result is served that other code made."""
    state = xxhash.xxh3_64()
    for path in sorted(_PACKAGE.rglob("*.py")):
        state.update(path.read_bytes())
    return state.hexdigest()


class Cache:
    """`identity` tells this corpus from any other that was saved in `folder`."""

    def __init__(self, folder: Path | None = None, identity: str = "") -> None:
        self.folder, self._identity = folder, identity
        self._held: dict[tuple[str, str], Any] = {}
        self._lock = threading.RLock()

    def in_memory(self, kind: str, make: Callable[[], T], key: str = "") -> T:
        """The latest few of each kind are kept."""
        with self._lock:
            if (kind, key) not in self._held:
                made = make()
                for old in [held for held in self._held if held[0] == kind][: 1 - _MOST_OF_A_KIND]:
                    del self._held[old]
                self._held[kind, key] = made
            return self._held[kind, key]

    def arrays(self, kind: str, make: Callable[[], Arrays], *depends_on: object) -> Arrays:
        """`depends_on` is all that they are made from, beside the corpus."""
        state = xxhash.xxh3_64(self._identity.encode())
        for part in depends_on:
            state.update(part.tobytes() if isinstance(part, np.ndarray) else ascii(part).encode())
        key = state.hexdigest()
        return self.in_memory(kind, lambda: self._stored(kind, key, make), key)

    def _stored(self, kind: str, key: str, make: Callable[[], Arrays]) -> Arrays:
        if self.folder is None:
            return make()
        path = self.folder / f"cache-{kind}-{xxhash.xxh3_64_hexdigest((key + _code_digest()).encode())}.npz"
        # A file that is missing or damaged is made again, and a folder that may not be written to goes without.
        with (
            suppress(OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error),
            np.load(path) as file,
        ):
            return dict(file)
        made: dict[str, Any] = make()
        with suppress(ResourceError, OSError), untracked():
            older = [file for file in self.folder.glob(f"cache-{kind}-*") if CACHE_FILE.fullmatch(file.name)]
            for old in sorted(older, key=lambda file: file.stat().st_mtime)[: 1 - _MOST_OF_A_KIND]:
                old.unlink()
            with atomic_file(path) as stream:
                np.savez_compressed(stream, **made)
        return made
