"""What `synonyms` finds, and the files that it can become."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from popvec.options import checks
from popvec.options.paths import PathLike
from popvec.options.wording import counted, option
from popvec.results.findings import Findings, Presentation
from popvec.results.plots import BLUE, ORANGE, listing
from popvec.results.tables import PAGE_EXTENSIONS, WRITERS
from popvec.runtime.atomic import check_same_kind, write_text
from popvec.runtime.inputs import tracking_inputs
from popvec.studies.synonyms.kinds import CONTRAST
from popvec.studies.synonyms.thesaurus import RDF_FORMATS, Thesaurus, as_skos, as_solr

FORMATS = ("csv", "solr", "elasticsearch", "skos")
_BY_EXTENSION = (
    dict.fromkeys([*WRITERS, *PAGE_EXTENSIONS], "csv") | dict.fromkeys(RDF_FORMATS, "skos") | {".txt": "solr"}
)

_FEW_WORDS = 15


def plot_synonyms(figure: Any, found: Any) -> None:
    """A bar for each pair, or a curve for the whole vocabulary."""
    if "curve" not in found.summary or found.summary["words"] <= _FEW_WORDS:
        rows = found
        axes = listing(figure, [f"{row.word} → {row.synonym}" for row in rows], "Related terms", "cosine")
        axes.barh(range(len(rows)), [row.score for row in rows], color=BLUE)
        return
    figure.set_size_inches(6, 3.6)
    axes, threshold = figure.subplots(), found.summary["threshold"]
    cosines, per_word = zip(*found.summary["curve"])
    axes.semilogy(cosines, per_word, "-o", color=BLUE, markersize=4)
    axes.set_yticks(per_word, [f"{count:g}" for count in per_word])
    axes.minorticks_off()
    axes.axvline(threshold, color=ORANGE)
    axes.set(xlabel="threshold on the cosine", ylabel="related words for each word, on average")
    axes.set_title(f"{len(found):,} pairs pass the threshold, {threshold:.3f}", loc="left")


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
        contrasts: bool,
        **summary: Any,
    ) -> None:
        by_concept = zip(thesaurus.concepts, proposed)
        rows = (
            Synonym(concept.name, term, score, kind=kind)
            for concept, terms in by_concept
            for term, score, kind in terms
        )
        super().__init__(rows, Presentation(Synonym, plot_synonyms, decided=("word", "synonym", "kind")), **summary)
        self.summary["headline"] = _headline(len(self), summary)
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

    def text(self, format: str = "solr", rdf_format: str = "turtle") -> str:
        """The contents of a file in the format "solr" or "skos"."""
        pairs = {(row.word, row.synonym) for row in self}  # these may be a part of what was found
        proposed = [
            [proposal for proposal in proposals if (concept.name, proposal.term) in pairs]
            for concept, proposals in zip(self._thesaurus.concepts, self._proposed)
        ]
        if format == "skos":
            return as_skos(self._thesaurus, proposed, rdf_format)
        return as_solr(
            (concept.terms, [term for term, _, kind in proposals if self._searches_contrasts or kind != CONTRAST])
            for concept, proposals in zip(self._thesaurus.concepts, proposed)
        )


def _headline(pairs: int, summary: dict[str, Any]) -> str:
    threshold, hidden = summary["threshold"], summary.get("hidden")
    headline = counted(pairs, "pair") + ("." if threshold is None else f" at a cosine of {threshold:.3f} or more.")
    if hidden:
        headline += (
            f" Of {counted(hidden['terms'], 'known term')}, hidden one at a time, {hidden['recall']:.0%} came back "
            f"in the top {hidden['n']}; the mean reciprocal rank is {hidden['mean_reciprocal_rank']:.2f}."
        )
    return headline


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
