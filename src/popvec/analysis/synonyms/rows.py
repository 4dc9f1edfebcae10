"""What `synonyms` finds, and the files that it can become."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from popvec.analysis.synonyms.kinds import CONTRAST
from popvec.analysis.synonyms.plot import plot_synonyms
from popvec.analysis.synonyms.sheet import SHEET_EXTENSIONS, as_review_sheet
from popvec.analysis.synonyms.thesaurus import RDF_FORMATS, Thesaurus, as_skos, as_solr
from popvec.base import checks
from popvec.base.atomic import check_same_kind, write_text
from popvec.base.inputs import tracking_inputs
from popvec.base.paths import PathLike
from popvec.base.wording import option
from popvec.results.findings import Findings
from popvec.results.methods import Methods
from popvec.results.tables import WRITERS, Table

FORMATS = ("csv", "solr", "elasticsearch", "skos")
_BY_EXTENSION = dict.fromkeys(WRITERS, "csv") | dict.fromkeys(RDF_FORMATS, "skos") | {".txt": "solr"}


class Proposal(NamedTuple):
    """A term, its cosine and its kind."""

    term: str
    score: float
    kind: str


class Synonym(NamedTuple):
    """`word` is a word of the model, or a concept's name. `kind` is "variant", "synonym", "contrast" or "related".

    Given a corpus, each of the two words has a passage that uses it.
    """

    word: str
    synonym: str
    score: float
    kind: str
    word_passage: str | None = None
    synonym_passage: str | None = None


class Synonyms(Findings[Synonym]):
    """Findings that can also be written as a thesaurus, or for a search engine and then without the contrasts."""

    def __init__(
        self,
        thesaurus: Thesaurus,
        proposed: Sequence[list[Proposal]],
        methods: Methods | None,
        contrasts: bool,
        **summary: Any,
    ) -> None:
        by_concept = zip(thesaurus.concepts, proposed)
        rows = (
            Synonym(concept.name, term, score, kind=kind)
            for concept, terms in by_concept
            for term, score, kind in terms
        )
        super().__init__(rows, Synonym, plot_synonyms, methods, **summary)
        self._thesaurus = thesaurus
        self._proposed = proposed
        self._searches_contrasts = contrasts

    def save(self, path: PathLike, format: str | None = None) -> None:
        """Write a table, a synonym file for Solr and Elasticsearch (.txt), or SKOS (.ttl, .rdf, .nt)."""
        path = Path(path)
        format = output_format(path, format)
        if format == "csv":
            super().save(path)
            return
        with tracking_inputs(self.read_from):
            if path.suffix.lower() not in RDF_FORMATS:
                check_same_kind(path, rb"(#.*\n|\s*\n)*(.*=>|@prefix)", "a file of synonyms")
            write_text(path, self.text(format, RDF_FORMATS.get(path.suffix.lower(), "turtle")))

    def _save_table(self, path: Path, table: Table) -> None:
        if path.suffix.lower() in SHEET_EXTENSIONS:
            with tracking_inputs(self.read_from):
                table = as_review_sheet(table, path)
        super()._save_table(path, table)

    def text(self, format: str = "solr", rdf_format: str = "turtle") -> str:
        """The contents of a file in the format "solr" or "skos"."""
        if format == "skos":
            return as_skos(self._thesaurus, self._proposed, rdf_format)
        return as_solr(
            (concept.terms, [term for term, _, kind in proposals if self._searches_contrasts or kind != CONTRAST])
            for concept, proposals in zip(self._thesaurus.concepts, self._proposed)
        )


def output_format(path: Path | None, format: str | None) -> str:
    """One of "csv", which stands for any table, "solr" and "skos"."""
    if format is not None:
        return checks.one_of("format", format, FORMATS).replace("elasticsearch", "solr")
    if path is None:
        return "csv"
    if path.suffix.lower() not in _BY_EXTENSION:
        raise checks.refusal(
            "output", f"must end with .csv, .txt (Solr) or .ttl (SKOS), unless you name a {option('format')}."
        )
    return _BY_EXTENSION[path.suffix.lower()]
