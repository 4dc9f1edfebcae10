"""fastText's native .bin, as its `FastText::loadModel` reads it: the words' vectors, and the table of n-grams."""

import struct
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from popvec.derive.hashed_grams import HashedGrams
from popvec.options.errors import ModelError
from popvec.runtime.arrays import Array, spans
from popvec.runtime.memory import check_fits
from popvec.runtime.workspace import Workspace

MAGIC = struct.pack("<i", 793712314)
_VERSIONS = (11, 12)
_HEAD = struct.Struct("<2i12id3i2q")  # the magic and version, the arguments of training, and the dictionary's sizes
_ENTRY_END = 9  # a count and a type follow each word
_MATRIX = struct.Struct("<?2q")
_SUPERVISED = 3
_END_OF_SENTENCE = "</s>"  # it has no n-grams
_READ = 1 << 22


class FastText(NamedTuple):
    """`own_rows` are the words' rows, without their n-grams'."""

    words: list[bytes]
    own_rows: Array
    grams: HashedGrams

    def vectors(self, words: list[str]) -> Array:
        """Each word's vector is the mean of its own row and its n-grams' rows."""
        vectors = np.empty(self.own_rows.shape, np.float32)

        def fill(span: slice) -> None:
            sums, counts = self.grams.sums(words[span])
            has_grams = np.array([word != _END_OF_SENTENCE for word in words[span]])[:, None]
            vectors[span] = (self.own_rows[span] + sums * has_grams) / (1 + counts[:, None] * has_grams)

        with Workspace() as workspace:
            workspace.each(fill, spans(len(words), 4096))
        return vectors


def read_fasttext(head: bytes, stream: IO[bytes], path: Path) -> FastText:
    """`head` has been read from the stream already."""
    data = bytearray(head)

    def through(end: int) -> bytearray:
        while len(data) < end:
            more = stream.read(_READ)
            if not more:
                raise _damaged(path)
            data.extend(more)
        return data

    _, version, dim, *_, kind, buckets, shortest, longest, _, _, entries, count, _, _, pruned = _HEAD.unpack_from(
        through(_HEAD.size)
    )
    if version not in _VERSIONS:
        raise ModelError(f"{path} is of fastText's format {version}, which is not known. Give its .vec.", path=path)
    if version == 11 and kind == _SUPERVISED:  # those had no character n-grams
        longest = 0
    words, at = [], _HEAD.size
    for _ in range(entries):
        while (end := data.find(0, at)) < 0:
            through(len(data) + 1)
        words.append(bytes(data[at:end]))
        at = end + 1 + _ENTRY_END
    at += 8 * max(pruned, 0)
    is_quantised, rows, columns = _MATRIX.unpack_from(through(at + _MATRIX.size), at)
    if is_quantised or pruned >= 0:
        raise ModelError(f"{path} is a quantised fastText model. Give the .bin or .vec that it came from.", path=path)
    if (rows, columns) != (count + buckets, dim) or min(count, dim) < 1 or buckets < 0 or count > entries:
        raise _damaged(path)

    check_fits(4 * (rows + count) * dim, f"The {rows:,} rows of {path}", "Give its .vec, which has no n-grams.")
    matrix = np.empty((rows, dim), "<f4")
    room = matrix.reshape(-1).view(np.uint8).data
    start = data[at + _MATRIX.size :][: len(room)]
    room[: len(start)], done = start, len(start)
    while done < len(room):
        size = stream.readinto(room[done : done + _READ])  # type: ignore[attr-defined]
        if not size:
            raise _damaged(path)
        done += size
    while stream.read(_READ):  # the output matrix is of no use, but a compressed file's checksum follows it
        pass
    return FastText(words[:count], matrix[:count], HashedGrams(matrix[count:], np.array([shortest, longest])))


def _damaged(path: Path) -> ModelError:
    return ModelError(f"{path} is a fastText model that is cut short or damaged. Copy or download it again.", path=path)
