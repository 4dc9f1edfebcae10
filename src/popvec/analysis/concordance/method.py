"""A corpus to look words up in: their passages, and their use over time."""

from typing import Unpack

import numpy as np

from popvec.analysis.change.describe import Describer
from popvec.analysis.change.design import make_design
from popvec.analysis.change.measure import Measurer
from popvec.analysis.change.rows import Moment
from popvec.analysis.change.survey import Survey
from popvec.analysis.concordance.rows import DatedPassage
from popvec.base import checks
from popvec.base.errors import InputError, ModelError
from popvec.base.keywords import takes_options
from popvec.base.paths import PathLike, Source
from popvec.base.wording import option
from popvec.base.workspace import Workspace
from popvec.collection import divisions
from popvec.collection.collection import Collection
from popvec.collection.columns import Column
from popvec.collection.evidence import weigh_evidence
from popvec.collection.passages import REACH, Passages
from popvec.collection.reading import read_collection, settings_of_model
from popvec.collection.sides import Sides
from popvec.collection.targets import Target, find_targets
from popvec.collection.uses import WINDOW, ContextVectors, word_vectors
from popvec.collection.windows import WindowReader
from popvec.model.api import as_model
from popvec.model.model import Model
from popvec.model.option_sets import CorpusOptions
from popvec.model.workspaces import open_workspace

_DATE_FIELDS = ("date", "year", "created_at", "timestamp")
_NEIGHBOURS_MIN_COUNT = 20


class Concordance:
    """A corpus, cut into tokens as the model's text was. A word may be a phrase, a pattern (immigr*) or forms (a|b).

    `by` is the field of dates, by default one named date or year. `period` is in years, by default such that
    there are a dozen periods at most.
    """

    @takes_options
    def __init__(
        self,
        model: Model | PathLike,
        corpus: Source,
        *,
        by: str | None = None,
        period: int | None = None,
        **options: Unpack[CorpusOptions],
    ) -> None:
        """Read the corpus."""
        divisions.checked_period(period, None)
        model = as_model(model)
        date_fields = (by,) if by else _DATE_FIELDS
        self._survey: Survey | None = None
        with open_workspace(options) as workspace:
            settings = settings_of_model(corpus, options, model.embeddings.corpus_settings)
            self._collection = read_collection(
                [corpus],
                settings,
                workspace,
                date_fields,
                split_is_inherited=options.get("split") is None,
            )
            self._passages = Passages(self._collection)
            self._dates = self._collection.column(*date_fields)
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

    def _survey_by_period(self, model: Model, by: str, period: int | None, workspace: Workspace) -> Survey:
        collection, progress = self._collection, workspace.progress
        dates = divisions.filled_column(collection, by, "by", progress)
        division = divisions.by_period(dates, period, start=None)
        sides = Sides.of_division(dates.name, division, is_time=True)
        collection, units, _ = weigh_evidence(collection, sides, None, False, workspace)
        design = make_design(division, True, sides.strata, units.of_record, permutations=0)
        contexts = ContextVectors.weighted(collection, word_vectors(collection, model, workspace), workspace)
        measurer = Measurer(WindowReader(collection, contexts, WINDOW), design, workspace)
        min_count = min(_NEIGHBOURS_MIN_COUNT, int(collection.frequencies.max()))
        return Survey(measurer, min_count, tested=False, workspace=workspace)
