"""CoNLL-U and CoNLL-U Plus, the formats of Universal Dependencies."""

import re
from collections.abc import Iterator

from popvec.options.wording import option
from popvec.text.formats.annotated import DOCUMENT, LONGEST_LINE, PARAGRAPH, SENTENCE, Boundary, gathered, token_of
from popvec.text.formats.records import Record
from popvec.text.sources.parts import Part, Place, Reading
from popvec.text.sources.streams import lines

_NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # a multiword token, whose words follow it, or an empty node
_COLUMNS = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"


def read_conllu(part: Part, reading: Reading) -> Iterator[Record]:
    """The file's documents as tokens, with the fields that its comments give."""
    return gathered(_events(part, reading), reading.settings.split)


class _Comments:
    """The fields that comments give. A document's and a paragraph's last until the next begins."""

    def __init__(self) -> None:
        self._by_level: dict[int, dict[str, str]] = {DOCUMENT: {}, PARAGRAPH: {}, SENTENCE: {}}

    @property
    def fields(self) -> dict[str, str]:
        return self._by_level[DOCUMENT] | self._by_level[PARAGRAPH] | self._by_level[SENTENCE]

    def add(self, key: str, value: str) -> int:
        """Gives the level of the boundary that the comment marks."""
        level = {"newdoc": DOCUMENT, "newpar": PARAGRAPH}.get(key.partition(" ")[0], SENTENCE)
        if key in ("newdoc", "newdoc id"):
            self._by_level[DOCUMENT], self._by_level[PARAGRAPH] = {}, {}
        elif key in ("newpar", "newpar id"):
            self._by_level[PARAGRAPH] = {}
        self._by_level[DOCUMENT if key.startswith("meta::") else level][key] = value
        return level

    def end_sentence(self) -> None:
        self._by_level[SENTENCE] = {}


def _events(part: Part, reading: Reading) -> Iterator[str | Boundary]:
    comments, layer = _Comments(), reading.settings.layer
    columns = _COLUMNS.split()
    in_sentence = False
    for number, line in lines(part, reading, LONGEST_LINE):
        cells = line.split("\t")
        is_comment = line.startswith("#") and (columns[0] == "ID" or len(cells) != len(columns))
        word = dict(zip(columns, cells))
        if is_comment:
            key, _, value = (piece.strip() for piece in line[1:].partition("="))
            if key == "global.columns":
                columns = _declared_columns(value, layer, part.place(number))
                continue
            if in_sentence:  # this comment belongs to the next sentence
                comments.end_sentence()
            in_sentence = False
            yield Boundary(comments.add(key, value), comments.fields, number)
        elif not line.strip():
            comments.end_sentence()
            in_sentence = False
            yield Boundary(SENTENCE, comments.fields, number)
        elif len(cells) >= len(columns) and word.get("ID", "0").isdecimal():
            if in_sentence and word.get("ID") == "1":  # the blank line was lost
                yield Boundary(SENTENCE, comments.fields, number - 1)
            in_sentence = True
            tag = word.get("UPOS", "_")
            if tag == "_":  # there is no universal tag, so the language's own is used
                tag = word.get("XPOS", "_")
            yield token_of(layer, word.get("FORM", ""), word.get("LEMMA", ""), tag)
        elif not _NOT_A_WORD.fullmatch(word.get("ID", "")):
            raise part.place(number).error(
                f"a line of this CoNLL-U has a number and {len(columns) - 1} more fields, parted by tabs; this is "
                f"{line[:40]!r}. Mend it, or name another {option('input_format')}."
            )


def _declared_columns(names: str, layer: str, place: Place) -> list[str]:
    columns = names.split()
    needed = "FORM" if layer == "form" else "LEMMA"
    if needed not in columns:
        raise place.error(f"the file has no column {needed}, which {option('layer', layer)} needs. Choose another.")
    return columns
