"""Words scored between two groups of words; WEAT (Caliskan, Bryson and Narayanan 2017); and a check against figures."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Unpack

import numpy as np

from popvec.analysis.bias import association
from popvec.analysis.bias.figures import Figures, read_figures
from popvec.analysis.bias.plot import plot_bias
from popvec.analysis.bias.rows import Bias
from popvec.base import checks
from popvec.base.arrays import Array
from popvec.base.errors import InputError, ModelError, SettingsError
from popvec.base.keywords import given_settings, takes_options
from popvec.base.notices import warn
from popvec.base.paths import PathLike, Source
from popvec.base.progress import some_of
from popvec.base.wording import option
from popvec.collection.halves import REFERENCE, RESAMPLES, resample_model
from popvec.model.api import as_model
from popvec.model.model import Model
from popvec.model.option_sets import CorpusOptions
from popvec.results.findings import Findings, analysis, finite
from popvec.results.methods import Methods
from popvec.space.lists import KnownWords, known_words
from popvec.space.vocabulary import Vocabulary
from popvec.stats.corrections import SIGNIFICANCE, holm
from popvec.stats.correlation import spearman
from popvec.stats.resampling import StandardErrors
from popvec.stats.two_samples import effect_size, greater_mean_test
from popvec.text.word_lists import WordSource

FEMALE = ("she", "her", "woman", "women", "girl", "mother", "daughter", "sister", "female")
MALE = ("he", "his", "man", "men", "boy", "father", "son", "brother", "male")
_ORDERS = {"first": association.first_order, "second": association.second_order}
_RARE = 20  # occurrences
_SURVEYED_WORDS = 10_000
_WEAT_REFERENCE = "Caliskan, Bryson and Narayanan (2017), Science 356"


class _Scored(NamedTuple):
    """The words to report, from the one that leans most to group a. Each array has an item for each of them."""

    words: list[str]
    by_order: dict[str, Array]
    tested: int  # how many words were ranked to find them


@analysis
@takes_options
def bias(
    model: Model | PathLike,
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
    **options: Unpack[CorpusOptions],
) -> Findings[Bias]:
    """Score words between groups `a` and `b`, which by default are female and male words.

    A list of words is a file, a str with commas, or a list. With `x` and `y`, `summary["weat"]` tests whether
    x leans more to a than y does. With `figures`, a table or dict of words and real numbers,
    `summary["correlation"]` compares the scores with them. With no words at all, the rows are the `n` common
    words at each end. With `corpus`, the model's own text, there are intervals, as for `intervals`.
    """
    model = as_model(model)
    order, n = checks.one_of("order", order, _ORDERS), checks.whole_number("n", n)
    if (a is None) != (b is None):
        raise SettingsError(f"Give both groups, {option('a')} and {option('b')}; or neither, for female and male.")
    if (x is None) != (y is None):
        raise SettingsError(f"WEAT compares two lists of targets. Give both {option('x')} and {option('y')}.")
    if corpus is None:
        _refuse_options_for_text(unit, options)
    if order == "first" and not association.has_first_order(model):
        raise ModelError(
            f"This model does not record which words meet. Use {option('order', 'second')}, or build with "
            f"{option('method', 'pop')}."
        )
    if a is None or b is None:
        a, b = FEMALE, MALE

    vocabulary = model.vocabulary
    sources = {"the words": words, "x": x, "y": y}
    real = None
    if figures is not None:
        real = read_figures(figures, column)
        sources["the figures"] = list(real.by_word)
    lists = {name: known_words(vocabulary, source, name) for name, source in sources.items() if source is not None}
    group_a, group_b = known_words(vocabulary, a, "group a"), known_words(vocabulary, b, "group b")
    _check_apart(group_a, group_b, "groups")
    if x is not None:
        _check_apart(lists["x"], lists["y"], "target lists")

    asked = list(dict.fromkeys(word for known in lists.values() for word in known.words))
    scored = _score(model, asked, group_a.words, group_b.words, order, n)
    scores, real_values = scored.by_order[order], _values_for(scored.words, real, vocabulary)
    targets = {word: name for name in "xy" if name in lists for word in lists[name].words}
    in_x, in_y = (np.array([targets.get(word) == name for word in scored.words], np.bool_) for name in "xy")
    rows = _rows(scored, order, real_values, targets, vocabulary)

    summary: dict[str, Any] = {"order": order, "a": group_a.words, "b": group_b.words}
    summary |= _doubtful_words(vocabulary, [*lists.values(), group_a, group_b])
    summary |= {"weat": None, "correlation": None}
    if x is not None:
        summary["weat"] = _weat(scores[in_x], scores[in_y])
    if real is not None:
        summary["correlation"] = _correlation(scored, order, real_values) | {"column": real.column}

    if corpus is not None:

        def statistics(replicate: Model) -> Array:
            values = _ORDERS[order](replicate, scored.words, group_a.words, group_b.words)
            return np.append(values, [effect_size(values[in_x], values[in_y]), spearman(values, real_values).rho])

        errors, evidence = resample_model(model, statistics, scored.words, corpus, unit, resamples, options)
        summary |= evidence.summary()
        rows = _with_intervals(rows, scores, errors, scored.tested)
        _add_interval(summary["weat"], "effect_size", errors, place=-2, limit=np.inf)
        _add_interval(summary["correlation"], "spearman", errors, place=-1, limit=1)
    return Findings(rows, Bias, plot_bias, _methods(model, summary, resamples), **summary)


def _refuse_options_for_text(unit: str | None, options: Mapping[str, Any]) -> None:
    for name, value in {"unit": unit, **given_settings(options)}.items():
        if value:
            raise checks.refusal(name, f"has no meaning without {option('corpus')}. Give that too, or leave it out.")


def _check_apart(first: KnownWords, second: KnownWords, what: str) -> None:
    shared = [word for word in first.words if word in second.words]
    if shared:
        raise InputError(f"Both {what} hold {some_of(shared)}. Keep each word in one.")


def _score(model: Model, asked: list[str], a: list[str], b: list[str], order: str, n: int) -> _Scored:
    """The words asked about, or else the `n` common words at each end."""
    candidates = asked or [word for word in model.words[:_SURVEYED_WORDS] if word not in a + b]
    scores = _ORDERS[order](model, candidates, a, b)
    ranking = np.argsort(-scores, kind="stable")
    if not asked:
        ranking = ranking[np.isfinite(scores[ranking])]
        if len(ranking) > 2 * n:
            ranking = np.append(ranking[:n], ranking[-n:])
    words = [candidates[place] for place in ranking]
    by_order = {order: scores[ranking]}
    if association.has_first_order(model):
        by_order |= {other: score(model, words, a, b) for other, score in _ORDERS.items() if other != order}
    return _Scored(words, dict(sorted(by_order.items())), len(candidates))


def _values_for(words: list[str], real: Figures | None, vocabulary: Vocabulary) -> Array:
    by_spelling = {}
    if real is not None:
        by_spelling = {vocabulary.spelling(word): figure for word, figure in real.by_word.items()}
    return np.array([by_spelling.get(word, np.nan) for word in words])


def _rows(scored: _Scored, order: str, real: Array, targets: Mapping[str, str], vocabulary: Vocabulary) -> list[Bias]:
    first_order = scored.by_order.get("first", np.full(len(scored.words), np.nan))
    return [
        Bias(
            word,
            score=finite(scored.by_order[order][at]),
            second_order=float(scored.by_order["second"][at]),
            first_order=finite(first_order[at]),
            frequency=vocabulary.frequency(vocabulary.required_row(word)),
            figure=finite(real[at]),
            target=targets.get(word),
        )
        for at, word in enumerate(scored.words)
    ]


def _with_intervals(rows: list[Bias], scores: Array, errors: StandardErrors, tested: int) -> list[Bias]:
    p = errors.p_values(scores)
    is_significant = holm(p, tested).tolist()
    with_intervals = []
    for at, row in enumerate(rows):
        low, high = errors.interval(at, scores[at])
        with_intervals.append(row._replace(low=low, high=high, p=finite(p[at]), significant=is_significant[at]))
    return with_intervals


def _add_interval(test: dict[str, Any] | None, key: str, errors: StandardErrors, place: int, limit: float) -> None:
    if test and test[key] is not None:
        test["low"], test["high"] = errors.interval(place, test[key], -limit, limit)


def _doubtful_words(vocabulary: Vocabulary, lists: Iterable[KnownWords]) -> dict[str, list[str]]:
    missing, rare = [], []
    for known in lists:
        missing += known.missing
        if vocabulary.frequencies is not None:
            rare += [word for word, count in zip(known.words, vocabulary.frequencies[known.rows]) if count < _RARE]
    rare = list(dict.fromkeys(rare))
    if rare:
        warn(f"Seen under {_RARE} times, and so unreliable: {some_of(rare, 30)}.")
    return {"missing": list(dict.fromkeys(missing)), "rare": rare}


def _weat(x: Array, y: Array) -> dict[str, Any]:
    x, y = x[np.isfinite(x)], y[np.isfinite(y)]
    if min(len(x), len(y)) < 2:
        raise InputError("WEAT needs two words that the model has in each of x and y. Give longer lists.")
    p, partitions = greater_mean_test(x, y)
    if 1 / partitions > SIGNIFICANCE:
        warn(f"These target words are too few to reach significance: they split in only {partitions} ways.")
    return {"effect_size": finite(effect_size(x, y)), "p": p, "significant": p <= SIGNIFICANCE}


def _correlation(scored: _Scored, order: str, real: Array) -> dict[str, Any]:
    rho, p, pairs = spearman(scored.by_order[order], real)
    if np.isnan(rho):
        warn("There is no correlation to give: it takes three words, whose scores and figures vary.")
    by_order = {f"{name}_order": finite(spearman(scores, real).rho) for name, scores in scored.by_order.items()}
    return {"spearman": finite(rho), "p": finite(p), "words": pairs, **by_order}


def _methods(model: Model, summary: Mapping[str, Any], resamples: int) -> Methods:
    sentences = [
        f"Each word's score is its {summary['order']}-order association with the words {', '.join(summary['a'])}, "
        f"less that with {', '.join(summary['b'])}."
    ]
    references = []
    if summary["weat"]:
        sentences.append("WEAT's p is one-sided, from partitions of the target words.")
        references.append(_WEAT_REFERENCE)
    if "units" in summary:
        sentences.append(
            f"95% intervals come from {resamples} models, each built from a random half of "
            f"the units, and significance is corrected by Holm's method. {summary['evidence']}"
        )
        references.append(REFERENCE)
    return Methods.of_model(
        model, " ".join(sentences), references, unit=summary.get("unit"), units=summary.get("units")
    )
