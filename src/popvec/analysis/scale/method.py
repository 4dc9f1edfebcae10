"""Latent Semantic Scaling (Watanabe 2021): a polarity for each word from two lists, and its mean for each document."""

from typing import Unpack

import numpy as np

from popvec.analysis.scale.rows import GroupMean, Scale, Scaled
from popvec.base import checks
from popvec.base.arrays import Array, normalised
from popvec.base.errors import InputError
from popvec.base.keywords import takes_options
from popvec.base.paths import PathLike, Source
from popvec.base.progress import Progress, counted, some_of
from popvec.base.wording import option
from popvec.collection import divisions
from popvec.collection.collection import Collection
from popvec.collection.columns import ABSENT
from popvec.collection.reading import read_collection
from popvec.collection.uses import shared_words
from popvec.model.api import as_model
from popvec.model.model import Model
from popvec.model.option_sets import CorpusOptions
from popvec.model.options import reading_settings
from popvec.model.workspaces import open_workspace
from popvec.results.findings import analysis, finite
from popvec.results.methods import Methods, describe_units
from popvec.space.documents import word_weights
from popvec.space.lists import KnownWords, known_words
from popvec.space.measures import dense
from popvec.stats.resampling import StandardErrors
from popvec.text.word_lists import WordSource

_DRIVERS = 5
_TIME_FIELDS = ("year", "date")
_REFERENCES = ["Watanabe (2021), Latent Semantic Scaling, Communication Methods and Measures 15"]


@analysis
@takes_options
def scale(
    model: Model | PathLike,
    source: Source,
    low: WordSource,
    high: WordSource,
    *,
    by: str | None = None,
    period: int | None = None,
    start: int | None = None,
    unit: str | None = None,
    id_field: str | None = None,
    **options: Unpack[CorpusOptions],
) -> Scale:
    """Score each document from the seed words `low` to the seed words `high`.

    With `by`, `groups` has the mean for each value of that field or, with `period`, for so many years from `start`.
    Its interval takes each `unit` as independent, by default each document.
    """
    divisions.checked_period(period, start)
    for name, value in (("period", period), ("start", start), ("unit", unit)):
        if value is not None and by is None:
            raise checks.refusal(name, f"belongs to {option('by')}. Give that too, or leave it out.")
    model = as_model(model)
    ends = known_words(model.vocabulary, low, "the low end"), known_words(model.vocabulary, high, "the high end")
    in_both = sorted(set(ends[0].words) & set(ends[1].words))
    if in_both:
        raise InputError(f"Both ends of the scale have {some_of(in_both)}. Leave each word at one.")

    fields: list[dict[str, str]] = []
    with open_workspace(options) as workspace:
        settings = reading_settings(model.embeddings.corpus_settings, options)
        collection = read_collection(
            [source],
            settings,
            workspace,
            [by, unit],
            id_field=id_field,
            split_is_inherited=options.get("split") is None,
            all_fields=fields,
        )
        words, model_rows = shared_words(collection, model, workspace)
        polarities, weights = np.zeros((2, collection.words.size))
        polarities[words] = _polarities(model, *ends)[model_rows]
        weights[words] = word_weights("sif", collection.frequencies[words], len(words))
        polarities -= np.average(polarities, weights=weights * collection.frequencies)
        rows = _rows(collection, polarities, weights, fields, workspace.progress)
        groups: list[GroupMean] = []
        years = None
        if by is not None:
            groups, years = _means(collection, rows, by, period, start, unit, workspace.progress)

    procedure = (
        f"A word's polarity was its mean cosine to the seed words {some_of(ends[1].words, 30)}, less that to "
        f"{some_of(ends[0].words, 30)}. Each of {counted(len(rows), 'document')} was scored by the mean polarity of "
        "its tokens, with frequent words played down by smooth inverse frequency, and the scores were standardised."
    )
    units = sum(group.units for group in groups) or None
    if units:
        procedure += f" Means by {by} have Student's 95% intervals over {describe_units(units, unit)}."
    methods = Methods.of_model(model, procedure, _REFERENCES, unit=unit, units=units)
    return Scale(rows, groups, methods, low=ends[0].words, high=ends[1].words, by=by, years=years)


def _polarities(model: Model, low: KnownWords, high: KnownWords) -> Array:
    space = model.embeddings.plain
    lowest, highest = (normalised(dense(space.rows[end.rows])).mean(axis=0) for end in (low, high))
    return space.scores(highest - lowest, "cosine")


def _rows(
    collection: Collection, polarities: Array, weights: Array, fields: list[dict[str, str]], progress: Progress
) -> list[Scaled]:
    spellings, ends = collection.vocabulary.words, collection.stream.ends.tolist()
    pulls_by_word = polarities * weights
    means, drivers = np.full(len(fields), np.nan), []
    for record in range(len(fields)):
        words, counts = np.unique(collection.tokens(ends[record] + 1, ends[record + 1]), return_counts=True)
        pulls, total = counts * pulls_by_word[words], counts @ weights[words]
        if total:
            means[record] = pulls.sum() / total
        order = np.argsort(pulls, kind="stable")
        upwards = [spellings[words[at]] for at in order[::-1][:_DRIVERS] if pulls[at] > 0]
        drivers.append((upwards, [spellings[words[at]] for at in order[:_DRIVERS] if pulls[at] < 0]))
    unscored = int(np.isnan(means).sum())
    if unscored:
        progress.notice(f"{counted(unscored, 'document')} had no word of the vocabulary, and got no score.")
    scores = (means - np.nanmean(means)) / (np.nanstd(means) or 1)
    records = collection.records
    return [
        Scaled(number, id, finite(score), length, up, down, {name: own[name] for name in own if name != "id"})
        for number, id, score, length, (up, down), own in zip(
            records.input_numbers, records.ids, scores, collection.lengths.tolist(), drivers, fields
        )
    ]


def _means(
    collection: Collection,
    rows: list[Scaled],
    by: str,
    period: int | None,
    start: int | None,
    unit: str | None,
    progress: Progress,
) -> tuple[list[GroupMean], list[float] | None]:
    """Each group's mean, and where they are periods, the middle year of each."""
    column = divisions.filled_column(collection, by, "by", progress)
    if period is None and any(name in by.lower() for name in _TIME_FIELDS) and divisions.numbers_of(column) is not None:
        period = 1
    if period is None:
        division = divisions.by_value(column, None, progress)
    else:
        division = divisions.by_period(column, period, start)
    scores = np.array([row.score for row in rows], np.float64)
    chosen = (division.codes != ABSENT) & ~np.isnan(scores)
    codes, units, scores = division.codes[chosen], collection.units(unit, chosen), scores[chosen]

    groups, years = [], []
    for code in np.unique(codes):
        _, members = np.unique(units[codes == code], return_inverse=True)
        by_unit = np.bincount(members, scores[codes == code]) / np.bincount(members)
        errors = StandardErrors.unknown(1)
        if len(by_unit) > 1:
            errors = StandardErrors(np.array([by_unit.std(ddof=1) / len(by_unit) ** 0.5]), np.array([len(by_unit) - 1]))
        mean = float(by_unit.mean())
        groups.append(GroupMean(division.names[code], mean, *errors.interval(0, mean), len(by_unit), len(members)))
        if period:
            years.append(int(division.labels[code]) + (period - 1) / 2)
    return groups, years or None
