"""Wikipedia's articles, from a dump as it is published or from the files that WikiExtractor makes of one."""

import html
import re
from collections.abc import Iterator
from xml.etree import ElementTree

from popvec.text.formats.records import LONGEST_RECORD, Record
from popvec.text.formats.wikitext import Wikitext
from popvec.text.sources.parts import Fields, Part, Place, Reading
from popvec.text.sources.streams import byte_chunks, lines

FILE_NAME = re.compile(r"wiki_\d\d+(?:\.bz2)?|.*\.xml-p\d+p\d+.*\.(?:bz2|gz)")
_DUMP = re.compile(r"\s*(?:<\?xml[^<>]*>\s*)?<mediawiki[\s>]")
_DOC = re.compile(r'\s*<doc id="([^"]*)"(?: url="[^"]*")? title="(.*)">')
_REDIRECT = re.compile(r"\s*#[^\s\[]+:?\s*\[\[")


def looks_like_a_dump(start: str) -> bool:
    """For the start of a file. XML may be in UTF-16, which its parser then sees for itself."""
    return _DUMP.match(start[:500].replace("\0", "").lstrip("\ufffd")) is not None


def looks_extracted(start: str) -> bool:
    """A vertical file begins alike, but goes on with a tag or a token."""
    return _DOC.match(start) is not None and "\t" not in start[:2000]


def read_dump(part: Part, reading: Reading) -> Iterator[Record]:
    """Redirects, and pages that are no articles, are left out. Of a page with its history, the last version is read."""
    namespaces: list[str] = []
    wikitext, markup, others = None, "", 0
    for name, element in _elements(part, reading):
        if name == "namespace":
            namespaces.append(element.text or "")
        elif name == "revision":
            markup = element.findtext("{*}text") or ""
            element.clear()
        elif name == "page":
            wikitext = wikitext or Wikitext(namespaces)
            title, namespace = element.findtext("{*}title") or "", element.findtext("{*}ns")
            is_article = (
                namespace == "0" if namespace else ":" not in title or title.partition(":")[0] not in namespaces
            )
            if is_article and element.find("{*}redirect") is None and not _REDIRECT.match(markup):
                yield from _records(
                    wikitext.prose(markup), {"title": title, "id": element.findtext("{*}id")}, 0, reading
                )
            else:
                others += 1
    if others:
        reading.progress.notice(f"{part.name}: {others:,} pages are redirects or no articles, and were left out.")


def _elements(part: Part, reading: Reading) -> Iterator[tuple[str, ElementTree.Element]]:
    """Each as it ends. A page is let go of after that, so that memory does not grow."""
    parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser(["start", "end"])
    root = None
    try:
        for data in byte_chunks(part, reading.advance):
            if root is None and b"<!DOCTYPE" in data.partition(b"<mediawiki")[0]:
                raise Place(part.name).error("it has a document type, as no dump of a wiki does. Remove that line.")
            parser.feed(data)
            for event, element in parser.read_events():  # type: ignore[misc]
                assert isinstance(element, ElementTree.Element)
                root = element if root is None else root
                if event == "end":
                    yield (name := element.tag.rpartition("}")[2]), element
                    if name == "page":
                        root.clear()
        parser.close()
    except ElementTree.ParseError as error:
        raise part.place(error.position[0]).error(
            f"this dump is cut short or damaged ({error}). Download it again."
        ) from None


def read_extracted(part: Part, reading: Reading) -> Iterator[Record]:
    """The line under each <doc> only repeats its title."""
    fields: dict[str, str] = {}
    paragraphs, first = list[str](), 0
    for number, line in lines(part, reading, LONGEST_RECORD):
        opening = _DOC.match(line)
        if opening or line.strip() == "</doc>":
            if fields or paragraphs:
                yield from _records("\n".join(paragraphs), fields, first, reading)
            fields = {"title": html.unescape(opening[2]), "id": opening[1]} if opening else {}
            paragraphs, first = [], number
        elif line.strip() and not (number == first + 1 and html.unescape(line.strip()) == fields.get("title")):
            paragraphs.append(line)
    if paragraphs:
        yield from _records("\n".join(paragraphs), fields, first, reading)


def _records(text: str, fields: Fields, line: int, reading: Reading) -> Iterator[Record]:
    if reading.settings.split == "paragraph":
        yield from (Record(paragraph, fields, line=line) for paragraph in text.split("\n") if paragraph.strip())
    else:
        yield Record(text, fields, line=line)
