"""Concepts and their terms, in term lists, SKOS thesauri and Solr's synonym files."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from popvec.options.errors import InputError, require
from popvec.options.notices import warn
from popvec.options.paths import PathLike
from popvec.options.wording import counted, option, some_of
from popvec.runtime.inputs import note_input
from popvec.text.word_lists import listed_lines, split_entries

RDF_FORMATS = {
    ".ttl": "turtle",
    ".rdf": "xml",
    ".xml": "xml",
    ".owl": "xml",
    ".skos": "xml",
    ".nt": "nt",
    ".n3": "turtle",
}
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LUCENE_STOP_WORDS = frozenset(
    """
    a an and are as at be but by for if in into is it no not of on or such that the their then there these they this to
    was will with
    """.split()  # noqa: SIM905
)
_OWN_CONCEPTS = "urn:popvec:concept:"

Terms = PathLike | Mapping[str, Sequence[str]] | Iterable[str | Sequence[str]]


class Concept(NamedTuple):
    """Terms that mean one thing, the preferred one first."""

    name: str
    terms: list[str]
    node: Any = None  # in the graph
    language: str | None = None


class Thesaurus(NamedTuple):
    """Concepts, and the RDF graph that they were read from, if any."""

    concepts: list[Concept]
    graph: Any = None


def read_thesaurus(source: Terms, language: str | None) -> Thesaurus:
    """A term list has a concept on each line, with commas, semicolons or tabs between its terms."""
    if isinstance(source, Mapping):
        return Thesaurus([Concept(name, list(dict.fromkeys([name, *terms]))) for name, terms in source.items()])
    if isinstance(source, str | os.PathLike):
        if Path(source).suffix.lower() in RDF_FORMATS:
            return _read_skos(Path(source), language)
        source = (_terms_in(line) for line in listed_lines(source) if not line.startswith("#"))
    groups = [[terms] if isinstance(terms, str) else list(terms) for terms in source]
    return Thesaurus([Concept(terms[0], terms) for terms in groups if terms])


def _terms_in(line: str) -> list[str]:
    """The line may be a rule of Solr's, with => between its sides and a backslash before a mark that is text."""
    without_boosts = re.sub(r"(?<!\\)\|\s*\d*\.?\d+\s*(?=,|=>|$)", "", line)  # as in television|0.9
    # An escape is matched whole, so that in a\=>b there is no arrow.
    one_list = re.sub(r"(\\.)|=>", lambda match: match[1] or ",", without_boosts)
    return split_entries(one_list, more_separators="|", escapes=True)


def _read_skos(path: Path, language: str | None) -> Thesaurus:
    rdflib = require("rdflib", "skos")
    format, skos = RDF_FORMATS[path.suffix.lower()], rdflib.SKOS
    note_input(path)
    data = path.read_bytes()
    try:
        graph = rdflib.Graph().parse(data=data, format=format, publicID=path.absolute().as_uri())
    except Exception as error:  # each of rdflib's parsers has its own
        raise InputError(
            f"{path} is not valid RDF ({format}): {' '.join(str(error).split())[:300]}. Mend it.", path=path
        ) from error
    kinds, extended = ("prefLabel", "altLabel", "hiddenLabel"), rdflib.Namespace("http://www.w3.org/2008/05/skos-xl#")

    def labels_of(node: Any, kind: str) -> list[Any]:
        """In SKOS-XL a label is a thing of its own, which has the text."""
        return sorted(graph.objects(node, skos[kind] | (extended[kind] / extended.literalForm)), key=str)

    nodes = {node for kind in kinds for space in (skos, extended) for node in graph.subjects(space[kind])}
    no_concepts = skos.ConceptScheme, skos.Collection, skos.OrderedCollection
    nodes -= {node for kind in no_concepts for node in graph.subjects(rdflib.RDF.type, kind)}
    labels = {node: [label for kind in kinds for label in labels_of(node, kind)] for node in nodes}
    languages = sorted({_language(label) for of_node in labels.values() for label in of_node} - {""})
    wanted = _wanted_languages(languages, language, path)
    concepts = []
    for node, of_node in labels.items():
        usable = [label for label in of_node if _language(label) in wanted]
        if usable:
            terms = list(dict.fromkeys(map(str, usable)))
            concepts.append(Concept(terms[0], terms, node, getattr(usable[0], "language", None)))
    if concepts and len(concepts) < len(labels):
        warn(f"Left out {counted(len(labels) - len(concepts), 'concept')} of {path} with no label in that language.")
    if not concepts:
        raise InputError(
            f"{path} has no concepts with a skos:prefLabel or skos:altLabel to use. "
            f"The languages of its labels are: {', '.join(languages) or 'none'}.",
            path=path,
        )
    return Thesaurus(sorted(concepts, key=lambda concept: (concept.terms, str(concept.node))), graph)


