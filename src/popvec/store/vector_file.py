"""Reading other tools' vectors: word2vec text and binary, GloVe, and fastText's .vec and .bin."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from popvec.derive.vectors import Vectors
from popvec.options.errors import ModelError
from popvec.options.notices import warn
from popvec.options.wording import counted, option, some_of
from popvec.runtime.arrays import Array
from popvec.runtime.memory import check_fits
from popvec.runtime.workspace import Workspace
from popvec.store import fasttext
from popvec.text.sources.parts import Part
from popvec.text.sources.streams import opened

_READ = 1 << 22
_LONGEST_ROW = 1 << 26
_HEADER = re.compile(rb"\s*(\d{1,12})[ \t]+(\d{1,9})[ \t]*(?:\r\n?|\n)")
_NUMBER = re.compile(rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[-+]?(?:nan|inf|infinity)", re.IGNORECASE)
_ACCEPTED = "A model is a popvec folder, or a file of vectors: word2vec text or binary, GloVe, or fastText."
_OTHER_FILES = {
    rb"\x80[\x02-\x05]": "a pickle, and popvec never unpickles. If it is gensim's, call save_word2vec_format there",
    rb"PK\x03\x04": "a zip or .npz archive. If it holds such a file, unpack it",
    rb"PAR1|\x93NUMPY": "a Parquet or NumPy file. Export the vectors as word2vec instead",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text. Save it as UTF-8",
}


def read_vector_file(path: Path, errors: str) -> Vectors:
    """The vectors in a file whose format is told from its bytes. `errors` is how words are decoded."""
    with opened(Part(path, "vectors")) as (stream, _):
        head = stream.read(_READ).removeprefix(b"\xef\xbb\xbf")
        if head.startswith(fasttext.MAGIC):
            native = fasttext.read_fasttext(head, stream, path)
            names = _decoded(native.words, errors, path)
            return replace(_checked(names, native.vectors(names), path), ngrams=native.grams)
        for magic, what in _OTHER_FILES.items():
            if re.match(magic, head):
                raise ModelError(f"{path} is {what}. {_ACCEPTED}", path=path)
        rest = iter(lambda: stream.read(_READ), b"")
        header = _HEADER.match(head)
        body = head
        if header:
            body = head[header.end() :]
        first_lines = re.split(rb"[\r\n]+", body, maxsplit=50)[:50]
        widths = [_trailing_numbers(line) for line in first_lines if line.strip()]
        count = None
        if header:
            count, dim = map(int, header.groups())
        else:
            dim = Counter(widths or [0]).most_common(1)[0][0]
        if not head.strip():
            raise ModelError(f"{path} is empty. {_ACCEPTED}", path=path)
        if not dim or count == 0:
            raise ModelError(f"{path} holds no vectors. {_ACCEPTED}", path=path)
        check_fits(
            4 * (count or 0) * dim,
            f"The {count} vectors of {dim} numbers that {path} announces",
            "Check its first line.",
        )
        chunks = itertools.chain([body], rest)
        is_binary = header and widths and widths[0] < dim and not _is_text(body[:4096])
        if is_binary:
            blocks = _binary_rows(chunks, dim, path)
        else:
            blocks = _text_rows(chunks, dim, path)
        words, vectors = _joined(blocks, count, dim, path)
    return _checked(_decoded(words, errors, path), vectors, path)


def _trailing_numbers(line: bytes) -> int:
    """How many numbers end a line, after its word."""
    _, *after_word = re.split(rb"[ \t]+", line.rstrip())
    return len(list(itertools.takewhile(_NUMBER.fullmatch, reversed(after_word))))


def _is_text(data: bytes) -> bool:
    return not re.search(rb"[\x00-\x08\x0e-\x1f]", data) and "\ufffd" not in data.decode(errors="replace")[:-1]


def _binary_rows(chunks: Iterator[bytes], dim: int, path: Path) -> Iterator[tuple[list[bytes], Array]]:
    """Blocks of words and their vectors. Some writers put a newline after each vector, and some do not."""
    rest = b""
    vector_bytes = 4 * dim
    done = 0
    for chunk in chunks:
        data = rest + chunk
        view = memoryview(data)
        words = []
        rows = []
        at = 0
        space = data.find(b" ")
        while 0 <= space < len(data) - vector_bytes:
            words.append(data[at:space].lstrip(b"\n"))
            at = space + 1 + vector_bytes
            rows.append(view[space + 1 : at])
            space = data.find(b" ", at)
        rest = data[at:]
        done += len(words)
        yield words, np.frombuffer(b"".join(rows), "<f4").reshape(-1, dim)
        if len(rest) > vector_bytes + _LONGEST_ROW:
            break
    if rest.strip():
        raise ModelError(f"{path} is cut short or damaged in row {done + 1:,}. Copy or download it again.", path=path)


def _text_rows(chunks: Iterator[bytes], dim: int, path: Path) -> Iterator[tuple[list[bytes], Array]]:
    def whole_lines() -> Iterator[tuple[bytes, int]]:
        rest = b""
        for chunk in (chunk.replace(b"\r", b"\n") for chunk in chunks):
            cut = chunk.rfind(b"\n") + 1
            if cut:
                yield rest + chunk[:cut], dim
                rest = chunk[cut:]
            else:
                rest += chunk
            if len(rest) > _LONGEST_ROW:
                raise ModelError(f"{path} has a line of over {_LONGEST_ROW:,} bytes. {_ACCEPTED}", path=path)
        yield rest + b"\n", dim

    done = 0
    with Workspace() as workspace:
        for words, vectors, bad_line in workspace.local(_parse_lines, whole_lines()):
            done += len(words)
            if bad_line is not None:
                raise ModelError(
                    f"{path}, row {done + 1:,}: expected a word and {counted(dim, 'number')}, but found "
                    f"{bad_line[:40].decode(errors='replace')!r}. Mend the row, or copy the file again. {_ACCEPTED}",
                    path=path,
                )
            yield words, vectors


def _parse_lines(data: bytes, dim: int) -> tuple[list[bytes], Array, bytes | None]:
    """The rows before the first bad line, and that line if there is one."""
    from popvec.store import number_kernels

    array = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(array == ord("\n"))
    room = min(len(ends), len(data) // (2 * dim) + 1)
    vectors = np.empty((room, dim), np.float32)
    word_spans = np.empty((room, 2), np.int64)
    rows, bad_start = number_kernels.parse_rows(array, ends, vectors, word_spans)
    words = [data[start:stop] for start, stop in word_spans[:rows].tolist()]
    bad_line = None
    if bad_start >= 0:
        bad_line = data[bad_start:].partition(b"\n")[0]
    return words, vectors[:rows], bad_line


def _joined(
    blocks: Iterator[tuple[list[bytes], Array]], count: int | None, dim: int, path: Path
) -> tuple[list[bytes], Array]:
    """The blocks as one. `count` is the number of rows that the header gives, if there is a header."""
    words: list[bytes] = []
    vectors = np.empty((count or 0, dim), np.float32)
    parts = []
    for block_words, block in blocks:
        if count is None:
            parts.append(block)
        elif len(words) + len(block_words) <= count:
            vectors[len(words) : len(words) + len(block_words)] = block
        words += block_words
    if count not in (None, len(words)):
        raise ModelError(
            f"{path} has {counted(len(words), 'row')}, but its first line says {count:,}. "
            "Copy it again, or mend that line.",
            path=path,
        )
    if not count:
        vectors = np.concatenate(parts)
    return words, vectors


def _decoded(words: list[bytes], errors: str, path: Path) -> list[str]:
    try:
        return [word.decode(errors=errors) for word in words]
    except UnicodeDecodeError as error:
        raise ModelError(
            f"{path}, row {words.index(error.object) + 1:,}: the word {error.object.decode(errors='replace')[:40]!r} "
            f"is not UTF-8; word2vec can cut a word inside a character. Pass {option('encoding_errors', 'replace')} "
            "to read it anyway.",
            path=path,
        ) from error


def _checked(words: list[str], vectors: Array, path: Path) -> Vectors:
    if not np.isfinite([vectors.min(), vectors.max()]).all():
        row = int(np.isfinite(vectors).all(axis=1).argmin())
        raise ModelError(
            f"{path}, row {row + 1:,}: the vector of {words[row]!r} holds NaN or infinity. Mend or remove it.",
            path=path,
        )
    if len(set(words)) < len(words):
        first_rows = dict(zip(reversed(words), reversed(range(len(words)))))
        twice = [repr(word) for word, times in Counter(words).items() if times > 1]
        warn(f"{path} has duplicate words, of which the first rows are used: {some_of(twice)}.")
        rows = sorted(first_rows.values())
        words = [words[row] for row in rows]
        vectors = vectors[rows]
    odd = [repr(word) for word in words if " " in word and re.search(r" -?\d+\.\d+$", word)]
    if odd:
        warn(f"In {path} these words end in a number, so their rows may be too long: {some_of(odd)}.")
    vectors.setflags(write=False)
    return Vectors(words, None, vectors.shape[1], vectors)
