"""OpenDocument text (ODF 1.3): paragraphs, tables, frames and notes."""

from lxml import etree

from popvec.text.formats.documents.document import BadDocumentError, Document, Request, filled, numbered
from popvec.text.formats.documents.trees import Element, Package, any_namespace, text_at

_SVG = "{urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0}"
_NOT_THE_TEXT = [
    *any_namespace("annotation tracked-changes note-citation table-of-content ruby-text binary-data"),
    f"{_SVG}*",
]
_MANIFEST = "META-INF/manifest.xml"


def read_odt(data: bytes, _: Request) -> Document:
    """Notes come after the text, as in a DOCX. Headers and footers are in the styles, which are not opened."""
    package = Package(data, "ODT")
    if _MANIFEST in package and b"encryption-data" in package.read(_MANIFEST):
        raise BadDocumentError("it is locked with a password. Save it again without one.")
    body = package.xml("content.xml").find("{*}body")
    if body is None:
        raise BadDocumentError("it has no body, so it is damaged or no ODT file. Save it again.")
    etree.strip_elements(body, *_NOT_THE_TEXT, with_tail=False)
    for space in body.iter(*any_namespace("s tab line-break")):
        space.text = " "
    notes = list(body.iter("{*}note"))
    etree.strip_elements(body, "{*}note", with_tail=False)
    paragraphs = [paragraph for part in (body, *notes) for paragraph in _paragraphs(part)]

    fields = {}
    if "meta.xml" in package:
        meta = package.xml("meta.xml")
        author = text_at(meta, "initial-creator") or text_at(meta, "creator")
        fields = filled(
            title=text_at(meta, "title"),
            author=author,
            created=text_at(meta, "creation-date"),
            language=text_at(meta, "language"),
        )
    return numbered(paragraphs, fields)


def _paragraphs(part: Element) -> list[str]:
    """From the last to the first, so that a frame's paragraphs are out of the one that holds it before that is read."""
    texts = []
    for paragraph in reversed(list(part.iter(*any_namespace("p h")))):
        texts.append(etree.tostring(paragraph, method="text", encoding=str, with_tail=False))
        paragraph.clear(keep_tail=True)
    return [text for text in reversed(texts) if text.strip()]
