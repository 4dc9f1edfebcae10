"""The inputs and the result of deriving or training vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from popvec.counts.counts import Counts
from popvec.derive.hashed_grams import HashedGrams
from popvec.options.settings import Settings
from popvec.runtime.arrays import Array
from popvec.runtime.workspace import Workspace
from popvec.text.tokens.tokenise import Blocks, no_blocks

Allocate = Callable[[str, tuple[int, ...], Any], Array]  # zeros of a name, shape and type, perhaps in a file


class SparseRows(NamedTuple):
    """Compressed sparse rows, laid out as SciPy has them."""

    starts: Array
    columns: Array
    values: Array


class Subwords(NamedTuple):
    """What spelling was blended into: the plain vectors, and the mean of their normalised rows."""

    plain: Array
    centre: Array


@dataclass(frozen=True)
class Vectors:
    """Words by falling frequency, with a row for each."""

    words: list[str]
    frequencies: Array | None  # another tool's file has none
    dim: int
    rows: Array | SparseRows
    subwords: Subwords | None = None
    singular_values: Array | None = None
    documents: Array | None = None  # where the columns are documents, a row for each
    contexts: Array | None = None  # what word2vec learned for each word as a context
    ngrams: HashedGrams | None = None  # of a fastText model


class Start(NamedTuple):
    """Another model's vectors, from which training starts. `rows` gives each word's row in that model, or -1."""

    rows: Array
    vectors: Array
    contexts: Array | None


@dataclass(frozen=True)
class Material:
    """All that any method needs to make its vectors. `counts` is one segment."""

    counts: Counts
    settings: Settings
    workspace: Workspace
    allocate: Allocate
    blocks: Blocks = no_blocks
    done_with_counts: Callable[[], None] = lambda: None  # frees their memory, if they are stored by now
    settled: Callable[[Array, int], None] = lambda *_: None  # so many first rows of an allocated array are final
    start_for: Callable[[list[str]], Start] | None = None  # where training begins, for these words

    def word_rows(self, words: int, dim: int) -> Array:
        """Room for the words' dense rows, under the name that they are stored by."""
        if self.settings.subwords:
            return self.allocate("plain", (words, dim), np.float32)
        return self.allocate("vectors", (words, dim), np.float32)
