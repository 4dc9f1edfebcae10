"""Vertical files, as ukWaC, the Corpus Workbench and Sketch Engine have them: a token on each line, among tags."""

import html
import html.entities
import re
from collections.abc import Iterator

from popvec.options.errors import SettingsError
from popvec.options.wording import option
from popvec.text.formats.annotated import DOCUMENT, LONGEST_LINE, PARAGRAPH, SENTENCE, Boundary, gathered, token_of
from popvec.text.formats.records import Record
from popvec.text.sources.parts import Part, Reading
from popvec.text.sources.streams import lines

_TAG = re.compile(r"<(/?)([A-Za-z_?!][\w.:-]*)([^\t<>]*(?:\t[^<>]*=[^<>]*)?|[^\t]*)>\s*")
_ATTRIBUTE = re.compile(r"""(?<![\w.:-])([\w.:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
_LEVELS = {
    "s": SENTENCE,
    "sentence": SENTENCE,
    "u": PARAGRAPH,
    "sp": PARAGRAPH,
    "p": PARAGRAPH,
    "paragraph": PARAGRAPH,
    "doc": DOCUMENT,
    "text": DOCUMENT,
}
_COLUMNS = {"form": "word", "tag": "pos"}  # other names for the same
_ENTITY = re.compile(r"&#?\w+;")


def _character(entity: str) -> str:
    """Only a whole entity counts, where `html.unescape` would also find &not in &nothing;."""
    if entity[1] == "#":
        return html.unescape(entity)
    return html.entities.html5.get(entity[1:], entity)


def _unescaped(text: str) -> str:
    if "&" not in text:
        return text
    return _ENTITY.sub(lambda entity: _character(entity[0]), text)


def read_vertical(part: Part, reading: Reading) -> Iterator[Record]:
    """The file's documents as tokens, with the attributes of the tags around them as fields."""
    return gathered(_events(part, reading), reading.settings.split)


def _events(part: Part, reading: Reading) -> Iterator[str | Boundary]:
    layer = reading.settings.layer
    given = (reading.settings.columns or "word").lower().split(",")
    columns = {_COLUMNS.get(name.strip(), name.strip()): number for number, name in enumerate(given)}
    needed = {"form": ["word"], "lemma": ["word", "lemma"], "lemma-pos": ["word", "lemma", "pos"]}[layer]
    if layer != "form" and "lempos" in columns and not columns.keys() >= set(needed):
        needed = ["word", "lempos"]
    places = [columns.get(name, -1) for name in needed]
    attributes: dict[str, dict[str, str]] = {}
    fields: dict[str, str] = {}
    for number, line in lines(part, reading, LONGEST_LINE):
        tag = line.startswith("<") and _TAG.fullmatch(line)
        if tag:
            name = tag[2].lower()
            if tag[1]:  # a closing tag
                attributes[name] = {}
            else:
                found = _ATTRIBUTE.findall(tag[3].removesuffix("/"))
                attributes[name] = {key: _unescaped("".join(spellings)) for key, *spellings in found}
            if name in _LEVELS:
                fields = {key: value for of_tag in reversed(attributes.values()) for key, value in of_tag.items()}
                yield Boundary(_LEVELS[name], fields, number)
            continue
        if not line.strip():
            yield Boundary(SENTENCE, fields, number)
            continue
        cells = line.split("\t")
        if min(places) < 0:
            shown = ", ".join(f"{n}: {cell[:20]!r}" for n, cell in enumerate(cells[:12], 1))
            raise SettingsError(
                f"Columns differ between corpora, and {option('layer', layer)} needs those of {', '.join(needed)}. "
                f"Name them in order, with _ for the others, like {option('columns', 'word,pos,lemma')}. "
                f"{part.place(number)} has {shown}."
            )
        if len(cells) <= max(places):
            raise part.place(number).error(
                f"there is no column {max(places) + 1}. Mend the line, or {option('columns')}."
            )
        form, lemma, pos, *_ = [_unescaped(cells[place]).strip() for place in places] + ["", ""]
        if needed[-1] == "lempos":  # Sketch Engine's dog-n
            pos = ""
            if "-" in lemma[1:]:
                lemma, pos = lemma.rsplit("-", 1)
        yield token_of(layer, form, lemma, pos)
