"""The table of input formats."""

from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import NamedTuple

from popvec.text.jsonl import read_jsonl
from popvec.text.plain import read_plain
from popvec.text.records import Record, record_chunks
from popvec.text.streams import COMPRESSIONS, Part, Reading
from popvec.text.tokenise import Chunk


class Format(NamedTuple):
    extensions: tuple[str, ...]
    records: Callable[[Part, Reading], Iterator[Record]] | None = None  # plain text is not cut into records


FORMATS = {
    "text": Format((".txt", ".text", ".md")),
    "jsonl": Format((".jsonl", ".ndjson", ".json"), read_jsonl),
}


def format_of(name: str) -> str | None:
    """The format that a file's extension names, under any compression."""
    path = PurePath(name.lower())
    extension = PurePath(path.stem).suffix if path.suffix in COMPRESSIONS else path.suffix
    return next((key for key, known in FORMATS.items() if extension in known.extensions), None)


def part_chunks(part: Part, reading: Reading) -> Iterator[Chunk]:
    read = FORMATS[part.format].records
    return record_chunks(read(part, reading), reading) if read else read_plain(part, reading)
