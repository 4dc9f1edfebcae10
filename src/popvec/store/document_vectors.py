"""Documents' vectors, streamed to a file."""

import csv
import io
import json
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from popvec.options.errors import InputError, SettingsError
from popvec.options.wording import option
from popvec.results.tables import as_text_cell
from popvec.runtime.atomic import atomic_file
from popvec.store.columnar import Batch, write_npy, write_npz, write_parquet
from popvec.store.word2vec import text_rows


def _delimited(separator: str) -> Callable[[IO[bytes], Iterable[Batch]], None]:
    """The documents' fields come after the vector, so that its columns are always in the same places."""

    def cells(*values: Any) -> bytes:
        line = io.StringIO()
        csv.writer(line, delimiter=separator).writerow(as_text_cell(str(value)) for value in values)
        return line.getvalue().removesuffix("\r\n").encode(errors="replace")

    def write(file: IO[bytes], batches: Iterable[Batch]) -> None:
        for number, (labels, vectors) in enumerate(batches):
            if not number:
                id_name, known_name, *field_names = labels
                dimensions = [f"v{n}" for n in range(vectors.shape[1])]
                file.write(cells(id_name, known_name, *dimensions, *field_names) + b"\n")
            for (id, known, *fields), row in zip(zip(*labels.values()), text_rows(vectors)):
                ending = cells("", *fields) if fields else b""
                file.write(cells(id, known) + row.replace(b" ", separator.encode()) + ending + b"\n")

    return write


def _write_jsonl(file: IO[bytes], batches: Iterable[Batch]) -> None:
    for labels, vectors in batches:
        for values, row in zip(zip(*labels.values()), text_rows(vectors)):
            opening = json.dumps(dict(zip(labels, values)), default=int).removesuffix("}").encode()
            file.write(b'%b, "vector": [%b]}\n' % (opening, row[1:].replace(b" ", b",")))


WRITERS: dict[str, Callable[[IO[bytes], Iterable[Batch]], Any]] = {
    ".npz": write_npz,
    ".npy": write_npy,
    ".parquet": write_parquet,
    ".jsonl": _write_jsonl,
    ".csv": _delimited(","),
    ".tsv": _delimited("\t"),
}


def write_embeddings(path: Path, batches: Iterable[Batch]) -> None:
    """Write documents' vectors in the format that the extension names.

    A .npy file holds only the vectors, so their ids go beside it, in NAME.ids.json.
    """
    extension = path.suffix.lower()
    if extension not in WRITERS:
        raise SettingsError(
            f"The extension of {option('output')} names the format, and must be one of {', '.join(WRITERS)}.",
            option="output",
        )
    with ExitStack() as stack:
        file = stack.enter_context(atomic_file(path))
        if extension == ".npy":
            ids_file = stack.enter_context(atomic_file(path.with_suffix(".ids.json")))
            _check_ids_file(path)
            ids_file.write(json.dumps(write_npy(file, batches)["id"]).encode())
        else:
            WRITERS[extension](file, batches)


def _check_ids_file(path: Path) -> None:
    """The user did not name the file of ids, so it is replaced only if it is the partner of the vectors beside it."""
    ids_path = path.with_suffix(".ids.json")
    if not ids_path.exists():
        return
    with suppress(OSError, ValueError, EOFError, TypeError):
        text = ids_path.read_text(encoding="ascii")
        ids = json.loads(text)
        if isinstance(ids, list) and text == json.dumps(ids) and len(ids) == len(np.load(path, mmap_mode="r")):
            return
    raise InputError(
        f"The ids go in {ids_path}, which is not as popvec wrote it, and would be lost. Write elsewhere.", path=ids_path
    )
