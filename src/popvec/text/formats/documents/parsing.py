"""The table of readers of documents, and the task that a helper process runs."""

import importlib
from typing import NamedTuple

from popvec.options.errors import require
from popvec.options.wording import naming_flags
from popvec.text.formats.documents.document import BadDocumentError, Document, Request, filled
from popvec.text.formats.documents.news import as_articles
from popvec.text.formats.documents.turns import as_turns
from popvec.text.sources.parts import Home


class DocumentFormat(NamedTuple):
    """A format's reader is `read_NAME` in the module NAME here. `needs` are packages of the extra "documents"."""

    extensions: tuple[str, ...]
    needs: tuple[str, ...]
    read_as: str
    may_hold_records: bool = True  # such as turns or articles


_FOR_PAGES = ("lxml", "selectolax", "webencodings")
DOCUMENT_FORMATS = {
    "html": DocumentFormat((".html", ".htm", ".xhtml"), ("selectolax", "webencodings"), "HTML, by paragraphs"),
    "epub": DocumentFormat((".epub",), _FOR_PAGES, "EPUB, by paragraphs", False),
    "markdown": DocumentFormat((".md", ".markdown"), (), "Markdown, by paragraphs"),
    "xml": DocumentFormat((".xml", ".tei", ".alto"), _FOR_PAGES, "XML, by paragraphs", False),
    "pdf": DocumentFormat((".pdf",), ("pypdfium2",), "PDF, by paragraphs"),
    "docx": DocumentFormat((".docx", ".docm"), _FOR_PAGES, "Word's DOCX, by paragraphs"),
    "odt": DocumentFormat((".odt",), ("lxml",), "ODT, by paragraphs"),
    "subtitles": DocumentFormat((".srt", ".vtt"), (), "subtitles, by cues"),
    "transcript": DocumentFormat((), (), "", False),
    "news": DocumentFormat((), (), "", False),
    "aozora": DocumentFormat((), (), "Aozora Bunko's text, without its readings and notes", False),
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
                document = read(data, request._replace(home=home))
                if request.finds_records and DOCUMENT_FORMATS[format].may_hold_records:
                    document = as_articles(document) or as_turns(document, has_lines=format != "html") or document
                if not request.wants_places:  # which take as long to send to the main process as the text does
                    document.fields = document.fields | filled(language=document.language)
                    document.lines, document.own_fields, document.cited_by = [], [], None
                results.append(document)
            except BadDocumentError as error:
                results.append(error)
    return results
