"""Words scored between two groups of words; WEAT (Caliskan, Bryson and Narayanan 2017); and a check against facts."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from popvec.analysis import association
from popvec.analysis.findings import SIGNIFICANCE, Findings
from popvec.analysis.lists import Known, WordSource, known_words
from popvec.analysis.real_figures import read_figures
from popvec.analysis.resampling import RESAMPLES, Spread, resampled
from popvec.base.arrays import Array
from popvec.base.errors import InputError, ModelError, SettingsError
from popvec.base.paths import PathLike, Source
from popvec.base.progress import log, some_of
from popvec.base.settings import flag
from popvec.model import Model
from popvec.options import RESOURCES
from popvec.space.lexicon import check_how_many

FEMALE = ("she", "her", "woman", "women", "girl", "mother", "daughter", "sister", "female")
MALE = ("he", "his", "man", "men", "boy", "father", "son", "brother", "male")
_ORDERS = {"first": association.first_order, "second": association.second_order}
_RARE = 20  # occurrences
_SURVEYED_WORDS = 10_000
_PARTITIONS = 99_999


class Bias(NamedTuple):
    """Above zero, the word leans to group a. `score` is the order asked for; its interval and p need a corpus."""

    word: str
    score: float | None
    second_order: float
    first_order: float | None
    frequency: int | None
    figure: float | None = None
    target: str | None = None  # "x" or "y", in a WEAT
    low: float | None = None
    high: float | None = None
    p: float | None = None
    significant: bool | None = None


def bias(
    model: Model,
    words: WordSource | None = None,
    *,
    a: WordSource | None = None,
    b: WordSource | None = None,
    x: WordSource | None = None,
    y: WordSource | None = None,
    figures: PathLike | Mapping[str, float] | None = None,
    column: str | None = None,
    order: str = "second",
    n: int = 10,
    corpus: Source | None = None,
    unit: str | None = None,
    resamples: int = RESAMPLES,
    **options: Any,
) -> Findings[Bias]:
    """Score words between groups `a` and `b`, which by default are female and male words.

    A list of words is a file, a str with commas, or a list. With `x` and `y`, `summary["weat"]` tests whether
    x leans more to a than y does. With `figures`, a table or dict of words and real numbers,
    `summary["correlation"]` compares the scores with them. With no words at all, the rows are the `n` common
    words at each end. With `corpus`, the model's own text, there are intervals, as for `intervals`.
    """
    _check(model, a, b, x, y, order := order.lower(), corpus, unit, options)
    check_how_many(n)
    column, facts = (None, {}) if figures is None else read_figures(figures, column)
    given = {"the words": words, "x": x, "y": y, "the figures": list(facts) if figures is not None else None}
    lists = {name: known_words(model, source, name) for name, source in given.items() if source is not None}
    groups = {
        "group a": known_words(model, FEMALE if a is None else a, "group a"),
        "group b": known_words(model, MALE if b is None else b, "group b"),
    }
    sides = [group.words for group in groups.values()]
    _check_apart(sides[0], sides[1], "groups")
    asked = list(dict.fromkeys(word for known in lists.values() for word in known.words))
    surveyed = asked or [word for word in model.words[:_SURVEYED_WORDS] if word not in sides[0] + sides[1]]
    ranked = _ORDERS[order](model, surveyed, *sides)
    ranking = np.argsort(-ranked, kind="stable")
    if not asked:
        ranking = ranking[np.isfinite(ranked[ranking])]
        ranking = ranking if len(ranking) <= 2 * n else np.append(ranking[:n], ranking[-n:])
    asked, orders = [surveyed[place] for place in ranking], _ORDERS if association.has_first_order(model) else [order]
    scores = {name: ranked[ranking] if name == order else _ORDERS[name](model, asked, *sides) for name in orders}

    by_spelling = {model._normalised(word): figure for word, figure in facts.items()}
    real = np.array([by_spelling.get(word, np.nan) for word in asked])
    in_x, in_y = (np.isin(asked, lists[name].words if name in lists else []) for name in "xy")
    if x is not None:
        _check_apart(lists["x"].words, lists["y"].words, "target lists")
    rows = [
        Bias(
            word,
            _finite(scores[order][at]),
            float(scores["second"][at]),
            _finite(scores["first"][at]) if "first" in scores else None,
            None if model._is_foreign else int(model.frequencies[model._rows.table[word]]),
            _finite(real[at]),
            "x" if in_x[at] else "y" if in_y[at] else None,
        )
        for at, word in enumerate(asked)
    ]
    summary: dict[str, Any] = {"order": order, "a": sides[0], "b": sides[1], **_doubts(model, lists | groups)}
    summary["weat"] = None if x is None else _weat(scores[order][in_x], scores[order][in_y])
    summary["correlation"] = None if figures is None else _correlation(scores, order, real) | {"column": column}
    found = Findings(rows, Bias, "bias", **summary)
    if corpus is not None:

        def statistics(own: Model) -> Array:
            values = _ORDERS[order](own, asked, *sides)
            return np.append(values, [effect_size(values[in_x], values[in_y]), _spearman(values, real)[0]])

        _add_intervals(
            found, scores[order], resampled(model, statistics, corpus, unit, resamples, options), len(surveyed)
        )
    return found


def _add_intervals(found: Findings[Bias], scores: Array, spread: Spread, tested: int) -> None:
    """`spread` is of the scores, then the effect size, then the correlation."""
    spread.note_absent([row.word for row in found])
    p = spread.p_values(scores)
    for at, significant in enumerate(_holm(p, tested).tolist()):
        low, high = spread.interval(at, scores[at])
        found[at] = found[at]._replace(low=low, high=high, p=_finite(p[at]), significant=significant)
    for place, name, key, limit in ((-2, "weat", "effect_size", np.inf), (-1, "correlation", "spearman", 1)):
        if (test := found.summary[name]) and test[key] is not None:
            test |= zip(("low", "high"), spread.interval(place, test[key], -limit, limit))
    found.summary["units"] = spread.units


def _check(model: Model, a: Any, b: Any, x: Any, y: Any, order: str, corpus: Any, unit: Any, options: Any) -> None:
    if order not in _ORDERS:
        raise SettingsError(f"--order must be first or second, not {order!r}.")
    if (a is None) != (b is None):
        raise SettingsError("Give both groups, --group-a and --group-b; or neither, for female and male.")
    if (x is None) != (y is None):
        raise SettingsError("WEAT compares two lists of targets. Give both --weat-x and --weat-y.")
    if corpus is None and (unused := ["unit"] if unit else sorted(options.keys() - set(RESOURCES))):
        raise SettingsError(f"{flag(unused[0])} has no meaning without --corpus. Give that too, or leave it out.")
    if order == "first" and not association.has_first_order(model):
        raise ModelError("This model does not record which words meet. Use --order second, or build with --method pop.")


def _check_apart(first: list[str], second: list[str], what: str) -> None:
    if shared := [word for word in first if word in second]:
        raise InputError(f"Both {what} hold {some_of(shared)}. Keep each word in one.")


def _doubts(model: Model, lists: Mapping[str, Known]) -> dict[str, list[str]]:
    rows = dict.fromkeys(row for known in lists.values() for row in known.rows.tolist())
    rare = [] if model._is_foreign else [model.words[row] for row in rows if model.frequencies[row] < _RARE]
    if rare:
        log.warning("Seen under %d times, and so unreliable: %s.", _RARE, some_of(rare, 30))
    return {"missing": list(dict.fromkeys(word for known in lists.values() for word in known.missing)), "rare": rare}


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def effect_size(x: Array, y: Array) -> float:
    """The standard deviation is that of all the targets, with ddof 0, as in WEFE."""
    x, y = x[np.isfinite(x)], y[np.isfinite(y)]
    return float((x.mean() - y.mean()) / (np.append(x, y).std() or np.nan)) if len(x) and len(y) else np.nan


def _weat(x: Array, y: Array) -> dict[str, Any]:
    """p is one-sided, and exact if the partitions are few enough to list."""
    x, y = x[np.isfinite(x)], y[np.isfinite(y)]
    if min(len(x), len(y)) < 2:
        raise InputError("WEAT needs two words that the model has in each of x and y. Give longer lists.")
    test = stats.permutation_test(
        (x, y),
        lambda first, second, axis: first.mean(axis=axis) - second.mean(axis=axis),
        n_resamples=_PARTITIONS,
        alternative="greater",
        batch=5000,
        random_state=0,
    )
    partitions, p = len(test.null_distribution), float(test.pvalue)
    if 1 / partitions > SIGNIFICANCE:
        log.warning("These target words are too few to reach significance: they split in only %d ways.", partitions)
    return {"effect_size": _finite(effect_size(x, y)), "p": p, "significant": p <= SIGNIFICANCE}


def _spearman(scores: Array, real: Array) -> tuple[float, float]:
    both = np.isfinite(scores + real)
    if both.sum() < 3 or not np.ptp(scores[both]) or not np.ptp(real[both]):
        return np.nan, np.nan
    result = stats.spearmanr(scores[both], real[both])
    return result.statistic, result.pvalue


def _correlation(scores: Mapping[str, Array], order: str, real: Array) -> dict[str, Any]:
    rho, p = map(_finite, _spearman(scores[order], real))
    if rho is None:
        log.warning("There is no correlation to give: it takes three words, whose scores and figures vary.")
    each = {f"{name}_order": _finite(_spearman(own, real)[0]) for name, own in scores.items()}
    return {"spearman": rho, "p": p, "words": int(np.isfinite(scores[order] + real).sum()), **each}


def _holm(p: Array, tested: int) -> Array:
    """Which pass when `tested` words are judged at once. Those picked for their extreme scores pay for all."""
    order, passed = np.argsort(p), np.zeros(len(p), np.bool_)
    passed[order] = np.logical_and.accumulate(p[order] * (tested - np.arange(len(p))) <= SIGNIFICANCE)
    return passed
