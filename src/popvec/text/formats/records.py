"""Documents that come one by one, with their fields."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from popvec.base.errors import InputError
from popvec.base.wording import option
from popvec.text.fields.values import cell_text, find_field, is_blank
from popvec.text.sources.parts import Fields, Place, Reading
from popvec.text.tokens.tokenise import END_OF_DOCUMENT, END_OF_TOKEN, Chunk, last_boundary

LONGEST_RECORD = 2**27  # characters
_PIECE = 1 << 18  # characters, or tokens, of a long document in one chunk


class Record(NamedTuple):
    """One document, or a piece of a long one, with its fields."""

    text: str | Sequence[str]  # or its tokens
    fields: Fields
    continues: bool = False  # the next record has more of this document's tokens
    line: int = 0  # where it begins in its file, if that has lines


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


def no_text(place: Place, error: LookupError) -> InputError:
    """The error for a record that lacks the field of its text."""
    return place.error(f"{error}. Name the text's field with {option('field')}.")


def record_chunks(records: Iterable[Record], reading: Reading) -> Iterator[Chunk]:
    """The records' text as chunks. A long record is cut into several, between tokens."""
    for text, _, continues, _ in records:
        if isinstance(text, str) and len(text) <= _PIECE:
            yield Chunk(text.encode("utf-8", "replace") + END_OF_DOCUMENT)
            continue
        if not isinstance(text, str):
            for start in range(0, len(text) or 1, _PIECE):
                tokens = END_OF_TOKEN.join([token.encode(errors="replace") for token in text[start : start + _PIECE]])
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
