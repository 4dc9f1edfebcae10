"""Writing a model's files, each under a name that holds its generation."""

import io
import json
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple, Self

import numpy as np
import xxhash

from popvec.counts.counts import Counts, Segment
from popvec.runtime.arrays import Array, release_pages, spans
from popvec.runtime.atomic import sync_file
from popvec.runtime.workspace import reserve
from popvec.store.contents import Contents, count_arrays, vector_arrays
from popvec.store.folder import ModelFolder
from popvec.store.manifest import FORMAT_VERSION, StoredFile, sealed, settings_to_store
from popvec.store.reader import file_checksum
from popvec.store.segment_file import open_segment, write_segment

Write = Callable[[bytes | memoryview], int]
_WRITTEN_BYTES = 1 << 24  # at a time
_CLOSING_SECONDS = 2


class _Ahead(NamedTuple):
    """An array that is being written while its later rows are still made."""

    settled_rows: SimpleQueue[int | None]  # None gives it up
    file: Future[StoredFile]


class ModelWriter:
    """Writes into a locked folder. Nothing becomes part of the model before `commit`."""

    def __init__(self, folder: ModelFolder) -> None:
        self.folder = folder
        self._segments = 0
        self._allocated: dict[str, Array] = {}
        self._ahead: dict[str, _Ahead] = {}
        self._written: list[StoredFile] = []
        self._background = ThreadPoolExecutor(4, "popvec-write")
        self._syncing: list[Future[None]] = []
        self._counts_begun: Future[Counts] | None = None
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        self._allocated.clear()
        for ahead in self._ahead.values():
            ahead.settled_rows.put(None)
        self._background.shutdown(wait=False, cancel_futures=True)
        begun: list[Future[Any] | None] = [self._counts_begun, *(ahead.file for ahead in self._ahead.values())]
        # Their files must be closed before they are removed.
        wait([future for future in begun if future and not future.cancelled()], _CLOSING_SECONDS)

    def allocate(self, role: str, shape: tuple[int, ...], dtype: Any, in_memory: bool) -> Array:
        """Zeros for a result: `in_memory`, which is the quicker to fill, or else mapped from its final file."""
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        if in_memory:
            self._allocated[role] = np.zeros(shape, dtype)
            return self._allocated[role]
        header = _npy_header(shape, dtype)
        with self._path(role, "npy").open("x+b") as file:
            file.write(header)
            reserve(file, len(header) + size)
            self._allocated[role] = np.memmap(file, dtype, "r+", len(header), shape)
        return self._allocated[role]

    def write_ahead(self, array: Array, rows: int) -> None:
        """The first `rows` of this array are final, so if it was allocated here the disk can start on them."""
        role = next((role for role, allocated in self._allocated.items() if allocated is array), None)
        if role is None:
            return
        if isinstance(array, np.memmap):
            if rows == len(array):
                self._sync_in_background(self._path(role, "npy"))
            return
        if role not in self._ahead:
            settled_rows: SimpleQueue[int | None] = SimpleQueue()
            file = self._background.submit(self._write_rows, role, array, iter(settled_rows.get, None))
            self._ahead[role] = _Ahead(settled_rows, file)
        self._ahead[role].settled_rows.put(rows)

    def write_counts(self, counts: Counts) -> Counts:
        """The same counts, each segment with the record of its file here."""
        return replace(counts, segments=[self._write_segment(segment) for segment in counts.segments])

    def begin_counts(self, counts: Counts) -> None:
        """Start to write the counts that `write` will be given."""
        self._counts_begun = self._background.submit(self.write_counts, counts)

    def read_back(self, counts: Counts) -> Counts:
        """Counts that were written here, now read from their files, which frees their memory."""
        return replace(counts, segments=[open_segment(self.folder.path, old.stored_as) for old in counts.segments])

    def let_go_of(self, counts: Counts) -> None:
        """If these counts have been written in the background, free their memory. `write` needs only their record."""
        if self._counts_begun and self._counts_begun.done() and not self._counts_begun.exception():
            for segment in counts.segments:
                segment.shards.clear()

    def write(self, contents: Contents) -> Path:
        """Write whatever the folder lacks, and give the path of a draft of the manifest."""
        contents.verify_counts()
        if self._counts_begun:
            counts = self._counts_begun.result()
        else:
            counts = self.write_counts(contents.counts)
        count_files = {role: self._write_array(role, array) for role, array in count_arrays(counts).items()}
        manifest = {
            "format": "popvec",
            "version": FORMAT_VERSION,
            "generation": self.folder.generation,
            "settings": settings_to_store(vars(contents.settings)),
            "tools": contents.tools,
            "counts": {
                "digest": counts.digest,
                "tokens": counts.tokens,
                "documents": counts.documents,
                "values": "float32" if counts.floats else "int64",
                "segments": [segment.stored_as._asdict() for segment in counts.segments],
                "files": _as_entries(count_files),
            },
            "vectors": {
                "counts_digest": contents.vectors_digest,
                "dim": contents.vectors.dim,
                "files": _as_entries(self._write_vectors(contents)),
            },
        }
        encoded = json.dumps(sealed(manifest), indent=1, ensure_ascii=False).encode()
        return self.folder.path / self._write("manifest", "json", lambda write: write(encoded)).name

    def commit(self, draft_manifest: Path) -> None:
        """Wait for the disk, and put the model in place. The caller must have let go of the contents that it wrote."""
        for future in self._syncing:
            future.result()
        self._background.shutdown()
        self._allocated.clear()
        self.folder.commit(draft_manifest)

    def _write_vectors(self, contents: Contents) -> Mapping[str, StoredFile]:
        stored = contents.vector_files
        if stored and all(file in self.folder.reusable for file in stored.values()):
            return stored
        contents.verify_vectors()
        arrays = vector_arrays(contents.vectors)
        writing = {role: self._background.submit(self._write_array, role, array) for role, array in arrays.items()}
        words = json.dumps(contents.vectors.words, ensure_ascii=False, separators=(",\n", ":")).encode()
        files = {"words": self._write("words", "json", lambda write: write(words))}
        return files | {role: future.result() for role, future in writing.items()}

    def _write_segment(self, segment: Segment) -> Segment:
        if segment.stored_as in self.folder.reusable + self._written:
            return segment
        self._segments += 1
        record = self._write(f"segment{self._segments}", "counts", lambda write: write_segment(write, segment))
        return replace(segment, stored_as=record)

    def _write_array(self, role: str, array: Array) -> StoredFile:
        is_allocated = self._allocated.get(role) is array
        if is_allocated and role in self._ahead:
            self._ahead[role].settled_rows.put(len(array))
            return self._ahead[role].file.result()
        if is_allocated and isinstance(array, np.memmap):
            path = self._path(role, "npy")
            self._sync_in_background(path)
            with path.open("rb") as file:
                return StoredFile(path.name, path.stat().st_size, file_checksum(file))
        return self._write_rows(role, array, [len(array)])

    def _write_rows(self, role: str, array: Array, stops: Iterable[int]) -> StoredFile:
        """Write the rows up to each of `stops` in turn, until all are written."""

        def fill(write: Write) -> None:
            write(_npy_header(array.shape, array.dtype))
            start = unsynced = 0
            for stop in stops:
                flat = np.ascontiguousarray(array[start:stop]).reshape(-1).view(np.uint8)
                for span in spans(len(flat), _WRITTEN_BYTES):
                    unsynced += write(flat[span].data)
                    release_pages(array)
                    if unsynced >= _WRITTEN_BYTES and self._is_disk_idle():
                        self._sync_in_background(self._path(role, "npy"))
                        unsynced = 0
                if stop == len(array):
                    return
                start = stop

        return self._write(role, "npy", fill)

    def _is_disk_idle(self) -> bool:
        return all(future.done() for future in self._syncing)

    def _write(self, role: str, extension: str, fill: Callable[[Write], object]) -> StoredFile:
        path = self._path(role, extension)
        checksum = xxhash.xxh3_64()
        with path.open("xb") as file:

            def write(data: bytes | memoryview) -> int:
                if self._is_closed:  # the job has failed, and this is a thread in the background
                    raise CancelledError
                checksum.update(data)
                return file.write(data)

            fill(write)
        self._sync_in_background(path)
        record = StoredFile(path.name, path.stat().st_size, checksum.hexdigest())
        self._written.append(record)
        return record

    def _sync_in_background(self, path: Path) -> None:
        self._syncing.append(self._background.submit(sync_file, path))

    def _path(self, role: str, extension: str) -> Path:
        return self.folder.path / f"{role}.g{self.folder.generation:06}.{extension}"


def _as_entries(files: Mapping[str, StoredFile]) -> dict[str, Any]:
    return {role: file._asdict() for role, file in files.items()}


def _npy_header(shape: tuple[int, ...], dtype: Any) -> bytes:
    header = io.BytesIO()
    description = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": tuple(map(int, shape))}
    np.lib.format.write_array_header_1_0(header, description)
    return header.getvalue()
