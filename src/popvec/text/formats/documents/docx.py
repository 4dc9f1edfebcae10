"""Word's DOCX (ECMA-376, transitional or strict): paragraphs, tables, text boxes, footnotes and endnotes."""

import email.message
from collections.abc import Iterator
from typing import cast

from lxml import etree

from popvec.text.formats.documents.document import BadDocumentError, Document, Request, decoded, filled, numbered
from popvec.text.formats.documents.html import read_html
from popvec.text.formats.documents.trees import Element, Package, any_namespace, beside, local_name, text_at

# Deleted and moved text, former formatting, ruby, and properties, whose tabs are only tab stops.
_NOT_THE_TEXT = any_namespace("del moveFrom rPrChange rt pPr")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_WALKED = any_namespace(" ".join(["p", "t", "altChunk", *_CHARACTERS]))
_PROPERTIES = "docProps/core.xml"


def read_docx(data: bytes, request: Request, depth: int = 0) -> Document:
    """Comments, headers and footers are parts of their own, and are not opened."""
    package = Package(data, "DOCX")
    main = next(_related(package, "", "officeDocument"), None)
    if main is None:
        raise BadDocumentError("it names no main text, so it is damaged or no DOCX file. Save it again.")
    members = [main, *_related(package, main, "footnotes"), *_related(package, main, "endnotes")]
    paragraphs = [paragraph for member in members for paragraph in _paragraphs(package, member, request, depth)]
    fields = {}
    if _PROPERTIES in package:
        properties = package.xml(_PROPERTIES)
        fields = filled(
            title=text_at(properties, "title"),
            author=text_at(properties, "creator"),
            created=text_at(properties, "created"),
            language=text_at(properties, "language"),
        )
    return numbered(paragraphs, fields)


def _related(package: Package, member: str, kind: str, id: str | None = None) -> Iterator[str]:
    listing = beside(member, f"_rels/{member.rpartition('/')[2]}.rels")
    if listing in package:
        for relation in package.xml(listing):
            is_wanted = relation.get("Type", "").lower().endswith(f"/{kind.lower()}") and id in (
                None,
                relation.get("Id"),
            )
            if is_wanted and relation.get("TargetMode") != "External":
                yield beside(member, relation.get("Target", ""))


def _drop_unseen(root: Element) -> None:
    etree.strip_elements(root, *_NOT_THE_TEXT)
    for mark, holder in (("vanish", "r"), ("showingPlcHdr", "sdt")):  # hidden text, and a form's empty field
        for element in list(root.iter(f"{{*}}{mark}")):
            unseen = next(element.iterancestors(f"{{*}}{holder}"), None)
            if unseen is not None and not {"0", "false", "off"} & set(element.values()):
                unseen.clear()
    for fallback in list(root.iter("{*}Fallback")):  # the second copy of a text box, but the only text of an emoji
        if fallback.getparent() is not None and fallback.getparent().find("{*}Choice//{*}t") is not None:
            fallback.clear()


def _imported(package: Package, member: str, chunk: Element, request: Request, depth: int) -> list[str]:
    """The paragraphs of a file that is embedded whole, which Word converts as it opens the document."""
    name = next((name for id in chunk.values() for name in _related(package, member, "aFChunk", id)), "")
    data, extension = package.read(name), name.rpartition(".")[2].lower()
    request = request._replace(encoding="utf-8", wants_places=False)
    if extension in ("mht", "mhtml"):
        pages = (part for part in email.message_from_bytes(data).walk() if part.get_content_type() == "text/html")
        page = next(pages, email.message.Message())
        data, extension = cast(bytes, page.get_payload(decode=True) or b""), "html"
        request = request._replace(encoding=page.get_content_charset() or "utf-8")
    if extension in ("html", "htm", "xhtml"):
        return list(map(str, read_html(data, request).paragraphs))
    if extension == "txt":
        return decoded(data, "utf-8", request.encoding_errors, is_declared=False).splitlines()
    if extension == "docx" and not depth:
        return list(map(str, read_docx(data, request, depth + 1).paragraphs))
    raise BadDocumentError(f"it holds {name}, which only Word can convert. Open it in Word, and save it again.")


def _paragraphs(package: Package, member: str, request: Request, depth: int) -> list[str]:
    root = package.xml(member)
    _drop_unseen(root)
    paragraphs: list[list[str]] = []
    still_open: list[list[str]] = [[]]  # a text box has paragraphs inside a paragraph
    for event, element in etree.iterwalk(root, events=("start", "end"), tag=_WALKED):
        name = local_name(element)
        if name == "p" and event == "start":
            still_open.append([])
            paragraphs.append(still_open[-1])
        elif name == "p":
            still_open.pop()
        elif name == "altChunk" and event == "start":
            paragraphs += [[text] for text in _imported(package, member, element, request, depth)]
        elif event == "start":
            still_open[-1].append(_CHARACTERS.get(name) or element.text or "")
    return [text for text in map("".join, paragraphs) if text.strip()]
