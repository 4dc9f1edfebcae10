"""Related words for a search engine, and new terms for a thesaurus."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from popvec.analysis.synonyms.rows import Proposals, Synonyms
from popvec.analysis.synonyms.thesaurus import Concept, Terms, Thesaurus, read_thesaurus
from popvec.base import checks
from popvec.base.arrays import Array, normalised
from popvec.base.errors import InputError, SettingsError
from popvec.base.progress import counted, log, some_of
from popvec.base.wording import option
from popvec.model.model import Model
from popvec.results.findings import analysis
from popvec.results.methods import Methods
from popvec.space.lists import known_words
from popvec.space.related import MOST_PER_WORD, PER_WORD, VOCABULARY, Related
from popvec.space.vocabulary import Vocabulary
from popvec.text.tokens.normalise import JOINED_BY
from popvec.text.word_lists import WordSource

_CURVE = (0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4, 12.8)  # related words for each word, in the plot
_PROPOSALS = 5
_MOST_PAIRS = 5_000_000
_REFERENCES = ["Rekabsaz, Lupu and Hanbury (2017), Exploration of a Threshold for Similarity, ECIR"]

Term = tuple[int, ...]  # the rows of its words


@analysis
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
    if n is not None:
        checks.whole_number("n", n)
    if threshold is not None:
        checks.number("threshold", threshold, -1, 1)
    checks.number("per_word", per_word, 1e-9, MOST_PER_WORD)
    if words is not None and terms is not None:
        raise SettingsError(f"Give words or {option('terms')}, not both.", option="terms")
    related = Related(model.embeddings.plain, vocabulary)
    if related.size < len(model):
        log.info(f"Using the {related.size:,} commonest of {len(model):,} words. {option('vocabulary')} changes that.")
    if model.settings.stem or model.settings.layer == "lemma-pos":
        log.warning("This model's words are stems or tagged lemmas. A search engine must cut its text the same way.")
    if terms is not None:
        return _new_terms(model, related, read_thesaurus(terms, label_language), threshold, n or _PROPOSALS)
    return _related_words(model, related, words, threshold, per_word, n)


def _related_words(
    model: Model, related: Related, words: WordSource | None, threshold: float | None, per_word: float, n: int | None
) -> Synonyms:
    vocabulary = model.vocabulary
    rows = np.arange(related.size)
    if words is not None:
        rows = known_words(vocabulary, words, "the words").rows
    calibrated, *curve = related.thresholds(np.array([per_word, *_CURVE])).tolist()
    if threshold is None:
        threshold = calibrated

    concepts, proposed, without_any = [], [], []
    pairs = 0
    for row, others, cosines in related.above(rows, threshold):
        pairs += len(others[:n])
        if pairs > _MOST_PAIRS:
            raise checks.refusal(
                "threshold", f"{threshold} lets over {_MOST_PAIRS:,} pairs pass. Raise it, or give {option('n')}."
            )
        name = _as_written(vocabulary, row)
        if len(others):
            concepts.append(Concept(name, [name]))
            proposed.append(_proposals(vocabulary, others[:n], cosines[:n]))
        else:
            without_any.append(name)
    if words is not None and without_any:
        log.warning(
            f"Nothing reaches {threshold:.3f} for {some_of(sorted(without_any), 10)}. Try a lower "
            f"{option('threshold')}."
        )

    procedure = f"Words among the {related.size:,} commonest are related if their cosine is at least {threshold:.3f}."
    summary = {"threshold": threshold, "curve": list(zip(curve, _CURVE)), "words": len(rows)}
    return Synonyms(Thesaurus(concepts), proposed, Methods.of_model(model, procedure, _REFERENCES), **summary)


def _new_terms(model: Model, related: Related, thesaurus: Thesaurus, threshold: float | None, n: int) -> Synonyms:
    proposed, missing, ranks = [], [], []
    for concept in thesaurus.concepts:
        rows_by_term = {term: _rows_of_term(model.vocabulary, term) for term in concept.terms}
        missing += [term for term, rows in rows_by_term.items() if not rows]
        known = list(dict.fromkeys(filter(None, rows_by_term.values())))
        scores = _nearness(related, known)
        best = np.argsort(-scores, kind="stable")[:n]
        best = best[scores[best] >= (-1 if threshold is None else threshold)]
        proposed.append(_proposals(model.vocabulary, best, scores[best]))
        ranks += _ranks_when_hidden(related, known)
    if len(missing) == sum(len(concept.terms) for concept in thesaurus.concepts):
        raise InputError(f"The model has none of these terms: {some_of(missing, 10)}. Check the list and its language.")
    if missing:
        log.warning("The model lacks %s: %s.", counted(len(missing), "term"), some_of(missing, 30))

    hidden: dict[str, Any] | None = None
    if ranks:
        recall, reciprocal_rank = np.mean(np.array(ranks) <= n), np.mean(1 / np.array(ranks))
        hidden = {"terms": len(ranks), "n": n, "recall": float(recall), "mean_reciprocal_rank": float(reciprocal_rank)}
    procedure = f"For each concept, the {n} words nearest by cosine to the mean of its terms were proposed."
    methods = Methods.of_model(model, procedure, [])
    return Synonyms(thesaurus, proposed, methods, threshold=threshold, missing=missing, hidden=hidden)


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


def _proposals(vocabulary: Vocabulary, rows: Iterable[int], scores: Array) -> Proposals:
    return [(_as_written(vocabulary, row), score) for row, score in zip(rows, scores.tolist())]


def _as_written(vocabulary: Vocabulary, row: int) -> str:
    if vocabulary.settings.phrases:
        return vocabulary.words[row].replace(JOINED_BY, " ")
    return vocabulary.words[row]
