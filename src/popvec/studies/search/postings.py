"""The inverted index, and its file."""

import json
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.options.errors import InputError, ModelError
from popvec.options.wording import option, some_of, worded
from popvec.runtime.arrays import Array, starts_of
from popvec.runtime.atomic import atomic_file
from popvec.runtime.inputs import note_input
from popvec.runtime.workspace import Workspace

_FORMAT, _VERSION = "popvec search index", 1
_EXCERPT = 200  # bytes
_TOKEN_BYTES = 16  # while the tokens are sorted by word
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


def postings_of(collection: Collection, workspace: Workspace) -> Postings:
    """Records without tokens are left out."""
    from popvec.counts import batch_kernels

    has_tokens = collection.lengths > 0
    records = np.flatnonzero(has_tokens).tolist()
    ids = [collection.records.ids[record] for record in records]
    repeated = [repr(name) for name, times in Counter(ids).items() if times > 1]
    if repeated:
        raise InputError(
            f"Several documents have the id {some_of(repeated)}. Give each its own, or name an {option('id_field')}."
        )
    if collection.size >= 2**32:
        raise InputError(f"An index holds at most {2**32:,} tokens. Give part of the text, as with {option('where')}.")
    workspace.budget.check_stage(collection.size * _TOKEN_BYTES / 2, "Indexing this text", "give part of it")

    # Sort the tokens' places by word, so that each word's documents come in order.
    stream, starts = collection.tokens(0, collection.size), starts_of(collection.frequencies)
    places = np.empty(starts[-1], np.uint32)
    unchanged = np.arange(collection.words.size, dtype=np.int32)
    batch_kernels.place_ids(stream, 0, len(stream), unchanged, starts[:-1].astype(np.uint32), places)
    stream[1:] = np.repeat((np.cumsum(has_tokens) - 1).astype(np.int32), collection.lengths + 1)
    documents = stream[places]

    is_first = np.append(True, documents[1:] != documents[:-1])
    is_first[starts[starts < len(places)]] = True
    firsts = np.flatnonzero(is_first)
    return Postings(
        starts=np.searchsorted(firsts, starts),
        documents=documents[firsts],
        counts=np.diff(firsts, append=len(places)).astype(np.int32),
        lengths=collection.lengths[has_tokens],
        terms=collection.words.strings(),
        ids=ids,
        excerpts=[collection.records.beginning(record, _EXCERPT) for record in records],
    )


def write_index(path: Path, postings: Postings, norms: Array, facts: dict[str, Any]) -> None:
    """A .npz file, whose array `json` holds all that is not numbers."""
    if path.is_file() and path.stat().st_size and not _is_index(path):
        raise ModelError(f"{path} exists and is not a search index. Choose another name.", path=path)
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
    """The postings, the length of each document's vector, and what the index says of its model."""
    making = worded(
        library="SearchIndex(model, corpus).save(path)", command="popvec search MODEL --corpus INPUT --index FILE"
    )
    remedy = f"Make it with: {making}"
    note_input(path)
    if not path.is_file() or not _is_index(path):
        raise ModelError(f"{path} is not a search index. {remedy}", path=path)
    try:
        with np.load(path, allow_pickle=False) as file:
            facts = json.loads(file["json"].tobytes())
            if facts["version"] > _VERSION:
                raise ModelError(f"{path} was stored by a newer popvec. Upgrade popvec.")
            texts = {name: facts.pop(name) for name in Postings._fields if name not in _ARRAYS}
            postings = Postings(**{name: file[name] for name in _ARRAYS}, **texts)
            return postings, file["norms"], facts
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise ModelError(f"{path} is damaged: {error}. {remedy}", path=path) from error
