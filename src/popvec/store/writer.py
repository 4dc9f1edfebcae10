"""Writing a model folder, so that it is whole at every moment: the old generation or the new."""

import io
import json
import os
import shutil
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import xxhash

from popvec.base.arrays import Array, release_pages, spans
from popvec.base.atomic import cannot_write, sync_folder
from popvec.base.errors import ModelError
from popvec.base.paths import MANIFEST
from popvec.base.workspace import reserve
from popvec.counts.counts import Counts, Segment
from popvec.store.manifest import FORMAT_VERSION, OWN_FILE, Contents, StoredFile, listed_files, read_manifest, sealed
from popvec.store.reader import file_checksum
from popvec.store.segment_file import open_segment, write_segment

_LOCK = ".lock"
Write = Callable[[bytes | memoryview], int]


class ModelWriter:
    """Holds the folder's lock from start to end. What is not committed is removed.

    A new model is made in a hidden folder beside its place and renamed. An existing one gets new files
    beside its old ones, and then a new manifest. `replacing` is the manifest that the caller read there.
    """

    def __init__(self, target: Path, force: bool = False, replacing: dict[str, Any] | None = None) -> None:
        self.target, self._force, self._replacing = target, force, replacing
        self._in_place = os.path.lexists(target)
        self.folder = target if self._in_place else target.with_name(f".{target.name}.partial")
        self._current: list[StoredFile] = []
        self._generation, self._segments = 1, 0
        self._allocated: dict[str, Array] = {}
        self._written: list[StoredFile] = []
        self._background = ThreadPoolExecutor(2, "popvec-sync")
        self._syncing: list[Future[None]] = []

    def __enter__(self) -> Self:
        import filelock

        if self._in_place and not (self.target / MANIFEST).exists():
            self._check_empty()
        elif self._in_place:
            read_manifest(self.target)
        self._new_parents = [parent for parent in self.folder.parents if not parent.exists()]
        self._lock = filelock.FileLock(self.folder / _LOCK, timeout=0)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except filelock.Timeout:
            raise ModelError(
                f"Another process is writing {self.target} and holds its lock. Wait for it to end, then try again."
            ) from None
        except OSError as error:
            raise cannot_write(self.target, error) from error
        try:
            self._take_over()
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, _: object, failure: BaseException | None, __: object) -> None:
        self._background.shutdown(wait=False, cancel_futures=True)
        try:
            if self.folder == self.target:
                self._clear_leftovers()
            else:
                shutil.rmtree(self.folder, ignore_errors=True)
                for parent in self._new_parents:
                    with suppress(OSError):
                        parent.rmdir()
        finally:
            self._lock.release()
        if isinstance(failure, OSError):
            raise cannot_write(self.target, failure) from failure

    def _check_empty(self) -> None:
        if not self.target.is_dir() or any(
            p.name != _LOCK and not OWN_FILE.fullmatch(p.name) for p in self.target.iterdir()
        ):
            raise ModelError(
                f"{self.target} exists and is not a model, so not even --force replaces it. Choose another -o."
            )

    def _take_over(self) -> None:
        if not self._in_place:
            (self.folder / MANIFEST).unlink(missing_ok=True)
        elif (self.folder / MANIFEST).exists():
            manifest = read_manifest(self.folder)
            if self._replacing is not None and manifest != self._replacing and not self._force:
                raise ModelError(f"Another writer changed {self.target} after it was loaded. Load it and try again.")
            if self._replacing is None and not self._force:
                raise ModelError(
                    f"There is a model at {self.target} already. Pass --force to replace it, or choose another -o."
                )
            self._generation = manifest["generation"] + 1
            self._current = listed_files(manifest) if manifest == self._replacing else []
        self._clear_leftovers()

    def _clear_leftovers(self) -> None:
        """Remove our files that the manifest on disk does not name. Anything else in the folder is the user's."""
        named = listed_files(read_manifest(self.folder)) if (self.folder / MANIFEST).exists() else []
        for name in {path.name for path in self.folder.iterdir()} - {file.name for file in named}:
            if OWN_FILE.fullmatch(name):
                with suppress(OSError):  # the next write tries again
                    (self.folder / name).unlink()

    def allocate(self, name: str, shape: tuple[int, ...], dtype: Any) -> Array:
        """Zeros in their final file."""
        for earlier in self._allocated:  # they are filled, so the disk can start on them
            self._syncing.append(self._background.submit(_sync, self._path(earlier, "npy").open("rb")))
        header, size = _npy_header(shape, dtype), int(np.prod(shape)) * np.dtype(dtype).itemsize
        with self._path(name, "npy").open("x+b") as file:
            file.write(header)
            reserve(file, len(header) + size)
            self._allocated[name] = np.memmap(file, dtype, "r+", len(header), shape) if size else np.zeros(shape, dtype)
        return self._allocated[name]

    def write_counts(self, counts: Counts) -> Counts:
        """The same counts, each segment with the record of its file here."""
        return replace(counts, segments=[self._write_segment(segment) for segment in counts.segments])

    def read_back(self, counts: Counts) -> Counts:
        """Counts that were written here, now read from their files, which frees their memory."""
        return replace(counts, segments=[open_segment(self.folder, segment.stored_as) for segment in counts.segments])

    def commit(self, contents: Contents) -> None:
        counts, vectors = self.write_counts(contents.counts), contents.vectors
        files = vectors.stored_as
        if not files or not all(file in self._current for file in files.values()):
            words = json.dumps(vectors.words, ensure_ascii=False, separators=(",\n", ":")).encode()
            arrays = {
                name: self._background.submit(self._write_array, name, array) for name, array in vectors.arrays.items()
            }
            files = {"words": self._write("words", "json", lambda write: write(words))}
            files |= {name: future.result() for name, future in arrays.items()}
        manifest = sealed(
            {
                "format": "popvec",
                "version": FORMAT_VERSION,
                "generation": self._generation,
                "settings": vars(contents.settings),
                "tools": contents.tools,
                "counts": {
                    "digest": counts.digest,
                    "tokens": counts.tokens,
                    "documents": counts.documents,
                    "values": "float32" if counts.floats else "int64",
                    "segments": [segment.stored_as._asdict() for segment in counts.segments],
                    "files": {
                        name: self._write_array(name, getattr(counts, name))._asdict()
                        for name in ("document_keys", "sources")
                    },
                },
                "vectors": {
                    "counts_digest": contents.vectors_digest,
                    "dim": vectors.dim,
                    "files": {name: file._asdict() for name, file in files.items()},
                },
            }
        )
        encoded = json.dumps(manifest, indent=1, ensure_ascii=False).encode()
        draft = self._write("manifest", "json", lambda write: write(encoded))
        for future in self._syncing:
            future.result()
        sync_folder(self.folder)
        (self.folder / draft.name).replace(self.folder / MANIFEST)
        sync_folder(self.folder)
        if not self._in_place:
            self.folder = self.folder.rename(self.target)
            sync_folder(self.target.parent)

    def _path(self, role: str, extension: str) -> Path:
        return self.folder / f"{role}.g{self._generation:06}.{extension}"

    def _write_segment(self, segment: Segment) -> Segment:
        if segment.stored_as in self._current + self._written:
            return segment
        self._segments += 1
        record = self._write(f"segment{self._segments}", "counts", lambda write: write_segment(write, segment))
        return replace(segment, stored_as=record)

    def _write_array(self, name: str, array: Array) -> StoredFile:
        if self._allocated.get(name) is array:
            path = self._path(name, "npy")
            self._syncing.append(self._background.submit(_sync, path.open("rb")))
            with path.open("rb") as file:
                return StoredFile(path.name, path.stat().st_size, file_checksum(file))

        def fill(write: Write) -> None:
            write(_npy_header(array.shape, array.dtype))
            flat = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
            for span in spans(len(flat), 1 << 24):
                write(flat[span].data)
                release_pages(array)

        return self._write(name, "npy", fill)

    def _write(self, role: str, extension: str, fill: Callable[[Write], object]) -> StoredFile:
        path, checksum = self._path(role, extension), xxhash.xxh3_64()
        with path.open("xb") as file:

            def write(data: bytes | memoryview) -> int:
                checksum.update(data)
                return file.write(data)

            fill(write)
        self._syncing.append(self._background.submit(_sync, path.open("rb")))  # the disk works while we go on
        self._written.append(record := StoredFile(path.name, path.stat().st_size, checksum.hexdigest()))
        return record


def _npy_header(shape: tuple[int, ...], dtype: Any) -> bytes:
    header = io.BytesIO()
    description = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": tuple(map(int, shape))}
    np.lib.format.write_array_header_1_0(header, description)
    return header.getvalue()


def _sync(file: IO[bytes]) -> None:
    with file:
        os.fsync(file.fileno())
