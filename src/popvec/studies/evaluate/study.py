"""Scores on gold sets, with bootstrap intervals and paired tests."""

import functools
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np

from popvec.model.api import as_model
from popvec.model.model import Model
from popvec.options.notices import warn
from popvec.options.option import ENCODING, Purpose
from popvec.options.paths import PathLike
from popvec.options.wording import counted, some_of
from popvec.results.findings import Findings, Presentation
from popvec.results.plots import BLUE, dots, listing
from popvec.runtime.arrays import Array, spans
from popvec.space import analogies
from popvec.space.embeddings import Embeddings
from popvec.space.space import DISTANCES
from popvec.space.vocabulary import NO_ROW, Vocabulary
from popvec.stats.correlation import spearman_in_samples
from popvec.stats.resampling import bootstrap, paired_bootstrap_p, percentile_interval
from popvec.studies.declaration import (
    FILE,
    MODEL,
    Measure,
    Parameter,
    Plain,
    WordErrors,
    study,
)
from popvec.studies.evaluate.gold import GOLD_SETS, Gold, gold_path, read_gold
from popvec.studies.methods import methods_of

ANALOGY_WORDS = 30_000  # the customary limit, on questions and on answers
_RESAMPLES = 1000
_GOLD = FILE._replace(typed_as=list[str])
_TAG = re.compile(r"(?<=.)-[nvja]$", re.IGNORECASE)  # part of speech, as MEN writes it


class Evaluation(NamedTuple):
    """Spearman's rho on rated pairs, or accuracy on analogies, with a 95% interval. None where it is undefined.

    Analogies are scored by 3CosAdd, as published figures are, and `default_score` is that of `analogy`'s own rule.
    When models are compared, `difference` is from the first, and `p` is its two-sided paired test.
    """

    name: str
    score: float | None
    covered: int
    total: int
    low: float | None
    high: float | None
    kind: str
    missing: list[str]  # words that this model lacks
    model: str | None = None
    difference: float | None = None
    p: float | None = None
    default_score: float | None = None


class GoldRows(NamedTuple):
    """A model's row for each word of each item, or NO_ROW; and the words that have none."""

    rows: Array
    missing: list[str]


@study(Purpose.CHECK)
def evaluate(
    models: Annotated[
        Model | PathLike | Mapping[str, Model | PathLike] | Iterable[Model | PathLike],
        Parameter(MODEL, "Model", "A model, or a word2vec, GloVe or fastText file.", "MODEL"),
    ],
    gold: Annotated[
        PathLike | Iterable[PathLike],
        Parameter(_GOLD, "Gold sets", f"Files of rated pairs or analogies, or: {', '.join(GOLD_SETS)}.", "GOLD..."),
    ],
    *,
    measure: Measure = None,
    plain: Plain = False,
    score_column: Annotated[
        str | int | None,
        Parameter(FILE._replace(typed_as=str, metavar="NAME"), "Column", "The ratings' column, by name or number."),
    ] = None,
    encoding: Annotated[str, Parameter(ENCODING, "Encoding", "The encoding of the gold files.")] = "utf-8",
    encoding_errors: WordErrors = "strict",
) -> Findings[Evaluation]:
    """Score a model on rated pairs (Spearman) and analogies (accuracy), with 95% intervals.

    Several models are compared on the items that all of them cover.
    """
    named: dict[str | None, Embeddings]
    if isinstance(models, Model | str | os.PathLike):
        named = {None: as_model(models, encoding_errors).embeddings}
    elif isinstance(models, Mapping):
        named = {name: as_model(model, encoding_errors).embeddings for name, model in models.items()}
    else:
        named = {
            f"model {number}": as_model(model, encoding_errors).embeddings for number, model in enumerate(models, 1)
        }
    if isinstance(gold, str | os.PathLike):
        gold = [gold]
    sets = [
        (Path(name).name, read_gold(gold_path(name), None if score_column is None else str(score_column), encoding))
        for name in gold
    ]
    rows = [result for name, one in sets for result in _on_one_set(named, name, one, measure, plain)]
    columns = ["name", "score", "low", "high", "covered", "total", "default_score"]
    if len(named) > 1:
        columns = ["name", "model", *columns[1:], "difference", "p"]
    procedure = (
        f"Rated pairs were scored by Spearman's correlation, and analogies by 3CosAdd among the {ANALOGY_WORDS:,} "
        f"commonest words, on the items that were covered. 95% intervals come from {_RESAMPLES:,} bootstrap samples."
    )
    return Findings(rows, Presentation(Evaluation, _plot, columns), methods=methods_of([procedure], []))


