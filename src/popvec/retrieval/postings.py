"""The inverted index, and its file."""

import json
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from popvec.analysis.collection import Collection
from popvec.base.arrays import Array, starts_of
from popvec.base.atomic import atomic_file
from popvec.base.errors import InputError, ModelError
from popvec.base.progress import some_of
from popvec.store.export import check_target

_FORMAT, _VERSION = "popvec search index", 1
_EXCERPT = 200  # bytes
_ARRAYS = ("starts", "documents", "counts", "lengths")


class Postings(NamedTuple):
    """Term t occurs counts[i] times in documents[i], for i from starts[t] to starts[t + 1]."""

    starts: Array
    documents: Array
    counts: Array
    lengths: Array
    terms: list[str]
    ids: list[str]
    excerpts: list[str]


def postings_of(collection: Collection) -> Postings:
    """Records without tokens are left out."""
    has_tokens = collection.lengths > 0
    records, (places, starts) = np.flatnonzero(has_tokens).tolist(), collection.occurrences
    ids = [collection.ids[record] for record in records]
    if len(set(ids)) < len(ids):
        twice = [repr(name) for name, times in Counter(ids).items() if times > 1]
        raise InputError(f"Several documents have the id {some_of(twice)}. Give each its own, or name an --id-field.")
    documents = collection.by_token((np.cumsum(has_tokens) - 1).astype(np.int32))[places]
    is_first = np.append(True, documents[1:] != documents[:-1])
    is_first[starts[starts < len(places)]] = True
    firsts = np.flatnonzero(is_first)
    excerpts = [
        collection.text_of(record, 0, _EXCERPT) + ("…" if collection.text_bytes(record) > _EXCERPT else "")
        for record in records
    ]
    counts = np.diff(firsts, append=len(places)).astype(np.int32)
    sizes = np.diff(np.searchsorted(firsts, starts))
    return Postings(
        starts_of(sizes), documents[firsts], counts, collection.lengths[has_tokens], collection.strings, ids, excerpts
    )


def write_index(path: Path, postings: Postings, norms: Array, facts: dict[str, Any]) -> None:
    """A .npz file, whose array `json` holds all that is not numbers."""
    check_target(path)
    if path.is_file() and path.stat().st_size and not _is_index(path):
        raise ModelError(f"{path} exists and is not a search index. Choose another --index.")
    texts = {name: value for name, value in postings._asdict().items() if name not in _ARRAYS}
    encoded = json.dumps({"format": _FORMAT, "version": _VERSION, **facts, **texts}).encode()
    with atomic_file(path) as file:
        arrays = {name: getattr(postings, name) for name in _ARRAYS}
        np.savez(file, json=np.frombuffer(encoded, np.uint8), norms=norms, **arrays)


def _is_index(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return {f"{name}.npy" for name in _ARRAYS} <= set(archive.namelist())


def read_index(path: Path) -> tuple[Postings, Array, dict[str, Any]]:
    remedy = "Make it with: popvec search MODEL QUERY --corpus INPUT --index FILE"
    if not path.is_file() or not _is_index(path):
        raise ModelError(f"{path} is not a search index. {remedy}")
    try:
        with np.load(path, allow_pickle=False) as file:
            facts = json.loads(file["json"].tobytes())
            if facts["version"] > _VERSION:
                raise ModelError(f"{path} was stored by a newer popvec. Upgrade popvec.")
            postings = Postings(*(file[name] if name in _ARRAYS else facts.pop(name) for name in Postings._fields))
            return postings, file["norms"], facts
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise ModelError(f"{path} is damaged: {error}. {remedy}") from error
