"""EPUB 2 and 3: the pages of the spine, in its order."""

from urllib.parse import unquote

from popvec.text.formats.documents.document import BadDocumentError, Document, Request, filled
from popvec.text.formats.documents.html import is_mostly_links, parse_page, read_html
from popvec.text.formats.documents.trees import Element, Package, beside, text_at

_ORIGINAL_DATES = frozenset(["original-publication"])
_ENCRYPTION = "META-INF/encryption.xml"


def read_epub(data: bytes, request: Request) -> Document:
    """A book. A chapter is a file of the spine, and is known by its title, or else its number."""
    package = Package(data, "EPUB")
    root_file = package.xml("META-INF/container.xml").find(".//{*}rootfile")
    if root_file is None:
        raise BadDocumentError("it names no table of its contents, so it is damaged. Copy it again.")
    contents_name = root_file.get("full-path", "")
    contents = package.xml(contents_name)
    fields = filled(
        title=text_at(contents, "title"),
        author=text_at(contents, "creator"),
        date=_original_date(contents),
        created=text_at(contents, "date"),
        language=text_at(contents, "language"),
    )
    book = Document(fields=fields, cited_by="chapter", notes=package.notes)
    locked = _locked_members(package)
    items = {item.get("id"): item for item in contents.iterfind(".//{*}manifest/{*}item")}
    contents_pages = {entry.get("href") for entry in contents.iterfind(".//{*}guide/{*}reference[@type='toc']")}
    number = 0
    for entry in contents.iterfind(".//{*}spine/{*}itemref"):
        item = items.get(entry.get("idref"))
        if item is None:
            raise BadDocumentError(f"it lacks its chapter {entry.get('idref')!r}, so it is damaged. Copy it again.")
        if "nav" in item.get("properties", "").split() or item.get("media-type", "").startswith("image/"):
            continue
        member = beside(contents_name, unquote(item.get("href", "")))
        if member in locked:
            raise BadDocumentError("it is locked by DRM. Give a copy without that.")
        chapter = _chapter(package, member, request, may_be_contents=item.get("href") in contents_pages)
        if chapter is None:
            continue
        number += 1
        title = chapter.fields.get("title")
        if title in (None, fields.get("title")):
            title = str(number)
        book.paragraphs += chapter.paragraphs
        book.own_fields += [{"chapter": title}] * len(chapter.paragraphs)
    return book


def _original_date(contents: Element) -> str | None:
    """A plain dc:date is that of the e-book, and not of its text."""
    for element in contents.iterfind(".//{*}metadata//*"):
        if _ORIGINAL_DATES.intersection(element.values()):
            return element.text
    return None


def _chapter(package: Package, member: str, request: Request, may_be_contents: bool) -> Document | None:
    """None for the table of contents. A guide may also point to one that stands in a chapter."""
    data, request = package.read(member), request._replace(encoding="utf-8", wants_places=False)
    try:
        body = parse_page(data, request, is_xml=True)[0].body if may_be_contents else None
        return None if body and is_mostly_links(body) else read_html(data, request, is_xml=True)
    except BadDocumentError as error:
        raise BadDocumentError(f"in its part {member}, {error.problem}") from None


def _locked_members(package: Package) -> set[str]:
    """An open book may list its fonts here too."""
    if _ENCRYPTION not in package:
        return set()
    return {unquote(entry.get("URI", "")) for entry in package.xml(_ENCRYPTION).iterfind(".//{*}CipherReference")}