def _plot(figure: Any, found: Any) -> None:
    rows, are_several = found, len({row.model for row in found}) > 1
    names = [f"{row.name}: {row.model}" if are_several else row.name for row in rows]
    dots(listing(figure, names, "Scores, with 95% intervals", "correlation or accuracy"), rows, [BLUE] * len(rows))


def _on_one_set(
    models: dict[str | None, Embeddings], name: str, gold: Gold, measure: str | None, plain: bool
) -> list[Evaluation]:
    found = [gold_rows(model.vocabulary, gold) for model in models.values()]
    is_covered = np.all([(rows != NO_ROW).all(axis=1) for rows, _ in found], axis=0)
    covered = int(is_covered.sum())
    statistics: list[Callable[[Array], Array]] = []
    by_default: list[float | None] = [None] * len(models)
    for number, (model, (rows, _)) in enumerate(zip(models.values(), found)):
        if gold.ratings is None:
            by_adding, by_rule = _solved(model, rows[is_covered], plain)
            statistics.append(functools.partial(_accuracy, by_adding))
            by_default[number] = float(by_rule.mean()) if covered else None
        else:
            likeness = _likeness(model, rows[is_covered], measure, plain)
            statistics.append(functools.partial(spearman_in_samples, likeness, np.array(gold.ratings)[is_covered]))
    all_draws = bootstrap(statistics, covered, _RESAMPLES)

    results: list[Evaluation] = []
    for label, (_, missing), draws, default_score in zip(models, found, all_draws, by_default):
        result = Evaluation(
            name, None, covered, len(is_covered), None, None, gold.kind, missing, label, default_score=default_score
        )
        if np.isnan(draws[0]):
            warn(
                f"{name} has no score: too little varies in the {counted(covered, 'item')} covered. "
                f"Missing words: {some_of(missing, 10) or 'none'}."
            )
        else:
            low, high = percentile_interval(draws)
            result = result._replace(score=float(draws[0]), low=low, high=high)
        differences = draws - all_draws[0]
        if results and not np.isnan(differences[0]):
            result = result._replace(difference=float(differences[0]), p=paired_bootstrap_p(differences))
        results.append(result)
    return results


def gold_rows(vocabulary: Vocabulary, gold: Gold) -> GoldRows:
    """A word loses its tag of a part of speech, unless the model's words have such tags."""
    limit = ANALOGY_WORDS if gold.ratings is None else len(vocabulary)
    rows = {}
    for word in dict.fromkeys(word for item in gold.items for word in item):
        row = vocabulary.row(word)
        if row is None and vocabulary.settings.layer != "lemma-pos":
            row = vocabulary.row(_TAG.sub("", word))
        if row is not None and row < limit:
            rows[word] = row
        else:
            rows[word] = NO_ROW
    missing = [word for word, row in rows.items() if row == NO_ROW]
    return GoldRows(np.array([[rows[word] for word in item] for item in gold.items]), missing)


def _likeness(model: Embeddings, pairs: Array, measure: str | None, plain: bool) -> Array:
    space, measure = model.space(plain), model.measure(measure)
    scores = np.empty(len(pairs))
    for span in spans(len(pairs), 256):
        scores[span] = space.paired(space.rows[pairs[span, 0]], space.rows[pairs[span, 1]], measure)
    if measure in DISTANCES:
        return -scores
    return scores


def _solved(model: Embeddings, questions: Array, plain: bool) -> Array:
    """Whether 3CosAdd answers each, and whether the default rule does. Each word's cosines are found once."""
    answers, words = np.arange(min(len(model.vocabulary), ANALOGY_WORDS)), model.vocabulary.words
    solved, rarity = np.zeros((2, len(questions))), analogies.rarities(model)
    for span in spans(len(questions), 4096):
        asked, places = np.unique(questions[span, :3], return_inverse=True)
        cosines = model.space(plain).cosines(asked, answers)
        towards_plain = model.plain.cosines(asked, answers) - cosines
        for number, own in enumerate(places.reshape(-1, 3), span.start):
            (to_a, to_b, to_c), (*question, answer) = (similarities := cosines[own]), questions[number].tolist()
            share = analogies.plain_share(words[question[0]], words[question[1]])
            by_rule = analogies.analogy_scores(similarities + share * towards_plain[own], rarity, question)
            for way, scores in enumerate((to_b - to_a + to_c, by_rule)):
                scores[question] = -np.inf
                solved[way, number] = scores.argmax() == answer
    return solved


def _accuracy(solved: Array, samples: Array) -> Array:
    return solved[samples].mean(axis=1)
