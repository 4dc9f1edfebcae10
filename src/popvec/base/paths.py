"""How callers point at files and text."""

import os
from collections.abc import Iterable
from typing import Any

PathLike = str | os.PathLike[str]
Source = PathLike | Iterable[Any]

MANIFEST = "popvec.json"  # marks a model's folder


class Names(list[str]):
    """Paths and globs as a command line gives them, where `./-` is a file and `-` is not."""