def _language(label: Any) -> str:
    return (getattr(label, "language", None) or "").lower()


def _wanted_languages(present: list[str], asked: str | None, path: Path) -> set[str]:
    """en-GB takes the labels in en too, but not those in en-US. en takes both, as SKOS's language ranges do."""
    tag = (asked or "").lower()
    narrower = [other for other in present if not tag or other == tag or other.startswith(f"{tag}-")]
    if not tag and len({other.partition("-")[0] for other in present}) > 1:
        raise InputError(
            f"{path} has labels in {', '.join(present)}. Name the model's with {option('label_language')}.", path=path
        )
    subtags = tag.split("-")
    return {"-".join(subtags[:count]) for count in range(len(subtags) + 1)}.union(narrower)


def as_skos(thesaurus: Thesaurus, proposed: Sequence[Sequence[tuple[str, float, str]]], format: str) -> str:
    """All that was read, and each concept's proposals as alternative labels, with a note that says so."""
    rdflib = require("rdflib", "skos")
    graph, skos = rdflib.Graph(), rdflib.SKOS
    if thesaurus.graph is not None:
        graph += thesaurus.graph
        for prefix, namespace in thesaurus.graph.namespaces():
            graph.bind(prefix, namespace)
    for number, (concept, terms) in enumerate(zip(thesaurus.concepts, proposed), 1):
        node = concept.node
        if node is None:
            node = rdflib.URIRef(f"{_OWN_CONCEPTS}{number}")
            graph.add((node, rdflib.RDF.type, skos.Concept))
            preferred, *alternatives = concept.terms
            graph.add((node, skos.prefLabel, rdflib.Literal(preferred)))
            for term in alternatives:
                graph.add((node, skos.altLabel, rdflib.Literal(term)))
        for term, score, kind in terms:
            graph.add((node, skos.altLabel, rdflib.Literal(term, lang=concept.language)))
            note = f"Proposed by popvec: {term} (score {score:.3f}, kind: {kind})"
            graph.add((node, skos.editorialNote, rdflib.Literal(note)))
    if format == "xml":
        _check_fits_xml(graph.objects())
    return graph.serialize(format=format)


def _check_fits_xml(values: Iterable[Any]) -> None:
    for value in values:
        if _NOT_IN_XML.search(value):
            raise InputError(
                f"{str(value)[:60]!r} holds a control character, which XML cannot hold even as an escape. "
                "Write Turtle (.ttl) instead."
            )


def as_solr(rules: Iterable[tuple[Sequence[str], Sequence[str]]]) -> str:
    """Each rule maps some terms to themselves and to others. It goes one way, so that no chain of words forms."""

    def listed(terms: Iterable[str]) -> str:
        return ", ".join(re.sub(r"[\\,#]|=(?=>)", r"\\\g<0>", " ".join(term.split())) for term in terms)

    lines, refused = [], []
    for all_terms, all_others in rules:
        terms, others = ([term for term in side if _survives_analysis(term)] for side in (all_terms, all_others))
        if all_others:
            refused += [term for term in (*all_terms, *all_others) if term not in terms + others]
        if terms and others:
            lines.append(f"{listed(terms)} => {listed([*terms, *others])}\n")
    if refused:
        listing = some_of(list(dict.fromkeys(refused)), 10)
        warn(f"Left out of the rules, since Lucene refuses a term with no letter or with a stop word: {listing}.")
    return "".join(lines)


def _survives_analysis(term: str) -> bool:
    tokens = re.findall(r"\w+(?:['’]\w+)*", term.lower())
    has_word = any(map(str.isalpha, term)) or any(map(str.isdecimal, term))
    return has_word and _LUCENE_STOP_WORDS.isdisjoint(re.sub("['’]s$", "", token) for token in tokens)
