"""Parsing XML, loose or in a zip package, without fetching anything or expanding an entity."""

import html.entities
import io
import posixpath
import zipfile
import zlib
from typing import Any

from lxml import etree

from popvec.options.wording import some_of
from popvec.text.fields.values import value_key
from popvec.text.formats.documents.document import LARGEST_DOCUMENT, BadDocumentError
from popvec.text.sources.streams import MOST_INFLATION, is_inflated

Element = Any


def parse_xml(data: bytes, notes: list[str], member: str = "") -> Element:
    """The root. `member` is the file's name inside a package."""
    parser = etree.XMLParser(
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        if "XML_PARSE_HUGE" in error.msg or "depth" in error.msg:  # libxml2 advises an option of its own
            raise BadDocumentError(
                f"{f'its part {member}' if member else 'it'} is past a limit for XML: 256 levels of nesting, or 10 MB "
                "of text without a tag. Divide it.",
                error.lineno,
            ) from None
        if member:
            raise BadDocumentError(f"its part {member} is damaged ({error.msg}). Save or copy it again.") from None
        raise BadDocumentError(f"this is not well-formed XML ({error.msg}). Mend it.", error.lineno) from None
    _spell_entities(root, notes)
    return root


def _spell_entities(root: Element, notes: list[str]) -> None:
    """HTML's names for characters, such as &eacute;, are known without a DTD. Any other entity is left out."""
    unknown = set()
    for entity in root.iter(etree.Entity):
        characters = html.entities.html5.get(f"{entity.name};")
        if characters is None:
            unknown.add(f"&{entity.name};")
        entity.tail = (characters or " ") + (entity.tail or "")
    etree.strip_elements(root, etree.Entity, with_tail=False)
    if unknown:
        notes.append(f"has entities, which popvec does not expand, and so left out: {some_of(sorted(unknown))}.")


def local_name(element: Element) -> str:
    """A tag without its namespace."""
    return element.tag.rpartition("}")[2]


def any_namespace(names: str) -> list[str]:
    """These tags, which have spaces between them, as lxml's filters take them."""
    return [f"{{*}}{name}" for name in names.split()]


def text_at(root: Element, path: str) -> str:
    """All the text of the first element on a path such as a/b, anywhere below the root, or ""."""
    element = root.find(".//" + "/".join(any_namespace(path.replace("/", " "))))
    if element is None:
        return ""
    return " ".join("".join(element.itertext()).split())


class Package:
    """The zip file that a DOCX, ODT or EPUB is."""

    def __init__(self, data: bytes, kind: str) -> None:
        self.notes: list[str] = []
        self._kind = kind
        self._stored_bytes = len(data)
        self._unpacked_bytes = 0
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data), metadata_encoding="utf-8")  # whatever its flags say
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise BadDocumentError(
                f"it is damaged, locked with a password, or no {kind} file. Save it again as {kind}, unlocked."
            ) from None
        self._members = {value_key(member.filename): member for member in self._zip.infolist()}

    def __contains__(self, name: str) -> bool:
        return value_key(name) in self._members

    def read(self, name: str) -> bytes:
        """A member's bytes."""
        if name not in self:
            raise BadDocumentError(
                f"it lacks the part {name}, so it is damaged or no {self._kind} file. Save it again."
            )
        member = self._members[value_key(name)]
        self._unpacked_bytes += member.file_size
        if self._unpacked_bytes > LARGEST_DOCUMENT or is_inflated(self._unpacked_bytes, self._stored_bytes):
            raise BadDocumentError(
                f"its text unpacks to more than the limit of 512 MiB, or of {MOST_INFLATION} times its size. Split it."
            )
        try:
            with self._zip.open(member) as stream:
                return stream.read(member.file_size + 1)  # a false size then fails the checksum
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
            raise BadDocumentError(f"its part {name} cannot be unpacked ({error}). Save or copy it again.") from None

    def xml(self, name: str) -> Element:
        """A member's root."""
        return parse_xml(self.read(name), self.notes, name)


def beside(member: str, target: str) -> str:
    """The member that another refers to."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(member), target)).lstrip("/")
