"""The table of formats that vectors are exported in."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, NamedTuple

from popvec.options import checks
from popvec.options.errors import InputError, ModelError, SettingsError
from popvec.options.paths import names_a_format
from popvec.options.wording import make_dense_vectors, option, some_of
from popvec.runtime.atomic import atomic_file, check_same_kind, output_folder
from popvec.runtime.inputs import check_output
from popvec.runtime.memory import check_fits
from popvec.space.measures import Matrix
from popvec.store import columnar, word2vec
from popvec.text.sources.streams import COMPRESSIONS

Write = Callable[[IO[bytes], Sequence[str], Matrix], object]
_WHITE_SPACE = r"[ \t\n\r\v\f]"
_VECTOR_FILE = rb"\d+ \d+\r?\n|\S+( -?\d[\d.e+-]*)+ ?(\r?\n|-?$)|PAR1|(?s:PK.{28}\w+\.npy)"  # how each format begins


class Exporter(NamedTuple):
    """One format: how to write it, and what its readers cannot take."""

    write: Write | dict[str, Write]  # a file, or a folder's files by name
    ends_a_word: str | None = _WHITE_SPACE
    extensions: tuple[str, ...] = ()  # that choose this format
    unreadable: tuple[str, ...] = ()  # extensions under which its tools could not read what is written


EXPORTERS = {
    "word2vec": Exporter(word2vec.write_text),
    "word2vec-binary": Exporter(word2vec.write_binary, extensions=(".bin",)),
    "glove": Exporter(word2vec.write_glove),
    "gensim": Exporter(word2vec.write_binary),  # its own format is a pickle
    "spacy": Exporter(word2vec.write_text, r"[\n\r]", unreadable=(".bz2", ".xz", ".zst", ".zstd", ".zip")),
    "projector": Exporter(
        {
            "vectors.tsv": columnar.write_projector_vectors,
            "metadata.tsv": columnar.write_projector_labels,
            "projector_config.pbtxt": lambda file, *_: file.write(columnar.PROJECTOR_CONFIG),
        },
        r"[\t\n\r]|^\s+$",
        unreadable=tuple(COMPRESSIONS),
    ),
    "parquet": Exporter(
        lambda file, *rows: columnar.write_parquet(file, columnar.word_batches(*rows)),
        None,
        (".parquet",),
        tuple(COMPRESSIONS),
    ),
    "npz": Exporter(
        lambda file, *rows: columnar.write_npz(file, columnar.word_batches(*rows)), None, (".npz",), tuple(COMPRESSIONS)
    ),
}


def export(path: Path, format: str | None, words: Sequence[str], vectors: Matrix, spaces_as: str | None) -> str:
    """Write the vectors, and give the format used. By default the extension chooses it, and any compression."""
    check_output(path)
    format = _format_for(path, format)
    exporter = EXPORTERS[format]
    if path.suffix.lower() in exporter.unreadable:
        raise SettingsError(
            f"Tools could not read {option('format', format)} as {path.suffix}. Leave that extension out.",
            option="format",
        )
    check_dense_fits(*vectors.shape)
    words = _writable(words, exporter.ends_a_word, spaces_as)
    with ExitStack() as stack:
        if isinstance(exporter.write, dict):
            _check_projector_folder(path)
            folder = stack.enter_context(output_folder(path))
            for name, write in exporter.write.items():
                write(stack.enter_context(atomic_file(folder / name)), words, vectors)
        else:
            check_same_kind(path, _VECTOR_FILE, "a file of vectors", COMPRESSIONS.get(path.suffix.lower(), open))
            file = stack.enter_context(atomic_file(path))
            if path.suffix.lower() in COMPRESSIONS:
                file = stack.enter_context(_compressed(file, path))
            exporter.write(file, words, vectors)
    return format


def _check_projector_folder(folder: Path) -> None:
    """The user named only the folder, so a file in it is replaced only if it is as an earlier export left it."""
    vectors, labels, config = (folder / name for name in ("vectors.tsv", "metadata.tsv", "projector_config.pbtxt"))
    present = [path for path in (labels, vectors, config) if path.is_file()]
    is_ours = len(present) == 3 and config.read_bytes() == columnar.PROJECTOR_CONFIG
    if is_ours:
        words = labels.read_bytes()
        with vectors.open("rb") as rows:
            is_ours = b"\t" not in words and words.count(b"\n") == sum(1 for _ in rows)
    if present and not is_ours:
        raise InputError(
            f"{present[0]} is not as popvec wrote it, and would be lost. Export to another folder.", path=present[0]
        )


def _format_for(path: Path, asked: str | None) -> str:
    if asked:
        return checks.one_of("format", asked, [*EXPORTERS, "model", "model2vec"])
    if path.suffix.lower() in COMPRESSIONS:
        path = Path(path.stem)
    extension = path.suffix.lower()
    chosen = [name for name, exporter in EXPORTERS.items() if extension in exporter.extensions]
    if not chosen and names_a_format(extension):
        raise SettingsError(
            f"No export format goes with {extension}. Choose one with {option('format')}: {', '.join(EXPORTERS)}.",
            option="format",
        )
    return chosen[0] if chosen else "word2vec"


def check_dense_fits(rows: int, dim: int, noun: str = "words") -> None:
    """Refuse a dense table of this shape if memory cannot hold it. `noun` is what a message calls its rows."""
    check_fits(4 * rows * dim, f"{rows:,} {noun} by {dim:,} columns, written out densely,", make_dense_vectors())


def _compressed(file: IO[bytes], path: Path) -> IO[bytes]:
    import gzip

    if path.suffix.lower() == ".gz":  # without a name or a time in its header, the bytes repeat
        return gzip.GzipFile("", "wb", 1, file, mtime=0)  # type: ignore[return-value]
    return COMPRESSIONS[path.suffix.lower()](file, "wb")


def _writable(words: Sequence[str], ends_a_word: str | None, replacement: str | None) -> Sequence[str]:
    """The words with any white space replaced, or an error if the format could not tell them apart."""
    if replacement is not None:
        words = [re.sub(_WHITE_SPACE, lambda _: replacement, word) for word in words]
        twice = [repr(word) for word, times in Counter(words).items() if times > 1]
        if twice:
            raise ModelError(
                f"With {option('spaces_as')} {replacement!r}, two words would both be {some_of(twice)}. Choose another."
            )
    if not ends_a_word:
        return words
    search = re.compile(f"^$|{ends_a_word}").search
    spaced = [repr(word) for word in words if search(word)]
    if spaced:
        raise ModelError(
            f"In this format white space ends a word, so {some_of(spaced)} would not read back. Pass "
            f"{option('spaces_as', '_')} or choose the format parquet or npz."
        )
    return words
