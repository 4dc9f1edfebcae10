"""HTML and XHTML: a page's text by paragraph, without what surrounds it. Lexbor builds the tree that browsers do."""

import codecs
import functools
import html
import itertools
import re
from contextlib import suppress

import webencodings
from selectolax.lexbor import LexborHTMLParser, LexborNode

from popvec.text.formats.documents.document import BadDocumentError, Document, Request, decoded, filled

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_XML_DECLARATION = re.compile(rb"""<\?xml\s[^>]*?encoding\s*=\s*["']([^"']*)""")
_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([\w.:-]+)""", re.IGNORECASE)
_AS_BROWSERS_DO = "popvec-web"
_LATE_PARTS_PLACE = re.compile(r'<!--\$\?--><template id="B:(\w+)"></template>(?:(?!<!--\$).)*?<!--/\$-->', re.DOTALL)
_DECLARED_WITHIN = 8192  # bytes
DEEPEST_NESTING = 10_000  # the parser's time grows with the square of the depth
_BLOCKS = (  # noqa: SIM905
    "address article aside blockquote caption center dd details div dl dt fieldset figcaption figure footer form h1 h2 "
    "h3 h4 h5 h6 header hr legend li main ol p pre section summary table tr ul"
).split()
_SPACES = ("br", "td", "th")
_MARKED = frozenset([*_BLOCKS, *_SPACES])
_NOT_THE_TEXT = ", ".join(
    [
        "title, script, style, noembed, noframes, template, nav, svg, iframe, object, audio, video, select",
        "datalist, button, textarea, rt, rp, annotation, dialog:not([open])",
        # React sends the parts of a page that were late as hidden ones, and then moves each to its place.
        "[hidden]:not([hidden='until-found' i], [id^='S:'], body)",
        "[role=navigation], [role=search], [role=doc-toc]",
    ]
)
_NOTE_MARKS = "sup:has(> a[href^='#']), a[href^='#'] > sup"
_INLINE_MARKS = ("noteref", "pagebreak", "pagenum", "headerlink", "backlink")
_IS_INVISIBLE = re.compile(r"(?i)(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)")
_CONTAINERS = frozenset(["aside", "div", "footer", "header", "ol", "section", "table", "ul", "form"])
_MARKING = ("class", "id", "role")
# Roles, classes and ids by which pages and e-books mark what is not their text.
_SURROUNDINGS = frozenset(
    """
    navigation banner contentinfo search doc-toc nav navbar navheader navfooter navbox toc breadcrumb breadcrumbs menu
    sphinxsidebar
    """.split()  # noqa: SIM905
)
_BLOCK_TAG = re.compile(rf"<(?:{'|'.join(_BLOCKS)})(?=[\s>/])", re.IGNORECASE)
_NESTING_TAG = re.compile(r"<(/?)(?:div|section|article|blockquote|span|ul|ol|dl|table)[\s>]", re.IGNORECASE)
_TAG_NAME = re.compile(r"<(?!(?:br|hr|img|meta|link|col|input)\b)([\w:]+)(?:\s[^<>]*)?")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
_SENTENCE = re.compile(r"\w\s+\w+\s+\w+[.!?](?:\s|$)|。")
_BREAK = "\u2029"  # Unicode's own paragraph separator
_LINE = "\ufdd0"  # no character, and so in no text


def page_text(data: bytes, request: Request, is_xml: bool) -> str:
    """A byte-order mark decides, and else a declaration. XML takes no notice of a meta element."""
    declared = next((encoding for mark, encoding in _MARKS.items() if data.startswith(mark)), None)
    if declared is None:
        labels = [] if is_xml else _meta_labels(data[:_DECLARED_WITHIN])
        labels += [match[1].decode("latin-1") for match in [_XML_DECLARATION.match(data)] if match]
        declared = next(filter(None, map(_encoding_of, labels)), None)
    if declared and declared.startswith("cp125") and request.encoding_errors == "strict":
        # To the web, the bytes that Windows leaves unassigned are control characters, which show as nothing.
        unassigned = bytes(byte for byte in range(0x80, 0xA0) if not bytes([byte]).decode(declared, "ignore"))
        data = data.translate(None, unassigned)
    errors = request.encoding_errors
    if declared in ("euc_jp", "gb18030", "big5hkscs") and errors == "strict":
        errors = _AS_BROWSERS_DO
    text = decoded(data, declared or request.encoding, errors, is_declared=bool(declared))
    if "\0" in text:
        raise BadDocumentError("it holds zero bytes, so it is damaged or no HTML. Save it again.")
    return text


def _as_browsers_do(error: UnicodeError) -> tuple[str, int]:
    """The web's encodings have the characters that Windows added to them, and Python's lack those."""
    assert isinstance(error, UnicodeDecodeError)
    pair = error.object[error.start : error.start + 2]
    if error.encoding == "gb18030" and pair[0] == 0x80:
        return "€", error.start + 1
    with suppress(ValueError):
        if error.encoding == "big5hkscs":
            return pair.decode("cp950"), error.start + 2
        if error.encoding == "euc_jp" and len(pair) == 2 and min(pair) > 0xA0:
            lead, trail = divmod((pair[0] - 0xA1) * 94 + pair[1] - 0xA1, 188)  # the same place in Shift_JIS
            shifted = bytes([lead + (0x81 if lead < 0x1F else 0xC1), trail + (0x40 if trail < 0x3F else 0x41)])
            return shifted.decode("cp932"), error.start + 2
    raise error


codecs.register_error(_AS_BROWSERS_DO, _as_browsers_do)


def _meta_labels(start: bytes) -> list[str]:
    last = start.lower().rfind(b"charset")
    if last < 0:
        return []
    labels = []
    for meta in LexborHTMLParser(start[: last + 200]).css("meta[charset], meta[http-equiv='content-type' i]"):
        in_content = _CHARSET.search(meta.attrs.sget("content"))
        labels.append(meta.attrs.sget("charset") or (in_content[1] if in_content else ""))
    return labels


def _encoding_of(label: str) -> str | None:
    """Python's name for it. A label that is not known is passed over, as in a browser."""
    known = webencodings.lookup(label)
    with suppress(LookupError, ValueError):
        known = known or webencodings.lookup(codecs.lookup(label).name)  # such as latin-1
    if known is None or known.name == "replacement":
        return None
    if known.name.startswith("utf-16"):  # then the declaration could not have been read
        return "utf-8"
    return "gb18030" if known.name == "gbk" else known.codec_info.name


