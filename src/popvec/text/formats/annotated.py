"""What the annotated formats share: which layer is the token, and how sentences become records."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from popvec.text.formats.records import Record
from popvec.text.sources.parts import Fields

# MEN writes -n, -v and -j. These are Universal Dependencies' tags, and the beginnings of Penn's and TreeTagger's.
_UNIVERSAL = {"NOUN": "n", "PROPN": "n", "VERB": "v", "AUX": "v", "ADJ": "j", "ADV": "r"}
_PENN = {"NN": "n", "NP": "n", "VB": "v", "VH": "v", "VV": "v", "JJ": "j", "RB": "r"}
_NO_LEMMA = ("", "_", "<unknown>", "@card@", "@ord@")  # the last three are TreeTagger's
LONGEST_LINE = 2**24
SENTENCE, PARAGRAPH, DOCUMENT, FILE = range(4)
_LEVELS = {"auto": SENTENCE, "line": SENTENCE, "paragraph": PARAGRAPH, "document": DOCUMENT, "file": FILE}
_RUN = 1 << 14  # tokens held at a time


def token_of(layer: str, form: str, lemma: str, tag: str) -> str:
    """The token for this layer: the form, the lemma, or the lemma with its part of speech, like dog-n."""
    if layer == "form":
        return form
    if len(lemma) > 2 and lemma[0] == lemma[-1] == "|":  # the Corpus Workbench's set of candidates
        lemma = lemma.split("|")[1]
    if lemma in _NO_LEMMA or lemma == "|" != form:
        lemma = form
    if layer == "lemma" or tag in ("", "_"):
        return lemma
    return f"{lemma}-{_UNIVERSAL.get(tag) or _PENN.get(tag[:2]) or tag.lower()}"


class Boundary(NamedTuple):
    """A sentence, paragraph or document ends or begins. `fields` hold for the tokens after it."""

    level: int
    fields: Fields
    line: int


def gathered(events: Iterable[str | Boundary], split: str) -> Iterator[Record]:
    """Gather tokens into documents, each with the fields that held at its first token."""
    tokens: list[str] = []
    fields: Fields = {}
    document_fields: Fields | None = None  # None until the document has a token
    first_line = 1
    for event in events:
        if isinstance(event, str):
            if document_fields is None:
                document_fields = fields
            tokens.append(event)
            if len(tokens) == _RUN:
                yield Record(tokens, document_fields, continues=True)
                tokens = []
            continue
        if document_fields is not None and event.level >= _LEVELS[split]:
            yield Record(tokens, document_fields, line=first_line)
            tokens = []
            document_fields = None
        fields = event.fields
        if document_fields is None:
            first_line = event.line + 1
    if document_fields is not None:
        yield Record(tokens, document_fields, line=first_line)
