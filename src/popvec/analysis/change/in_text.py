"""Comparing words' uses between the groups or periods of a text."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from popvec.analysis.change.describe import Describer
from popvec.analysis.change.design import Design, make_design
from popvec.analysis.change.measure import Measurer
from popvec.analysis.change.rows import Measure, Shift
from popvec.analysis.change.survey import Survey
from popvec.analysis.change.verdicts import Verdicts
from popvec.base.arrays import Array
from popvec.base.errors import InputError
from popvec.base.paths import Source
from popvec.base.progress import Progress, some_of
from popvec.base.wording import option
from popvec.base.workspace import Workspace
from popvec.collection import divisions
from popvec.collection.collection import Collection
from popvec.collection.divisions import Division
from popvec.collection.reading import read_collection, text_settings
from popvec.collection.targets import Target, find_targets, not_in_text, notice_forms
from popvec.collection.uses import ContextVectors, describe_vectors, own_model
from popvec.collection.windows import Sample, WindowReader
from popvec.model.model import Model
from popvec.model.workspaces import open_workspace
from popvec.results.methods import Methods, describe_tokenising, describe_units
from popvec.text.word_lists import WordSource, listed_entries

_CONTEXT_MIN_COUNT = 5
_REFERENCES = ["Westfall and Young (1993), Resampling-Based Multiple Testing, Wiley"]


@dataclass(frozen=True)
class Question:
    """The arguments that `compare` and `change` share, checked."""

    words: WordSource | None
    unit: str | None
    control: Sequence[str]
    n: int
    min_count: int
    shuffles: int
    window: int
    model: Model | None
    options: Mapping[str, Any]
    period: int | None
    start: int | None


class Answer(NamedTuple):
    """The words that were found, the groups or periods, and what is known of the test as a whole."""

    shifts: list[Shift]
    division: Division
    methods: Methods
    summary: dict[str, Any]


def compare_in_text(
    sources: Sequence[Source],
    by: str | None,
    divide: Callable[[Collection, Progress], Division],
    in_time_order: bool,
    question: Question,
) -> Answer:
    """The words asked about, or else the `n` common words of highest score."""
    if question.words is not None and not isinstance(question.words, str):
        question = replace(question, words=listed_entries(question.words))  # a bad list is refused before the work
    settings = text_settings(question.options, question.model)
    # BLAS runs on one thread inside each of ours, so that the results repeat.
    with open_workspace(question.options) as workspace, threadpool_limits(1, "blas"):
        fields = [by, question.unit, *question.control]
        collection = read_collection(sources, settings, workspace, fields, watch_other_fields=True)
        design = _design(collection, by, divide(collection, workspace.progress), in_time_order, question, workspace)
        asked = _asked_targets(collection, question, workspace.progress)

        model = question.model or own_model(
            collection, design.chosen, min(_CONTEXT_MIN_COUNT, question.min_count), workspace
        )
        vectors = describe_vectors(model, is_of_the_text=question.model is None)
        contexts = ContextVectors.weighted(collection, model, workspace)
        del model
        workspace.next_stage()
        measurer = Measurer(WindowReader(collection, contexts, question.window), design, workspace)
        survey = Survey(measurer, question.min_count, tested=not asked, workspace=workspace)
        shifts, summary = _shifts(survey, asked, in_time_order, question, workspace)

    methods = Methods(
        _procedure(question, design, by),
        _REFERENCES,
        vectors,
        dimensions=contexts.table.shape[1] - 1,
        tokens=int(survey.tokens_by_label.sum()),
        window=question.window,
        tokenising=describe_tokenising(collection.settings),
        unit=question.unit,
        units=design.units,
        permutations=question.shuffles,
    )
    return Answer(shifts, design.division, methods, summary | {"units": design.units, "shuffles": question.shuffles})


def _design(
    collection: Collection,
    by: str | None,
    division: Division,
    in_time_order: bool,
    question: Question,
    workspace: Workspace,
) -> Design:
    progress, strata = workspace.progress, None
    if question.control:
        columns = [divisions.filled_column(collection, field, "control", progress) for field in question.control]
        strata = divisions.strata(columns, question.period, question.start, progress)
    design = make_design(collection, division, in_time_order, strata, question.unit, question.shuffles, progress)
    chosen = design.chosen
    units = collection.units(question.unit, chosen)
    divisions.warn_of_coarser_unit(collection, by or "the corpus", division.codes[chosen], chosen, units, progress)
    return design


def _asked_targets(collection: Collection, question: Question, progress: Progress) -> list[Target]:
    if question.words is None:
        return []
    typed = listed_entries(question.words, collection.vocabulary.__contains__)
    targets = find_targets(collection, typed)
    absent = [text for text, target in zip(typed, targets) if not len(target.places)]
    if absent and len(absent) == len(typed):
        raise not_in_text(collection, absent[0])
    if absent:
        progress.notice(f"Not in the text: {some_of(absent, 30)}.")
    for target in targets:
        notice_forms(collection, target, progress)
    return list({target.name: target for target in targets if len(target.places)}.values())


def _shifts(
    survey: Survey, asked: list[Target], in_time_order: bool, question: Question, workspace: Workspace
) -> tuple[list[Shift], dict[str, Any]]:
    describer, measurer = Describer(survey), survey.measurer
    measured = survey.measured
    if asked:
        samples = ([_sample_of(target, survey, describer)] for target in asked)
        measured = survey.measure(samples, len(asked), tested=True, workspace=workspace)
        alone = [target.name for target, is_compared in zip(asked, measured.is_compared) if not is_compared]
        if alone:
            workspace.progress.notice(f"Used in one group or period only, and so not compared: {some_of(alone, 30)}.")
    compared = np.flatnonzero(measured.is_compared)
    if not len(compared):
        raise InputError(
            f"No word to compare occurs in more than one group or period. Check the words and {option('by')}."
        )
    verdicts = Verdicts(survey, measured.take(compared), workspace.progress)

    shown = np.argsort(-verdicts.scores, kind="stable")
    if not asked:
        shown = shown[: question.n]
    shifts = []
    with workspace.progress.stage("Describing"):
        for at, (sample, counts) in zip(shown, _evidence(survey, describer, asked, compared[shown], workspace)):
            sums = measurer.block_sums([sample])
            measurement = measurer.measure(sums)
            contrast = int(measurement.contrasts[0])
            verdict = verdicts.of_word(at, measurer.distance_error(sums, contrast))
            sides = describer.sides(sample, contrast, measurement.sides[0], counts)
            shift = Shift(sample.target.name, verdict, contrast, sides, [], [])
            if asked and in_time_order:
                whole = describer.within_design(asked[compared[at]])
                shift = shift._replace(
                    timeline=describer.timeline(whole, contrast), senses=describer.senses(whole, contrast)
                )
            shifts.append(shift)
    if asked:
        return shifts, verdicts.counts()
    frequencies = survey.counts.sum(axis=1).tolist()
    every_word = [
        Measure(survey.names[number], frequencies[number], score, stands_out)
        for number, score, stands_out in zip(compared.tolist(), verdicts.scores.tolist(), verdicts.stands_out.tolist())
    ]
    return shifts, verdicts.counts() | {"every_word": every_word}


def _sample_of(target: Target, survey: Survey, describer: Describer) -> Sample:
    return survey.measurer.reader.of_target(describer.within_design(target.sample(survey.most_uses)))


def _evidence(
    survey: Survey, describer: Describer, asked: list[Target], shown: Array, workspace: Workspace
) -> Iterator[tuple[Sample, Array]]:
    """For each word that is shown: the sample on which it was measured, and its counts under each label."""
    if asked:
        for at in shown:
            yield _sample_of(asked[at], survey, describer), describer.counts(describer.within_design(asked[at]))
        return
    chosen = survey.measurer.design.chosen
    batches = survey.measurer.reader.of_words(survey.words[shown], chosen, survey.most_uses, workspace)
    yield from zip(itertools.chain.from_iterable(batches), survey.counts[shown])


def _procedure(question: Question, design: Design, by: str | None) -> str:
    strata = ""
    if question.control:
        strata = f", within strata of {' and '.join(question.control)}"
    return (
        f"Each use of a word was the weighted sum of the vectors of up to {question.window} words on each side. Mean "
        f"uses were compared by cosine distance across {by or 'the corpora'} "
        f"({some_of(design.division.names, 12)}){strata}, after the drift of the whole text was subtracted. A word's "
        "score is its distance less the median among words of like frequency, shrunk by its local false discovery "
        f"rate, with a 95% jackknife interval. Significance comes from {question.shuffles:,} permutations of "
        f"{describe_units(design.units, question.unit)}, corrected for all the words tested by maxT. A word stands "
        "out if it is significant at 5% and in the top two fifths of words of like frequency."
    )
