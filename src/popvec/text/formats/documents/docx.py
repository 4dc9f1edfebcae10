"""Word's DOCX (ECMA-376, transitional or strict): paragraphs, tables, text boxes, footnotes and endnotes."""

from collections.abc import Iterator

from lxml import etree

from popvec.text.formats.documents.document import BadDocumentError, Document, Request, filled, numbered
from popvec.text.formats.documents.trees import Element, Package, any_namespace, beside, local_name, text_at

# Deleted and moved text, the second copy of a text box, ruby, and properties, whose tabs are only tab stops.
_NOT_THE_TEXT = any_namespace("del moveFrom Fallback rt pPr")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
_WALKED = any_namespace(" ".join(["p", "t", *_CHARACTERS]))
_PROPERTIES = "docProps/core.xml"


def read_docx(data: bytes, _: Request) -> Document:
    """Comments, headers and footers are parts of their own, and are not opened."""
    package = Package(data, "DOCX")
    main = next(_related(package, "", "officeDocument"), None)
    if main is None:
        raise BadDocumentError("it names no main text, so it is damaged or no DOCX file. Save it again.")
    members = [main, *_related(package, main, "footnotes"), *_related(package, main, "endnotes")]
    paragraphs = [paragraph for member in members for paragraph in _paragraphs(package.xml(member))]
    fields = {}
    if _PROPERTIES in package:
        properties = package.xml(_PROPERTIES)
        fields = filled(
            title=text_at(properties, "title"),
            author=text_at(properties, "creator"),
            created=text_at(properties, "created"),
        )
    return numbered(paragraphs, fields)


def _related(package: Package, member: str, kind: str) -> Iterator[str]:
    listing = beside(member, f"_rels/{member.rpartition('/')[2]}.rels")
    if listing in package:
        for relation in package.xml(listing):
            if relation.get("Type", "").endswith(f"/{kind}") and relation.get("TargetMode") != "External":
                yield beside(member, relation.get("Target", ""))


def _paragraphs(root: Element) -> list[str]:
    etree.strip_elements(root, *_NOT_THE_TEXT)
    for hidden in list(root.iter("{*}vanish")):
        run = next(hidden.iterancestors("{*}r"), None)
        if run is not None and not {"0", "false", "off"} & set(hidden.values()):
            run.clear()
    paragraphs: list[list[str]] = []
    still_open: list[list[str]] = [[]]  # a text box has paragraphs inside a paragraph
    for event, element in etree.iterwalk(root, events=("start", "end"), tag=_WALKED):
        name = local_name(element)
        if name == "p" and event == "start":
            still_open.append([])
            paragraphs.append(still_open[-1])
        elif name == "p":
            still_open.pop()
        elif event == "start":
            still_open[-1].append(_CHARACTERS.get(name) or element.text or "")
    return [text for text in map("".join, paragraphs) if text.strip()]
