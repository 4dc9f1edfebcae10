"""The table of formats that vectors are exported in."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, NamedTuple

from popvec.base.atomic import atomic_file
from popvec.base.errors import ModelError, SettingsError
from popvec.base.memory import check_fits
from popvec.base.paths import MANIFEST
from popvec.base.progress import some_of
from popvec.space.measures import Matrix
from popvec.store import word2vec
from popvec.store.manifest import OWN_FILE
from popvec.text.streams import COMPRESSIONS


class Exporter(NamedTuple):
    write: Callable[[IO[bytes], Sequence[str], Matrix], None]
    extensions: tuple[str, ...] = ()


EXPORTERS = {
    "word2vec": Exporter(word2vec.write_text),
    "word2vec-binary": Exporter(word2vec.write_binary, (".bin",)),
    "glove": Exporter(word2vec.write_glove),
}
_FIELD_BREAK = re.compile(r"[ \t\n\r\v\f]")


def export(path: Path, format: str | None, words: Sequence[str], vectors: Matrix, spaces_as: str | None) -> str:
    """Gives the format used. By default the extension chooses it, and any compression."""
    compress = COMPRESSIONS.get(path.suffix.lower())
    extension = (Path(path.stem) if compress else path).suffix.lower()
    format = format or next((name for name, known in EXPORTERS.items() if extension in known.extensions), "word2vec")
    if format not in EXPORTERS:
        raise SettingsError(f"--format must be one of {', '.join(EXPORTERS)}; not {format!r}.")
    if (path.parent / MANIFEST).exists() and (path.name == MANIFEST or OWN_FILE.fullmatch(path.name)):
        raise ModelError(f"{path} is part of a model. Choose another -o.")
    rows, dim = vectors.shape
    check_fits(
        4 * rows * dim,
        f"{rows:,} words by {dim:,} columns, written out densely,",
        "Make dense vectors first, with: popvec refit MODEL --dim 300 -o MODEL2",
    )
    words = _without_spaces(words, spaces_as)
    with atomic_file(path) as file, ExitStack() as stack:
        EXPORTERS[format].write(stack.enter_context(_compressed(file, path)) if compress else file, words, vectors)
    return format


def _compressed(file: IO[bytes], path: Path) -> IO[bytes]:
    import gzip

    if path.suffix.lower() == ".gz":  # without a name or a time in its header, the bytes repeat
        return gzip.GzipFile("", "wb", 1, file, mtime=0)  # type: ignore[return-value]
    return COMPRESSIONS[path.suffix.lower()](file, "wb")


def _without_spaces(words: Sequence[str], replacement: str | None) -> Sequence[str]:
    if replacement is not None:
        words = [_FIELD_BREAK.sub(lambda _: replacement, word) for word in words]
        if twice := [repr(word) for word, times in Counter(words).items() if times > 1]:
            raise ModelError(
                f"With --spaces-as {replacement!r}, two words would both be {some_of(twice)}. Choose another."
            )
    if spaced := [repr(word) for word in words if not word or _FIELD_BREAK.search(word)]:
        raise ModelError(
            f"In this format white space ends a word, so {some_of(spaced)} would not read back. Pass --spaces-as _"
        )
    return words
