"""Documents that come one by one, with their fields."""

import html.entities
import numbers
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from popvec.options.errors import InputError
from popvec.options.settings import Settings
from popvec.options.wording import option
from popvec.runtime.arrays import spans
from popvec.text.fields.nested import flattened, is_nested
from popvec.text.fields.values import cell_text, find_field, first_field, is_blank
from popvec.text.sources.parts import Fields, Place, Reading
from popvec.text.tokens.tokenise import END_OF_DOCUMENT, END_OF_TOKEN, Chunk, last_boundary

LONGEST_RECORD = 2**27  # characters
_PIECE = 1 << 18  # characters, or tokens, of a long document in one chunk
_INLINE = "a|abbr|b|big|cite|code|del|em|font|i|ins|kbd|mark|q|s|small|span|strike|strong|sub|sup|tt|u|wbr"
_BLOCKS = (
    "article|audio|blockquote|body|br|button|caption|center|col|colgroup|d[dlt]|div|embed|figcaption|figure|footer|form|"
    "h[1-6r]|head|header|html|iframe|img|input|label|li|link|meta|object|[ou]l|p|param|picture|pre|section|source|table|"
    "t[dhr]|tbody|tfoot|thead|video|(?:[movw]|st\\d):[a-z]+"  # the last are Word's
)
_BARE_ATTRIBUTES = "allowfullscreen|async|autoplay|checked|compact|controls|disabled|hidden|loop|muted|noshade|nowrap"
# A tag's attributes have values, but for a few. That spares prose such as "a<b and c>d".
_TAG = re.compile(
    rf"<(?:(script|style)\b[^<>]*>[^\0]{{0,100000}}?</\1|!--[^<>]*--|/?(?:({_INLINE})|{_BLOCKS})"
    rf"(?:\s[^<>=]*=[^<>]*|(?:\s+(?:{_BARE_ATTRIBUTES}))+)?\s*/?)>",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"(?m)^ *(?:\[deleted\]|\[removed\]|<Media omitted>) *$")
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]\w{1,30});")
# A link may hold letters of the scripts that have spaces. Chinese may well follow one without a space.
LINK = re.compile(r"(?:https?://|www\.(?=[\w-]+\.\w))[!#-&(*-;=?-\[_a-~À-߿]*", re.ASCII)


class Record(NamedTuple):
    """One document, or a piece of a long one, with its fields."""

    text: str | Sequence[str]  # or its tokens
    fields: Fields
    continues: bool = False  # the next record has more of this document's tokens
    line: int = 0  # where it begins in its file, if that has lines


def text_of(fields: Fields, wanted: Sequence[str]) -> str | list[str]:
    """The wanted fields' texts as one, or their lists of tokens as one."""
    values = [fields[name] if name in fields else _value_at(name, fields) for name in wanted]
    if len(values) == 1 and isinstance(values[0], str):
        return values[0]
    values = [_decoded(_of_pieces(value), name) for name, value in zip(wanted, values)]
    lists = [value for value in values if isinstance(value, list | tuple | np.ndarray)]
    filled = [value for value in values if not is_blank(value)]
    if lists and len(lists) == len(filled):
        with suppress(TypeError):
            return [token for items in lists for token in as_tokens(items)]
    for name, value in zip(wanted, values):
        if isinstance(value, Iterable) and not isinstance(value, str):
            raise LookupError(f"the field {name!r} holds {str(value)[:40]}, not text or a list of tokens")
    return "\n".join(map(cell_text, filled))


def _value_at(path: str, fields: Fields) -> Any:
    if name := first_field((path,), tuple(fields)):
        return fields[name]
    flat = flattened(fields)
    name = find_field(path, flat)
    is_from_many = isinstance(flat[name], list) and any(" " in str(item) for item in flat[name])
    return "\n".join(map(cell_text, flat[name])) if is_from_many else flat[name]


def _of_pieces(value: Any) -> Any:
    """Telegram and others write a text with formatting as a list of strings and of objects like {"text": "..."}."""
    if not (isinstance(value, list) and is_nested(value)):
        return value
    pieces: list[Any] = [piece.get("text") if isinstance(piece, dict) else piece for piece in value]
    return "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else value


