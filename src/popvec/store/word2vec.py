"""The word2vec formats, text and binary, and GloVe's, which is the text without its header."""

from collections.abc import Callable, Sequence
from typing import IO

import numpy as np

from popvec.runtime.arrays import Array, spans
from popvec.runtime.workspace import Workspace
from popvec.space.measures import Matrix, dense

_BLOCK_CELLS = 1 << 19


def write_text(file: IO[bytes], words: Sequence[str], vectors: Matrix) -> None:
    """Write a header with the shape, and then a line for each word."""
    file.write(b"%d %d\n" % vectors.shape)
    write_glove(file, words, vectors)


def write_glove(file: IO[bytes], words: Sequence[str], vectors: Matrix) -> None:
    """Write a line for each word, with no header."""
    _write_rows(file, words, vectors, text_rows)


def write_binary(file: IO[bytes], words: Sequence[str], vectors: Matrix) -> None:
    """Write a header with the shape, and then each word with its vector as little-endian float32."""
    file.write(b"%d %d\n" % vectors.shape)
    _write_rows(file, words, vectors, lambda block: [b" " + row.tobytes() for row in block.astype("<f4", copy=False)])


def text_rows(block: Array) -> list[bytes]:
    """Each row's numbers, with a space before each."""
    from popvec.store import number_kernels

    out = np.empty(block.size * number_kernels.MOST_BYTES + 2, np.uint8)
    ends = np.zeros(len(block) + 1, np.int64)
    number_kernels.format_rows(np.ascontiguousarray(block, np.float32), out, ends[1:])
    return [out[start:stop].tobytes() for start, stop in zip(ends, ends[1:])]  # noqa: RUF007


def _write_rows(file: IO[bytes], words: Sequence[str], vectors: Matrix, encode: Callable[[Array], list[bytes]]) -> None:
    def lines(span: slice) -> bytes:
        rows = encode(dense(vectors[span]))
        return b"".join([b"%b%b\n" % (word.encode(), row) for word, row in zip(words[span], rows)])

    block_rows = max(1, _BLOCK_CELLS // vectors.shape[1])
    tasks = ((span,) for span in spans(len(words), block_rows))
    with Workspace() as workspace:
        file.writelines(workspace.local(lines, tasks))
