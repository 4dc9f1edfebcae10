"""TEI P5, and P4: the body of each text, in one reading, with its header's facts and its speakers as fields."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from lxml import etree

from popvec.options.wording import option
from popvec.text.formats.annotated import token_of
from popvec.text.formats.documents.document import BadDocumentError, Document, Request, filled
from popvec.text.formats.documents.tei_people import XML, Person, name_of, people_in, people_of_corpus
from popvec.text.formats.documents.trees import Element, any_namespace, local_name, text_at

_NOT_THE_TEXT = any_namespace(
    "note fw del surplus desc figDesc castList listBibl index interp interpGrp spanGrp witDetail metamark formula "
    "binaryObject front back rt"
)
_READINGS = {"choice": ("corr", "reg", "expan"), "app": ("lem", "rdg")}  # by preference
_SPEECHES = frozenset(["sp", "u"])
_PARAGRAPHS = frozenset(["p", "ab", "lg", "head", "item", "row", "label", "opener", "closer", "trailer", "byline"])
_DIVISIONS = frozenset(["div", "div1", "div2", "div3", "div4", "body", "list", "table"])
_SPACED = frozenset(["l", "s", "w", "cell", "gap", "space", "pause", "dateline", "salute", "signed", "addrLine"])
_ROLES = ("chair", "regular", "guest")  # ParlaMint's
_BREAKS = frozenset(["lb", "pb", "cb"])
_APART = frozenset(["quote", "q", "said", "cit", "bibl"])  # one that follows another begins a new word
_WITH_A_ROLE = _SPEECHES | _PARAGRAPHS | _DIVISIONS | _SPACED | _BREAKS | _APART | {"stage", "pc", "seg"}
_JOIN, _GLUE = "\ufdd0", "\ufdd1"  # noncharacters, which are in no text. The first also takes out a hyphen before it
_GLUED = re.compile(rf"(?<![\s{_GLUE}])\s*{_GLUE}[\s{_GLUE}]*|{_GLUE}")
_JOINED = re.compile(rf"(?<![\s{_JOIN}])[-\u00ad\u2010¬⸗]?\s*{_JOIN}[\s{_JOIN}]*|{_JOIN}")
_WORD = re.compile(r"\w+")
_NOTE_MARK = re.compile(r"\W*\d{0,3}\W*")
# Where a header may give the text's own date, by preference.
_DATES = (
    ".//{*}profileDesc/{*}creation//{*}date",
    ".//{*}sourceDesc//{*}bibl[@type='firstEdition']//{*}date",
    "{*}standOff//{*}event[@type='written']",
    "{*}standOff//{*}event[@type='premiere']",
    "{*}standOff//{*}event[@type='print']",
    ".//{*}settingDesc//{*}date",
    ".//{*}correspAction[@type='sent']/{*}date",
    ".//{*}sourceDesc//{*}bibl[@type='originalSource']//{*}date",
    ".//{*}sourceDesc//{*}bibl[@type='printSource']//{*}date",
    ".//{*}sourceDesc//{*}date",
    ".//{*}docDate",
)


def read_tei(root: Element, request: Request, document: Document) -> None:
    """Add the paragraphs of each text. A speech or a stanza is one paragraph."""
    people = people_of_corpus(request.home) | people_in(root)
    document.has_texts_elsewhere = local_name(root).startswith("teiCorpus") and root.find("{*}TEI") is None
    untagged_words = 0
    for text in root.iter(*any_namespace("TEI TEI.2")):
        if text.find("{*}text") is None:
            continue
        fields = _header_fields(text)
        body = text.find("{*}text")
        _drop_note_marks(body)
        etree.strip_elements(body, *_NOT_THE_TEXT, with_tail=False)
        _choose_readings(body)
        walker = _Walker(document, fields, people if request.wants_places else None, request.layer)
        walker.walk(body)
        untagged_words += walker.untagged_words
    if request.layer != "form" and not document.paragraphs and not document.has_texts_elsewhere:
        raise BadDocumentError(f"it has no <w> elements, and so no lemmas. Leave out {option('layer')}.")
    if untagged_words:
        document.notes.append(f"has words outside <w> elements, which have no lemmas. Left out: {untagged_words:,}.")


def _header_fields(text: Element) -> dict[str, str]:
    author = text.find(".//{*}titleStmt/{*}author")
    return filled(
        title=text_at(text, "titleStmt/title"),
        author=None if author is None else name_of(author),
        date=_date(text),
        created=text_at(text, "publicationStmt/date"),
        language=_language(text),
    )


def _date(text: Element) -> str | None:
    for path in _DATES:
        holders = text.findall("{*}teiHeader")
        if "standOff" in path:
            holders = [text]
        elif "docDate" in path:
            holders = text.findall("{*}text/{*}front")
        for date in (date for holder in holders for date in holder.iterfind(path)):
            value = date.get("when") or date.get("from") or date.get("notBefore") or "".join(date.itertext())
            if re.search(r"\d", value):
                return value
    return None


def _language(text: Element) -> str | None:
    """That of the text itself, which may not be the header's."""
    used = text.find("{*}teiHeader//{*}langUsage/{*}language")
    own = (text.find(path) for path in ("{*}text/{*}body", "{*}text"))
    declared = next(filter(None, (element.get(f"{XML}lang") for element in own if element is not None)), None)
    return declared or text.get(f"{XML}lang") or (None if used is None else used.get("ident"))


