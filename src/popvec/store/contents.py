"""All that a model is, and the names under which its arrays are stored."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from popvec.counts.counts import Counts
from popvec.derive.hashed_grams import HashedGrams
from popvec.derive.vectors import SparseRows, Subwords, Vectors
from popvec.options.errors import ModelError
from popvec.options.option import WORDS
from popvec.options.settings import OPTIONS, Settings
from popvec.options.wording import option
from popvec.runtime.arrays import Array, release_pages
from popvec.store.manifest import StoredFile, damaged
from popvec.text.tokens.tokenise import DECLARED_STOP_WORDS
from popvec.text.tokens.words import concealed


class MappedArray(NamedTuple):
    """An array that is mapped from a model's file. Opening a model does not read it, so it is not yet verified."""

    array: Array
    path: Path
    checksum: str

    def verify(self) -> None:
        """Check the mapped bytes, so that damage is never copied under a fresh checksum."""
        whole_file: Any = self.array.base  # the memory map, which begins at the file's first byte
        if xxhash.xxh3_64_hexdigest(whole_file) != self.checksum:
            raise damaged(self.path, "it does not match its checksum")
        release_pages(self.array)


@dataclass(frozen=True)
class Contents:
    """A model's settings, counts and vectors. `tools` holds the versions of whatever else decided its tokens."""

    settings: Settings
    tools: dict[str, str]
    counts: Counts
    vectors: Vectors
    vectors_digest: str  # of the counts that the vectors were derived from
    vector_files: Mapping[str, StoredFile] = field(default_factory=dict)  # by role, if the vectors are stored
    mapped: tuple[MappedArray, ...] = ()

    @property
    def vectors_behind(self) -> bool:
        """Whether the counts have changed since the vectors were derived."""
        return self.vectors_digest != self.counts.digest

    def verify_vectors(self) -> None:
        """Call this before the vectors are copied."""
        self._verify(vector_arrays(self.vectors).values())

    def verify_counts(self) -> None:
        """Call this before the counts are used. Their shards are verified one by one, as they are read."""
        self._verify(count_arrays(self.counts).values())

    def usable_counts(self) -> Counts:
        """The counts, for a job that needs more than their totals."""
        if not self.settings.counts:
            raise ModelError(
                f"This needs the model's counts, and it was made with {option('counts', False)}, or by extend. "
                "Build one from its text that keeps them."
            )
        self.verify_counts()
        return self.counts

    def for_passing_on(self) -> "Contents":
        """The vectors and their settings, without anything that could name a word outside the vocabulary."""
        self.verify_vectors()
        public = {*self.vectors.words, *(piece for word in self.vectors.words for piece in word.split("_"))}

        def without_private_words(entry: str) -> str:
            return re.sub(r"[^\t ]+", lambda word: word[0] if word[0] in public else concealed(word[0]), entry)

        changes: dict[str, Any] = {"counts": False, "where": ()}
        for name, words in vars(self.settings).items():
            if OPTIONS[name].kind is WORDS and words and words != DECLARED_STOP_WORDS:
                changes[name] = tuple(map(without_private_words, words))
        settings = self.settings.changed(changes)
        totals = Counts([], self.counts.tokens, self.counts.documents, dropped_digest=self.vectors_digest)
        return Contents(settings, self.tools, totals, replace(self.vectors, documents=None), self.vectors_digest)

    def __getstate__(self) -> dict[str, object]:
        """A pickle holds copies of the arrays, which have no checksums."""
        self.verify_vectors()
        return vars(self) | {"mapped": (), "vector_files": {}}

    def _verify(self, arrays: Iterable[Array]) -> None:
        for array in arrays:
            for mapped in self.mapped:
                if mapped.array is array:
                    mapped.verify()


def count_arrays(counts: Counts) -> dict[str, Array]:
    """The arrays that go with the segments, by the roles that docs/format.md lists."""
    return {"document_keys": counts.document_keys, "sources": counts.sources, "text_keys": counts.text_keys}


def vector_arrays(vectors: Vectors) -> dict[str, Array]:
    """The vectors' arrays, by the roles that docs/format.md lists."""
    arrays = {
        "frequencies": vectors.frequencies,
        "singular_values": vectors.singular_values,
        "documents": vectors.documents,
        "contexts": vectors.contexts,
    }
    if isinstance(vectors.rows, SparseRows):
        arrays |= vectors.rows._asdict()
    else:
        arrays["vectors"] = vectors.rows
    if vectors.subwords:
        arrays |= vectors.subwords._asdict()
    if vectors.ngrams:
        arrays |= vectors.ngrams._asdict()
    return {role: array for role, array in arrays.items() if array is not None}


def vectors_from_arrays(words: list[str], dim: int, arrays: Mapping[str, Array]) -> Vectors:
    """The inverse of `vector_arrays`. Raises KeyError or ValueError if the arrays do not fit together."""
    rows: Array | SparseRows
    if "starts" in arrays:
        rows = SparseRows(arrays["starts"], arrays["columns"], arrays["values"])
        row_count = len(rows.starts) - 1
    else:
        rows = arrays["vectors"]
        row_count = len(rows)
    if row_count != len(words):
        raise ValueError(f"it has {len(words):,} words for {row_count:,} vectors")
    subwords = None
    if "plain" in arrays:
        subwords = Subwords(arrays["plain"], arrays["centre"])
    return Vectors(
        words,
        arrays["frequencies"],
        dim,
        rows,
        subwords,
        singular_values=arrays.get("singular_values"),
        documents=arrays.get("documents"),
        contexts=arrays.get("contexts"),
        ngrams=HashedGrams(arrays["gram_table"], arrays["gram_lengths"]) if "gram_table" in arrays else None,
    )
