"""What annotated corpora share: tokens with lemmas and tags, inside sentences, paragraphs and documents."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from popvec.text.formats.records import Record
from popvec.text.sources.parts import Fields

LONGEST_LINE = 2**24
SENTENCE, PARAGRAPH, DOCUMENT, FILE = range(4)
_LEVELS = {"auto": SENTENCE, "line": SENTENCE, "paragraph": PARAGRAPH, "document": DOCUMENT, "file": FILE}
_RUN = 1 << 14  # tokens held at a time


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
