"""A folder that model2vec and sentence-transformers load, and that gives documents the vectors which `embed` does."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np

from popvec.options.errors import InputError
from popvec.runtime.arrays import spans
from popvec.runtime.atomic import atomic_file, output_folder
from popvec.runtime.inputs import check_output
from popvec.space.embeddings import Embeddings
from popvec.store.export import check_dense_fits
from popvec.store.tokeniser_file import tokeniser_file

_WEIGHTS = "model.safetensors"
_MAKER = "popvec"
_MODULES = [
    {"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"},
    {"idx": 1, "name": "1", "path": "1_Normalize", "type": "sentence_transformers.models.Normalize"},
]
_ROWS = 4096


def write_model2vec(folder: Path, embeddings: Embeddings, plain: bool) -> None:
    """Each word's row is what it adds to a document's sum, so that those libraries' plain mean points the same way."""
    check_output(folder)
    dim = embeddings.vectors.dim
    check_dense_fits(len(embeddings.vocabulary), dim)
    tokeniser, further_rows = tokeniser_file(embeddings.vocabulary)
    config = {"model_type": "model2vec", "hidden_dim": dim, "normalize": True, "max_length": None, "made_by": _MAKER}
    files = {"tokenizer.json": tokeniser, "modules.json": _MODULES, "config.json": config}
    _check_is_free(folder, [_WEIGHTS, *files])
    with ExitStack() as stack:
        stack.enter_context(output_folder(folder))
        for name, content in files.items():
            stack.enter_context(atomic_file(folder / name)).write(json.dumps(content, ensure_ascii=False).encode())
        _write_rows(stack.enter_context(atomic_file(folder / _WEIGHTS)), embeddings, plain, further_rows)


def _write_rows(file: IO[bytes], embeddings: Embeddings, plain: bool, further_rows: list[int]) -> None:
    """As safetensors: the length of a JSON header, the header, and the numbers. The unknown token's zeros come last."""
    rows, dim = np.array([*range(len(embeddings.vocabulary)), *further_rows]), embeddings.vectors.dim
    table = {"dtype": "F32", "shape": [len(rows) + 1, dim], "data_offsets": [0, 4 * dim * (len(rows) + 1)]}
    header = json.dumps({"embeddings": table}).encode()
    header += b" " * (-len(header) % 8)
    file.write(len(header).to_bytes(8, "little") + header)
    pooling, space = embeddings.pooling(None, plain), embeddings.space(plain)
    for span in spans(len(rows), _ROWS):
        file.write(pooling.terms(space, rows[span]).astype("<f4").tobytes())
    file.write(bytes(4 * dim))


def _check_is_free(folder: Path, names: list[str]) -> None:
    """The user named only the folder, so its files are replaced only if an earlier export wrote them."""
    present, config = [folder / name for name in names if (folder / name).exists()], folder / "config.json"
    if present and not (config.is_file() and f'"made_by": "{_MAKER}"'.encode() in config.read_bytes()):
        raise InputError(
            f"{present[0]} is not as popvec wrote it, and would be lost. Export to another folder.", path=present[0]
        )
