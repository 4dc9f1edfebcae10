"""Words scored between two groups of words; WEAT (Caliskan, Bryson and Narayanan 2017); and a check against figures."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple, Unpack

import numpy as np

from popvec.counts.window import window_weights
from popvec.derive.contexts import why_no_co_occurrences
from popvec.design.units import Units
from popvec.model.api import as_model
from popvec.model.model import Model
from popvec.options.errors import InputError, ModelError, SettingsError
from popvec.options.notices import warn
from popvec.options.option import NAME, Purpose, choice
from popvec.options.option_types import CorpusOptions
from popvec.options.paths import PathLike, Source
from popvec.options.wording import option, some_of
from popvec.results.findings import Cells, Findings, Presentation, Section, finite
from popvec.results.plots import BLUE, GREY, ORANGE, dots, label, label_points, listing
from popvec.runtime.arrays import Array
from popvec.space.lists import KnownWords, known_words
from popvec.space.vocabulary import NO_ROW, Vocabulary
from popvec.stats.corrections import SIGNIFICANCE, holm
from popvec.stats.correlation import spearman
from popvec.stats.resampling import StandardErrors
from popvec.stats.two_samples import effect_size, greater_mean_test
from popvec.studies.declaration import (
    COUNT,
    FILE,
    TEXT,
    UNIT,
    WORD_LIST,
    AskedWords,
    Parameter,
    Resamples,
    Vectors,
    study,
)
from popvec.studies.halves import REFERENCE, RESAMPLES, resample_model
from popvec.studies.methods import methods_of_model
from popvec.text.figures import Figures, read_figures
from popvec.text.word_lists import WordSource

_MOST_LABELS = 200
_PRIOR_CO_OCCURRENCES = 2  # shared between the groups by their sizes, so that a word that is near neither scores 0
FEMALE = ("she", "her", "woman", "women", "girl", "mother", "daughter", "sister", "female")
MALE = ("he", "his", "man", "men", "boy", "father", "son", "brother", "male")
_RARE = 20  # occurrences
_SURVEYED_WORDS = 10_000
_WEAT_REFERENCE = "Caliskan, Bryson and Narayanan (2017), Science 356"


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


def plot_bias(figure: Any, found: Any) -> None:
    """A dot and an interval for each word; or, given figures, a scatter of the scores against them."""
    summary = found.summary
    a, b = (label(some_of(summary[side], 2), 32) for side in "ab")
    scale = f"← nearer {b}  |  nearer {a} →\n{summary['order']}-order bias"
    correlation, weat = summary["correlation"], summary["weat"]
    if correlation and correlation["spearman"] is not None:
        _against_figures(figure, [row for row in found if None not in (row.figure, row.score)], correlation, scale)
        return

    rows = list(found)
    title, colours = "Bias", [BLUE] * len(rows)
    if weat:
        title = f"WEAT: effect size {weat['effect_size'] or 0:.2f}, p = {weat['p']:.2g}; x blue, y orange"
        colours = [{"x": BLUE, "y": ORANGE}.get(row.target, GREY) for row in rows]
    axes = listing(figure, [row.word for row in rows], title, scale)
    axes.axvline(0, color=GREY, linewidth=0.8)
    dots(axes, rows, colours)


def _against_figures(figure: Any, rows: Sequence[Any], correlation: Any, scale: str) -> None:
    figure.set_size_inches(8, 7)
    axes = figure.subplots()
    for row in rows:
        if row.low is not None:
            axes.plot([row.low, row.high], [row.figure] * 2, color=BLUE, alpha=0.25)
    axes.plot([row.score for row in rows], [row.figure for row in rows], "o", color=BLUE, markersize=4)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set(xlabel=scale, ylabel=label(correlation["column"]))
    axes.set_title(f"Spearman's ρ = {correlation['spearman']:.2f}, on {correlation['words']} words", loc="left")
    label_points(axes, [(row.word, row.score, row.figure) for row in rows[:_MOST_LABELS]])


def second_order(model: Model, words: Sequence[str], a: Sequence[str], b: Sequence[str]) -> Array:
    """Mean cosine to a, less mean cosine to b. NaN for a word that the model lacks."""
    rows = model.vocabulary.rows_of_tokens(words)
    groups = _known_rows(model, a), _known_rows(model, b)
    if not all(map(len, groups)):
        return np.full(len(words), np.nan)
    space = model.embeddings.plain
    to_a, to_b = (space.cosines(group, np.maximum(rows, 0)).mean(axis=0, dtype=float) for group in groups)
    return np.where(rows == NO_ROW, np.nan, to_a - to_b)


def has_first_order(model: Model) -> bool:
    """Whether the model records which words occur near one another."""
    return not model.embeddings.is_foreign and not why_no_co_occurrences(model.settings)


def first_order(model: Model, words: Sequence[str], a: Sequence[str], b: Sequence[str]) -> Array:
    """PMI with all of a, less PMI with all of b, in bits; for word2vec, mean chances. NaN for a word that it lacks."""
    groups = _known_rows(model, a), _known_rows(model, b)
    if not all(map(len, groups)):
        return np.full(len(words), np.nan)
    vectors = model.embeddings.vectors
    if vectors.contexts is not None:
        from popvec.train.pairs import mean_chance

        rows = model.vocabulary.rows_of_tokens(words)
        to_a, to_b = (mean_chance(vectors, rows, group) for group in groups)
        return np.where(rows == NO_ROW, np.nan, to_a - to_b)

    near, sizes = [], []
    for group in groups:
        counts, totals = model.first_order.co_occurrences.among([model.words[row] for row in group], list(words))
        near.append(counts.sum(axis=0))
        sizes.append(max(totals.sum(), 1))
    prior = _PRIOR_CO_OCCURRENCES * window_weights(model.settings).max() / sum(sizes)
    return np.log2(near[0] / sizes[0] + prior) - np.log2(near[1] / sizes[1] + prior)


def _known_rows(model: Model, words: Sequence[str]) -> Array:
    rows = model.vocabulary.rows_of_tokens(words)
    return rows[rows != NO_ROW]


_ORDERS = {"first": first_order, "second": second_order}


class _Scored(NamedTuple):
    """The words to report, from the one that leans most to group a. Each array has an item for each of them."""

    words: list[str]
    by_order: dict[str, Array]
    tested: int  # how many words were ranked to find them


def _table(found: Findings[Bias]) -> Cells:
    other_order = {"first": "second_order", "second": "first_order"}[found.summary["order"]]
    columns = ("word", "score", "low", "high", "p", "significant", other_order, "frequency", "figure", "target")
    return [{name: getattr(row, name) for name in columns} for row in found]


def _tests(found: Findings[Bias]) -> list[Section]:
    summary = found.summary
    return [Section(table=[{"test": name, **summary[name]}]) for name in ("weat", "correlation") if summary[name]]


def _as_json(found: Findings[Bias]) -> dict[str, Any]:
    return {"words": found.records(), **found.summary}


HEADINGS = {
    "score": "How much nearer it is to the one list than to the other. 0 is halfway.",
    "p": (
        "How easily chance could give such a result. For a word, significant also allows for the others that were "
        "tested."
    ),
}
_PRESENTATION = Presentation(Bias, plot_bias, _table, _tests, as_json=_as_json, headings=HEADINGS)


@study(Purpose.STUDY)
def bias(
    model: Vectors,
    words: AskedWords = None,
    *,
    a: Annotated[
        WordSource | None, Parameter(WORD_LIST, "Group a", "Scores above 0 lean here. Default: female.", "--group-a")
    ] = None,
    b: Annotated[
        WordSource | None, Parameter(WORD_LIST, "Group b", "Scores below 0 lean here. Default: male.", "--group-b")
    ] = None,
    x: Annotated[
        WordSource | None,
        Parameter(WORD_LIST, "Targets x", "WEAT: the targets expected to lean to a.", "--weat-x", "y"),
    ] = None,
    y: Annotated[
        WordSource | None,
        Parameter(WORD_LIST, "Targets y", "WEAT: the targets expected to lean to b.", "--weat-y", "x"),
    ] = None,
    figures: Annotated[
        PathLike | Mapping[str, float] | None, Parameter(FILE, "Figures", "A table of words and real figures.")
    ] = None,
    column: Annotated[str | None, Parameter(NAME, "Column", "The column of figures to correlate with.")] = None,
    order: Annotated[
        str, Parameter(choice("first second"), "Order", "First is to occur near the words, and second to be like them.")
    ] = "second",
    n: Annotated[int, Parameter(COUNT, "How many", "Without words: how many common words to list at each end.")] = 10,
    corpus: Annotated[Source | None, Parameter(TEXT, "Text", "The model's own text, for 95% intervals.")] = None,
    unit: Annotated[str | None, UNIT._replace(needs="corpus")] = None,
    resamples: Resamples = RESAMPLES,
    **options: Unpack[CorpusOptions],
) -> Findings[Bias]:
    """Score words between two groups of words.

    A list of words is a file, or words with commas between. WEAT tests whether x leans more to a than y does, and is
    `summary["weat"]`. With figures, `summary["correlation"]` compares the scores with them.
    """
    model = as_model(model, options.get("encoding_errors"))
    if (a is None) != (b is None):
        raise SettingsError(f"Give both groups, {option('a')} and {option('b')}; or neither, for female and male.")
    if order == "first" and not has_first_order(model):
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

    units = None
    if corpus is not None:

        def statistics(replicate: Model) -> Array:
            values = _ORDERS[order](replicate, scored.words, group_a.words, group_b.words)
            return np.append(values, [effect_size(values[in_x], values[in_y]), spearman(values, real_values).rho])

        errors, design = resample_model(model, statistics, scored.words, corpus, unit, resamples, options)
        summary |= design.summary()
        units = design.units
        rows = _with_intervals(rows, scores, errors, scored.tested)
        _add_interval(summary["weat"], "effect_size", errors, place=-2, limit=np.inf)
        _add_interval(summary["correlation"], "spearman", errors, place=-1, limit=1)
    summary["headline"] = headline_of(group_a.words, group_b.words)
    return Findings(rows, _PRESENTATION, methods=_methods(model, summary, resamples, units), **summary)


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
    if has_first_order(model):
        by_order |= {other: score(model, words, a, b) for other, score in _ORDERS.items() if other != order}
    return _Scored(words, dict(sorted(by_order.items())), len(candidates))


def _values_for(words: list[str], real: Figures | None, vocabulary: Vocabulary) -> Array:
    by_spelling = {}
    if real is not None:
        by_spelling = {vocabulary.spelling(word): figure for word, figure in real.by_word.items()}
    return np.array([by_spelling.get(word, np.nan) for word in words])


def _rows(scored: _Scored, order: str, real: Array, targets: Mapping[str, str], vocabulary: Vocabulary) -> list[Bias]:
    of_first_order = scored.by_order.get("first", np.full(len(scored.words), np.nan))
    return [
        Bias(
            word,
            score=finite(scored.by_order[order][at]),
            second_order=float(scored.by_order["second"][at]),
            first_order=finite(of_first_order[at]),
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
    lists = list(lists)
    missing = list(dict.fromkeys(word for known in lists for word in known.missing))
    return {"missing": missing, "rare": rare_words(vocabulary, [word for known in lists for word in known.words])}


def rare_words(vocabulary: Vocabulary, words: Iterable[str]) -> list[str]:
    """Those whose vectors rest on too few uses, with a warning."""
    rows, frequencies = map(vocabulary.row, words), vocabulary.frequencies
    rare = [
        vocabulary.words[row]
        for row in rows
        if frequencies is not None and row is not None and frequencies[row] < _RARE
    ]
    if rare := list(dict.fromkeys(rare)):
        warn(f"Seen under {_RARE} times, and so unreliable: {some_of(rare, 30)}.")
    return rare


def headline_of(a: Sequence[str], b: Sequence[str]) -> str:
    """What a score's sign means."""
    return f"Above 0 is nearer {some_of(list(a), 10)}; below 0, nearer {some_of(list(b), 10)}."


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


def _methods(model: Model, summary: Mapping[str, Any], resamples: int, units: Units | None) -> dict[str, Any]:
    sentences = [
        f"Each word's score is its {summary['order']}-order association with the words {', '.join(summary['a'])}, "
        f"less that with {', '.join(summary['b'])}."
    ]
    references = []
    if summary["weat"]:
        sentences.append("WEAT's p is one-sided, from partitions of the target words.")
        references.append(_WEAT_REFERENCE)
    if units:
        sentences.append(
            f"95% intervals come from {resamples} models, each built from a random half of "
            f"the units, and significance is corrected by Holm's method. {summary['evidence']}"
        )
        references.append(REFERENCE)
    return methods_of_model(model, " ".join(sentences), references, units)
