"""`compare` and `change`: words that two groups use differently, and words whose use moves with time."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from popvec import pipeline
from popvec.analysis import divisions
from popvec.analysis.aligned import aligned_shifts
from popvec.analysis.collection import ABSENT, Collection, read_collection
from popvec.analysis.findings import Findings
from popvec.analysis.lists import WordSource, listed_words
from popvec.analysis.passages import Passage
from popvec.analysis.shift import Label, Moment, Shift
from popvec.analysis.use_kernels import DIM, GROUP
from popvec.analysis.uses import Uses
from popvec.base.arrays import Array
from popvec.base.errors import InputError, SettingsError
from popvec.base.paths import Names, Source
from popvec.base.progress import Progress, counted
from popvec.base.settings import flag, given_options
from popvec.model import Model
from popvec.options import RESOURCES, build_settings
from popvec.space.lexicon import check_how_many

MIN_COUNT, SHUFFLES = 20, 199
_LEAST_SHUFFLES, _MOST_SHUFFLES = 39, 99_999
_CONTEXT_MIN_COUNT = 5

Divide = Callable[[Collection, Progress], tuple[Array, list[Label]]]


class Difference(NamedTuple):
    """`score` is `distance` less what chance could give. `p` is the word's own; `significant` allows for all."""

    word: str
    score: float
    p: float | None
    significant: bool
    p_adjusted: float | None
    distance: float
    group_a: str
    group_b: str
    frequency_a: int | None
    frequency_b: int | None
    neighbours_a: list[str]
    neighbours_b: list[str]
    passages_a: list[Passage]
    passages_b: list[Passage]


class Change(NamedTuple):
    """Like `Difference`. `period` is the first year, or the label, of the first period with the new use."""

    word: str
    score: float
    p: float | None
    significant: bool
    p_adjusted: float | None
    distance: float
    period: Label
    frequency_before: int | None
    frequency_after: int | None
    neighbours_before: list[str]
    neighbours_after: list[str]
    passages_before: list[Passage]
    passages_after: list[Passage]
    timeline: list[Moment]  # for the words asked about


class _Question(NamedTuple):
    words: list[str]
    unit: str | None
    n: int
    min_count: int
    shuffles: int
    options: Mapping[str, Any]


def compare(
    source: Source | Model,
    other: Source | Model | None = None,
    *,
    by: str | None = None,
    groups: Sequence[str] | None = None,
    words: WordSource | None = None,
    unit: str | None = None,
    n: int = 20,
    min_count: int = MIN_COUNT,
    shuffles: int = SHUFFLES,
    **options: Any,
) -> Findings[Difference]:
    """The `n` words that two groups use most differently, or how they differ on `words`.

    The groups are two corpora, two models, or the records of one corpus by the field `by`. If that has more
    than two values, `groups` names two. `unit` is the field that names what is independent, such as an author.
    `options` say how to read and tokenise, as for `build`.
    """
    question = _question(words, unit, n, min_count, shuffles, options)
    if (by is None) == (other is None) or isinstance(source, Model) != isinstance(other, Model):
        raise SettingsError("Give two corpora, two models, or text with --by FIELD.")
    if groups is not None and by is None:
        raise SettingsError("--group names values of --by. Give that too, or leave it out.")
    if isinstance(source, Model) and isinstance(other, Model):
        found, summary = _in_models(dict(zip(_names([source, other]), (source, other))), question)
    elif by is None:
        pair: list[Any] = [source, other]
        found, summary = _in_text(pair, None, lambda text, _: (text.corpora, _names(pair)), question)
    else:
        found, summary = _in_text([source], by, lambda text, to: divisions.two_groups(text, by, groups, to), question)
    summary["groups"] = summary.pop("periods")
    rows = [Difference._make([*shift[:6], *summary["groups"], *_sides(shift)]) for shift in found]
    return Findings(rows, Difference, "compare", **summary)


def change(
    source: Source | Sequence[Model] | Mapping[Label, Model],
    *,
    by: str | None = None,
    period: int | None = None,
    start: int | None = None,
    words: WordSource | None = None,
    unit: str | None = None,
    n: int = 20,
    min_count: int = MIN_COUNT,
    shuffles: int = SHUFFLES,
    **options: Any,
) -> Findings[Change]:
    """The `n` words whose use changed most over time, or the time lines of `words`.

    `source` is text whose field `by` holds years or dates, cut into periods of `period` years from `start` or
    the first year; or models in the order of their periods, as a list or a dict by label. The rest is as for `compare`.
    """
    question = _question(words, unit, n, min_count, shuffles, options)
    parts = list(source.values()) if isinstance(source, Mapping) else source if isinstance(source, list | tuple) else []
    if parts and all(isinstance(part, Model) for part in parts):
        if len(parts) < 2 or (by, period, start) != (None, None, None):
            raise SettingsError(
                "--by and --period divide text, not models. Give the text; or two models or more, one for each period."
            )
        labels = list(source) if isinstance(source, Mapping) else _names(parts)
        found, summary = _in_models(dict(zip(labels, parts)), question)
    elif by is None or period is None or period < 1:
        raise SettingsError("Give --by, the field of years or dates, and --period, a number of years from 1 up.")
    else:
        found, summary = _in_text(
            [source], by, lambda text, to: divisions.periods(text, by, period, start, to), question
        )
    rows = [Change._make([*shift[:7], *_sides(shift), shift.timeline]) for shift in found]
    return Findings(rows, Change, "change", **summary)


