"""Related words for a search engine, and new terms for a thesaurus."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Unpack

import numpy as np

from popvec.corpus.passages import Passages
from popvec.corpus.reading import read_for_model
from popvec.model.api import as_model
from popvec.model.model import Model
from popvec.model.workspaces import open_workspace
from popvec.options import checks
from popvec.options.errors import InputError, SettingsError
from popvec.options.notices import log, warn
from popvec.options.option import NAME, SWITCH, Purpose, real
from popvec.options.option_types import CorpusOptions
from popvec.options.paths import PathLike, Source
from popvec.options.wording import counted, option, some_of
from popvec.runtime.arrays import Array, normalised
from popvec.space.lists import known_words
from popvec.space.neighbours import MOST_PER_WORD, PER_WORD, VOCABULARY, Related
from popvec.space.vocabulary import Vocabulary
from popvec.studies.declaration import (
    COUNT,
    FILE,
    MODEL,
    TEXT,
    AskedWords,
    Parameter,
    study,
)
from popvec.studies.methods import methods_of_model
from popvec.studies.synonyms import review
from popvec.studies.synonyms.kinds import CONTRAST, RELATED, SYNONYM, VARIANT, is_searchable, kinds_of, stop_words_of
from popvec.studies.synonyms.rows import Proposal, Synonyms
from popvec.studies.synonyms.thesaurus import Concept, Terms, Thesaurus, read_thesaurus
from popvec.text.tokens.normalise import JOINED_BY
from popvec.text.word_lists import WordSource

_CURVE = (0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4, 12.8)  # related words for each word, in the plot
_PROPOSALS = 5
_MOST_PAIRS = 5_000_000
_KINDS = " Pairs were labelled as variants by their spelling, and as contrasts if they often occur together."
_REFERENCES = ["Rekabsaz, Lupu and Hanbury (2017), Exploration of a Threshold for Similarity, ECIR"]

Term = tuple[int, ...]  # the rows of its words


class _Found(NamedTuple):
    """For each concept: the rows of its terms of one word, and the rows proposed for it, with their cosines."""

    thesaurus: Thesaurus
    own_rows: list[list[int]]
    rows: list[Array]
    scores: list[Array]
    methods: dict[str, Any]
    summary: dict[str, Any]


@study(Purpose.USE)
def synonyms(
    model: Annotated[
        Model | PathLike,
        Parameter(MODEL, "Model", "A model, a file of vectors, or an edited review sheet (.csv, .xlsx).", "MODEL"),
    ],
    words: AskedWords = None,
    *,
    terms: Annotated[
        Terms | None, Parameter(FILE, "Terms", "Propose new terms for these concepts: a term list, or SKOS.")
    ] = None,
    threshold: Annotated[
        float | None, Parameter(real(-1, 1), "Threshold", "The least cosine. Default: from the words for each word.")
    ] = None,
    per_word: Annotated[
        float, Parameter(real(1e-9, MOST_PER_WORD), "For each word", "Related words that a word has on average.")
    ] = PER_WORD,
    n: Annotated[
        int | None, Parameter(COUNT, "At most", "The most for each word. Default: all, or 5 for a concept.")
    ] = None,
    vocabulary: Annotated[int, Parameter(COUNT, "Vocabulary", "Use so many of the commonest words.")] = VOCABULARY,
    label_language: Annotated[str | None, Parameter(NAME, "Language", "Use SKOS labels in this language.")] = None,
    contrasts: Annotated[
        bool, Parameter(SWITCH, "Contrasts", "Write contrasts to a search engine's file too.")
    ] = False,
    corpus: Annotated[
        Source | None, Parameter(TEXT, "Text", "Add a passage for each word, which makes a review sheet.")
    ] = None,
    **options: Unpack[CorpusOptions],
) -> Synonyms:
    """List related words, for Solr or Elasticsearch; or propose new terms for a thesaurus.

    Without words, it asks about all the common ones. With terms, `summary["hidden"]` says how often a known term is
    found again when it is hidden.
    """
    if not isinstance(model, Model) and Path(model).suffix.lower() in review.EXTENSIONS:
        return review.read_review(Path(model), contrasts)
    model = as_model(model, options.get("encoding_errors"))
    if words is not None and terms is not None:
        raise SettingsError(f"Give words or {option('terms')}, not both.", option="terms")
    related = Related(model.embeddings.plain, vocabulary)
    if related.size < len(model):
        log.info(f"Using the {related.size:,} commonest of {len(model):,} words. {option('vocabulary')} changes that.")
    if model.settings.stem or model.settings.layer == "lemma-pos":
        warn("This model's words are stems or tagged lemmas. A search engine must cut its text the same way.")
    if terms is not None:
        found = _new_terms(model, related, read_thesaurus(terms, label_language), threshold, n or _PROPOSALS)
    else:
        found = _related_words(model, related, words, threshold, per_word, n)
    synonyms = Synonyms(found.thesaurus, _labelled(model, found), contrasts, methods=found.methods, **found.summary)
    if corpus is not None:
        _add_passages(synonyms, model, corpus, options)
    return synonyms


def _labelled(model: Model, found: _Found) -> list[list[Proposal]]:
    """A proposal for a concept is a contrast if it is one to any of its words, and else a variant if it is that."""
    pairs = [(own, row) for owns, rows in zip(found.own_rows, found.rows) for row in rows.tolist() for own in owns]
    kinds = iter(kinds_of(model, *np.array(pairs, np.int64).reshape(-1, 2).T))
    proposed: list[list[Proposal]] = []
    for owns, rows, scores in zip(found.own_rows, found.rows, found.scores):
        proposed.append([])
        for row, score in zip(rows.tolist(), scores.tolist()):
            of_pairs = list(itertools.islice(kinds, len(owns)))
            kind = next((kind for kind in (CONTRAST, VARIANT, RELATED) if kind in of_pairs), SYNONYM)
            proposed[-1].append(Proposal(_as_written(model.vocabulary, row), score, kind))
    return proposed


def _add_passages(found: Synonyms, model: Model, corpus: Source, options: Mapping[str, Any]) -> None:
    with open_workspace(options) as workspace:
        collection = read_for_model(corpus, options, model.embeddings.corpus_settings, workspace)
        first_places = np.full(collection.words.size + 1, -1)
        for stretch in collection.stretches()[::-1]:
            words, places = np.unique(collection.tokens(stretch.start, stretch.stop), return_index=True)
            first_places[words] = stretch.start + places
        numbers = {word: collection.vocabulary.row(word) for row in found for word in (row.word, row.synonym)}
        used = sorted((int(first_places[number]), word) for word, number in numbers.items() if number is not None)
        passages = Passages(collection)
        texts = {word: passages.at(place).text for place, word in used if place >= 0}
    found[:] = [row._replace(word_passage=texts.get(row.word), synonym_passage=texts.get(row.synonym)) for row in found]


def _searchable(model: Model, related: Related) -> Array:
    stop_words = stop_words_of(model)
    return np.array([is_searchable(_as_written(model.vocabulary, row), stop_words) for row in range(related.size)])


def _related_words(
    model: Model, related: Related, words: WordSource | None, threshold: float | None, per_word: float, n: int | None
) -> _Found:
    vocabulary = model.vocabulary
    may_stand = _searchable(model, related)
    rows = np.flatnonzero(may_stand)
    if words is not None:
        rows = known_words(vocabulary, words, "the words").rows
    calibrated, *curve = related.thresholds(np.array([per_word, *_CURVE])).tolist()
    if threshold is None:
        threshold = calibrated

    concepts, own_rows, proposed, scores, without_any = [], [], [], [], []
    pairs = 0
    for row, others, cosines in related.above(rows, threshold):
        if words is None or (row < related.size and may_stand[row]):
            others, cosines = others[may_stand[others]], cosines[may_stand[others]]
        pairs += len(others[:n])
        if pairs > _MOST_PAIRS:
            raise checks.refusal(
                "threshold", f"{threshold} lets over {_MOST_PAIRS:,} pairs pass. Raise it, or give {option('n')}."
            )
        name = _as_written(vocabulary, row)
        if len(others):
            concepts.append(Concept(name, [name]))
            own_rows.append([row])
            proposed.append(others[:n])
            scores.append(cosines[:n])
        else:
            without_any.append(name)
    if words is not None and without_any:
        warn(
            f"Nothing reaches {threshold:.3f} for {some_of(sorted(without_any), 10)}. Try a lower "
            f"{option('threshold')}."
        )

    procedure = f"Words among the {related.size:,} commonest are related if their cosine is at least {threshold:.3f}."
    procedure += _KINDS
    summary = {"threshold": threshold, "curve": list(zip(curve, _CURVE)), "words": len(rows)}
    return _Found(
        Thesaurus(concepts), own_rows, proposed, scores, methods_of_model(model, procedure, _REFERENCES), summary
    )


def _new_terms(model: Model, related: Related, thesaurus: Thesaurus, threshold: float | None, n: int) -> _Found:
    own_rows, proposed, cosines, missing, ranks = [], [], [], [], []
    may_stand = _searchable(model, related)
    for concept in thesaurus.concepts:
        rows_by_term = {term: _rows_of_term(model.vocabulary, term) for term in concept.terms}
        missing += [term for term, rows in rows_by_term.items() if not rows]
        known = list(dict.fromkeys(filter(None, rows_by_term.values())))
        scores = np.where(may_stand, _nearness(related, known), -np.inf) if known else np.empty(0)
        best = np.argsort(-scores, kind="stable")[:n]
        best = best[scores[best] >= (-1 if threshold is None else threshold)]
        own_rows.append([term[0] for term in known if len(term) == 1])
        proposed.append(best)
        cosines.append(scores[best])
        ranks += _ranks_when_hidden(related, known)
    if len(missing) == sum(len(concept.terms) for concept in thesaurus.concepts):
        raise InputError(f"The model has none of these terms: {some_of(missing, 10)}. Check the list and its language.")
    if missing:
        warn(f"The model lacks {counted(len(missing), 'term')}: {some_of(missing, 30)}.")

    hidden: dict[str, Any] | None = None
    if ranks:
        recall, reciprocal_rank = np.mean(np.array(ranks) <= n), np.mean(1 / np.array(ranks))
        hidden = {"terms": len(ranks), "n": n, "recall": float(recall), "mean_reciprocal_rank": float(reciprocal_rank)}
    procedure = f"For each concept, the {n} words nearest by cosine to the mean of its terms were proposed."
    summary = {"threshold": threshold, "missing": missing, "hidden": hidden}
    return _Found(thesaurus, own_rows, proposed, cosines, methods_of_model(model, procedure + _KINDS), summary)


def _nearness(related: Related, terms: Sequence[Term]) -> Array:
    """Each common word's cosine to the mean of these terms. Their own words are no proposals, and get -inf."""
    if not terms:
        return np.empty(0)
    space = related.space
    by_term = [normalised(np.array([space.vector(row) for row in term], np.float64)).sum(axis=0) for term in terms]
    scores = space.scores(normalised(np.array(by_term)).sum(axis=0), "cosine", related.size)
    scores[[row for row in itertools.chain(*terms) if row < related.size]] = -np.inf
    return scores


def _ranks_when_hidden(related: Related, terms: Sequence[Term]) -> list[int]:
    """For each term of one common word: its rank among the proposals that the concept's other terms give."""
    ranks = []
    for hidden in terms:
        others = [term for term in terms if term != hidden]
        if others and len(hidden) == 1 and hidden[0] < related.size:
            scores = _nearness(related, others)
            if np.isfinite(scores[hidden[0]]):
                ranks.append(int(np.sum(scores >= scores[hidden[0]])))
    return ranks


def _rows_of_term(vocabulary: Vocabulary, term: str) -> Term:
    """The term's own row, or else its words' if the vocabulary has them all."""
    whole = vocabulary.row(term)
    if whole is not None:
        return (whole,)
    words = [word for word in term.replace("-", " ").split() if not vocabulary.is_stop_word(word)]
    if not all(word in vocabulary for word in words):
        return ()
    return tuple(map(vocabulary.required_row, words))


def _as_written(vocabulary: Vocabulary, row: int) -> str:
    if vocabulary.settings.phrases:
        return vocabulary.words[row].replace(JOINED_BY, " ")
    return vocabulary.words[row]
