"""Concepts and their terms, in term lists, SKOS thesauri and Solr's synonym files."""

import csv
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from popvec.base.errors import InputError, require
from popvec.base.paths import PathLike
from popvec.text.word_lists import listed_lines

RDF_FORMATS = {
    ".ttl": "turtle",
    ".rdf": "xml",
    ".xml": "xml",
    ".owl": "xml",
    ".skos": "xml",
    ".nt": "nt",
    ".n3": "turtle",
}
_OWN_CONCEPTS = "urn:popvec:concept:"

Terms = PathLike | Mapping[str, Sequence[str]] | Iterable[str | Sequence[str]]


class Concept(NamedTuple):
    name: str
    terms: list[str]
    node: Any = None  # in the graph
    language: str | None = None


class Thesaurus(NamedTuple):
    concepts: list[Concept]
    graph: Any = None


def read_thesaurus(source: Terms, language: str | None) -> Thesaurus:
    """A term list has a concept on each line, with commas, semicolons or tabs between its terms."""
    if isinstance(source, Mapping):
        return Thesaurus([Concept(name, list(dict.fromkeys([name, *terms]))) for name, terms in source.items()])
    if not isinstance(source, str | os.PathLike):
        groups = [[terms] if isinstance(terms, str) else list(terms) for terms in source]
    elif Path(source).suffix.lower() in RDF_FORMATS:
        return _read_skos(Path(source), language)
    else:
        groups = [_terms_in(line) for line in listed_lines(source)]
    return Thesaurus([Concept(terms[0], terms) for terms in groups if terms])


def _terms_in(line: str) -> list[str]:
    cells = next(csv.reader([re.sub(r"[;\t|]|=>", ",", line)], skipinitialspace=True, escapechar="\\"))
    return list(dict.fromkeys(filter(None, (" ".join(cell.split()) for cell in cells))))


def _read_skos(path: Path, language: str | None) -> Thesaurus:
    rdflib = require("rdflib", "skos")
    format, skos = RDF_FORMATS[path.suffix.lower()], rdflib.SKOS
    data = path.read_bytes()
    try:
        graph = rdflib.Graph().parse(data=data, format=format, publicID=path.absolute().as_uri())
    except Exception as error:  # each of rdflib's parsers has its own
        raise InputError(
            f"{path} is not valid RDF ({format}): {' '.join(str(error).split())[:300]}. Mend it."
        ) from error
    kinds = skos.prefLabel, skos.altLabel, skos.hiddenLabel
    nodes = {node for kind in kinds for node in graph.subjects(kind)}
    nodes -= {node for kind in (skos.ConceptScheme, skos.Collection) for node in graph.subjects(rdflib.RDF.type, kind)}
    labels = {node: [label for kind in kinds for label in sorted(graph.objects(node, kind), key=str)] for node in nodes}
    languages = sorted({_language(label) for own in labels.values() for label in own} - {""})
    if language is None and len(languages) > 1:
        raise InputError(f"{path} has labels in {', '.join(languages)}. Name the model's with --label-language.")
    wanted, concepts = ("", (language or "".join(languages)).lower().partition("-")[0]), []
    for node, own in labels.items():
        if own := [label for label in own if _language(label) in wanted]:
            terms = list(dict.fromkeys(map(str, own)))
            concepts.append(Concept(terms[0], terms, node, getattr(own[0], "language", None)))
    if not concepts:
        there = f" It has labels in {', '.join(languages)}." if languages else ""
        raise InputError(f"{path} has no concepts with a skos:prefLabel or skos:altLabel to use.{there}")
    return Thesaurus(sorted(concepts, key=lambda concept: (concept.terms, str(concept.node))), graph)


def _language(label: Any) -> str:
    return (getattr(label, "language", None) or "").lower().partition("-")[0]


def as_skos(thesaurus: Thesaurus, proposed: Sequence[Sequence[tuple[str, float]]], format: str) -> str:
    """All that was read, and each concept's proposals as alternative labels, with a note that says so."""
    rdflib = require("rdflib", "skos")
    graph, skos = rdflib.Graph(), rdflib.SKOS
    if thesaurus.graph is not None:
        graph += thesaurus.graph
        for prefix, namespace in thesaurus.graph.namespaces():
            graph.bind(prefix, namespace)
    for number, (concept, terms) in enumerate(zip(thesaurus.concepts, proposed), 1):
        if (node := concept.node) is None:
            graph.add((node := rdflib.URIRef(f"{_OWN_CONCEPTS}{number}"), rdflib.RDF.type, skos.Concept))
            for place, term in enumerate(concept.terms):
                graph.add((node, skos.altLabel if place else skos.prefLabel, rdflib.Literal(term)))
        for term, score in terms:
            graph.add((node, skos.altLabel, rdflib.Literal(term, lang=concept.language)))
            graph.add((node, skos.editorialNote, rdflib.Literal(f"Proposed by popvec: {term} (score {score:.3f})")))
    return graph.serialize(format=format)


def as_solr(rules: Iterable[tuple[Sequence[str], Sequence[str]]]) -> str:
    """Each rule maps some terms to themselves and to others. It goes one way, so that no chain of words forms."""

    def listed(terms: Iterable[str]) -> str:
        return ", ".join(re.sub(r"[\\,#]|=(?=>)", r"\\\g<0>", " ".join(term.split())) for term in terms)

    return "".join(f"{listed(own)} => {listed([*own, *others])}\n" for own, others in rules if others)
