"""A segment of counts as one file: its shards end to end, then a JSON index of them."""

import json
import struct
from collections.abc import Callable
from pathlib import Path

import xxhash

from popvec.counts.counts import Segment
from popvec.counts.shard import Shard, Summary
from popvec.runtime.held import Held, InFile, SharedFile, write_arrays
from popvec.store.manifest import StoredFile

_TYPES = ("|u1", "<i8", "<u8", "<i8", "<i8", "<i8", "|u1", "<u8")  # of a Shard's arrays
_TAIL = struct.Struct("<QQ")  # the index's size and checksum


def write_segment(write: Callable[[bytes | memoryview], int], segment: Segment) -> None:
    """Write the shards, their index, and then the index's size and checksum."""
    index = []
    offset = 0

    def write_and_advance(data: bytes | memoryview) -> None:
        nonlocal offset
        offset += write(data)

    for shard, summary in zip(segment.shards, segment.summaries):
        start = offset
        layout, checksum = write_arrays(write_and_advance, shard.get())
        assert tuple(dtype for dtype, _ in layout) == _TYPES
        index.append({"offset": start, "lengths": [n for _, n in layout], "checksum": checksum, **summary._asdict()})
    encoded = json.dumps(index, separators=(",", ":")).encode()
    write(encoded + _TAIL.pack(len(encoded), xxhash.xxh3_64_intdigest(encoded)))


def open_segment(folder: Path, record: StoredFile) -> Segment:
    """Read a segment's index. Its shards are read, and checked, only when they are used."""
    file = SharedFile.open(folder / record.name)
    size, checksum = _TAIL.unpack(file.read(max(0, record.size - _TAIL.size), _TAIL.size).tobytes())
    index_start = record.size - _TAIL.size - size
    encoded = b""
    if index_start >= 0:
        encoded = file.read(index_start, size).tobytes()
    if xxhash.xxh3_64_intdigest(encoded) != checksum:
        raise ValueError("its index does not match its checksum")
    index = json.loads(encoded)
    shards: list[Held[Shard]] = [
        InFile(Shard, file, entry["offset"], list(zip(_TYPES, entry["lengths"], strict=True)), entry["checksum"])
        for entry in index
    ]
    summaries = [Summary(entry["words"], entry["entries"], entry["digest"]) for entry in index]
    return Segment(shards, summaries, record)
