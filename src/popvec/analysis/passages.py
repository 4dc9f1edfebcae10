"""A word in the text around it, as it was written."""

import re
from typing import NamedTuple

from popvec.analysis.collection import Collection
from popvec.text.normalise import JOINED_BY, normalise, stemmed

_REACH = 90  # characters on each side
_SEARCHED = 4000  # bytes on each side of where the word should be
_WORD = re.compile(r"\w+(?:['’]\w+)*")


class Passage(NamedTuple):
    """`match` is the word as it stands in `text`, and `source` the record's id, or its file and number."""

    text: str
    match: str
    source: str


def passage_at(collection: Collection, place: int) -> Passage:
    """Tokens do not remember their bytes, so the word is sought near the same share of the record's text."""
    record = int(collection.ends.searchsorted(place)) - 1
    share = (place - collection.ends[record] - 0.5) / collection.lengths[record]
    middle = int(share * collection.text_bytes(record))
    first = max(0, middle - _SEARCHED)
    text = collection.text_of(record, first, middle + _SEARCHED)
    near = len(collection.text_of(record, first, middle))
    found = _spans_of(collection.strings[collection.stream[place]], text, collection)
    start, stop = min(found, key=lambda span: abs(span[0] - near), default=(near, near))
    before, after = text[max(0, start - _REACH) : start], text[stop : stop + _REACH]
    if start > _REACH:
        before = "…" + (before.partition(" ")[2] or before)
    if stop + _REACH < len(text):
        after = (after.rpartition(" ")[0] or after) + "…"
    return Passage(before + text[start:stop] + after, text[start:stop], collection.ids[record])


def _spans_of(word: str, text: str, collection: Collection) -> list[tuple[int, int]]:
    settings = collection.settings
    pieces = word.split(JOINED_BY) if settings.phrases else [word]
    if settings.stem:
        matches = list(_WORD.finditer(text))
        stems = stemmed([normalise(match[0], settings) for match in matches], settings)
        return [match.span() for match, stem in zip(matches, stems) if stem == pieces[0]]
    literal = r"\W+".join(re.escape(piece).replace("'", "['’]") for piece in pieces)
    flags = re.NOFLAG if settings.keep_case else re.IGNORECASE
    whole_words = [match.span() for match in re.finditer(rf"(?<!\w){literal}(?!\w)", text, flags)]
    return whole_words or [match.span() for match in re.finditer(literal, text, flags)]  # Chinese has no spaces
