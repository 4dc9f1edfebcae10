"""A corpus to look words up in: their passages, and their use over time."""

from typing import NamedTuple, Unpack

import numpy as np

from popvec.corpus import divisions
from popvec.corpus.collection import Collection
from popvec.corpus.columns import Column
from popvec.corpus.passages import REACH, Passages
from popvec.corpus.periods import time_fields
from popvec.corpus.reading import read_for_model
from popvec.corpus.targets import Target, find_targets
from popvec.design.design import choose_design
from popvec.model.api import as_model
from popvec.model.model import Model
from popvec.model.workspaces import open_workspace
from popvec.options import checks
from popvec.options.errors import InputError, ModelError
from popvec.options.keywords import takes_options
from popvec.options.option_types import CorpusOptions
from popvec.options.paths import PathLike, Source
from popvec.options.wording import option
from popvec.runtime.workspace import Workspace
from popvec.studies.change.contrasts import Contrasts
from popvec.studies.change.describe import Describer
from popvec.studies.change.measure import Measurer
from popvec.studies.change.rows import Moment
from popvec.studies.change.survey import HALF_WEIGHT, WINDOW, Survey
from popvec.studies.declaration import PERIOD
from popvec.uses.vectors import ContextVectors, word_vectors
from popvec.uses.windows import WindowReader

_NEIGHBOURS_MIN_COUNT = 20


class DatedPassage(NamedTuple):
    """`match` is the occurrence as written, and is text[start:end]. `source` is the record's id, or a file and line."""

    text: str
    match: str
    source: str
    date: str | None
    start: int
    end: int


class Concordance:
    """A corpus, cut into tokens as the model's text was. A word may be a phrase, a pattern (immigr*) or forms (a|b).

    `by` is the field of dates, by default one named date or year. `period` is as for `change`; by default
    there are a dozen periods at most.
    """

    @takes_options
    def __init__(
        self,
        model: Model | PathLike,
        corpus: Source,
        *,
        by: str | None = None,
        period: int | str | None = None,
        **options: Unpack[CorpusOptions],
    ) -> None:
        """Read the corpus."""
        period = None if period is None else PERIOD.kind.check("period", period)
        model = as_model(model)
        self._survey: Survey | None = None
        with open_workspace(options) as workspace:
            self._collection = read_for_model(corpus, options, model.embeddings.corpus_settings, workspace, None)
            self._passages = Passages(self._collection)
            self._dates = self._collection.column(by or next(iter(time_fields(self._collection)), "date"))
            try:
                if by or period or self._dates.values:
                    self._survey = self._survey_by_period(model, self._dates.name, period, workspace)
            except (InputError, ModelError) as error:
                if by or period:
                    raise
                workspace.progress.notice(f"There are no time lines. {error}")

    @property
    def collection(self) -> Collection:
        """Internal: the text, on which the explorer's filters work."""
        return self._collection

    @property
    def dates(self) -> Column:
        """Internal: the field of dates."""
        return self._dates

    @property
    def has_dates(self) -> bool:
        """Whether there are time lines."""
        return self._survey is not None

    def frequency(self, word: str) -> int:
        """How often the word occurs."""
        return len(self._target(word).places)

    def passages(self, word: str, n: int = 20) -> list[DatedPassage]:
        """`n` of the word's occurrences, spread evenly through the corpus."""
        n = checks.whole_number("n", n)
        target = self._target(word)
        count = len(target.places)
        return self.passages_of(target.take(np.linspace(0, count - 1, min(n, count)).round().astype(int)))

    def passages_of(self, shown: Target, reach: int = REACH) -> list[DatedPassage]:
        """Internal: the passage of each of these occurrences."""
        dates = [*self._dates.values, None]  # ABSENT is -1
        codes = self._dates.codes[self._collection.records_at(shown.places)]
        return [
            DatedPassage(**self._passages.at(place, length, reach)._asdict(), date=dates[code])
            for place, length, code in zip(shown.places.tolist(), shown.lengths.tolist(), codes)
        ]

    def timeline(self, word: str) -> list[Moment]:
        """As `change` gives it, without the test. It is empty for a word that occurs in one period at most."""
        if self._survey is None:
            raise InputError(
                f"This corpus has no dates. Name their field with {option('by')}, or give them with "
                f"{option('metadata')}."
            )
        measurer, describer = self._survey.measurer, Describer(self._survey)
        target = self._target(word)
        sample = measurer.reader.of_target(describer.as_evidence(target).sample(self._survey.most_uses))
        measurement = measurer.measure(measurer.block_sums([sample]))
        if np.isnan(measurement.distances[0]):
            return []
        return describer.timeline(target, int(measurement.contrasts[0]))

    def _target(self, word: str) -> Target:
        (target,) = find_targets(self._collection, [word])
        return target

    def _survey_by_period(self, model: Model, by: str, period: int | str | None, workspace: Workspace) -> Survey:
        collection, progress = self._collection, workspace.progress
        dates = divisions.filled_column(collection, by, "by", progress)
        division = divisions.by_period(dates, period, start=None)
        design = choose_design(collection, division, None, False, workspace)
        evidence, contrasts = design.evidence, Contrasts.of(design, in_time_order=True, shuffles=0)[0]
        contexts = ContextVectors.weighted(evidence, word_vectors(evidence, model, workspace), HALF_WEIGHT, workspace)
        measurer = Measurer(WindowReader(evidence, contexts, WINDOW), contrasts, workspace)
        min_count = min(_NEIGHBOURS_MIN_COUNT, int(evidence.frequencies.max()))
        return Survey(measurer, min_count, tested=False, workspace=workspace)
