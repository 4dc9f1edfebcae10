"""MediaWiki's markup into prose. Patterns that only delete do this, since a parser takes many times as long."""

import re
from collections.abc import Iterable

_NO_PROSE = (
    "ref|references|math|chem|ce|gallery|timeline|imagemap|score|hiero|graph|mapframe|maplink|syntaxhighlight|source|"
    "pre|table|templatedata|inputbox|categorytree|includeonly|style|script"
)
_UNSEEN = re.compile(rf"<(?:!--.*?(?:-->|\Z)|(?i:({_NO_PROSE})\b[^<>]*?(?:/>|>.*?</\1\s*>)))", re.DOTALL)
_INNERMOST_TEMPLATE = re.compile(r"\{\{(?:[^{}]++|\{(?!\{)|\}(?!\}))*+\}\}")
_INNERMOST_TABLE = re.compile(r"\{\|(?:[^{\n]++|\{(?!\|)|\n(?![ \t]*\|\}))*+(?:\n[ \t]*\|\}|\Z)")
_MOST_NESTING = 12
_MEDIA = r"(?i:jpe?g|png|gif|svg|tiff?|og[agv]|webm|webp|wav|mid|pdf|djvu)"
_LINK_TARGET = re.compile(r"\[\[[^\[\]|\n]*+\|")
_ADDRESS = re.compile(r"\[(?:https?:|ftp:)?//[^\s\]]*")
_TAG = re.compile(r"</?[a-zA-Z][^<>\n]*>")
# Headings, switches, what is left of a table or template, and the items of a list that cite something.
_OTHER_LINES = re.compile(r"\n(?:=|__[^\W\d]+__|[ \t]*(?:[|!]|\{\{|\}\})|[*#][^\n]*?(?:\[https?:|ISBN))[^\n]*")
_LIST_MARK = re.compile(r"\n[*#:; ]+")
_FIRST_NAMESPACES = ("File", "Image", "Media", "Category")  # every wiki knows these, beside its own names


class Wikitext:
    """For one wiki, whose `namespaces` name its files and categories."""

    def __init__(self, namespaces: Iterable[str]) -> None:
        names = "|".join(map(re.escape, {*_FIRST_NAMESPACES, *namespaces} - {""}))
        # A picture with its caption, a category, or the same article in another language.
        self._not_shown = re.compile(
            rf"\[\[(?=[^\[\]|:\n]{{2,30}}:)(?: *(?i:{names}) *:|[^\[\]|\n]*\.{_MEDIA} *(?=[|\]])|"
            r"[a-z]{2,3}(?:-[a-z-]+)?:(?=[^|\]]*\]\]))"
            r"(?:[^\[\]]++|\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\])*+\]\]"
        )

    def prose(self, markup: str) -> str:
        """Entities and bare links stay, for `as_shown` to take out."""
        text = _UNSEEN.sub("", markup)
        for opening, innermost in (("{{", _INNERMOST_TEMPLATE), ("{|", _INNERMOST_TABLE)):
            for _ in range(_MOST_NESTING):
                text, count = innermost.subn("", text)
                if not count or opening not in text:
                    break
        text = _OTHER_LINES.sub("\n", "\n" + self._not_shown.sub("", text))
        text = _ADDRESS.sub("", _LINK_TARGET.sub("", text)).replace("[[", "").replace("]]", "")
        text = _TAG.sub(lambda tag: " " if tag[0][1:3].lower() in ("br", "li", "di") else "", text)
        return _LIST_MARK.sub("\n", text.replace("'''", "").replace("''", "")).strip()
