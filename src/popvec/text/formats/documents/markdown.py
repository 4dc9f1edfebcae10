"""Markdown (CommonMark, with tables), without its syntax or the addresses of its links."""

import functools
import html.parser
import re
from typing import Any

from markdown_it import MarkdownIt

from popvec.text.formats.documents.document import Document, Request, decoded, filled

_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n((?:[\w-]+:.*\n(?:[ \t#-].*\n|\r?\n)*?)+?)(?:---|\.\.\.)[ \t]*\r?(?:\n|$)")
_SIMPLE_FIELD = re.compile(r"""(?m)^([\w-]+):[ \t]*["']?(.*?)["']?[ \t\r]*$""")
_FOOTNOTE_LABEL = re.compile(r"\[\^[\w-]+\](?::[ \t]*)?")
_BARE_ADDRESS = re.compile(r"\bhttps?://\S+")


@functools.cache
def _parser() -> MarkdownIt:
    # Past its limit on nesting, the parser drops text.
    return MarkdownIt("commonmark", {"maxNesting": 200}).enable(["table", "strikethrough"])


def read_markdown(data: bytes, request: Request) -> Document:
    """The simple values of any front matter are fields."""
    text = decoded(data, request.encoding, request.encoding_errors, is_declared=False)
    document = Document()
    front_matter = _FRONT_MATTER.match(text)
    if front_matter:
        document.fields = filled(**dict(_SIMPLE_FIELD.findall(front_matter[1])))
        if "lang" in document.fields:
            document.fields.setdefault("language", document.fields["lang"])
        text = "\n" * front_matter[0].count("\n") + text[front_matter.end() :]
    for token in _parser().parse(_FOOTNOTE_LABEL.sub("", text)):
        if token.type == "inline":
            paragraph = _BARE_ADDRESS.sub(" ", "".join(map(_inline_text, token.children or ())))
        elif token.type == "html_block":
            paragraph = _TextOfTags.of(token.content)
        else:
            paragraph = token.content  # only code has any
        if paragraph.strip():
            document.paragraphs.append(paragraph)
            document.lines.append(token.map[0] + 1 if token.map else 0)
    return document


def _inline_text(token: Any) -> str:
    if token.type in ("text", "code_inline"):
        return token.content
    if token.type in ("softbreak", "hardbreak", "image") or token.content.lower().startswith("<br"):
        return "\n"
    return ""


class _TextOfTags(html.parser.HTMLParser):
    """Markdown needs no extra, so the HTML in it is left to Python's own parser."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    @classmethod
    def of(cls, markup: str) -> str:
        parser = cls()
        parser.feed(markup)
        parser.close()
        return " ".join(parser.pieces)

    def handle_data(self, data: str) -> None:
        if self.cdata_elem is None:  # else it is a script or a style
            self.pieces.append(data)
