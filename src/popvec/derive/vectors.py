"""What deriving gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from popvec.base.arrays import Array

Allocate = Callable[[str, tuple[int, ...], Any], Array]  # zeros of a name, shape and type, perhaps in a file


@dataclass(frozen=True)
class Vectors:
    """Words by falling frequency, and the arrays that docs/format.md lists under the same names."""

    words: list[str]
    dim: int
    arrays: dict[str, Array]

    @property
    def is_sparse(self) -> bool:
        return "starts" in self.arrays
