"""The table of input formats."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from popvec.options.settings import OPTIONS, Settings
from popvec.text.formats import wikipedia
from popvec.text.formats.baskets import read_baskets
from popvec.text.formats.bulk import Batch
from popvec.text.formats.conllu import read_conllu
from popvec.text.formats.delimited import delimited_in_bulk, delimited_tables
from popvec.text.formats.documents.parsing import DOCUMENT_FORMATS
from popvec.text.formats.jsonl import jsonl_in_bulk, read_jsonl
from popvec.text.formats.mail import read_mail
from popvec.text.formats.parquet import parquet_in_bulk, read_parquet
from popvec.text.formats.records import Record
from popvec.text.formats.table import table_records
from popvec.text.formats.tagged import read_tagged
from popvec.text.formats.vertical import read_vertical
from popvec.text.formats.xlsx import xlsx_tables
from popvec.text.sources.archives import Member, tar_members, zip_members
from popvec.text.sources.parts import Part, Reading, extensions_of
from popvec.text.sources.streams import COMPRESSIONS


class Format(NamedTuple):
    """An input format: the extensions that choose it, and the functions that read it."""

    extensions: tuple[str, ...]
    read_as: str  # for the summary
    takes: tuple[str, ...]  # of the options that suit only some formats
    records: Callable[[Part, Reading], Iterator[Record]] | None = None  # plain text is not cut into records
    members: Callable[[Part], Iterator[Member]] | None = None  # of an archive
    in_bulk: Callable[[Part, Reading], Iterator[Record | Batch]] | None = None  # the same records, more quickly
    annotated: bool = False
    is_document: bool = False  # parsed whole, by `documents.parsing`
    has_markup: bool = False  # without `extract`, it is plain text


_OF_TABLES = ("field", "group_by")
_DELIMITED = {"records": functools.partial(table_records, delimited_tables), "in_bulk": delimited_in_bulk}
FORMATS = {
    "text": Format((".txt", ".text"), "plain text", ("split",)),
    "jsonl": Format((".jsonl", ".ndjson", ".json"), "JSON, by records", _OF_TABLES, read_jsonl, in_bulk=jsonl_in_bulk),
    "csv": Format((".csv",), "a table, by rows", (*_OF_TABLES, "quotes"), **_DELIMITED),  # type: ignore[arg-type]
    "tsv": Format((".tsv", ".tab"), "a table, by rows", (*_OF_TABLES, "quotes"), **_DELIMITED),  # type: ignore[arg-type]
    "xlsx": Format(
        (".xlsx", ".xlsm"), "a workbook, by rows", _OF_TABLES, functools.partial(table_records, xlsx_tables)
    ),
    "parquet": Format((".parquet", ".pq"), "Parquet, by rows", _OF_TABLES, read_parquet, in_bulk=parquet_in_bulk),
    "conllu": Format((".conllu", ".conllup", ".conll"), "CoNLL-U", ("split", "group_by"), read_conllu, annotated=True),
    "vertical": Format(
        (".vert", ".vrt", ".vertical"),
        "a vertical file",
        ("split", "group_by", "columns"),
        read_vertical,
        annotated=True,
    ),
    "tagged": Format((".ris", ".nbib", ".ciw"), "a bibliography, by records", ("field",), read_tagged, has_markup=True),
    "email": Format(
        (".eml", ".mbox"), "e-mail, by messages and without quoted replies", (), read_mail, has_markup=True
    ),
    "mediawiki": Format((), "a wiki's dump, by articles", ("split",), wikipedia.read_dump, has_markup=True),
    "wikiextractor": Format((), "WikiExtractor's output, by articles", ("split",), wikipedia.read_extracted),
    "zip": Format((".zip",), "", (), members=zip_members),
    "tar": Format((".tar", ".tgz", ".txz", ".tbz2", ".tbz", ".tzst"), "", (), members=tar_members),
    **{
        name: Format(
            format.extensions,
            format.read_as,
            ("split", "field") if name == "xml" else ("split",),
            annotated=name == "xml",
            is_document=True,
            has_markup=True,
        )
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
    if not named and "wiki" in name and wikipedia.FILE_NAME.fullmatch(_FOLDER_MARK.split(name)[-1]):
        named = "text"  # its start will tell
    if named and FORMATS[named].has_markup and not settings.extract:
        named = "text" if extension == ".md" else None
    if named == "subtitles" and not settings.adapts:
        named = None
    return settings.input_format or named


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
