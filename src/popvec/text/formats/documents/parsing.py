"""The table of readers of documents, and the task that a helper process runs."""

import importlib
from typing import NamedTuple

from popvec.options.errors import require
from popvec.options.wording import naming_flags
from popvec.text.formats.documents.document import BadDocumentError, Document, Request
from popvec.text.sources.parts import Home


class DocumentFormat(NamedTuple):
    """A format's reader is `read_NAME` in the module NAME here. `needs` are packages of the extra "documents"."""

    extensions: tuple[str, ...]
    needs: tuple[str, ...]


DOCUMENT_FORMATS = {
    "html": DocumentFormat((".html", ".htm", ".xhtml"), ("selectolax", "webencodings")),
    "epub": DocumentFormat((".epub",), ("lxml", "selectolax", "webencodings")),
    "markdown": DocumentFormat((".md", ".markdown"), ()),
    "xml": DocumentFormat((".xml", ".tei"), ("lxml", "selectolax", "webencodings")),
    "pdf": DocumentFormat((".pdf",), ("pypdfium2",)),
    "docx": DocumentFormat((".docx", ".docm"), ("lxml", "selectolax", "webencodings")),
    "odt": DocumentFormat((".odt",), ("lxml",)),
    "subtitles": DocumentFormat((".srt", ".vtt"), ()),
}


def parse_documents(
    files: list[tuple[str, bytes, Home | None]], request: Request, uses_flags: bool
) -> list[Document | BadDocumentError]:
    """For each file's format, bytes and home: its document, or what is wrong with it."""
    results: list[Document | BadDocumentError] = []
    with naming_flags(uses_flags):
        for format, data, home in files:
            for package in DOCUMENT_FORMATS[format].needs:
                require(package, "documents")
            read = getattr(importlib.import_module(f"{__package__}.{format}"), f"read_{format}")
            try:
                results.append(read(data, request._replace(home=home)))
            except BadDocumentError as error:
                results.append(error)
    return results
