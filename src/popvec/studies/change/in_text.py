"""Comparing words' uses between the groups or periods of a text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from popvec.corpus.collection import Collection
from popvec.corpus.design import controlled, make_design
from popvec.corpus.divisions import Division, Strata
from popvec.corpus.evidence import Evidence, weigh_evidence
from popvec.corpus.reading import opened_text
from popvec.corpus.sides import Sides, TimeStrata, confounding_periods
from popvec.corpus.targets import asked_targets
from popvec.corpus.uses import MIN_COUNT, WINDOW, ContextVectors, word_vectors
from popvec.corpus.windows import WindowReader
from popvec.model.model import Model
from popvec.options.paths import Source
from popvec.options.wording import counted, some_of
from popvec.runtime.progress import Progress
from popvec.studies.change.measure import Measurer
from popvec.studies.change.rows import Shift
from popvec.studies.change.survey import Survey
from popvec.studies.change.tested import TestedWords, Verdicts, WithinPeriods
from popvec.studies.methods import OVERALL_METHOD, methods_of_text, overall
from popvec.text.word_lists import WordSource, listed_entries

_REFERENCES = [
    "Westfall and Young (1993), Resampling-Based Multiple Testing, Wiley",
    "Benjamini and Yekutieli (2005), False Discovery Rate-Adjusted Multiple Confidence Intervals, JASA",
]


@dataclass(frozen=True)
class Question:
    """The arguments that `compare` and `change` share, checked."""

    words: WordSource | None
    unit: str | None
    control: Sequence[str]
    n: int
    min_count: int
    shuffles: int
    window: int | None
    model: Model | None
    options: Mapping[str, Any]
    period: int | str | None
    start: int | None
    keep_repeats: bool


class Answer(NamedTuple):
    """The words that are shown, the others that were tested, the groups or periods, and the test as a whole."""

    shifts: list[Shift]
    others: list[Shift]
    division: Division
    summary: dict[str, Any]


def compare_in_text(
    sources: Sequence[Source],
    by: str | None,
    divide: Callable[[Collection, Progress], Division],
    in_time_order: bool,
    question: Question,
) -> Answer:
    """The words asked about, or else `n` common words: those that stand out, and then those of highest score."""
    if question.words is not None and not isinstance(question.words, str):
        question = replace(question, words=listed_entries(question.words))  # a bad list is refused before the work
    window = question.window or WINDOW
    fields = None if in_time_order and by is None else [by, question.unit, *question.control]
    with opened_text(sources, question.options, question.model, fields) as (collection, workspace):
        progress = workspace.progress
        division, strata = controlled(
            collection, divide(collection, progress), question.control, question.period, question.start, progress
        )
        sides = Sides.of_division(division, in_time_order, strata.codes)
        evidence = weigh_evidence(collection, sides, question.unit, question.keep_repeats, workspace)
        design = make_design(division, in_time_order, strata.codes, evidence.units.of_record, question.shuffles)
        asked = asked_targets(collection, question.words, progress)

        vectors = word_vectors(evidence.text, question.model, workspace, min(MIN_COUNT, question.min_count))
        contexts, description = ContextVectors.weighted(evidence.text, vectors, workspace), vectors.description
        del vectors
        workspace.next_stage()
        measurer = Measurer(WindowReader(evidence.text, contexts, window), design, workspace)
        survey = Survey(measurer, question.min_count, tested=not asked, workspace=workspace)
        tested = TestedWords(survey, asked, workspace)
        verdicts, within_periods = tested.verdicts, None
        if not verdicts.has_test:
            progress.notice(evidence.units.too_few("a test"))
        periods = confounding_periods(collection, sides) if verdicts.stands_out.any() else None
        if periods:
            progress.notice(periods.warning(sides.name))
            within_periods = WithinPeriods(measurer, periods, evidence.units.of_record, workspace)
        with progress.stage("Describing"):
            shifts, others = tested.shifts(len(asked) or question.n, in_time_order, within_periods)

    methods = methods_of_text(
        collection,
        f"{description} {_procedure(question, division, strata, evidence, periods)}",
        _REFERENCES,
        evidence.units,
        dimensions=contexts.table.shape[1] - 1,
        tokens=int(survey.tokens_by_label.sum()),
        window=window,
        permutations=question.shuffles,
    )
    summary = verdicts.counts() | evidence.summary() | {"shuffles": question.shuffles, "has_test": verdicts.has_test}
    summary |= {"overall": overall(verdicts.overall, sides, "the use of these words"), "by": division.field}
    summary |= {"headline": _headline(verdicts), "question": _question_answered(sides, len(verdicts.scores))}
    return Answer(shifts, others, division, summary | {"methods": methods, "were_asked": bool(asked)})


def _headline(verdicts: Verdicts) -> str:
    counts = verdicts.counts()
    tested = counted(counts["tested"], "word")
    if not verdicts.has_test:
        return f"There is no test, for want of units. The ranking of {tested} is a lead, not a finding."
    verb = "stands" if counts["stand_out"] == 1 else "stand"
    return (
        f"{counts['stand_out']:,} of {tested} {verb} out. Significant at 5% for all at once: {counts['significant']:,}."
    )


def _question_answered(sides: Sides, tested: int) -> str:
    allowing = f", allowing for all {tested:,} words tested" if tested > 1 else ""
    return (
        f"Does a word's use differ by {sides.name} more than the text as a whole does, and more than most words of "
        f"like frequency{allowing}?"
    )


def _procedure(
    question: Question, division: Division, strata: Strata, evidence: Evidence, periods: TimeStrata | None
) -> str:
    within = f", within strata of {' and '.join(strata.controls)}" if strata.controls else ""
    weighted = "" if question.words else ", with weights by the square root of frequency"
    again = f" Findings were tested again within periods of {periods.field}." if periods else ""
    return (
        f"Each use of a word was the weighted sum of the vectors of up to {question.window or WINDOW} words on each "
        f"side. Mean uses were compared by cosine distance across {division.field} "
        f"({some_of(division.names, 12)}){within}, after the drift of the whole text was subtracted. A word's "
        "score is its distance less the median among words of like frequency, shrunk by its local false discovery "
        "rate, with a jackknife interval whose 95% allows for the selection of the rows. Significance comes from "
        f"{question.shuffles:,} permutations of the units, corrected for all the words tested by maxT{weighted}. "
        f"A word stands out if it is significant at 5% and in the top two fifths of words of like frequency.{again} "
        f"{OVERALL_METHOD} {evidence.account()}"
    )
