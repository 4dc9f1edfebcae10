"""Opening a model folder. Every file is opened at once, so a later write cannot disturb the reader."""

import json
import struct
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
import xxhash

from popvec.counts.counts import Counts
from popvec.counts.shard import NO_KEYS
from popvec.options.errors import ModelError, SettingsError
from popvec.options.paths import MANIFEST
from popvec.options.settings import OPTIONS, Settings
from popvec.runtime.arrays import Array
from popvec.store.contents import Contents, MappedArray, vectors_from_arrays
from popvec.store.manifest import StoredFile, damaged, listed_files, read_manifest
from popvec.store.segment_file import open_segment

T = TypeVar("T")


def read_model(folder: Path) -> tuple[Contents, dict[str, Any]]:
    """The model and its manifest."""
    return _of_one_generation(folder, lambda manifest: (_contents(folder, manifest), manifest))


def verify_model(folder: Path) -> int:
    """Check every file against its checksum. Gives the number of files."""

    def verify(manifest: dict[str, Any]) -> int:
        files = listed_files(manifest)
        bad = [str(folder / record.name) for record in files if not _is_intact(folder, record)]
        if bad:
            raise ModelError(
                f"Damaged or missing: {', '.join(bad)}. Restore the model from a copy, or build it again.", path=bad[0]
            )
        return len(files) + 1

    return _of_one_generation(folder, verify)


def file_checksum(file: IO[bytes]) -> str:
    """The checksum of the rest of an open file."""
    state = xxhash.xxh3_64()
    buffer = memoryview(bytearray(1 << 19))
    while size := file.readinto(buffer):  # type: ignore[attr-defined]
        state.update(buffer[:size])
    return state.hexdigest()


def _is_intact(folder: Path, record: StoredFile) -> bool:
    try:
        with (folder / record.name).open("rb") as file:
            return file_checksum(file) == record.checksum
    except OSError:
        return False


def _of_one_generation(folder: Path, read: Callable[[dict[str, Any]], T]) -> T:
    manifest = read_manifest(folder)
    while True:
        try:
            return read(manifest)
        except ModelError:
            # A writer may have replaced the files between our reading the manifest and opening them.
            latest = read_manifest(folder)
            if latest == manifest:
                raise
            manifest = latest


def _contents(folder: Path, manifest: dict[str, Any]) -> Contents:
    mapped = []

    def map_arrays(entries: dict[str, Any]) -> dict[str, Array]:
        arrays = {role: _opened(folder, entry, _map_array) for role, entry in entries.items() if role != "words"}
        for role, array in arrays.items():
            mapped.append(MappedArray(array, folder / entries[role]["name"], entries[role]["checksum"]))
        return arrays

    try:
        unknown = sorted(manifest["settings"].keys() - OPTIONS.keys())
        if unknown:
            raise ModelError(
                f"{folder} has settings of a newer popvec, such as {unknown[0]}. Upgrade popvec.", path=folder
            )
        counted = manifest["counts"]
        derived = manifest["vectors"]
        settings = Settings(**manifest["settings"])
        count_arrays = map_arrays(counted["files"])
        counts = Counts(
            [_opened(folder, entry, open_segment) for entry in counted["segments"]],
            counted["tokens"],
            counted["documents"],
            floats=counted["values"] == "float32",
            document_keys=count_arrays["document_keys"],
            sources=count_arrays["sources"],
            text_keys=count_arrays.get("text_keys", NO_KEYS),
        )
        if not settings.counts:
            counts = replace(counts, dropped_digest=counted["digest"])
        words = _opened(folder, derived["files"]["words"], _read_words)
        vectors = vectors_from_arrays(words, derived["dim"], map_arrays(derived["files"]))
        return Contents(
            settings,
            manifest["tools"],
            counts,
            vectors,
            derived["counts_digest"],
            vector_files={role: StoredFile(**entry) for role, entry in derived["files"].items()},
            mapped=tuple(mapped),
        )
    except (KeyError, TypeError, ValueError, SettingsError, struct.error) as error:
        raise damaged(folder / MANIFEST, error) from error


def _opened(folder: Path, entry: dict[str, Any], read: Callable[[Path, StoredFile], T]) -> T:
    record = StoredFile(**entry)
    try:
        size = (folder / record.name).stat().st_size
        if size != record.size:
            raise ValueError(f"it has {size:,} bytes, not {record.size:,}")
        return read(folder, record)
    except Exception as error:  # NumPy's reader of headers raises many kinds
        raise damaged(folder / record.name, getattr(error, "strerror", None) or error) from error


def _map_array(folder: Path, record: StoredFile) -> Array:
    return np.lib.format.open_memmap(folder / record.name, "r")  # it cannot unpickle


def _read_words(folder: Path, record: StoredFile) -> list[str]:
    data = (folder / record.name).read_bytes()
    if xxhash.xxh3_64_hexdigest(data) != record.checksum:
        raise ValueError("it does not match its checksum")
    return json.loads(data)
