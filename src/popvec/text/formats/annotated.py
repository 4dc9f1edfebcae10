"""What annotated corpora share: tokens with lemmas and tags, inside sentences, paragraphs and documents."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from popvec.text.formats.records import Record
from popvec.text.sources.parts import Fields

LONGEST_LINE = 2**24
SENTENCE, PARAGRAPH, DOCUMENT, FILE = range(4)
_LEVELS = {"line": SENTENCE, "paragraph": PARAGRAPH, "document": DOCUMENT, "file": FILE}
_RUN = 1 << 14  # tokens held at a time

# MEN writes -n, -v and -j. These are Universal Dependencies' tags, and the beginnings of Penn's and TreeTagger's.
_UNIVERSAL = {"NOUN": "n", "PROPN": "n", "VERB": "v", "AUX": "v", "ADJ": "j", "ADV": "r"}
_PENN = {"NN": "n", "NP": "n", "VB": "v", "VH": "v", "VV": "v", "JJ": "j", "RB": "r"}
_NO_LEMMA = ("", "_", "<unknown>")


class Boundary(NamedTuple):
    """A unit ends or begins. `fields` hold for the tokens after it."""

    level: int
    fields: Fields
    line: int


def token_of(layer: str, form: str, lemma: str, tag: str) -> str:
    if layer == "form":
        return form
    lemma = form if lemma in _NO_LEMMA else lemma
    if layer == "lemma" or tag in ("", "_"):
        return lemma
    return f"{lemma}-{_UNIVERSAL.get(tag) or _PENN.get(tag[:2]) or tag.lower()}"


def gathered(events: Iterable[str | Boundary], split: str) -> Iterator[Record]:
    """Tokens into documents, each with the fields that held at its first token."""
    tokens: list[str] = []
    fields: Fields = {}
    own: Fields | None = None
    first_line = 1
    for event in events:
        if isinstance(event, str):
            own = fields if own is None else own
            tokens.append(event)
            if len(tokens) == _RUN:
                yield Record(tokens, own, continues=True)
                tokens = []
            continue
        if own is not None and event.level >= _LEVELS[split]:
            yield Record(tokens, own, line=first_line)
            tokens, own = [], None
        fields = event.fields
        if own is None:
            first_line = event.line + 1
    if own is not None:
        yield Record(tokens, own, line=first_line)
