"""The table of input formats."""

import functools
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import IO, NamedTuple

from popvec.base.settings import Settings
from popvec.text.formats.conllu import read_conllu
from popvec.text.formats.delimited import delimited_chunks, delimited_tables
from popvec.text.formats.jsonl import read_jsonl
from popvec.text.formats.parquet import read_parquet
from popvec.text.formats.records import Record
from popvec.text.formats.table import table_records
from popvec.text.formats.vertical import read_vertical
from popvec.text.formats.xlsx import xlsx_tables
from popvec.text.sources.archives import tar_members, zip_members
from popvec.text.sources.parts import Part, Reading
from popvec.text.sources.streams import COMPRESSIONS
from popvec.text.tokens.tokenise import Chunk


class Format(NamedTuple):
    """An input format: the extensions that choose it, and the functions that read it."""

    extensions: tuple[str, ...]
    records: Callable[[Part, Reading], Iterator[Record]] | None = None  # plain text is not cut into records
    members: Callable[[Part], Iterator[tuple[str, IO[bytes] | None]]] | None = None  # of an archive
    text_alone: Callable[[Part, Reading], Iterator[Chunk]] | None = None  # quicker, where no field is needed
    annotated: bool = False


FORMATS = {
    "text": Format((".txt", ".text", ".md")),
    "jsonl": Format((".jsonl", ".ndjson", ".json"), read_jsonl),
    "csv": Format((".csv",), functools.partial(table_records, delimited_tables), text_alone=delimited_chunks),
    "tsv": Format((".tsv", ".tab"), functools.partial(table_records, delimited_tables), text_alone=delimited_chunks),
    "xlsx": Format((".xlsx", ".xlsm"), functools.partial(table_records, xlsx_tables)),
    "parquet": Format((".parquet", ".pq"), read_parquet),
    "conllu": Format((".conllu", ".conll"), read_conllu, annotated=True),
    "vertical": Format((".vert", ".vrt", ".vertical"), read_vertical, annotated=True),
    "zip": Format((".zip",), members=zip_members),
    "tar": Format((".tar", ".tgz"), members=tar_members),
}


def format_of(name: str, settings: Settings) -> str | None:
    """What `input_format` says, or else the extension under any compression. An archive is always opened."""
    path = PurePath(name.lower())
    extensions = {path.suffix}
    if path.suffix in COMPRESSIONS:
        extensions.add(PurePath(path.stem).suffix)
    named = next((key for key, known in FORMATS.items() if extensions & set(known.extensions)), None)
    if named and FORMATS[named].members:
        return named
    return settings.input_format or named


def is_hidden(inner_path: str) -> bool:
    """Dot files, and what macOS and Excel leave lying about."""
    return any(name.startswith((".", "~$", "__MACOSX")) and name != ".." for name in PurePath(inner_path).parts)