def _choose_readings(body: Element) -> None:
    for choice in list(body.iter(*any_namespace(" ".join(_READINGS)))):
        preferred = (child for name in _READINGS[local_name(choice)] for child in _readings(choice, name))
        chosen = next(preferred, next(iter(choice), None))
        if chosen is not None:
            choice[:] = [chosen]
            choice.text = chosen.tail = None
    for holder in body.iter("{*}subst", "{*}ruby"):  # these hold elements alone, so white space in them is only layout
        holder.text = (holder.text or "").strip()
        for child in holder:
            child.tail = (child.tail or "").strip()


def _readings(choice: Element, name: str) -> Iterator[Element]:
    """They may stand in groups, and those in others."""
    for child in choice:
        if local_name(child) == name:
            yield child
        elif local_name(child) == "rdgGrp":
            yield from _readings(child, name)


def _follows_its_like(element: Element, name: str) -> bool:
    """A speech's segments are its paragraphs."""
    if name not in _APART and not (name == "seg" and local_name(element.getparent()) == "u"):
        return False
    previous = element.getprevious()
    return previous is not None and not previous.tail and local_name(previous) in (*_APART, "seg")


def _is_outermost(element: Element) -> bool:
    return next(element.iterancestors(element.tag), None) is None


def _drop_note_marks(body: Element) -> None:
    """A reference is a note's mark if it points to a note, or is a small number that clings to the word before it."""
    notes = {f"#{note.get(f'{XML}id')}" for note in body.iter("{*}note")}
    for reference in body.iter("{*}ref"):
        previous, target = reference.getprevious(), reference.get("target", "")
        before = (reference.getparent().text if previous is None else previous.tail) or ""
        is_to_a_note = target in notes or "note" in reference.get("type", "").lower()
        clings = target.startswith("#") and not before[-1:].isspace() and bool(before or previous is not None)
        if (is_to_a_note or clings) and _NOTE_MARK.fullmatch(reference.text or ""):
            reference.text = None


@dataclass
class _Open:
    """A paragraph that is being gathered."""

    fields: Mapping[str, str]
    line: int
    pieces: list[str] = field(default_factory=list)


