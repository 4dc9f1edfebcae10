"""Documents that come one by one, from a structured file or from Python."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from popvec.base.errors import InputError
from popvec.base.progress import some_of
from popvec.text.streams import Reading
from popvec.text.tokenise import END_OF_DOCUMENT, END_OF_TOKEN, Chunk, last_boundary

LONGEST_RECORD = 2**27  # characters
_PIECE = 1 << 18  # characters, or tokens, of a long document in one chunk


class Record(NamedTuple):
    text: str | Sequence[str]  # or its tokens
    fields: Mapping[str, Any]


def find_field(wanted: str, names: Iterable[str]) -> str:
    """The field of that name, or else the only one that differs in letter case or spaces around it."""
    names = list(names)
    if wanted in names:
        return wanted
    alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    if alike:
        raise LookupError(f"the fields {some_of(alike)} all match {wanted!r}. Name one exactly")
    raise LookupError(f"there is no field {wanted!r}. The fields are: {some_of(names, 30) or 'none'}")


def record_chunks(records: Iterable[Record], reading: Reading) -> Iterator[Chunk]:
    for text, _ in records:
        if not isinstance(text, str):
            for start in range(0, len(text) or 1, _PIECE):
                tokens = END_OF_TOKEN.join([token.encode(errors="replace") for token in text[start : start + _PIECE]])
                yield Chunk(tokens + (END_OF_TOKEN if start + _PIECE < len(text) else END_OF_DOCUMENT), True)
            continue
        rest = b""
        for start in range(0, len(text) - _PIECE, _PIECE):
            data = rest + text[start : start + _PIECE].encode(errors="replace")
            cut = last_boundary(data, reading.settings)
            rest = data[cut:][:_PIECE].decode(errors="ignore").encode()  # a word this long is skipped anyway
            yield Chunk(data[:cut])
        last = max(0, len(text) - 1) // _PIECE * _PIECE
        yield Chunk(rest + text[last:].encode(errors="replace") + END_OF_DOCUMENT)


def python_records(items: Iterable[Any]) -> Iterator[Record]:
    """Each item is a text or a list of its tokens."""
    for number, item in enumerate(items, 1):
        if item is None or isinstance(item, str):
            yield Record(item or "", {})
            continue
        is_list = isinstance(item, Iterable) and not isinstance(item, bytes | bytearray | Mapping)
        tokens = item if isinstance(item, list) else list(item) if is_list else [item]
        if wrong := [kind.__name__ for kind in set(map(type, tokens)) if not issubclass(kind, str)]:
            raise InputError(
                f"Document {number} holds a value of type {min(wrong)}. "
                "Give each document as a str, or as a list of str tokens."
            )
        yield Record(tokens, {})
