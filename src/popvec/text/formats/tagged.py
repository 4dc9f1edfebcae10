"""Bibliographies in which each line begins with a tag: RIS, PubMed's own format, and Web of Science's."""

import re
from collections.abc import Iterator
from typing import Any

from popvec.options.wording import option
from popvec.text.fields.values import first_field
from popvec.text.formats.records import LONGEST_RECORD, Record, no_text, text_of
from popvec.text.sources.parts import Part, Place, Reading
from popvec.text.sources.streams import lines

# By the tag that begins each record: the pattern of a tagged line.
_DIALECTS = {
    "TY": re.compile(r"([A-Z][A-Z0-9])  ?-(?: (.*)|$)"),
    "PMID": re.compile(r"(?=.{4}-)([A-Z][A-Z0-9]{1,3}) *-(?: (.*)|$)"),
    "PT": re.compile(r"([A-Z][A-Z0-9])(?: (.*)|$)"),
}
_FIRST_LINE = re.compile(r"\ufeff?(?:(TY)  ?- [A-Za-z]+|(PMID)- \d+|(PT) [A-Z]) *$", re.MULTILINE)
# The tags that may hold each field, by preference.
_NAMED = {
    "title": ("TI", "T1", "BTI"),
    "abstract": ("AB", "N2"),
    "year": ("PY", "Y1", "DP", "DA"),
    "journal": ("JF", "JT", "T2", "JO", "SO", "JA"),
    "author": ("FAU", "AF", "AU", "A1"),
}
_ONE_ON_EACH_LINE = ("AU", "AF", "CR")  # in Web of Science
_AS_TYPED = str.maketrans("\xa0–—", " --")  # what a word processor makes of a tag's spaces and hyphen
_TEXT = ("title", "abstract")


def looks_tagged(start: str) -> bool:
    """Some programs put a line or two of their own above the first record."""
    top = start[:600]
    if "TY" not in top and "PMID" not in top and "PT " not in top:
        return False
    first = _FIRST_LINE.search(top := top.translate(_AS_TYPED))
    if first is None or (first.start() and top[first.start() - 1] != "\n"):
        return False
    following = top[first.end() :].split("\n")[1:2]
    return bool(following and _DIALECTS[first[first.lastindex or 0]].match(following[0]))


def read_tagged(part: Part, reading: Reading) -> Iterator[Record]:
    """A record's text is its title and abstract. Its fields are its tags, and the commonest of those by name too."""
    wanted, has_text, fields = _TEXT if reading.may_choose_field else reading.text_fields, False, None
    reading.text_fields = (*wanted, *(tag for name in wanted for tag in _NAMED.get(name.lower(), ())))
    if "title" in wanted:  # which is still worth having as a field
        reading.text_fields = tuple(name for name in reading.text_fields if name != "title")
    for line, tags in _tag_lists(part, reading):
        fields = _fields(tags)
        present = [name for name in wanted if first_field((name,), tuple(fields))]
        has_text |= bool(present)
        yield Record(
            "\n".join(_text(fields[first_field((it,), tuple(fields)) or it]) for it in present), fields, line=line
        )
    if fields is None:
        raise Place(part.name).error(
            f'no line begins a record, as "TY  - JOUR" or "PMID- 1" would. '
            f"For plain text, pass {option('input_format', 'text')}."
        )
    if not has_text:
        try:
            text_of(fields, wanted)
        except LookupError as error:
            raise no_text(Place(part.name), error) from error


def _text(value: str | list[str]) -> str:
    return value if isinstance(value, str) else "\n".join(value)


def _tag_lists(part: Part, reading: Reading) -> Iterator[tuple[int, dict[str, list[str]]]]:
    """Each record's first line, and the values of each of its tags. A line without a tag goes on with the one above."""
    opener, tags, last, first_line = "", dict[str, list[str]](), "", 0
    for number, line in lines(part, reading, LONGEST_RECORD):
        line = line.lstrip("\ufeff").rstrip()
        line = line[:6].translate(_AS_TYPED) + line[6:]
        if (first := _FIRST_LINE.match(line)) and opener in ("", first[first.lastindex or 0]):
            if tags:
                yield first_line, tags
            opener, tags, first_line, last = first[first.lastindex or 0], {}, number, "open"
        if not last:
            continue
        if tagged := _DIALECTS[opener].match(line):
            last = "" if tagged[1] == "ER" else tagged[1]
            if last:
                tags.setdefault(last, []).append(tagged[2] or "")
        elif line and opener == "PT" and last in _ONE_ON_EACH_LINE:
            tags[last].append(line.strip())
        elif line:
            tags[last][-1] = f"{tags[last][-1]} {line.strip()}".strip()
    if tags:
        yield first_line, tags


def _fields(tags: dict[str, list[str]]) -> dict[str, Any]:
    named = {name: next((tags[tag] for tag in own if tag in tags), [""]) for name, own in _NAMED.items()}
    year = re.search(r"(?!0000)\d{4}", named["year"][0])  # some exports have 0000 for none
    fields: dict[str, Any] = {name: values[0] for name, values in named.items()}
    fields |= {"abstract": " ".join(named["abstract"]), "year": year[0] if year else ""}
    return fields | {tag: values[0] if len(values) == 1 else values for tag, values in tags.items()}
