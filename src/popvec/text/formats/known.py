"""The table of input formats."""

import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from popvec.options.settings import OPTIONS, Settings
from popvec.text.formats.baskets import read_baskets
from popvec.text.formats.bulk import Batch
from popvec.text.formats.conllu import read_conllu
from popvec.text.formats.delimited import delimited_in_bulk, delimited_tables, is_table
from popvec.text.formats.documents.parsing import DOCUMENT_FORMATS
from popvec.text.formats.jsonl import jsonl_in_bulk, read_jsonl
from popvec.text.formats.parquet import parquet_in_bulk, read_parquet
from popvec.text.formats.plain import looks_vertical
from popvec.text.formats.records import Record
from popvec.text.formats.table import table_records
from popvec.text.formats.vertical import read_vertical
from popvec.text.formats.xlsx import xlsx_tables
from popvec.text.sources.archives import Member, tar_members, zip_members
from popvec.text.sources.parts import Part, Reading, extensions_of
from popvec.text.sources.streams import COMPRESSIONS, first_text


class Format(NamedTuple):
    """An input format: the extensions that choose it, and the functions that read it."""

    extensions: tuple[str, ...]
    records: Callable[[Part, Reading], Iterator[Record]] | None = None  # plain text is not cut into records
    members: Callable[[Part], Iterator[Member]] | None = None  # of an archive
    in_bulk: Callable[[Part, Reading], Iterator[Record | Batch]] | None = None  # the same records, more quickly
    annotated: bool = False
    is_document: bool = False  # parsed whole, by `documents.parsing`


FORMATS = {
    "text": Format((".txt", ".text")),
    "jsonl": Format((".jsonl", ".ndjson", ".json"), read_jsonl, in_bulk=jsonl_in_bulk),
    "csv": Format((".csv",), functools.partial(table_records, delimited_tables), in_bulk=delimited_in_bulk),
    "tsv": Format((".tsv", ".tab"), functools.partial(table_records, delimited_tables), in_bulk=delimited_in_bulk),
    "xlsx": Format((".xlsx", ".xlsm"), functools.partial(table_records, xlsx_tables)),
    "parquet": Format((".parquet", ".pq"), read_parquet, in_bulk=parquet_in_bulk),
    "conllu": Format((".conllu", ".conllup", ".conll"), read_conllu, annotated=True),
    "vertical": Format((".vert", ".vrt", ".vertical"), read_vertical, annotated=True),
    "zip": Format((".zip",), members=zip_members),
    "tar": Format((".tar", ".tgz", ".txz", ".tbz2", ".tbz", ".tzst"), members=tar_members),
    **{
        name: Format(format.extensions, annotated=name == "xml", is_document=True)
        for name, format in DOCUMENT_FORMATS.items()
    },
}
_FOLDER_MARK = re.compile(r"[/\\]")
_BY_EXTENSION = {extension: name for name, known in reversed(FORMATS.items()) for extension in known.extensions}


def format_of(name: str, settings: Settings) -> str | None:
    """What `input_format` says, or else the extension under any compression. An archive is always opened."""
    inner, last = extensions_of(name)
    extension = inner if last in COMPRESSIONS and last not in _BY_EXTENSION else last
    named = _BY_EXTENSION.get(extension)
    if named and FORMATS[named].members:
        return named
    if named and FORMATS[named].is_document and not settings.extract:
        named = "text" if extension == ".md" else None
    if named == "subtitles" and not settings.adapts:
        named = None
    return settings.input_format or named


def by_its_start(part: Part, settings: Settings) -> Part:
    """The part with the format that it turns out to have. Vertical files are often named .xml, and tables .txt."""
    may_be_other = part.format == "text" and settings.adapts and not settings.baskets and part.whole
    if settings.input_format or not (part.format == "xml" or may_be_other):
        return part
    start = first_text(part, settings.encoding)
    if looks_vertical(start):
        return replace(part, format="vertical")
    if may_be_other and is_table(start, settings):
        return replace(part, format="tsv")
    return part


def records_of(part: Part, reading: Reading) -> Iterator[Record]:
    """The records of a part whose format has them."""
    read = FORMATS[part.format].records
    assert read is not None
    if holds_baskets(part, reading.settings):
        read = read_baskets
    return read(part, reading)


def holds_baskets(part: Part, settings: Settings) -> bool:
    """Naming a field says that a table has a header."""
    names_a_field = settings.group_by or settings.field != OPTIONS["field"].default
    return settings.baskets and part.format in ("csv", "tsv") and not names_a_field


def is_hidden(inner_path: str) -> bool:
    """Dot files, and what macOS and Excel leave lying about."""
    return any(
        name.startswith((".", "~$", "__MACOSX")) and name != ".."
        for name in _FOLDER_MARK.split(inner_path)
        if name != "."
    )
