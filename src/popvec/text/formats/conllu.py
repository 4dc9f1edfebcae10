"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterator

from popvec.base.wording import option
from popvec.text.formats.annotated import DOCUMENT, LONGEST_LINE, PARAGRAPH, SENTENCE, Boundary, gathered, token_of
from popvec.text.formats.records import Record
from popvec.text.sources.parts import Part, Reading
from popvec.text.sources.streams import lines

_NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # a multiword token, whose words follow it, or an empty node


def read_conllu(part: Part, reading: Reading) -> Iterator[Record]:
    """The file's documents as tokens, with the fields that its comments give."""
    return gathered(_events(part, reading), reading.settings.split)


def _events(part: Part, reading: Reading) -> Iterator[str | Boundary]:
    lasting: dict[str, str] = {}  # the ids of the document and the paragraph
    fields: dict[str, str] = {}
    layer = reading.settings.layer
    in_sentence = False
    for number, line in lines(part, reading, LONGEST_LINE):
        cells = line.split("\t")
        if len(cells) >= 10 and cells[0].isdecimal():
            if in_sentence and cells[0] == "1":  # the blank line was lost
                yield Boundary(SENTENCE, fields, number - 1)
            in_sentence = True
            tag = cells[3]
            if tag == "_":  # there is no universal tag, so the language's own is used
                tag = cells[4]
            yield token_of(layer, cells[1], cells[2], tag)
        elif line.startswith("#"):
            key, _, value = (piece.strip() for piece in line[1:].partition("="))
            level = {"newdoc": DOCUMENT, "newpar": PARAGRAPH}.get(key.partition(" ")[0], SENTENCE)
            if level != SENTENCE:
                lasting[key] = value
            if in_sentence:  # this comment belongs to the next sentence
                fields = lasting
            fields = {**fields, key: value}
            in_sentence = False
            yield Boundary(level, fields, number)
        elif not line.strip():
            fields = dict(lasting)
            in_sentence = False
            yield Boundary(SENTENCE, fields, number)
        elif not _NOT_A_WORD.fullmatch(cells[0]):
            raise part.place(number).error(
                f"a line of CoNLL-U has a number and nine more fields, parted by tabs; this is {line[:40]!r}. Mend "
                f"it, or name another {option('input_format')}."
            )
