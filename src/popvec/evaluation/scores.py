"""Scores on gold sets, with bootstrap intervals and paired tests."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from popvec.base.arrays import Array, spans
from popvec.base.progress import counted, log, some_of
from popvec.evaluation.named import gold_path
from popvec.space.lexicon import Lexicon
from popvec.space.space import DISTANCES

if TYPE_CHECKING:
    from popvec.evaluation.gold import Gold

ANALOGY_WORDS = 30_000  # the customary limit, on questions and on answers
_RESAMPLES = 1000
_TAG = re.compile(r"(?<=.)-[nvja]$", re.IGNORECASE)  # part of speech, as MEN writes it

GoldName = str | os.PathLike[str]


class Evaluation(NamedTuple):
    """Spearman's rho on rated pairs, or accuracy on analogies, with a 95% interval. None where it is undefined.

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


def evaluate(
    models: Lexicon | Mapping[str, Lexicon] | Iterable[Lexicon],
    gold: GoldName | Iterable[GoldName],
    *,
    measure: str | None = None,
    plain: bool = False,
    score_column: str | None = None,
    encoding: str = "utf-8",
) -> list[Evaluation]:
    """Score a model, or several on the items that all of them cover, on gold files or named gold sets."""
    from popvec.evaluation.gold import read_gold

    labelled: Iterable[tuple[str | None, Lexicon]]
    if isinstance(models, Lexicon):
        labelled = [(None, models)]
    else:
        labelled = (
            models.items() if isinstance(models, Mapping) else ((f"model {n}", m) for n, m in enumerate(models, 1))
        )
    named = dict(labelled)
    names = [gold] if isinstance(gold, str | os.PathLike) else list(gold)
    sets = [(Path(name).name, read_gold(gold_path(name), score_column, encoding)) for name in names]
    return [result for name, one in sets for result in _on_one_set(named, name, one, measure, plain)]


def _on_one_set(
    models: dict[str | None, Lexicon], name: str, gold: "Gold", measure: str | None, plain: bool
) -> list[Evaluation]:
    found = [gold_rows(model, gold) for model in models.values()]
    covered = np.all([(rows >= 0).all(axis=1) for rows, _ in found], axis=0)
    statistic: Callable[[Array, Array], Array]
    if gold.ratings is None:
        outcomes = [_solved(model, rows[covered], plain) for model, (rows, _) in zip(models.values(), found)]
        kind, statistic = "analogies", lambda outcome, samples: outcome[samples].mean(axis=1)
    else:
        ratings = np.array(gold.ratings)[covered]
        outcomes = [_likeness(model, rows[covered], measure, plain) for model, (rows, _) in zip(models.values(), found)]
        kind, statistic = "pairs", lambda outcome, samples: spearman(outcome, ratings, samples)
    draws = _bootstrap(statistic, outcomes, int(covered.sum()))
    results: list[Evaluation] = []
    for label, (_, missing), own in zip(models, found, draws):
        result = Evaluation(name, None, int(covered.sum()), len(covered), None, None, kind, missing, label)
        if np.isnan(own[0]):
            lacking = f" Missing words: {some_of(missing, 10)}." if missing else ""
            log.warning(
                "%s has no score: too little varies in the %s covered.%s",
                name,
                counted(result.covered, "item"),
                lacking,
            )
        else:
            low, high = np.nanpercentile(own, [2.5, 97.5]).tolist()
            result = result._replace(score=float(own[0]), low=low, high=high)
            if results and not np.isnan(draws[0][0]):
                gaps = (own - draws[0])[~np.isnan(own - draws[0])]
                hits = int(np.sum(np.abs(gaps[1:] - gaps[0]) >= abs(gaps[0])))
                result = result._replace(difference=float(gaps[0]), p=(1 + hits) / len(gaps))
        results.append(result)
    return results


def gold_rows(model: Lexicon, gold: "Gold") -> tuple[Array, list[str]]:
    """The model's row for each word of each item, or -1; and the words that have none."""
    limit = ANALOGY_WORDS if gold.ratings is None else len(model)
    rows = {}
    for word in dict.fromkeys(word for item in gold.items for word in item):
        is_tagged = word in model or model._settings.layer == "lemma-pos"
        row = model._row(word if is_tagged else _TAG.sub("", word))
        rows[word] = row if row is not None and row < limit else -1
    return np.array([[rows[word] for word in item] for item in gold.items]), [word for word in rows if rows[word] < 0]


def _likeness(model: Lexicon, rows: Array, measure: str | None, plain: bool) -> Array:
    space, measure = model._space(plain), model._measure(measure)
    parts = [space.paired(space.rows[rows[s, 0]], space.rows[rows[s, 1]], measure) for s in spans(len(rows), 256)]
    return np.concatenate([np.empty(0), *parts]) * (-1 if measure in DISTANCES else 1)


def _solved(model: Lexicon, questions: Array, plain: bool) -> Array:
    """3CosAdd. Questions share their words, so each word's cosines are found once."""
    solved = np.zeros(len(questions))
    for span in spans(len(questions), 4096):
        asked, places = np.unique(questions[span, :3], return_inverse=True)
        cosines = model._space(plain).cosines(asked, np.arange(min(len(model), ANALOGY_WORDS)))
        for number, (a, b, c) in enumerate(places.reshape(-1, 3), span.start):
            scores = cosines[b] - cosines[a] + cosines[c]
            scores[questions[number, :3]] = -np.inf
            solved[number] = scores.argmax() == questions[number, 3]
    return solved


def spearman(first: Array, second: Array, samples: Array) -> Array:
    """Spearman's rho in each row of sampled indexes, or NaN where one side is constant."""
    first, second = _centred_ranks(first, samples), _centred_ranks(second, samples)
    spread = np.sqrt((first**2).sum(axis=1) * (second**2).sum(axis=1))
    return (first * second).sum(axis=1) / np.where(spread > 0, spread, np.nan)


def _centred_ranks(values: Array, samples: Array) -> Array:
    """Ties share their mean rank. The values are sorted once; each sample then needs only a count."""
    places = np.unique(values, return_inverse=True)[1][samples] + np.arange(len(samples))[:, None] * len(values)
    times = np.bincount(places.ravel(), minlength=len(samples) * len(values)).reshape(len(samples), -1)
    return (times.cumsum(axis=1) - times / 2).ravel()[places] - samples.shape[1] / 2


def _bootstrap(statistic: Callable[[Array, Array], Array], outcomes: list[Array], items: int) -> Array:
    """For each model, the statistic on all items and then on each resample. Models share the resamples."""
    draws = np.full((len(outcomes), 1 + _RESAMPLES), np.nan)
    random = np.random.default_rng(0)
    for span in spans(1 + _RESAMPLES, max(1, (1 << 20) // items)) if items else []:
        samples = random.integers(items, size=(span.stop - span.start, items))
        if span.start == 0:
            samples[0] = np.arange(items)
        draws[:, span] = [statistic(outcome, samples) for outcome in outcomes]
    return draws
