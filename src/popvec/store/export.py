"""The table of formats that vectors are exported in."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, NamedTuple

from popvec.base.atomic import atomic_file, output_folder
from popvec.base.errors import ModelError, SettingsError
from popvec.base.memory import check_fits
from popvec.base.paths import MANIFEST
from popvec.base.progress import some_of
from popvec.space.measures import Matrix
from popvec.store import columnar, word2vec
from popvec.store.manifest import OWN_FILE
from popvec.text.streams import COMPRESSIONS

Write = Callable[[IO[bytes], Sequence[str], Matrix], object]
_WHITE_SPACE = r"[ \t\n\r\v\f]"
_OTHER_EXTENSIONS = (".csv", ".tsv", ".xlsx", ".npy", ".json", ".jsonl", ".kv", ".pkl")  # they would mislead


class Exporter(NamedTuple):
    write: Write | dict[str, Write]  # a file, or a folder's files by name
    ends_a_word: str | None = _WHITE_SPACE
    extensions: tuple[str, ...] = ()


EXPORTERS = {
    "word2vec": Exporter(word2vec.write_text),
    "word2vec-binary": Exporter(word2vec.write_binary, extensions=(".bin",)),
    "glove": Exporter(word2vec.write_glove),
    "gensim": Exporter(word2vec.write_binary),  # its own format is a pickle
    "spacy": Exporter(word2vec.write_text, r"[\n\r]"),
    "projector": Exporter(
        {
            "vectors.tsv": columnar.write_projector_vectors,
            "metadata.tsv": columnar.write_projector_labels,
            "projector_config.pbtxt": lambda file, *_: file.write(columnar.PROJECTOR_CONFIG),
        },
        r"[\t\n\r]|^\s+$",
    ),
    "parquet": Exporter(
        lambda file, *rows: columnar.write_parquet(file, columnar.word_batches(*rows)), None, (".parquet",)
    ),
    "npz": Exporter(lambda file, *rows: columnar.write_npz(file, columnar.word_batches(*rows)), None, (".npz",)),
}


def export(path: Path, format: str | None, words: Sequence[str], vectors: Matrix, spaces_as: str | None) -> str:
    """Gives the format used. By default the extension chooses it, and any compression."""
    check_target(path)
    compress = COMPRESSIONS.get(path.suffix.lower())
    extension = (Path(path.stem) if compress else path).suffix.lower()
    if not format and extension in _OTHER_EXTENSIONS:
        raise SettingsError(
            f"No export format goes with {extension}. Choose one with --format: {', '.join(EXPORTERS)}."
        )
    format = format or next((name for name, known in EXPORTERS.items() if extension in known.extensions), "word2vec")
    if (exporter := EXPORTERS.get(format := format.lower())) is None:
        raise SettingsError(f"--format must be one of {', '.join(EXPORTERS)}; not {format!r}.")
    if compress and format in ("projector", "parquet", "npz"):
        raise SettingsError(f"Tools could not read --format {format} as {path.suffix}. Leave that extension out.")
    check_dense_fits(*vectors.shape)
    words = _writable(words, exporter.ends_a_word, spaces_as)
    with ExitStack() as stack:
        if isinstance(exporter.write, dict):
            folder = stack.enter_context(output_folder(path))
            for name, write in exporter.write.items():
                write(stack.enter_context(atomic_file(folder / name)), words, vectors)
        else:
            file = stack.enter_context(atomic_file(path))
            exporter.write(stack.enter_context(_compressed(file, path)) if compress else file, words, vectors)
    return format


def check_target(path: Path) -> None:
    if (path.parent / MANIFEST).exists() and (path.name == MANIFEST or OWN_FILE.fullmatch(path.name)):
        raise ModelError(f"{path} is part of a model. Choose another -o.")


def check_dense_fits(rows: int, dim: int, noun: str = "words") -> None:
    remedy = "Make dense vectors first, with: popvec refit MODEL --dim 300 -o MODEL2"
    check_fits(4 * rows * dim, f"{rows:,} {noun} by {dim:,} columns, written out densely,", remedy)


def _compressed(file: IO[bytes], path: Path) -> IO[bytes]:
    import gzip

    if path.suffix.lower() == ".gz":  # without a name or a time in its header, the bytes repeat
        return gzip.GzipFile("", "wb", 1, file, mtime=0)  # type: ignore[return-value]
    return COMPRESSIONS[path.suffix.lower()](file, "wb")


def _writable(words: Sequence[str], ends_a_word: str | None, replacement: str | None) -> Sequence[str]:
    if replacement is not None:
        words = [re.sub(_WHITE_SPACE, lambda _: replacement, word) for word in words]
        if twice := [repr(word) for word, times in Counter(words).items() if times > 1]:
            raise ModelError(
                f"With --spaces-as {replacement!r}, two words would both be {some_of(twice)}. Choose another."
            )
    search = re.compile(f"^$|{ends_a_word}").search
    if ends_a_word and (spaced := [repr(word) for word in words if search(word)]):
        raise ModelError(
            f"In this format white space ends a word, so {some_of(spaced)} would not read back. "
            "Pass --spaces-as _ or choose --format parquet or npz."
        )
    return words
