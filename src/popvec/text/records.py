"""Documents that come one by one, with their fields."""

import datetime
import functools
import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from popvec.base.errors import InputError
from popvec.base.progress import some_of
from popvec.text.parts import Fields, Reading
from popvec.text.tokenise import END_OF_DOCUMENT, END_OF_TOKEN, Chunk, last_boundary

LONGEST_RECORD = 2**27  # characters
_PIECE = 1 << 18  # characters, or tokens, of a long document in one chunk


class Record(NamedTuple):
    text: str | Sequence[str]  # or its tokens
    fields: Fields
    continues: bool = False  # the next record has more of this document's tokens


def is_blank(value: Any) -> bool:
    """None, or the NaN, NA or NaT that tables have for an empty cell."""
    return (
        value is None
        or type(value).__name__ in ("NAType", "NaTType")
        or (isinstance(value, float) and math.isnan(value))
    )


def cell_text(value: Any) -> str:
    """A value as a spreadsheet shows it."""
    if isinstance(value, str) or is_blank(value):
        return value if isinstance(value, str) else ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def text_of(fields: Fields, wanted: Sequence[str]) -> str | list[str]:
    """The wanted fields' texts as one, or their lists of tokens as one."""
    values = [fields[name if name in fields else find_field(name, fields)] for name in wanted]
    if len(values) == 1 and isinstance(values[0], str):
        return values[0]
    lists = [value for value in values if isinstance(value, list | tuple | np.ndarray)]
    filled = [value for value in values if not is_blank(value)]
    if lists and len(lists) == len(filled) and all(isinstance(token, str) for tokens in lists for token in tokens):
        return [token for tokens in lists for token in tokens]
    for name, value in zip(wanted, values):
        if isinstance(value, Iterable) and not isinstance(value, str):
            raise LookupError(f"the field {name!r} holds {str(value)[:40]}, not text or a list of tokens")
    return "\n".join(map(cell_text, filled))


def no_text(place: str, error: LookupError) -> InputError:
    return InputError(f"{place}: {error}. Name the text's field with --field.")


def find_field(wanted: str, names: Iterable[str]) -> str:
    """The field of that name, or else the only one that differs in letter case or spaces around it."""
    names = list(names)
    if wanted in names:
        return wanted
    alike = [name for name in names if str(name).strip().casefold() == wanted.strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    if alike:
        raise LookupError(f"the fields {some_of(alike)} all match {wanted!r}. Name one exactly")
    there = some_of([str(name)[:40] for name in names if name != ""], 30)
    raise LookupError(f"there is no field {wanted!r}. The fields are: {there or 'none'}")


@functools.lru_cache(256)
def first_field(wanted: tuple[str, ...], names: tuple[str, ...]) -> str | None:
    """The first of the wanted fields that a record with these names has."""
    for name in wanted:
        with suppress(LookupError):
            return find_field(name, names)
    return None


def value_key(value: object) -> str:
    """Values that differ only in letter case, accents' encoding or spaces around them are one value."""
    return unicodedata.normalize("NFC", cell_text(value)).strip().casefold()


def record_chunks(records: Iterable[Record], reading: Reading) -> Iterator[Chunk]:
    for text, _, continues in records:
        if isinstance(text, str) and len(text) <= _PIECE:
            yield Chunk(text.encode("utf-8", "replace") + END_OF_DOCUMENT)
            continue
        if not isinstance(text, str):
            for start in range(0, len(text) or 1, _PIECE):
                tokens = END_OF_TOKEN.join([token.encode(errors="replace") for token in text[start : start + _PIECE]])
                yield Chunk(
                    tokens + (END_OF_TOKEN if continues or start + _PIECE < len(text) else END_OF_DOCUMENT), True
                )
            continue
        rest = b""
        for start in range(0, len(text) - _PIECE, _PIECE):
            data = rest + text[start : start + _PIECE].encode(errors="replace")
            cut = last_boundary(data, reading.settings)
            rest = data[cut:][:_PIECE].decode(errors="ignore").encode()  # a word this long is skipped anyway
            yield Chunk(data[:cut])
        last = max(0, len(text) - 1) // _PIECE * _PIECE
        yield Chunk(rest + text[last:].encode(errors="replace") + END_OF_DOCUMENT)
