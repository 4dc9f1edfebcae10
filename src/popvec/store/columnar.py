"""Vectors as Parquet and NumPy's .npz, and the files of TensorBoard's projector."""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any

import numpy as np

from popvec.options.errors import require
from popvec.runtime.arrays import Array, spans
from popvec.space.measures import Matrix, dense
from popvec.store.word2vec import text_rows

Batch = tuple[Mapping[str, Sequence[Any] | Array], Array]  # columns of labels, and their vectors

_BATCH_CELLS = 1 << 21
PROJECTOR_CONFIG = (
    b'embeddings {\n  tensor_name: "popvec"\n  tensor_path: "vectors.tsv"\n  metadata_path: "metadata.tsv"\n}\n'
)


def word_batches(words: Sequence[str], vectors: Matrix) -> Iterable[Batch]:
    """The words with their dense vectors, a bounded number at a time."""
    batch_rows = max(1, _BATCH_CELLS // vectors.shape[1])
    return (({"word": words[span]}, dense(vectors[span])) for span in spans(len(words), batch_rows))


def write_parquet(file: IO[bytes], batches: Iterable[Batch]) -> None:
    """Write a column for each kind of label, and the column `vector`."""
    arrow = require("pyarrow", "parquet")
    parquet = require("pyarrow.parquet", "parquet")

    def table(labels: Mapping[str, Any], vectors: Array) -> Any:
        column = arrow.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        return arrow.table({**labels, "vector": column})

    tables = (table(*batch) for batch in batches)
    first = next(tables)
    with parquet.ParquetWriter(file, first.schema, use_dictionary=False) as writer:
        writer.write_table(first)
        for following in tables:
            writer.write_table(following)


def write_npy(file: IO[bytes], batches: Iterable[Batch]) -> dict[str, list[Any]]:
    """Write the vectors, and give the labels. The header needs the number of rows, so they are spooled first."""
    columns: dict[str, list[Any]] = {}
    shape = (0, 0)
    with tempfile.TemporaryFile() as spooled:
        for labels, vectors in batches:
            spooled.write(np.ascontiguousarray(vectors, "<f4").data)
            shape = (shape[0] + len(vectors), vectors.shape[1])
            for name, values in labels.items():
                if isinstance(values, np.ndarray):
                    values = values.tolist()
                columns.setdefault(name, []).extend(values)
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
        spooled.seek(0)
        shutil.copyfileobj(spooled, file, 1 << 20)
    return columns


def write_npz(file: IO[bytes], batches: Iterable[Batch]) -> None:
    """Write the vectors and their labels. Labels are arrays of Unicode, so that loading needs no pickle."""
    with zipfile.ZipFile(file, "w") as archive:
        with archive.open("vectors.npy", "w", force_zip64=True) as member:
            columns = write_npy(member, batches)
        for name, values in columns.items():
            if name in ("word", "id"):
                name += "s"
            elif name != "known":
                name = "field_" + re.sub(r"\W", "_", name)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.array(values), allow_pickle=False)


def write_projector_vectors(file: IO[bytes], words: Sequence[str], vectors: Matrix) -> None:
    """Write each vector on a line, with tabs between its numbers."""
    for _, block in word_batches(words, vectors):
        file.writelines(row[1:].replace(b" ", b"\t") + b"\n" for row in text_rows(block))


def write_projector_labels(file: IO[bytes], words: Sequence[str], _: Matrix) -> None:
    """Write each word on a line. The projector expects no header above a single column."""
    file.writelines(word.encode() + b"\n" for word in words)
