"""A corpus to look words up in: their passages, and their use over time."""

from typing import Any, NamedTuple

import numpy as np

from popvec import pipeline
from popvec.analysis import divisions
from popvec.analysis.collection import ABSENT, Collection, read_collection
from popvec.analysis.passages import passage_at
from popvec.analysis.shift import Moment
from popvec.analysis.uses import Uses
from popvec.base.errors import InputError, ModelError, SettingsError
from popvec.base.paths import Source
from popvec.base.workspace import Workspace
from popvec.model import Model
from popvec.options import reading_settings
from popvec.space.lexicon import check_how_many
from popvec.text.normalise import normalise

_DATE_FIELDS = ("date", "year", "created_at", "timestamp")
_PERIODS, _MOST_PERIODS = (1, 2, 5, 10, 20, 25, 50, 100, 200, 500, 1000), 12
_NEIGHBOURS_MIN_COUNT = 20


class DatedPassage(NamedTuple):
    text: str
    match: str
    source: str
    date: str | None


class Concordance:
    """The corpus is held in memory, cut into tokens as the model's text was. `options` say how to read it.

    `by` is the field of dates, by default one named date or year. `period` is in years, by default such that
    there are a dozen periods at most.
    """

    def __init__(
        self, model: Model, corpus: Source, *, by: str | None = None, period: int | None = None, **options: Any
    ) -> None:
        if period is not None and period < 1:
            raise SettingsError(f"--period must be at least 1, not {period}.")
        self._model, self._uses, names = model, None, (by,) if by else _DATE_FIELDS
        with pipeline.job(options, None) as job:
            reading = reading_settings(model._corpus_settings, options)
            self._text = read_collection([corpus], reading, job.workspace, [names])
            self._dates = self._text.columns[names[0]]
            self._text.places_of(0)  # sorted now, so that no question waits for it
            try:
                if by or period or self._dates.values:
                    self._uses = _dated_uses(self._text, model, names[0], period, job.workspace)
            except (InputError, ModelError) as error:
                if by or period:
                    raise
                job.progress.notice(f"There are no time lines. {error}")

    @property
    def has_dates(self) -> bool:
        return self._uses is not None

    def frequency(self, word: str) -> int:
        number = self._number(word)
        return 0 if number is None else int(self._text.frequencies[number])

    def passages(self, word: str, n: int = 20) -> list[DatedPassage]:
        """`n` of the word's occurrences, spread evenly through the corpus."""
        check_how_many(n)
        if (number := self._number(word)) is None:
            return []
        places = self._text.places_of(number)
        places = places[np.linspace(0, len(places) - 1, min(n, len(places))).round().astype(int)]
        dates = [
            None if code == ABSENT else self._dates.values[code]
            for code in self._dates.codes[self._text.records_at(places)]
        ]
        return [DatedPassage(*passage_at(self._text, place), date) for place, date in zip(places.tolist(), dates)]

    def timeline(self, word: str) -> list[Moment]:
        """As `change` gives it, without the test. It is empty for a word that occurs in one period at most."""
        if self._uses is None:
            raise InputError("This corpus has no dates. Name their field with --by, or give them with --metadata.")
        if (number := self._number(word)) is None:
            return []
        with Workspace(1) as workspace:
            return self._uses.timeline(number, workspace)

    def _number(self, word: str) -> int | None:
        numbers, spelled = self._text.numbers, self._model._normalised(word)
        number = numbers.get(spelled, numbers.get(normalise(word, self._text.settings)))
        return number if number is not None and self._text.frequencies[number] else None


def _dated_uses(text: Collection, model: Model, by: str, period: int | None, workspace: Workspace) -> Uses:
    if model._vectors.is_sparse:
        raise ModelError("Time lines need dense vectors. Make them with popvec refit --dim 300.")
    years = divisions.years(text.columns[by].required("--by"))
    length = period or next(
        n for n in _PERIODS if years.max() // n - years.min() // n < _MOST_PERIODS or n == _PERIODS[-1]
    )
    periods, labels = divisions.periods(text, by, length, None if period else 0, workspace.progress)
    with workspace.progress.stage("Dating"):
        return Uses(text, model, periods, labels, min(_NEIGHBOURS_MIN_COUNT, int(text.frequencies.max())), workspace)
