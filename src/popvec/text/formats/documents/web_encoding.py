"""A page's bytes as text, by the declaration that the HTML, XML and Encoding standards say holds."""

import codecs
import re
from contextlib import suppress

import webencodings
from selectolax.lexbor import LexborHTMLParser

from popvec.text.formats.documents.document import BadDocumentError, Request, decoded

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_XML_DECLARATION = re.compile(rb"""<\?xml\s[^>]*?encoding\s*=\s*["']([^"']*)""")
_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([\w.:-]+)""", re.IGNORECASE)
_DECLARED_WITHIN = 8192  # bytes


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
    text = decoded(data, declared or request.encoding, request.encoding_errors, is_declared=bool(declared))
    if "\0" in text:
        raise BadDocumentError("it holds zero bytes, so it is damaged or no HTML. Save it again.")
    return text


def _meta_labels(start: bytes) -> list[str]:
    if b"charset" not in start.lower():
        return []
    labels = []
    for meta in LexborHTMLParser(start).css("meta[charset], meta[http-equiv='content-type' i]"):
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