def read_html(data: bytes, request: Request, is_xml: bool = False) -> Document:
    """One page."""
    page, fields = parse_page(data, request, is_xml)
    document, body = Document(fields=fields), page.body
    if body is None:
        return document
    if b"articleParagraph" in data:  # Factiva's
        document.headlines = {" ".join(node.text().split()) for node in body.css("#hd")}
    _mark_blocks(body, request.wants_places)
    line = 1
    for paragraph in body.text().split(_BREAK):
        if paragraph.startswith(_LINE):
            _, number, paragraph = paragraph.split(_LINE, 2)
            line = int(number)
        if paragraph and not paragraph.isspace():
            document.paragraphs.append(paragraph)
            document.lines.append(line)
        if request.wants_places:
            line += paragraph.count("\n")
    return document


def parse_page(data: bytes, request: Request, is_xml: bool) -> tuple[LexborHTMLParser, dict[str, str]]:
    """The tree, without the parts of its body that are not shown or are no text; and the page's fields."""
    text = page_text(data, request, is_xml)
    if is_xml or text.startswith("<?xml"):  # to HTML, <title/> would open a title that never ends
        text = _CDATA.sub(lambda section: html.escape(section[1]), _with_end_tags(text))
    if text.count("<") > DEEPEST_NESTING:
        steps = (-1 if closes else 1 for closes in _NESTING_TAG.findall(text))
        if max(itertools.accumulate(steps), default=0) > DEEPEST_NESTING:
            raise BadDocumentError(
                f"its elements are nested over {DEEPEST_NESTING:,} deep, which is the limit. Mend it."
            )
    if 'hidden id="S:' in text:  # what held the place of each late part, such as "Loading"
        text = _LATE_PARTS_PLACE.sub(
            lambda held: "\n" * held[0].count("\n") if f'id="S:{held[1]}"' in text else held[0], text
        )
    page = LexborHTMLParser(_with_line_numbers(text) if request.wants_places else text)
    fields = _fields(page)  # now, since a stray element in the head moves the title into the body
    if page.body is not None:
        _drop_unseen(page.body, text)
    return page, fields


def _with_end_tags(xml: str) -> str:
    """<a/> as <a></a>."""
    *pieces, last = xml.split("/>")
    tags = (_TAG_NAME.fullmatch(piece, piece.rfind("<")) for piece in pieces)
    return "".join([*(f"{piece}></{tag[1]}>" if tag else f"{piece}/>" for piece, tag in zip(pieces, tags)), last])


def _with_line_numbers(text: str) -> str:
    """The tree does not say where an element stood, so each block is given its line as an attribute."""
    line, done = 1, 0

    def numbered(tag: re.Match[str]) -> str:
        nonlocal line, done
        line, done = line + text.count("\n", done, tag.start()), tag.start()
        return f"{tag[0]} popvec-line={line} "

    return _BLOCK_TAG.sub(numbered, text)


