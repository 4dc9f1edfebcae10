"""How callers point at files and text, and the names of a model's files."""

import os
import re
from collections.abc import Iterable
from typing import Any, Protocol

PathLike = str | os.PathLike[str]


class ReadBefore(Protocol):
    """A `Corpus`."""

    @property
    def kept_text(self) -> Any:
        """Its records."""


Source = PathLike | ReadBefore | Iterable[Any]

MANIFEST = "popvec.json"  # marks a model's folder
CORPUS_MANIFEST = "popvec-corpus.json"
MODEL_FILE = re.compile(r"[a-z_]+\d*\.g\d{6,}\.(npy|json|counts)")  # the name of any other file of a model


class Names(list[str]):
    """Paths and globs as a command line gives them, where `./-` is a file and `-` is not."""
