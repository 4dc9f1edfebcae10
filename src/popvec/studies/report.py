"""`report`: the main studies of a corpus, on one page. It computes nothing of its own."""

import functools
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Annotated, Any, NamedTuple, Unpack

import popvec
from popvec.corpus import divisions, periods
from popvec.corpus.collection import Collection
from popvec.corpus.corpus import Corpus
from popvec.corpus.reading import opened_text
from popvec.options.advice import followable
from popvec.options.errors import InputError, ResourceError
from popvec.options.keywords import without_settings
from popvec.options.notices import printable, warn
from popvec.options.option import Purpose
from popvec.options.option_types import TextOptions
from popvec.results.findings import Findings, Presentation
from popvec.runtime.progress import NoProgress
from popvec.studies.declaration import (
    FIELD,
    ContextModel,
    Dictionary,
    KeepRepeats,
    Parameter,
    Period,
    Targets,
    Text,
    Unit,
    study,
)
from popvec.studies.themes.study import HowManyThemes
from popvec.uses.vectors import given_model


class Answer(NamedTuple):
    """What one of a report's studies found, in plain sentences."""

    study: str
    finding: str


def _paragraphs(found: Findings[Answer], _: int) -> list[str]:
    return [printable(f"{row.study}. {row.finding}") for row in found]


class Report(Findings[Answer]):
    """A row for each study, whose own findings are in `parts`. Saved as .html, it is the whole page."""

    def __init__(self, parts: Iterable[Findings[Any]], **summary: Any) -> None:
        self.parts = list(parts)
        rows = [Answer(part.heading, " ".join(part.opening())) for part in self.parts]
        methods = {"text": "\n\n".join(part.methods() for part in self.parts)}
        super().__init__(rows, Presentation(Answer, lines=_paragraphs), methods=methods, **summary)


@study(Purpose.STUDY)
def report(
    source: Text,
    *,
    by: Annotated[
        str | None, Parameter(FIELD, "By", "The field of groups, dates or numbers. Default: that of dates, if any.")
    ] = None,
    period: Period = None,
    k: HowManyThemes = None,
    words: Targets = None,
    dictionary: Dictionary = None,
    unit: Unit = None,
    keep_repeats: KeepRepeats = False,
    model: ContextModel = None,
    **options: Unpack[TextOptions],
) -> Report:
    """Join the description, the themes, the keywords and the differences or changes of meaning on one page.

    Save it as PAGE.html. Any words or categories that are named are counted too.
    """
    given = given_model(model, options)
    with opened_text([source], options, given, fields=None) as (text, _):
        by = by or _dates_of(text)
        resources = without_settings(options)
        shared: dict[str, Any] = resources | {"by": by, "period": period, "unit": unit, "keep_repeats": keep_repeats}
        corpus = Corpus(text)
        parts: list[Findings[Any]] = [popvec.describe(corpus, **shared)]
        if words is not None or dictionary is not None:
            parts.append(popvec.describe(corpus, words=words, dictionary=dictionary, **shared))

        studies: dict[str, Callable[..., Findings[Any]]] = {
            "themes": functools.partial(popvec.themes, k=k, model=given)
        }
        if by is not None:
            studies["keywords"] = popvec.keywords
            if periods.holds_times(text.column(by)):
                studies["changes of meaning"] = functools.partial(popvec.change, model=given)
            else:
                studies["differences in use"] = functools.partial(_compare, model=given)
        for name, run in studies.items():
            try:
                parts.append(run(corpus, **shared))
            except (InputError, ResourceError) as error:
                warn(f"The report has no {name}. {followable(str(error), ('-k', '--unit', '--model'))}")
    return Report(parts, by=by)


def _compare(corpus: Corpus, period: object, **arguments: Any) -> Findings[Any]:
    """It takes a period only for what is held constant."""
    return popvec.compare(corpus, **arguments)


def _dates_of(text: Collection) -> str | None:
    """The field of dates, if there is one whose dates span some time."""
    with suppress(InputError):
        name = periods.field_of_dates(text)
        return divisions.by_period(divisions.filled_column(text, name, "by", NoProgress()), None, None).field
    return None
