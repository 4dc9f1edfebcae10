"""`compare` and `change`: words that groups use differently, and words whose use moves with time."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Unpack

from popvec.corpus import divisions
from popvec.corpus.collection import Collection
from popvec.corpus.divisions import Division, Label, names_of
from popvec.corpus.periods import field_of_dates, holds_times
from popvec.model.model import Model
from popvec.options import checks
from popvec.options.errors import SettingsError
from popvec.options.keywords import given_settings
from popvec.options.notices import log
from popvec.options.option import Purpose, whole
from popvec.options.option_types import TextOptions
from popvec.options.paths import Source
from popvec.options.wording import option, some_of
from popvec.results.findings import Findings
from popvec.runtime.progress import Progress
from popvec.studies.change.in_models import compare_models
from popvec.studies.change.in_text import Answer, Question, compare_in_text
from popvec.studies.change.rows import Change, Difference, as_change, as_difference
from popvec.studies.change.shown import CHANGES, DIFFERENCES
from popvec.studies.change.survey import WINDOW
from popvec.studies.declaration import (
    CONTROL_PERIOD,
    DATES_FIELD,
    GROUPS_FIELD,
    PERIOD,
    START,
    TEXT,
    WINDOW_PARAMETER,
    ContextModel,
    Controls,
    Dictionary,
    Groups,
    HowMany,
    KeepRepeats,
    Parameter,
    Shuffles,
    Targets,
    Unit,
    study,
)

MIN_COUNT = 20
SHUFFLES = 199
_TEXT_OR_MODELS = Parameter(TEXT, "Text", "Text, as for build; or models, one for each group or period.", "INPUT...")

MinCount = Annotated[int, Parameter(whole(2), "Least uses", "Rarer words are not tested.", minor=True)]
UsualWindow = Annotated[int | None, WINDOW_PARAMETER._replace(help=f"{WINDOW_PARAMETER.help} Default: {WINDOW}.")]


@study(Purpose.STUDY)
def compare(
    source: Annotated[Source | Model, _TEXT_OR_MODELS],
    other: Annotated[Source | Model | None, Parameter(TEXT, "Other text", "The second corpus or model.")] = None,
    *,
    by: Annotated[str | None, Parameter(GROUPS_FIELD, "Field of groups", "The field that names the groups.")] = None,
    groups: Groups = None,
    control: Controls = None,
    period: Annotated[int | str | None, CONTROL_PERIOD] = None,
    start: Annotated[int | None, START._replace(needs="control")] = None,
    words: Targets = None,
    dictionary: Dictionary = None,
    unit: Unit = None,
    keep_repeats: KeepRepeats = False,
    model: ContextModel = None,
    n: HowMany = 20,
    min_count: MinCount = MIN_COUNT,
    shuffles: Shuffles = SHUFFLES,
    window: UsualWindow = None,
    **options: Unpack[TextOptions],
) -> Findings[Difference]:
    """Find the words that groups use differently.

    The groups are two corpora, two models, or the values of a field. Among three groups or more, each word's row is for
    the group that differs most from the rest. The words that stand out come first, and what is saved has all.
    """
    question = Question.of(locals())
    if (by is None) == (other is None) or isinstance(source, Model) != isinstance(other, Model):
        raise SettingsError(f"Give two corpora, two models, or text with {option('by')}.")

    def by_field(collection: Collection, progress: Progress) -> Division:
        assert by is not None
        if not holds_times(collection.column(by)):
            return divisions.divide(collection, by, progress, groups=groups)
        return divisions.by_value(divisions.filled_column(collection, by, "by", progress, groups), groups, progress)

    if isinstance(source, Model) and isinstance(other, Model):
        answer = _in_models(dict(zip(names_of([source, other]), (source, other))), question)
    elif by is None:
        corpora: list[Any] = [source, other]
        answer = compare_in_text(
            corpora, None, lambda text, _: divisions.by_corpus(text, corpora), in_time_order=False, question=question
        )
    else:
        answer = compare_in_text([source], by, by_field, in_time_order=False, question=question)
    labels = answer.division.labels
    rows, others = (
        [as_difference(shift, *_sides_of(labels, shift.contrast)) for shift in shifts]
        for shifts in (answer.shifts, answer.others)
    )
    return Findings(rows, DIFFERENCES, others, **answer.summary, groups=labels, title="Differences in use")


@study(Purpose.STUDY)
def change(
    source: Annotated[Source | Sequence[Model] | Mapping[Label, Model], _TEXT_OR_MODELS],
    *,
    by: Annotated[
        str | None, Parameter(DATES_FIELD, "Field of dates", "The field of years or dates. Default: the one there is.")
    ] = None,
    period: Annotated[int | str | None, PERIOD._replace(needs="")] = None,
    start: Annotated[int | None, START._replace(needs="")] = None,
    control: Controls = None,
    words: Targets = None,
    dictionary: Dictionary = None,
    unit: Unit = None,
    keep_repeats: KeepRepeats = False,
    model: ContextModel = None,
    n: HowMany = 20,
    min_count: MinCount = MIN_COUNT,
    shuffles: Shuffles = SHUFFLES,
    window: UsualWindow = None,
    **options: Unpack[TextOptions],
) -> Findings[Change]:
    """Rank words by their change of meaning over time.

    Words that you ask about are followed through the periods. Models are given in the order of their periods.
    """
    question = Question.of(locals())
    models = _labelled_models(source)
    if models:
        if len(models) < 2 or (by, period, start) != (None, None, None):
            raise SettingsError(
                f"{option('by')} and {option('period')} divide text, not models. Give the text; or two models or "
                "more, one for each period."
            )
        answer = _in_models(models, question)
    else:

        def by_period(collection: Collection, progress: Progress) -> Division:
            dates = divisions.filled_column(collection, by or field_of_dates(collection), "by", progress)
            division = divisions.by_period(dates, period, start)
            if period is None or by is None:
                log.info(f"The periods of {dates.name} are {some_of(division.names, 13)}.")
            return division

        answer = compare_in_text([source], by, by_period, in_time_order=True, question=question)
    labels = answer.division.labels
    rows, others = (
        [as_change(shift, labels[shift.contrast + 1]) for shift in shifts] for shifts in (answer.shifts, answer.others)
    )
    periods: dict[str, Any] = {
        "periods": labels,
        "period_names": answer.division.names,
        "period": answer.division.period,
    }
    return Findings(rows, CHANGES, others, **answer.summary, **periods, title="Change of meaning")


def _in_models(models: Mapping[Label, Model], question: Question) -> Answer:
    for_text: dict[str, Any] = {
        "unit": question.unit,
        "control": question.control,
        "model": question.model,
        "window": question.window,
        "dictionary": question.dictionary,
    }
    for name, value in (for_text | given_settings(question.options)).items():
        if value:
            raise checks.refusal(name, "is for text, and these are models. Leave it out.")
    return compare_models(models, question)


def _labelled_models(source: Any) -> dict[Label, Model]:
    """Empty if the source is text."""
    if isinstance(source, Mapping) and all(isinstance(part, Model) for part in source.values()):
        return dict(source)
    if isinstance(source, list | tuple) and all(isinstance(part, Model) for part in source):
        return dict(zip(names_of(source), source))
    return {}


def _sides_of(groups: list[Label], contrast: int) -> tuple[Label, Label]:
    """The group that a contrast sets apart, and a name for the rest."""
    if len(groups) == 2:
        return groups[0], groups[1]
    return groups[contrast], "the others"
