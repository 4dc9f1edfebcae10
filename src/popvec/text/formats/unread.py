"""Formats that popvec knows and does not read, with how to convert each."""

import re
from typing import NamedTuple

from popvec.options.errors import InputError
from popvec.options.wording import option


class _Unread(NamedTuple):
    name: str
    extensions: str
    start: bytes  # a pattern for its first bytes
    remedy: str


def _as_csv(call: str) -> str:
    return f"Save it as CSV from its own program, or with pandas: pandas.{call}(path).to_csv('table.csv')"


_UNREAD = [
    _Unread(
        "an old Word, Excel or Outlook file",
        ".doc .xls .ppt .msg",
        rb"\xd0\xcf\x11\xe0",
        "Save it as .docx, .xlsx, .eml, CSV or plain text",
    ),
    _Unread("RTF", ".rtf", rb"\{\\rtf", "Save it as .docx"),
    _Unread("an OpenDocument spreadsheet", ".ods", b"", "Save it as .xlsx or CSV"),
    _Unread("a presentation", ".pptx .odp .key", b"", "Save it as PDF"),
    _Unread("a file of Pages or Numbers", ".pages .numbers", b"", "Export it as .docx or .xlsx"),
    _Unread(
        "BibTeX",
        ".bib",
        rb"(?:[^@]{0,200}\n)?\s*@(?i:article|book|in\w+|misc|comment|string|\w+thesis|techreport) *\{",
        "Export it as RIS or CSV, as Zotero and JabRef can",
    ),
    _Unread(
        "LaTeX",
        ".tex",
        rb"(?:\s*%.*\n)*\s*\\documentclass",
        "Convert it with: pandoc in.tex -o out.docx",
    ),
    _Unread("EndNote's tagged format", ".enw", rb"%0 [A-Z][\w ]+\r?\n%", "Export it as RIS"),
    _Unread(
        "a script from an archive of Twitter",
        "",
        rb"window\.YTD\.",
        "Delete what stands before the first [, and save it as .json",
    ),
    _Unread("a Stata table", ".dta", rb"<stata_dta>", _as_csv("read_stata")),
    _Unread("an SPSS table", ".sav .zsav .por", rb"\$FL[23]@\(#\)", _as_csv("read_spss")),
    _Unread("a SAS table", ".sas7bdat .xpt", b"", _as_csv("read_sas")),
    _Unread("R's data", ".rds .rda .rdata", rb"RD[AX][23]\n", "Save the table from R with write.csv"),
    _Unread("an Arrow or Feather table", ".arrow .feather", rb"ARROW1", _as_csv("read_feather")),
    _Unread(
        "a pickle",
        ".pkl .pickle",
        rb"\x80[\x04\x05]\x95",
        "Save its table as Parquet or CSV from the program that made it",
    ),
    _Unread(
        "an SQLite database",
        ".sqlite .sqlite3",
        rb"SQLite format 3\0",
        "Export the table with: sqlite3 -header -csv FILE 'select * from TABLE'",
    ),
    _Unread("an Outlook mailbox", ".pst .ost", rb"!BDN", "Convert it to mbox, as with readpst"),
    _Unread("a web archive", ".warc .wet", rb"WARC/\d", "Take out its pages as HTML files, as with warcio"),
    _Unread("a RAR or 7z archive", ".rar .7z", rb"Rar!\x1a|7z\xbc\xaf", "Unpack it first"),
    _Unread(
        "a picture", ".png .jpg .jpeg .tif .tiff .djvu", rb"\x89PNG|\xff\xd8\xff", "Run OCR on it, as with tesseract"
    ),
    _Unread("a recording", ".mp3 .m4a .wav .mp4", b"", "Have it transcribed first"),
    _Unread("a PDF", "", rb"%PDF-", "Give it a name that ends in .pdf"),
    _Unread("a zip, Word or Excel file", "", rb"PK\x03\x04", "Give it a name that ends in .zip, .docx or .xlsx"),
    _Unread("Parquet", "", rb"PAR1\x15", "Give it a name that ends in .parquet"),
    _Unread(
        "compressed",
        "",
        rb"\x1f\x8b\x08|BZh\d1AY|\x28\xb5\x2f\xfd|\xfd7zXZ",
        "Add .gz, .bz2, .xz or .zst to its name, whichever it is",
    ),
]
_BY_EXTENSION = {extension: unread for unread in _UNREAD for extension in unread.extensions.split()}
_SIGNED = [unread for unread in _UNREAD if unread.start]
_STARTS = re.compile(rb"(?:\xef\xbb\xbf)?(?:%b)" % b"|".join(b"(%b)" % unread.start for unread in _SIGNED))
_AS_TEXT_TOO = ("BibTeX", "LaTeX", "RTF", "EndNote's tagged format")


def refuse_if_unread(name: str, extension: str, start: bytes = b"") -> None:
    """By its extension, or else by its first bytes."""
    unread = _BY_EXTENSION.get(extension)
    if unread is None and (signed := _STARTS.match(start[:2000])):
        unread = _SIGNED[(signed.lastindex or 0) - 1]
    if unread is None:
        return
    what = "which popvec does not read" if unread.extensions else "though its name does not say so"
    as_text = f" To read it as it stands, markup and all, pass {option('input_format', 'text')}."
    raise InputError(
        f"{name} is {unread.name}, {what}. {unread.remedy}.{as_text * (unread.name in _AS_TEXT_TOO)}", path=name
    )
