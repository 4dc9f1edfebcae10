"""How callers point at files and text, and the names of a model's files."""

import os
import re
from collections.abc import Iterable
from typing import Any, Protocol

PathLike = str | os.PathLike[str]


class ReadBefore(Protocol):
    """A `Corpus`."""

    @property
    def kept_text(self) -> Any:
        """Its records."""


Source = PathLike | ReadBefore | Iterable[Any]

MANIFEST = "popvec.json"  # marks a model's folder
CORPUS_MANIFEST = "popvec-corpus.json"
MODEL_FILE = re.compile(r"[a-z_]+\d*\.g\d{6,}\.(npy|json|counts)")  # the name of any other file of a model


class Names(list[str]):
    """Paths and globs as a command line gives them, where `./-` is a file and `-` is not."""


# Formats that the standard table of types lacks.
_OTHER_FORMATS = frozenset(
    """
    .onnx .safetensors .pt .pth .ckpt .pb .tflite .gguf .ggml .mlmodel .keras .hdf5 .h5 .mat .npy .npz .kv .pkl .pickle
    .joblib .magnitude .fifu .faiss .ann .arrow .feather .orc .avro .parquet .db .sqlite .sqlite3 .duckdb .jsonl .ndjson
    .yaml .yml .toml .xlsx .xlsm .ods .odt .docx .pptx .rtf .epub .rds .rda .rdata .dta .sav .ipynb .webp .gz .bz2 .xz
    .zst .7z .md .tex
    """.split()  # noqa: SIM905
)


def names_a_format(extension: str) -> bool:
    """Whether a file that ends so would be taken for some format other than plain text."""
    import mimetypes

    kind = mimetypes.MimeTypes().types_map[True].get(extension.lower())  # Python's own table, the same everywhere
    return extension.lower() in _OTHER_FORMATS or kind not in (None, "text/plain", "application/octet-stream")
