"""Related words for a search engine, and new terms for a thesaurus."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from popvec.analysis.findings import SEPARATORS, Findings, write_text
from popvec.analysis.lists import WordSource, known_words
from popvec.analysis.related import PER_WORD, VOCABULARY, Related
from popvec.analysis.thesaurus import RDF_FORMATS, Concept, Terms, Thesaurus, as_skos, as_solr, read_thesaurus
from popvec.base.arrays import Array
from popvec.base.errors import InputError, SettingsError
from popvec.base.paths import PathLike
from popvec.base.progress import counted, log, some_of
from popvec.derive.spelling import unit
from popvec.model import Model
from popvec.space.lexicon import check_how_many
from popvec.text.normalise import JOINED_BY

FORMATS = ("csv", "solr", "elasticsearch", "skos")
_CURVE = (0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4, 12.8)  # related words for each word, in the figure
_PROPOSALS = 5
_MOST_PAIRS = 5_000_000


class Synonym(NamedTuple):
    """`word` is a word of the model, or a concept's name."""

    word: str
    synonym: str
    score: float


class Synonyms(Findings[Synonym]):
    def __init__(self, thesaurus: Thesaurus, found: Sequence[list[tuple[str, float]]], **summary: Any) -> None:
        rows = (Synonym(concept.name, *item) for concept, own in zip(thesaurus.concepts, found) for item in own)
        super().__init__(rows, Synonym, "synonyms", **summary)
        self._thesaurus, self._found = thesaurus, found

    def save(self, path: PathLike, format: str | None = None) -> None:
        """Write CSV, a synonym file for Solr and Elasticsearch (.txt), or SKOS (.ttl, .rdf, .nt)."""
        path = Path(path)
        if (format := output_format(path, format)) == "csv":
            super().save(path)
        else:
            write_text(path, self.text(format, RDF_FORMATS.get(path.suffix.lower(), "turtle")))

    def text(self, format: str = "solr", rdf_format: str = "turtle") -> str:
        """The contents of a file in the format "solr" or "skos"."""
        if format == "skos":
            return as_skos(self._thesaurus, self._found, rdf_format)
        return as_solr((c.terms, [term for term, _ in own]) for c, own in zip(self._thesaurus.concepts, self._found))


def output_format(path: Path | None, format: str | None) -> str:
    if format is not None and format.lower() not in FORMATS:
        raise SettingsError(f"--format must be one of {', '.join(FORMATS)}; not {format!r}.")
    if format is not None:
        return format.lower().replace("elasticsearch", "solr")
    suffix = path.suffix.lower() if path else ".csv"
    if suffix not in (*SEPARATORS, *RDF_FORMATS, ".txt"):
        raise SettingsError("End -o with .csv, .txt (Solr) or .ttl (SKOS), or name a --format.")
    return "csv" if suffix in SEPARATORS else "skos" if suffix in RDF_FORMATS else "solr"