def _decoded(value: Any, name: str) -> Any:
    """Some programs store text as bytes."""
    if not isinstance(value, bytes):
        return value
    try:
        return value.decode()
    except UnicodeDecodeError:
        raise LookupError(f"the field {name!r} holds bytes that are not UTF-8 text") from None


def as_tokens(items: Iterable[Any]) -> list[str]:
    """Strings as they are, and whole numbers as their digits. Anything else but a missing value is a TypeError."""
    tokens = items.tolist() if isinstance(items, np.ndarray) else list(items)
    kinds = set(map(type, tokens))
    if kinds <= {str}:
        return tokens
    if kinds == {int}:
        return list(map(str, tokens))
    tokens = [token for token in tokens if not is_blank(token)]
    for token in tokens:
        if isinstance(token, bool) or not isinstance(token, str | numbers.Integral):
            raise TypeError(type(token).__name__)
    return list(map(str, tokens))


def no_text(place: Place, error: LookupError) -> InputError:
    """The error for a record that lacks the field of its text."""
    return place.error(f"{error}. Name the text's field with {option('field')}.")


def _joined(texts: Sequence[str], marker: bytes) -> bytes:
    """Encoding them in one call is several times as quick."""
    joined = "\0".join(texts).encode(errors="replace")
    if joined.count(b"\0") == len(texts) - 1:
        return joined.replace(b"\0", marker)
    return marker.join([text.encode(errors="replace") for text in texts])


def text_chunks_in_bulk(texts: list[Any], reading: Reading) -> Iterator[Chunk]:
    """Like `record_chunks`, for documents whose fields are not needed."""
    for span in spans(len(texts), 256):
        if isinstance(texts[0], str) and sum(map(len, texts[span])) <= 4 * _PIECE:
            yield Chunk(_joined([*texts[span], ""], END_OF_DOCUMENT))
        else:
            yield from record_chunks((Record(text, {}) for text in texts[span]), reading)


def record_chunks(records: Iterable[Record], reading: Reading) -> Iterator[Chunk]:
    """The records' text as chunks. A long record is cut into several, between tokens."""
    for text, _, continues, _ in records:
        if isinstance(text, str) and len(text) <= _PIECE:
            yield Chunk(text.encode("utf-8", "replace") + END_OF_DOCUMENT)
            continue
        if not isinstance(text, str):
            for start in range(0, len(text) or 1, _PIECE):
                tokens = _joined(text[start : start + _PIECE], END_OF_TOKEN)
                if continues or start + _PIECE < len(text):
                    yield Chunk(tokens + END_OF_TOKEN, True)
                else:
                    yield Chunk(tokens + END_OF_DOCUMENT, True)
            continue
        rest = b""
        for start in range(0, len(text) - _PIECE, _PIECE):
            data = rest + text[start : start + _PIECE].encode(errors="replace")
            cut = last_boundary(data, reading.settings)
            rest = data[cut:][:_PIECE].decode(errors="ignore").encode()  # a word this long is skipped anyway
            yield Chunk(data[:cut])
        last = max(0, len(text) - 1) // _PIECE * _PIECE
        yield Chunk(rest + text[last:].encode(errors="replace") + END_OF_DOCUMENT)


def cleans_cells(settings: Settings) -> bool:
    """Ids, and tokens that the user has made or defined, are left as they are."""
    is_prose = settings.tokens != "whitespace" and not (settings.token_pattern or settings.group_by)
    return settings.adapts and settings.extract and is_prose


def as_shown(text: str) -> str:
    """What a reader of the post saw, but for its links, and for what stands in place of a deleted one."""
    if "ed]" in text or "ed>" in text:
        text = _PLACEHOLDER.sub("", text)
    if "<" in text:
        text = _TAG.sub(lambda tag: "" if tag[2] else " ", text)
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    if "://" in text or "www." in text:
        text = LINK.sub(" ", text)
    return text


def _character(entity: re.Match[str]) -> str:
    """Exports often escape twice, as in &amp;quot;."""
    if entity[1].startswith("#") or f"{entity[1]};" in html.entities.html5:
        return html.unescape(f"&{entity[1]};")
    return entity[0].replace("&amp;", "&")