def _fields(page: LexborHTMLParser) -> dict[str, str]:
    named = {
        (meta.attrs.sget("name") or meta.attrs.sget("property")).lower(): meta.attrs.sget("content")
        for meta in page.tags("meta")
    }
    titles = (
        title for title in page.tags("title") if title.parent and title.parent.tag in ("head", "body", "noscript")
    )
    title, root = next(titles, None), page.root
    return filled(
        title=title.text() if title else None,
        author=named.get("author") or named.get("dc.creator"),
        date=named.get("date") or named.get("dc.date") or named.get("article:published_time"),
        language=(root.attrs.sget("lang") or root.attrs.sget("xml:lang")) if root else None,
    )


def _drop_unseen(body: LexborNode, source: str) -> None:
    """Hidden elements, page numbers and the marks of footnotes. A search of the source spares most pages some walks."""
    _drop(body.css(_NOT_THE_TEXT))
    if "<noscript" in source or "<NOSCRIPT" in source:
        _drop_noscript(body)
    _drop([node for node in body.css("body [style]") if _IS_INVISIBLE.search(node.attrs.sget("style"))])
    if "<sup" in source or "<SUP" in source:
        _drop(body.css(_NOTE_MARKS))
    for mark in _INLINE_MARKS:
        if mark in source:
            _drop(body.css(rf":is(a, span, sup):is([class*={mark}], [role*={mark}], [epub\:type*={mark}])"))


def _drop_noscript(body: LexborNode) -> None:
    """It mostly asks for scripts to be turned on. But a page that scripts would fill may have all its text there."""
    nodes = body.css("noscript")
    lengths = [len("".join(node.text().split())) for node in nodes]
    outside = len("".join(body.text().split())) - sum(lengths)
    _drop(
        [
            node
            for node, length in zip(nodes, lengths)
            if length <= 2 * outside or (length < 200 and "javascript" in node.text().lower())
        ]
    )


def _drop(nodes: list[LexborNode]) -> None:
    for node in reversed(nodes):  # the inner ones first
        node.decompose()


def _mark_blocks(body: LexborNode, has_lines: bool) -> None:
    """Put a break at both ends of each block, so that the library can gather all the text in one call."""
    # Looking each tag up is quicker than matching forty selectors.
    for node, tag in reversed([(node, tag) for node in body.traverse() if (tag := node.tag) in _MARKED]):
        if tag in _SPACES:
            node.insert_before(" ")
            continue
        line = node.attrs.sget("popvec-line") if has_lines else ""
        node.insert_before(f"{_BREAK}{_LINE}{line}{_LINE}" if line.isdecimal() else _BREAK)
        node.insert_after(_BREAK)
        if tag in ("header", "footer") and not _is_in_the_text(node):
            _drop([node] if tag == "footer" else _of_a_banner(node))
        elif tag in _CONTAINERS and _is_marked_as_surroundings(node, node.attributes):
            node.decompose()


def _is_in_the_text(node: LexborNode) -> bool:
    parent = node.parent
    while parent is not None and parent.tag not in ("article", "main", "section", "blockquote"):
        parent = parent.parent
    return parent is not None


def _of_a_banner(header: LexborNode) -> list[LexborNode]:
    """What to drop of a page's header. Beside its links it may hold the headline, or a chapter's title."""
    if not header.css_first("a[href], a:not([id], [name])"):
        return []
    if not any(not is_mostly_links(prose) for prose in header.css("h1, h2, p")):
        return [header]
    return header.css("a:not(p a)")


def _is_marked_as_surroundings(node: LexborNode, attributes: dict[str, str | None]) -> bool:
    """A mark is not enough. A page's wrapper may have the class "menu", and a chapter may well be called "Search"."""
    marked = [name for name, value in attributes.items() if value and name in _MARKING and _names_surroundings(value)]
    if not marked:
        return False
    if "role" in marked or is_mostly_links(node):
        return True
    is_prose = node.css_first("p, h1") or (not node.css_first("a") and _SENTENCE.search(node.text()))
    return "class" in marked and not is_prose


@functools.lru_cache(1024)
def _names_surroundings(value: str) -> bool:
    return not _SURROUNDINGS.isdisjoint(value.lower().split())


def is_mostly_links(node: LexborNode) -> bool:
    """Whether over half of its text is that of links."""
    in_links = sum(len("".join(link.text().split())) for link in node.css("a"))
    return 2 * in_links > len("".join(re.sub(f"{_LINE}\\d*{_LINE}", "", node.text()).split()))