class _Walker:
    def __init__(
        self, document: Document, fields: dict[str, str], people: Mapping[str, Person] | None, layer: str
    ) -> None:
        self._document = document
        self._fields = fields
        self._people = people
        self._layer = layer
        self._open = [_Open(fields, 0)]  # a stage direction opens a second, and the speech goes on after it
        self.untagged_words = 0
        self._wholes = 0  # how many speeches and stanzas are open; nothing inside one ends the paragraph

    def walk(self, body: Element) -> None:
        walker = etree.iterwalk(body, events=("start", "end"))
        takes_text, names = self._layer == "form", dict[str, str]()
        for event, element in walker:
            tag = element.tag
            name = names.get(tag) or names.setdefault(tag, local_name(element))
            if event == "end":
                if name in _WITH_A_ROLE:
                    self._end(name, element)
                text = element.tail
            elif name == "speaker" or (name == "w" and not takes_text and self._took_lemma(element)):
                walker.skip_subtree()
                continue
            else:
                if name in _WITH_A_ROLE:
                    self._start(name, element)
                text = element.text
            if text and takes_text:
                pieces = self._open[-1].pieces
                if pieces or not text.isspace():  # else it only lays out the file
                    pieces.append(text)
            elif text:
                self.untagged_words += len(_WORD.findall(text))
        self._finish()

    def _start(self, name: str, element: Element) -> None:
        if name in _BREAKS:
            self._add(_JOIN if element.get("break") == "no" else " ")
        elif name == "stage" and _is_outermost(element):
            self._add(" ")
            self._open.append(_Open(self._fields, element.sourceline))
        elif name in _SPEECHES:
            self._finish()
            self._open[-1] = _Open(self._fields | self._speaker(element), element.sourceline)
        elif name in _PARAGRAPHS or name in _DIVISIONS:
            self._part(element)
        elif name in ("w", "pc") and (element.get("join") in ("left", "both") or element.get("part") in ("M", "F")):
            self._add(_JOIN if element.get("part") else _GLUE)
        elif name in _SPACED or _follows_its_like(element, name):
            self._add(" ")
        self._wholes += name in _SPEECHES or name == "lg"

    def _end(self, name: str, element: Element) -> None:
        self._wholes -= name in _SPEECHES or name == "lg"
        if name == "stage" and _is_outermost(element):
            self._finish()
            self._open.pop()
        elif name in _SPEECHES:
            self._finish()
            self._open[-1].fields = self._fields
        elif name in _PARAGRAPHS or name in _DIVISIONS:
            self._part(element)
        elif name in ("w", "pc") and element.get("join") in ("right", "both"):
            self._add(_GLUE)
        elif name in _SPACED and name != "w":
            self._add(" ")

    def _part(self, element: Element) -> None:
        if self._wholes:
            self._add(" ")
        else:
            self._finish()
            self._open[-1].line = element.sourceline

    def _add(self, mark: str) -> None:
        if self._layer == "form":
            self._open[-1].pieces.append(mark)

    def _took_lemma(self, word: Element) -> bool:
        lemma = word.get("lemma") or word.get("hw") or ""
        if not lemma and word.find("{*}w") is not None:
            return False
        universal = re.search(r"UPosTag=(\w+)", word.get("msd", ""))
        tag = (universal and universal[1]) or word.get("pos") or word.get("type") or word.get("ana", "").lstrip("#")
        form = "".join("".join(word.itertext()).split())
        self._open[-1].pieces.append(token_of(self._layer, form, lemma, tag))
        return True

    def _speaker(self, speech: Element) -> dict[str, str]:
        if self._people is None:  # no one has asked for fields
            return {}
        ids = [pointer.lstrip("#") for pointer in speech.get("who", "").split()]
        people = [self._people.get(id, Person(id)) for id in ids]
        named = ", ".join(person.name or id for person, id in zip(people, ids))
        fields = people[0].fields_on(self._fields.get("date", "")[:10]) if len(people) == 1 else {}
        role = next((role for role in _ROLES if f"#{role}" in speech.get("ana", "").split()), None)
        return fields | filled(speaker=named or text_at(speech, "speaker").rstrip(".:"), who=" ".join(ids), role=role)

    def _finish(self) -> None:
        current = self._open[-1]
        if not current.pieces:
            return
        paragraph: str | list[str] = current.pieces
        if self._layer == "form":
            paragraph = "".join(current.pieces).strip()
            if _JOIN in paragraph:
                paragraph = _JOINED.sub("", paragraph)
            if _GLUE in paragraph:
                paragraph = _GLUED.sub("", paragraph)
        current.pieces = []
        if paragraph:
            self._document.paragraphs.append(paragraph)
            self._document.lines.append(current.line)
            self._document.own_fields.append(current.fields)