def _sides(shift: Shift) -> list[Any]:
    return [*shift.frequencies, *shift.neighbours, *shift.passages]


def _question(
    words: WordSource | None, unit: str | None, n: int, min_count: int, shuffles: int, options: Mapping[str, Any]
) -> _Question:
    check_how_many(n)
    if min_count < 2:
        raise SettingsError(f"--min-count must be at least 2, not {min_count}.")
    if not _LEAST_SHUFFLES <= shuffles <= _MOST_SHUFFLES:
        raise SettingsError(f"--shuffles must be from {_LEAST_SHUFFLES} to {_MOST_SHUFFLES:,}, not {shuffles}.")
    given_options({name: options[name] for name in options.keys() - {*RESOURCES, "window"}}, "read", "tokenise")
    return _Question([] if words is None else listed_words(words), unit, n, min_count, shuffles, options)


def _names(sources: Sequence[Any]) -> list[Label]:
    """What the user called them, if that tells them apart."""
    paths: list[Any] = [source[0] if isinstance(source, Names) else source for source in sources]
    paths = [path._origin.folder if isinstance(path, Model) and path._origin else path for path in paths]
    if all(isinstance(path, str | os.PathLike) for path in paths):
        for names in ([Path(path).name for path in paths], [os.fspath(path) for path in paths]):
            if len(set(names)) == len(names):
                return list(names)
    return ["a", "b"] if len(sources) == 2 else list(range(1, len(sources) + 1))


def _in_models(models: Mapping[Label, Model], question: _Question) -> tuple[list[Shift], dict[str, Any]]:
    if for_text := ["unit"] if question.unit else sorted(question.options.keys() - set(RESOURCES)):
        raise SettingsError(f"{flag(for_text[0])} is for text, and these are models. Leave it out.")
    found, summary = aligned_shifts(models, question.words, question.min_count, question.n)
    return found, {**summary, "periods": list(models)}


def _in_text(
    sources: Sequence[Any], by: str | None, divide: Divide, question: _Question
) -> tuple[list[Shift], dict[str, Any]]:
    options = question.options
    context_min_count = min(_CONTEXT_MIN_COUNT, question.min_count)
    settings = replace(build_settings(options, None), dim=DIM, subwords=False, min_count=context_min_count)
    with pipeline.job(options, None) as job:
        workspace, progress = job.workspace, job.progress
        collection = read_collection(sources, settings, workspace, [by, question.unit])
        if settings.phrase_threshold is not None:
            collection = collection.with_found_phrases(workspace)
        periods, labels = divide(collection, progress)
        chosen = (periods != ABSENT) & (collection.lengths > 0)
        collection.units(question.unit, chosen)  # a wrong field is refused before the long work
        if question.unit is None:
            _suggest_unit(collection, periods, chosen, progress)
        with progress.stage("Vectors"):
            model = collection.model_of(chosen, collection.settings, workspace)
            asked = list(dict.fromkeys(_number_of(word, model, collection) for word in question.words))
            uses = Uses(collection, model, periods, labels, question.min_count, workspace)
        labellings = -(-(question.shuffles + 1) // GROUP) * GROUP
        found, summary = uses.tested(asked, question.unit, labellings, question.n, workspace)
    return found, {**summary, "periods": labels}


def _number_of(word: str, model: Model, collection: Collection) -> int:
    if (number := collection.numbers.get(model._normalised(word))) is None:
        raise InputError(str(model._unknown(word)).replace("the model", "the text", 1))
    return number


def _suggest_unit(collection: Collection, periods: Array, chosen: Array, progress: Progress) -> None:
    files = collection.columns["file"].codes[chosen]
    count = len(np.unique(files))
    is_nested = count == len(np.unique(files * (periods.max() + 1) + periods[chosen]))
    if is_nested and 2 * (periods.max() + 1) < count < len(files):
        progress.notice(
            f"Each of {len(files):,} documents is taken as independent, but they come from {counted(count, 'file')}. "
            "If a file is one speech or one author's, p is too small: pass --unit file, or the author's field."
        )
