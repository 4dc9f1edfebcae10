"""Latent Semantic Scaling (Watanabe 2021): a polarity for each word from two lists, and its mean for each document."""

from typing import Any, Unpack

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
from popvec.collection.divisions import Division
from popvec.collection.evidence import Evidence, weigh_evidence
from popvec.collection.reading import read_collection, settings_of_model
from popvec.collection.sides import Sides
from popvec.collection.uses import shared_words
from popvec.model.api import as_model
from popvec.model.model import Model
from popvec.model.option_sets import CorpusOptions
from popvec.model.workspaces import open_workspace
from popvec.results.findings import analysis, finite
from popvec.results.methods import Methods
from popvec.space.documents import word_weights
from popvec.space.lists import KnownWords, known_words
from popvec.space.measures import dense
from popvec.stats.resampling import StandardErrors
from popvec.text.kept.fields import fields_of
from popvec.text.word_lists import WordSource

_DRIVERS = 5
_ENOUGH_WEIGHT = 25  # about that of a paragraph of 70 words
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
    keep_repeats: bool = False,
    id_field: str | None = None,
    **options: Unpack[CorpusOptions],
) -> Scale:
    """Score each document from the seed words `low` to the seed words `high`.

    With `by`, `groups` has the mean for each value of that field or, with `period`, for so many years from `start`.
    For its interval, `unit` and `keep_repeats` are as for `compare`.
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

    with open_workspace(options) as workspace:
        settings = settings_of_model(source, options, model.embeddings.corpus_settings)
        collection = read_collection(
            [source],
            settings,
            workspace,
            fields=None,
            id_field=id_field,
            split_is_inherited=options.get("split") is None,
        )
        words, model_rows = shared_words(collection, model, workspace)
        polarities, weights = np.zeros((2, collection.words.size))
        polarities[words] = _polarities(model, *ends)[model_rows]
        weights[words] = word_weights("sif", collection.frequencies[words], len(words))
        polarities -= np.average(polarities, weights=weights * collection.frequencies)
        fields = list(fields_of(collection.text.fields, np.arange(len(collection.records))))
        rows = _rows(collection.unpacked(workspace), polarities, weights, fields, workspace.progress)
        groups: list[GroupMean] = []
        summary: dict[str, Any] = {"low": ends[0].words, "high": ends[1].words, "by": by, "years": None}
        if by is not None:
            division, period = _division(collection, by, period, start, workspace.progress)
            sides = Sides.of_division(by, division, is_time=period is not None)
            evidence = weigh_evidence(collection, sides, unit, keep_repeats, workspace)
            groups = _means(rows, division, evidence)
            summary |= evidence.summary()
            if period:
                first_years = dict(zip(division.names, division.labels))
                summary["years"] = [int(first_years[group.group]) + (period - 1) / 2 for group in groups]
            if all(group.low is None for group in groups):
                workspace.progress.notice(evidence.units.too_few("an interval in any group"))

    procedure = (
        f"A word's polarity was its mean cosine to the seed words {some_of(ends[1].words, 30)}, less that to "
        f"{some_of(ends[0].words, 30)}. Each of {counted(len(rows), 'document')} was scored by the mean polarity of "
        "its tokens, with frequent words played down by smooth inverse frequency. Short documents were "
        "shrunk towards the mean, and the scores were standardised."
    )
    if any(len(set(end.weights)) > 1 for end in ends):
        procedure += " The seeds were weighted."
    if by is not None:
        procedure += f" Means by {by} have Student's 95% intervals over units. {summary['evidence']}"
    methods = Methods.of_model(model, procedure, _REFERENCES, unit=summary.get("unit"), units=summary.get("units"))
    return Scale(rows, groups, methods, **summary)


def _polarities(model: Model, low: KnownWords, high: KnownWords) -> Array:
    space = model.embeddings.plain

    def mean_seed(end: KnownWords) -> Array:
        if not end.weights.any() or end.weights.min() < 0 < end.weights.max():
            raise InputError(
                f"The weights of {some_of(end.words)} must all have one sign, since they are at one end of the scale."
            )
        return np.average(normalised(dense(space.rows[end.rows])), 0, np.abs(end.weights).astype(np.float32))

    return space.scores(mean_seed(high) - mean_seed(low), "cosine")


def _rows(
    collection: Collection, polarities: Array, weights: Array, fields: list[dict[str, str]], progress: Progress
) -> list[Scaled]:
    spellings, ends = collection.vocabulary.words, collection.stream.ends.tolist()
    pulls_by_word = polarities * weights
    sums, totals, drivers = np.zeros(len(fields)), np.zeros(len(fields)), []
    for record in range(len(fields)):
        words, counts = np.unique(collection.tokens(ends[record] + 1, ends[record + 1]), return_counts=True)
        pulls = counts * pulls_by_word[words]
        sums[record], totals[record] = pulls.sum(), counts @ weights[words]
        order = np.argsort(pulls, kind="stable")
        upwards = [spellings[words[at]] for at in order[::-1][:_DRIVERS] if pulls[at] > 0]
        drivers.append((upwards, [spellings[words[at]] for at in order[:_DRIVERS] if pulls[at] < 0]))
    # A heading of two words would else lie further out than any text. So one that is short for this corpus is scored
    # as if average words had filled it up.
    least_total = min(np.average(totals, weights=totals) / 2, _ENOUGH_WEIGHT)
    means = np.where(totals > 0, sums / np.maximum(totals, least_total), np.nan)
    unscored = int(np.isnan(means).sum())
    if unscored:
        progress.notice(f"{counted(unscored, 'document')} had no word of the vocabulary, and got no score.")
    scores = (means - np.nanmean(means)) / (np.nanstd(means) or 1)
    records = collection.records
    return [
        Scaled(number, id, finite(score), length, up, down, {name: own[name] for name in own if name != "id"})
        for number, id, score, length, (up, down), own in zip(
            records.positions.input_numbers.tolist(), records.ids, scores, collection.lengths.tolist(), drivers, fields
        )
    ]


def _division(
    collection: Collection, by: str, period: int | None, start: int | None, progress: Progress
) -> tuple[Division, int | None]:
    """The groups or periods, and the years in a period."""
    column = divisions.filled_column(collection, by, "by", progress)
    if period is None and any(name in by.lower() for name in _TIME_FIELDS) and divisions.numbers_of(column) is not None:
        period = 1
    if period is None:
        return divisions.by_value(column, None, progress), None
    return divisions.by_period(column, period, start), period


def _means(rows: list[Scaled], division: Division, evidence: Evidence) -> list[GroupMean]:
    """A document that is wholly repeated has no unit, and so does not count."""
    scores = np.array([row.score for row in rows], np.float64)
    chosen = (evidence.units.of_record != ABSENT) & ~np.isnan(scores)
    codes, units, scores = division.codes[chosen], evidence.units.of_record[chosen], scores[chosen]

    groups = []
    for code in np.unique(codes):
        _, members = np.unique(units[codes == code], return_inverse=True)
        by_unit = np.bincount(members, scores[codes == code]) / np.bincount(members)
        errors = StandardErrors.unknown(1)
        if len(by_unit) > 1:
            errors = StandardErrors(np.array([by_unit.std(ddof=1) / len(by_unit) ** 0.5]), np.array([len(by_unit) - 1]))
        mean = float(by_unit.mean())
        groups.append(GroupMean(division.names[code], mean, *errors.interval(0, mean), len(by_unit), len(members)))
    return groups
