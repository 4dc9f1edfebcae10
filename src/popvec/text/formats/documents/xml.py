"""XML: TEI, XHTML, ALTO or PAGE by its root, and any other by the name of the elements that hold its text."""

from collections import Counter

from popvec.options.wording import option, some_of
from popvec.text.formats.documents.document import BadDocumentError, Document, Request, filled
from popvec.text.formats.documents.html import read_html
from popvec.text.formats.documents.scans import read_alto, read_page
from popvec.text.formats.documents.tei import read_tei
from popvec.text.formats.documents.trees import Element, local_name, parse_xml
from popvec.text.formats.documents.xinclude import expand_includes

TEI_NAMESPACE = "{http://www.tei-c.org/ns/1.0}"
_MOST_SIBLINGS = 50  # an element with more is a list of records, not a record
_LONGEST_FIELD = 500


def read_xml(data: bytes, request: Request) -> Document:
    """Each wanted element is a paragraph. Its fields are the attributes above it, and the short elements beside it."""
    document = Document()
    root = parse_xml(data, document.notes)
    kind = local_name(root)
    expand_includes(root, request.home, document.notes)
    if kind in ("TEI", "TEI.2", "teiCorpus", "teiCorpus.2"):
        read_tei(root, request, document)
        return document
    if kind in ("alto", "PcGts"):
        (read_alto if kind == "alto" else read_page)(root, document)
        return document
    if kind == "mets" and request.fields == ("text",):  # it lists the pages that lie beside it
        return Document(has_texts_elsewhere=True, notes=["only lists other files, and has no text of its own."])
    if kind == "html":
        return read_html(data, request, is_xml=True)
    if root.tag.startswith(TEI_NAMESPACE) and request.fields == ("text",):  # a list of persons, a taxonomy or the like
        return document

    counts = Counter(map(local_name, root.iter()))
    wanted = {name for name in counts if name.casefold() in map(str.casefold, request.fields)}
    if len({name.casefold() for name in wanted}) < len(set(request.fields)):
        listing = some_of([f"{name} ({count:,})" for name, count in counts.most_common()], 30)
        raise BadDocumentError(
            f"this XML is not TEI, and has no element {' and '.join(request.fields)}. Name the element that holds its "
            f"text with {option('field')}. Its elements are: {listing}."
        )
    tags = [f"{{*}}{name}" for name in wanted]
    record, seen = None, set[str]()
    for element in root.iter(*tags):
        if next(element.iterancestors(*tags), None) is not None:
            continue
        if element.getparent() is record and document.paragraphs and element.tag not in seen:
            document.paragraphs[-1] = f"{document.paragraphs[-1]}\n{_text(element)}"  # another field of one record
        else:
            record, seen = element.getparent(), set()
            document.paragraphs.append(_text(element))
            document.lines.append(element.sourceline or 0)
            document.own_fields.append(_fields(element) if request.wants_places else {})
        seen.add(element.tag)
    return document


def _text(element: Element) -> str:
    """Nothing says which tags are inline. Those that stand among text are taken to be, and others part words."""
    for parent in element.iter():
        has_own_text = (parent.text or "").strip() or any((child.tail or "").strip() for child in parent)
        for child in parent:
            if not has_own_text or not (child.text or len(child)):
                child.tail = " " + (child.tail or "")
    return "".join(element.itertext())


def _fields(element: Element) -> dict[str, str]:
    fields: dict[str, str] = {}
    for holder in [*reversed(list(element.iterancestors())), element]:
        fields |= {name.rpartition("}")[2]: value for name, value in holder.items()}
        for number, child in enumerate(holder):
            if number == _MOST_SIBLINGS:
                break
            if child.tag != element.tag and not len(child) and len(child.text or "") <= _LONGEST_FIELD:
                fields[local_name(child)] = child.text or ""
    return filled(**fields)