def synonyms(
    model: Model,
    words: WordSource | None = None,
    *,
    terms: Terms | None = None,
    threshold: float | None = None,
    per_word: float = PER_WORD,
    n: int | None = None,
    vocabulary: int = VOCABULARY,
    label_language: str | None = None,
) -> Synonyms:
    """The words related to `words`, or to each of the `vocabulary` commonest, and at most `n` for each.

    The `threshold` on their cosine is by default the one that gives a word `per_word` related words on average.
    With `terms` (a term list, a SKOS file, a dict or lists of terms), the rows are each concept's `n` best new
    terms, and `summary["hidden"]` says how often a known term is found again when it is hidden.
    """
    check_how_many(1 if n is None else n)
    if threshold is not None and not -1 <= threshold <= 1:
        raise SettingsError(f"--threshold is a cosine, from -1 to 1; not {threshold}.")
    if words is not None and terms is not None:
        raise SettingsError("Give words or --terms, not both.")
    related = Related(model, vocabulary)
    if related.size < len(model):
        log.info(
            "Using the %s commonest of %s words. --vocabulary changes that.", f"{related.size:,}", f"{len(model):,}"
        )
    if model.settings.stem or model.settings.layer == "lemma-pos":
        log.warning("This model's words are stems or tagged lemmas. A search engine must cut its text the same way.")
    if terms is not None:
        return _proposals(model, related, read_thesaurus(terms, label_language), threshold, n or _PROPOSALS)
    rows = np.arange(related.size) if words is None else known_words(model, words, "the words").rows
    calibrated, *curve = related.thresholds(np.array([per_word, *_CURVE])).tolist()
    threshold, concepts, found, pairs = calibrated if threshold is None else threshold, [], [], 0
    for row, others, cosines in related.above(rows, threshold):
        if (pairs := pairs + len(others[:n])) > _MOST_PAIRS:
            raise SettingsError(f"Over {_MOST_PAIRS:,} pairs pass --threshold {threshold}. Raise it, or give -n.")
        if len(others):
            concepts.append(Concept(name := _as_written(model, row), [name]))
            found.append(_named(model, others[:n], cosines[:n]))
    if words is not None and (alone := {_as_written(model, row) for row in rows.tolist()} - {c.name for c in concepts}):
        log.warning("Nothing reaches %.3f for %s. Try a lower --threshold.", threshold, some_of(sorted(alone), 10))
    return Synonyms(Thesaurus(concepts), found, threshold=threshold, curve=list(zip(curve, _CURVE)), words=len(rows))


def _as_written(model: Model, row: int) -> str:
    return model.words[row].replace(JOINED_BY, " ") if model.settings.phrases else model.words[row]


def _named(model: Model, rows: Iterable[int], scores: Array) -> list[tuple[str, float]]:
    return [(_as_written(model, row), score) for row, score in zip(rows, scores.tolist())]


def _term_rows(model: Model, term: str) -> list[int]:
    """The term's own row, or else its words' if the model has them all."""
    if (row := model._row(term)) is not None:
        return [row]
    stopped = model.settings.stop_words or ()
    rows = [model._row(word) for word in term.replace("-", " ").split() if word.lower() not in stopped]
    return [] if None in rows else [row for row in rows if row is not None]


def _proposals(model: Model, related: Related, thesaurus: Thesaurus, threshold: float | None, n: int) -> Synonyms:
    space = related.space

    def scores_for(terms: Sequence[list[int]]) -> Array:
        """Each word's cosine to the mean of these terms. Their own words are no proposals."""
        centre = sum(unit(sum((unit(space.vector(row)) for row in rows), np.zeros(()))) for rows in terms)
        scores = space.scores(np.asarray(centre), "cosine", related.size)
        scores[[row for row in itertools.chain(*terms) if row < related.size]] = -np.inf
        return scores

    found, unknown, ranks = [], [], []
    for concept in thesaurus.concepts:
        rows_of = {term: _term_rows(model, term) for term in concept.terms}
        unknown += [term for term, rows in rows_of.items() if not rows]
        known = [list(rows) for rows in dict.fromkeys(tuple(rows) for rows in rows_of.values() if rows)]
        scores = scores_for(known) if known else np.empty(0)
        best = np.argsort(-scores, kind="stable")[:n]
        best = best[scores[best] >= (-1 if threshold is None else threshold)]
        found.append(_named(model, best, scores[best]))
        for hidden in known if len(known) > 1 else ():
            if len(hidden) == 1 and hidden[0] < related.size:
                scores = scores_for([rows for rows in known if rows != hidden])
                ranks += [int(np.sum(scores >= scores[hidden[0]]))] if np.isfinite(scores[hidden[0]]) else []
    if len(unknown) == sum(len(concept.terms) for concept in thesaurus.concepts):
        raise InputError(f"The model has none of these terms: {some_of(unknown, 10)}. Check the list and its language.")
    if unknown:
        log.warning("The model lacks %s: %s.", counted(len(unknown), "term"), some_of(unknown, 30))
    places = np.array(ranks)
    hidden_terms = ranks and {
        "terms": len(ranks),
        "n": n,
        "recall": float(np.mean(places <= n)),
        "mean_reciprocal_rank": float(np.mean(1 / places)),
    }
    return Synonyms(thesaurus, found, threshold=threshold, missing=unknown, hidden=hidden_terms or None)
