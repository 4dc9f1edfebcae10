"""HTML and XHTML: the text of a page by paragraph, without what surrounds it."""

import codecs
import re

import webencodings
from lxml import etree

from popvec.text.formats.documents.document import BadDocumentError, Document, Request, decoded, filled
from popvec.text.formats.documents.trees import Element

_NO_TEXT = "head script style noscript template nav svg iframe object select button textarea rt rp annotation".split()  # noqa: SIM905
_BLOCKS = (  # noqa: SIM905
    "address article aside blockquote caption center dd details div dl dt fieldset figcaption figure footer form h1 h2 "
    "h3 h4 h5 h6 header hr legend li main ol p pre section summary table tr ul"
).split()
_SPACES = ("br", "td", "th")
_CONTAINERS = frozenset(["aside", "div", "footer", "header", "ol", "section", "table", "ul", "form"])
# Roles, classes and ids by which pages and e-books mark what is not their text.
_SURROUNDINGS = frozenset(
    """
    navigation banner contentinfo search doc-toc nav navbar navheader navfooter navbox toc breadcrumb breadcrumbs menu
    sphinxsidebar
    """.split()  # noqa: SIM905
)
_INLINE_MARKS = re.compile(rb"noteref|pagebreak|pagenum|headerlink|backlink")
_DECLARATION = re.compile(
    rb"""<(?:meta\s[^>]*?charset|\?xml\s[^>]*?encoding)\s*=\s*["']?\s*([\w.:-]+)""", re.IGNORECASE
)
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_DECLARED_WITHIN = 8192  # bytes
_BREAK = "\u2029"  # Unicode's own paragraph separator
_LINE = "\ufdd0"  # no character, and so in no text


def read_html(data: bytes, request: Request) -> Document:
    """One page."""
    root = _parse(_as_utf8(data, request))
    if root is None:
        return Document()
    document = Document(fields=_fields(root))
    etree.strip_elements(root, *_NO_TEXT, with_tail=False)
    _drop_marked(root, data)
    _mark_blocks(root, request.wants_places)
    line = 1
    for paragraph in etree.tostring(root, method="text", encoding=str).split(_BREAK):
        if paragraph.startswith(_LINE):
            _, number, paragraph = paragraph.split(_LINE, 2)
            line = int(number)
        if paragraph and not paragraph.isspace():
            document.paragraphs.append(paragraph)
            document.lines.append(line)
        if request.wants_places:
            line += paragraph.count("\n")
    return document


def _as_utf8(data: bytes, request: Request) -> bytes:
    """As the HTML standard has it: a byte-order mark decides, and else a declaration, by the web's names."""
    declared = next((encoding for mark, encoding in _MARKS.items() if data.startswith(mark)), None)
    declaration = _DECLARATION.search(data, 0, _DECLARED_WITHIN)
    if declaration and not declared:
        label = declaration[1].decode()
        known = webencodings.lookup(label)
        if known is None:
            raise BadDocumentError(f"it declares the encoding {label!r}, which is not known. Mend that.")
        declared = known.codec_info.name
        if declared.startswith("utf-16"):  # then the declaration could not have been read
            declared = "utf-8"
    encoding = declared or request.encoding
    text = decoded(data, encoding, request.encoding_errors, is_declared=bool(declared))
    if "\0" in text:
        raise BadDocumentError("it holds zero bytes, so it is damaged or no HTML. Save it again.")
    if encoding == "utf-8" and request.encoding_errors == "strict":
        return data
    return text.encode(errors="replace")


def _parse(data: bytes) -> Element | None:
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(data or b" ", parser)
    for error in parser.error_log.filter_from_fatals():  # the parser stops there, and would keep only the start
        if "depth" in error.message:
            raise BadDocumentError("its elements are nested over 2,048 deep, which is the limit. Mend it.", error.line)
        raise BadDocumentError(f"it cannot be parsed ({error.message.strip()}). Mend it.", error.line)
    return root


def _fields(root: Element) -> dict[str, str]:
    named = {
        (meta.get("name") or meta.get("property") or "").lower(): meta.get("content")
        for meta in root.iterfind("head/meta")
    }
    date = named.get("date") or named.get("dc.date") or named.get("article:published_time")
    return filled(title=root.findtext("head/title"), author=named.get("author") or named.get("dc.creator"), date=date)


def _drop_marked(root: Element, data: bytes) -> None:
    """Hidden elements, page numbers and the marks of footnotes. A search of the bytes spares most pages this walk."""
    if b" hidden" in data:
        for element in root.xpath("//*[@hidden]"):
            element.clear(keep_tail=True)
    if b"<sup" in data:
        for element in root.xpath("//sup[a[starts-with(@href, '#')]] | //a[starts-with(@href, '#')]/sup"):
            element.clear(keep_tail=True)
    if any(mark in data for mark in _INLINE_MARKS.pattern.split(b"|")):
        for element in list(root.iter("a", "span", "sup")):
            marks = " ".join(element.get(name, "") for name in ("class", "role", "epub:type"))
            if _INLINE_MARKS.search(marks.encode()):
                element.clear(keep_tail=True)


def _mark_blocks(root: Element, with_lines: bool) -> None:
    """Put a break at both ends of each block, so that the library can gather all the text in one call."""
    for element in list(root.iter(*_BLOCKS, *_SPACES)):
        tag = element.tag
        before = after = _BREAK
        if tag in _SPACES:
            before = after = " "
        elif tag in _CONTAINERS and _surrounds_the_text(element, tag):
            element.clear(keep_tail=True)
        elif with_lines:
            before = f"{_BREAK}{_LINE}{element.sourceline or 0}{_LINE}"
        text, tail = before + (element.text or ""), after + (element.tail or "")
        try:
            element.text, element.tail = text, tail
        except ValueError:  # the parser lets control characters in, but lxml takes none back
            element.text, element.tail = _printable(text), _printable(tail)


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", text)


def _surrounds_the_text(element: Element, tag: str) -> bool:
    if (
        tag in ("header", "footer")
        and next(element.iterancestors("article", "main", "section", "blockquote"), None) is None
    ):
        # A page's own banner or footer. An e-book's header holds a chapter's title instead.
        return tag == "footer" or next(element.iter("a"), None) is not None
    for name, value in element.items():
        is_marked = name in ("class", "id", "role") and not _SURROUNDINGS.isdisjoint(value.lower().split())
        # An id is often made from a heading, and a chapter may well be called "Search".
        if is_marked and (name != "id" or _is_mostly_links(element)):
            return True
    return False


def _is_mostly_links(element: Element) -> bool:
    in_links = sum(len(text.strip()) for link in element.iter("a") for text in link.itertext())
    return 2 * in_links > sum(len(text.strip()) for text in element.itertext())
