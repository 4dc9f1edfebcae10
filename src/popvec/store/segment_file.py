"""A segment of counts as one file: its shards end to end, then a JSON index of them."""

import json
import struct
from collections.abc import Callable
from pathlib import Path

import xxhash

from popvec.base.held import Held, InFile, SharedFile, write_arrays
from popvec.counts.counts import Segment
from popvec.counts.shard import Shard, Summary
from popvec.store.manifest import StoredFile

_TYPES = ("|u1", "<i8", "<u8", "<i8", "<i8", "<i8", "|u1", "<u8")  # of a Shard's arrays
_TAIL = struct.Struct("<QQ")  # the index's size and checksum


def write_segment(write: Callable[[bytes | memoryview], int], segment: Segment) -> None:
    index, offset = [], 0

    def counting(data: bytes | memoryview) -> None:
        nonlocal offset
        offset += write(data)

    for shard, summary in zip(segment.shards, segment.summaries):
        start = offset
        layout, checksum = write_arrays(counting, shard.get())
        assert tuple(dtype for dtype, _ in layout) == _TYPES
        index.append({"offset": start, "lengths": [n for _, n in layout], "checksum": checksum, **summary._asdict()})
    encoded = json.dumps(index, separators=(",", ":")).encode()
    write(encoded + _TAIL.pack(len(encoded), xxhash.xxh3_64_intdigest(encoded)))


def open_segment(folder: Path, record: StoredFile) -> Segment:
    """Shards are read, and checked, only when they are used."""
    file = SharedFile.open(folder / record.name)
    size, checksum = _TAIL.unpack(file.read(max(0, record.size - _TAIL.size), _TAIL.size).tobytes())
    encoded = file.read(record.size - _TAIL.size - size, size).tobytes() if size + _TAIL.size <= record.size else b""
    if xxhash.xxh3_64_intdigest(encoded) != checksum:
        raise ValueError("its index does not match its checksum")
    index = json.loads(encoded)
    shards: list[Held[Shard]] = [
        InFile(Shard, file, entry["offset"], list(zip(_TYPES, entry["lengths"], strict=True)), entry["checksum"])
        for entry in index
    ]
    return Segment(shards, [Summary(entry["words"], entry["entries"], entry["digest"]) for entry in index], record)
