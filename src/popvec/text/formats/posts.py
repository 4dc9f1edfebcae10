"""The text of a cell, without what a website or its export has left in it: entities, tags and links."""

import html.entities
import re

from popvec.base.settings import Settings

_INLINE = "a|abbr|b|cite|code|em|font|i|mark|s|small|span|strike|strong|sub|sup|u"
_BLOCKS = "article|blockquote|body|br|d[dlt]|div|figure|h[1-6r]|html|img|li|[ou]l|p|pre|section|table|t[dhr]|tbody"
# A tag's attributes have values. That spares prose such as "a<b and c>d".
_TAG = re.compile(
    rf"<(?:(script|style)\b[^<>]*>[^\0]{{0,100000}}?</\1|!--[^<>]*--|/?(?:({_INLINE})|{_BLOCKS})"
    r"(?:\s[^<>=]*=[^<>]*)?\s*/?)>",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]\w{1,30});")
_LINK = re.compile(r"(?:https?://|www\.(?=[\w-]+\.\w))[!#-&(*-;=?-\[_a-~]*", re.ASCII)


def cleans_cells(settings: Settings) -> bool:
    """Ids, and tokens that the user has made or defined, are left as they are."""
    is_prose = settings.tokens != "whitespace" and not (settings.token_pattern or settings.group_by)
    return settings.adapts and settings.extract and is_prose


def as_shown(text: str) -> str:
    """What a reader of the post saw, but for its links."""
    if "<" in text:
        text = _TAG.sub(lambda tag: "" if tag[2] else " ", text)
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    if "://" in text or "www." in text:
        text = _LINK.sub(" ", text)
    return text


def _character(entity: re.Match[str]) -> str:
    """Exports often escape twice, as in &amp;quot;."""
    if entity[1].startswith("#") or f"{entity[1]};" in html.entities.html5:
        return html.unescape(f"&{entity[1]};")
    return entity[0].replace("&amp;", "&")
