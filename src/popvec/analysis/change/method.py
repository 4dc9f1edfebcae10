"""`compare` and `change`: words that groups use differently, and words whose use moves with time."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from popvec.analysis.change.in_models import compare_models
from popvec.analysis.change.in_text import Answer, Question, compare_in_text
from popvec.analysis.change.plot import plot_changes, plot_differences
from popvec.analysis.change.rows import Change, Difference, as_change, as_difference
from popvec.base import checks
from popvec.base.errors import SettingsError
from popvec.base.keywords import given_settings, takes_options
from popvec.base.notices import log
from popvec.base.option import FIELDS
from popvec.base.paths import Names, PathLike, Source
from popvec.base.progress import Progress, some_of
from popvec.base.wording import option
from popvec.collection import divisions
from popvec.collection.collection import Collection
from popvec.collection.divisions import Division, Label
from popvec.collection.uses import checked_window, given_model
from popvec.model.model import Model
from popvec.model.option_sets import TextOptions
from popvec.results.findings import Findings, analysis
from popvec.text.fields.values import value_key
from popvec.text.word_lists import WordSource

MIN_COUNT = 20
SHUFFLES = 199
_LEAST_SHUFFLES = 39
_MOST_SHUFFLES = 99_999


@analysis
@takes_options
def compare(
    source: Source | Model,
    other: Source | Model | None = None,
    *,
    by: str | None = None,
    groups: Sequence[str] | None = None,
    control: str | Sequence[str] | None = None,
    period: int | None = None,
    start: int | None = None,
    words: WordSource | None = None,
    unit: str | None = None,
    keep_repeats: bool = False,
    model: Model | PathLike | None = None,
    n: int = 20,
    min_count: int = MIN_COUNT,
    shuffles: int = SHUFFLES,
    window: int | None = None,
    **options: Unpack[TextOptions],
) -> Findings[Difference]:
    """The `n` words that groups use most differently, or how they differ on `words`.

    The groups are two corpora, two models, or the records of one corpus by the field `by`, of whose values `groups`
    may name some. Among three groups or more, each word's row is for the group that differs most from the rest.
    `control` names fields to hold constant; with `period`, their numbers and dates go in bins of that width, from
    `start`. What is independent, such as an author, is chosen from the data, unless `unit` names a field or
    "document". Repeated wording counts once, unless you `keep_repeats`. `model` gives the vectors of the contexts,
    which are otherwise built from the text. A word may be a phrase, a pattern (immigr*) or forms (a|b).
    The words that stand out come first. `every_row` and `save` have all that were tested.
    """
    question = _question(
        words, unit, keep_repeats, control, n, min_count, shuffles, window, model, period, start, options
    )
    if (by is None) == (other is None) or isinstance(source, Model) != isinstance(other, Model):
        raise SettingsError(f"Give two corpora, two models, or text with {option('by')}.")
    if groups is not None:
        _check_groups(groups, by)
    if (period is not None or start is not None) and not question.control:
        raise checks.refusal(
            "period", f"makes bins of the numbers or dates of {option('control')}. Give that too, or leave it out."
        )

    def by_field(collection: Collection, progress: Progress) -> Division:
        assert by is not None
        return divisions.by_value(divisions.filled_column(collection, by, "by", progress, groups), groups, progress)

    def by_corpus(collection: Collection, _: Progress) -> Division:
        names = _names([source, other])
        return Division(collection.corpora, names, list(map(str, names)))

    if isinstance(source, Model) and isinstance(other, Model):
        answer = _in_models(dict(zip(_names([source, other]), (source, other))), question, window)
    elif by is None:
        corpora: list[Any] = [source, other]
        answer = compare_in_text(corpora, None, by_corpus, in_time_order=False, question=question)
    else:
        answer = compare_in_text([source], by, by_field, in_time_order=False, question=question)
    labels = answer.division.labels
    rows, others = (
        [as_difference(shift, *_sides_of(labels, shift.contrast)) for shift in shifts]
        for shifts in (answer.shifts, answer.others)
    )
    return Findings(rows, Difference, plot_differences, answer.methods, others, **answer.summary, groups=labels)


@analysis
@takes_options
def change(
    source: Source | Sequence[Model] | Mapping[Label, Model],
    *,
    by: str | None = None,
    period: int | None = None,
    start: int | None = None,
    control: str | Sequence[str] | None = None,
    words: WordSource | None = None,
    unit: str | None = None,
    keep_repeats: bool = False,
    model: Model | PathLike | None = None,
    n: int = 20,
    min_count: int = MIN_COUNT,
    shuffles: int = SHUFFLES,
    window: int | None = None,
    **options: Unpack[TextOptions],
) -> Findings[Change]:
    """The `n` words whose use changed most over time, or the time lines and senses of `words`.

    `source` is text whose field `by` holds years or dates, cut into periods of `period` years from `start` or
    the first year; or models in the order of their periods, as a list or a dict by label. The rest is as for `compare`.
    Without `period`, there are a dozen round periods at most.
    """
    question = _question(
        words, unit, keep_repeats, control, n, min_count, shuffles, window, model, period, start, options
    )
    models = _labelled_models(source)
    if models:
        if len(models) < 2 or (by, period, start) != (None, None, None):
            raise SettingsError(
                f"{option('by')} and {option('period')} divide text, not models. Give the text; or two models or "
                "more, one for each period."
            )
        answer = _in_models(models, question, window)
    elif by is None:
        raise SettingsError(f"Give {option('by')}, the field of years or dates.")
    else:

        def by_period(collection: Collection, progress: Progress) -> Division:
            division = divisions.by_period(divisions.filled_column(collection, by, "by", progress), period, start)
            if period is None:
                log.info(f"The periods are {some_of(division.names, 13)}.")
            return division

        answer = compare_in_text([source], by, by_period, in_time_order=True, question=question)
    labels = answer.division.labels
    rows, others = (
        [as_change(shift, labels[shift.contrast + 1]) for shift in shifts] for shifts in (answer.shifts, answer.others)
    )
    return Findings(rows, Change, plot_changes, answer.methods, others, **answer.summary, periods=labels)


def _question(
    words: WordSource | None,
    unit: str | None,
    keep_repeats: bool,
    control: str | Sequence[str] | None,
    n: int,
    min_count: int,
    shuffles: int,
    window: int | None,
    model: Model | PathLike | None,
    period: int | None,
    start: int | None,
    options: Mapping[str, Any],
) -> Question:
    divisions.checked_period(period, start)
    return Question(
        words=words,
        unit=unit,
        keep_repeats=keep_repeats,
        control=FIELDS.check("control", control or ()),
        n=checks.whole_number("n", n),
        min_count=checks.whole_number("min_count", min_count, least=2),
        shuffles=checks.whole_number("shuffles", shuffles, _LEAST_SHUFFLES, _MOST_SHUFFLES),
        window=checked_window(window),
        model=given_model(model, options),
        options=options,
        period=period,
        start=start,
    )


def _check_groups(groups: Sequence[str], by: str | None) -> None:
    if by is None:
        raise checks.refusal("groups", f"names values of {option('by')}. Give that too, or leave it out.")
    if isinstance(groups, str) or not 2 <= len(set(map(value_key, groups))) == len(groups):
        raise checks.refusal("groups", "must name two different values or more.")


def _in_models(models: Mapping[Label, Model], question: Question, window: int | None) -> Answer:
    for_text = {"unit": question.unit, "control": question.control, "model": question.model, "window": window}
    for name, value in (for_text | given_settings(question.options)).items():
        if value:
            raise checks.refusal(name, "is for text, and these are models. Leave it out.")
    return compare_models(models, question)


def _labelled_models(source: Any) -> dict[Label, Model]:
    """Empty if the source is text."""
    if isinstance(source, Mapping) and all(isinstance(part, Model) for part in source.values()):
        return dict(source)
    if isinstance(source, list | tuple) and all(isinstance(part, Model) for part in source):
        return dict(zip(_names(source), source))
    return {}


def _names(sources: Sequence[Any]) -> list[Label]:
    """What the user called them, if that tells them apart."""
    paths = list(map(_path_of, sources))
    if all(paths):
        for names in ([Path(path).name for path in paths], paths):
            if len(set(names)) == len(names):
                return list(names)
    if len(sources) == 2:
        return ["a", "b"]
    return list(range(1, len(sources) + 1))


def _path_of(source: Any) -> str:
    if isinstance(source, Names):
        source = source[0]
    if isinstance(source, Model):
        source = source.path
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return ""


def _sides_of(groups: list[Label], contrast: int) -> tuple[Label, Label]:
    """The group that a contrast sets apart, and a name for the rest."""
    if len(groups) == 2:
        return groups[0], groups[1]
    return groups[contrast], "the others"
