"""Comparing words' uses between the groups or periods of a text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

from popvec.corpus.collection import Collection
from popvec.corpus.divisions import Division
from popvec.corpus.reading import opened_text
from popvec.corpus.targets import asked_targets
from popvec.design.design import Design, choose_design
from popvec.design.strata import held_constant
from popvec.model.model import Model
from popvec.options.paths import Source
from popvec.options.wording import some_of, stated_p
from popvec.runtime.progress import Progress
from popvec.studies import testing
from popvec.studies.change.contrasts import Contrasts
from popvec.studies.change.measure import Measurer
from popvec.studies.change.rows import Shift
from popvec.studies.change.survey import HALF_WEIGHT, WINDOW, Survey
from popvec.studies.change.tested import TestedWords
from popvec.studies.methods import methods_of_text
from popvec.text.dictionaries import Categories
from popvec.text.word_lists import WordSource, listed_entries
from popvec.uses.vectors import MIN_COUNT, ContextVectors, given_model, word_vectors
from popvec.uses.windows import WindowReader

_QUESTION = (
    "A word stands out if its use differs more than chance and the text as a whole explain, and more than is usual for "
    "words of its frequency."
)


@dataclass(frozen=True, kw_only=True)
class Question:
    """The arguments that `compare` and `change` share, checked."""

    words: WordSource | None
    dictionary: Categories | None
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

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "Question":
        """From a study's own, by their names."""
        ready: dict[str, Any] = {
            "control": arguments["control"] or (),
            "model": given_model(arguments["model"], arguments["options"]),
        }
        return cls(**{field.name: arguments[field.name] for field in fields(cls)} | ready)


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
    kept_fields = None if in_time_order and by is None else [by, question.unit, *question.control]
    with opened_text(sources, question.options, question.model, kept_fields) as (text, workspace):
        progress = workspace.progress
        division, strata = held_constant(
            text, divide(text, progress), question.control, question.period, question.start, progress
        )
        design = choose_design(text, division, question.unit, question.keep_repeats, workspace, strata)
        contrasts, *further = Contrasts.of(design, in_time_order, question.shuffles)
        asked = asked_targets(text, question.words, progress, question.dictionary)

        vectors = word_vectors(design.evidence, question.model, workspace, min(MIN_COUNT, question.min_count))
        contexts, description = (
            ContextVectors.weighted(design.evidence, vectors, HALF_WEIGHT, workspace),
            vectors.description,
        )
        del vectors
        workspace.next_stage()
        measurer = Measurer(WindowReader(design.evidence, contexts, window), contrasts, workspace)
        survey = Survey(measurer, question.min_count, tested=not asked, workspace=workspace)
        tested = TestedWords(survey, asked, further, workspace)
        with progress.stage("Describing"):
            shifts, others = tested.shifts(len(asked) or question.n)
        headline = _headline([*shifts, *others], design, in_time_order, tested.verdicts.has_test)
        summary = testing.summary_of(design, tested.verdicts, headline, workspace)

    found = int(tested.verdicts.significant.sum())
    summary |= {"tested": len(shifts) + len(others), "significant": found, "stand_out": found}
    summary |= {"shuffles": question.shuffles, "by": division.field, "were_asked": bool(asked), "question": _QUESTION}
    summary["methods"] = methods_of_text(
        text,
        f"{description} {_procedure(question, design)}",
        testing.REFERENCES,
        design.units,
        dimensions=contexts.table.shape[1] - 1,
        tokens=int(survey.tokens_by_label.sum()),
        window=window,
        permutations=question.shuffles,
    )
    return Answer(shifts, others, division, summary)


def _headline(shifts: list[Shift], design: Design, in_time_order: bool, has_test: bool) -> str:
    findings, words = [shift.word for shift in shifts if shift.verdict.significant], f"{len(shifts):,} words"
    if not has_test:
        return testing.no_test(design, words if len(shifts) > 1 else "")
    names = design.division.names
    where = f"from {names[0]} to {names[-1]}" if in_time_order else f"between {testing.sides_of(design)}"
    verb = "change" if in_time_order else "differ"
    if len(shifts) == 1:
        outcome = f"{verb}s" if findings else f"was not found to {verb}"
        p = stated_p(shifts[0].verdict.p_adjusted or 0)
        return f'The use of "{shifts[0].word}" {outcome} {where} more than that of most words ({p}).'
    if not findings:
        return f"No word was found to {verb} in its use {where} more than most words do ({words} were tested)."
    one = len(findings) == 1
    return (
        f"{len(findings):,} of {words} {verb}{'s' * one} in use {where} more than most words do"
        f"{': ' if len(findings) <= 3 else ', led by '}{testing.quoted(findings)}."
    )


def _procedure(question: Question, design: Design) -> str:
    division = design.division
    return (
        f"Each use of a word was the weighted sum of the vectors of up to {question.window or WINDOW} words on each "
        f"side. Mean uses were compared by cosine distance across {division.field} "
        f"({some_of(division.names, 12)}){design.strata.phrase}, after the drift of the whole text was subtracted. A "
        "word's "
        "score is its distance, less what is usual among words of like frequency (their lower tercile). Its p is the "
        "larger of two: that of the score, and one from "
        f"{question.shuffles:,} permutations of the units, pooled over such "
        f"words and extended by a fitted tail. {testing.CORRECTION} {design.account()}"
    )
