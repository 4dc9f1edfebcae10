"""The people in a TEI header: their names, their sexes, and their parties on a given day, as ParlaMint lists them."""

import functools
from pathlib import Path
from typing import NamedTuple

from popvec.text.formats.documents.document import filled
from popvec.text.formats.documents.trees import Element, any_namespace, parse_xml, text_at
from popvec.text.formats.documents.xinclude import expand_includes
from popvec.text.sources.parts import Home

XML = "{http://www.w3.org/XML/1998/namespace}"
_PARTY_ROLES = ("politicalParty", "political_party", "parliamentaryGroup")  # a later one takes precedence


class _Membership(NamedTuple):
    """They sort with the one to prefer last. A date that is not stated is empty."""

    precedence: int
    start: str
    end: str
    party: str


class Person(NamedTuple):
    """One who speaks."""

    name: str
    sex: str = ""
    memberships: tuple[_Membership, ...] = ()

    def fields_on(self, date: str) -> dict[str, str]:
        """`date` is in ISO's form, to the year or finer, or is empty."""
        current = [
            membership.party
            for membership in sorted(self.memberships)
            if membership.start[: len(date)] <= date and date[: len(membership.end)] <= (membership.end or date)
        ]
        return filled(speaker=self.name, sex=self.sex, party=current[-1] if current else None)


def people_in(root: Element) -> dict[str, Person]:
    """By their ids."""
    parties = {
        f"#{org.get(f'{XML}id')}": (_PARTY_ROLES.index(org.get("role")), _party_name(org))
        for org in root.iter("{*}org")
        if org.get("role") in _PARTY_ROLES
    }
    return {
        person.get(f"{XML}id") or person.get("id"): Person(name_of(person), _sex(person), _memberships(person, parties))
        for person in root.iter(*any_namespace("person personGrp role"))
    }


def people_of_corpus(home: Home | None) -> dict[str, Person]:
    """Those in the header of the corpus that a text belongs to."""
    if home is None or home.corpus is None:
        return {}
    stamps = tuple(path.stat().st_mtime_ns for path in sorted(home.corpus.parent.glob("*.xml"))[:50])
    return _people_of_root(home.corpus.resolve(), home.folder.resolve(), stamps)


@functools.lru_cache(2)
def _people_of_root(path: Path, folder: Path, _stamps: tuple[int, ...]) -> dict[str, Person]:
    root = parse_xml(path.read_bytes(), [], path.name)
    expand_includes(root, Home(path, folder), [])
    return people_in(root)


def name_of(person: Element) -> str:
    """Forenames first. Of several names, the first is taken."""
    holder = next(person.iter("{*}persName"), person)
    parts = [
        " ".join("".join(part.itertext()).split())
        for tag in ("forename", "nameLink", "surname")
        for part in holder.iter(f"{{*}}{tag}")
    ]
    if any(parts):
        return " ".join(parts).strip()
    return text_at(person, "persName") or text_at(person, "name") or " ".join((person.text or "").split())


def _sex(person: Element) -> str:
    element = person.find("{*}sex")
    return person.get("sex") or ("" if element is None else element.get("value") or element.text or "")


def _party_name(org: Element) -> str:
    names = sorted(org.iterfind("{*}orgName"), key=lambda name: name.get("full") not in ("abb", "init"))
    return "".join(names[0].itertext()) if names else org.get(f"{XML}id")


def _memberships(person: Element, parties: dict[str, tuple[int, str]]) -> tuple[_Membership, ...]:
    found = []
    for affiliation in person.iterfind("{*}affiliation"):
        party = parties.get(affiliation.get("ref"))
        if party and not affiliation.get("role", "").startswith("candidate"):
            start, end = (affiliation.get(name, "")[:10] for name in ("from", "to"))
            found.append(_Membership(party[0], start, end, party[1]))
    return tuple(found)
