"""EPUB 2 and 3: the pages of the spine, in its order."""

from urllib.parse import unquote

from popvec.text.formats.documents.document import BadDocumentError, Document, Request, filled
from popvec.text.formats.documents.html import read_html
from popvec.text.formats.documents.trees import Package, beside, text_at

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
        title=text_at(contents, "title"), author=text_at(contents, "creator"), date=text_at(contents, "date")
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
        is_navigation = "nav" in item.get("properties", "").split() or item.get("href") in contents_pages
        if is_navigation or item.get("media-type", "").startswith("image/"):
            continue
        member = beside(contents_name, unquote(item.get("href", "")))
        if member in locked:
            raise BadDocumentError("it is locked by DRM. Give a copy without that.")
        number += 1
        chapter = _chapter(package, member, request)
        title = chapter.fields.get("title")
        if title in (None, fields.get("title")):
            title = str(number)
        book.paragraphs += chapter.paragraphs
        book.own_fields += [{"chapter": title}] * len(chapter.paragraphs)
    return book


def _chapter(package: Package, member: str, request: Request) -> Document:
    data = package.read(member)
    try:
        return read_html(data, request._replace(encoding="utf-8", wants_places=False))
    except BadDocumentError as error:
        raise BadDocumentError(f"in its part {member}, {error.problem}") from None


def _locked_members(package: Package) -> set[str]:
    """An open book may list its fonts here too."""
    if _ENCRYPTION not in package:
        return set()
    return {unquote(entry.get("URI", "")) for entry in package.xml(_ENCRYPTION).iterfind(".//{*}CipherReference")}
