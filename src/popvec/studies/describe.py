"""What a corpus holds, and how often it uses some words: in all, or in each group or period."""

from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, Unpack

import numpy as np

from popvec.corpus import divisions, periods
from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT
from popvec.corpus.divisions import Division
from popvec.corpus.evidence import Evidence, weigh_evidence
from popvec.corpus.reading import opened_text
from popvec.corpus.sides import Sides
from popvec.corpus.targets import Target, asked_targets
from popvec.options.errors import InputError
from popvec.options.option import Purpose
from popvec.options.option_types import TextOptions
from popvec.options.wording import counted, some_of
from popvec.results.findings import Cells, Findings, Presentation
from popvec.results.plots import BLUE, SERIES, dots, label, listing, trend
from popvec.runtime.arrays import Array
from popvec.runtime.progress import Progress
from popvec.stats.corrections import SIGNIFICANCE
from popvec.stats.resampling import Bounds, StandardErrors, weighted_mean_error
from popvec.studies.declaration import (
    FIELD,
    PERIOD,
    SOME_WORDS,
    START,
    KeepRepeats,
    Parameter,
    Text,
    Unit,
    study,
)
from popvec.studies.methods import methods_of_text
from popvec.text.fields.values import means_missing
from popvec.text.word_lists import WordSource

WHOLE = "all"
_MOST_GROUPS = 100_000
_REFERENCE = (
    "Gries (2008), Dispersions and Adjusted Frequencies in Corpora, International Journal of Corpus Linguistics 13"
)


class Part(NamedTuple):
    """A group, a period, or "all" of the corpus.

    `first_date` and `last_date` are as they are written. `repeated` is the share of its tokens that repeat earlier
    wording. `missing` has, for each field, how many of its documents lack a value there.
    """

    group: str
    documents: int
    tokens: int
    units: int
    first_date: str | None
    last_date: str | None
    repeated: float | None
    missing: dict[str, int]


class Rate(NamedTuple):
    """A word in a group or period. `rate` is its uses in a million tokens, with a 95% interval over units.

    `evenness` is 1 if each unit uses it in proportion to its length, and near 0 if a few units have all its uses.
    """

    word: str
    group: str
    uses: int
    rate: float
    low: float | None
    high: float | None
    documents_using: int
    units_using: int
    evenness: float | None
    documents: int
    tokens: int
    units: int


@study(Purpose.STUDY)
def describe(
    source: Text,
    *,
    by: Annotated[str | None, Parameter(FIELD, "By", "Give a row for each group or period of this field.")] = None,
    period: Annotated[int | str | None, PERIOD._replace(needs="")] = None,
    start: Annotated[int | None, START._replace(needs="period")] = None,
    words: Annotated[
        WordSource | None,
        Parameter(
            SOME_WORDS, "Words to count", "Count a word, a phrase, a pattern like immigr*, or forms like a|b.", "--word"
        ),
    ] = None,
    unit: Unit = None,
    keep_repeats: KeepRepeats = False,
    **options: Unpack[TextOptions],
) -> Findings[Part] | Findings[Rate]:
    """Say what a corpus holds, or how often it uses some words, in each group or period.

    A period needs no field if the corpus has one of dates. `summary["whole"]` describes all of the corpus.
    """
    with opened_text([source], options, None, fields=None) as (collection, workspace):
        progress, whole = workspace.progress, Division(np.where(collection.lengths > 0, 0, ABSENT), [WHOLE], [WHOLE])
        division, sides = whole, None
        if by or period:
            by = by or periods.field_of_dates(collection)
            division = divisions.divide(collection, by, progress, period, start, most=_MOST_GROUPS)
            sides = Sides.of_division(division, is_time=division.times is not None)
        targets = asked_targets(collection, words, progress)
        evidence = weigh_evidence(collection, sides, unit, keep_repeats, workspace)
        dates = _Dates.of(collection, by if division.times else None, progress)
        parts, (everything,) = _parts(division, evidence, dates), _parts(whole, evidence, dates)
        rates = [rate for target in targets for rate in _rates(target, parts, division, evidence)]

    summary: dict[str, Any] = evidence.summary() | {"by": by, "period": division.period, "whole": everything._asdict()}
    summary["times"] = division.times and dict(zip(division.names, division.times))
    summary["headline"] = _headline(everything, collection)
    procedure = f"The corpus has {summary['headline']} {evidence.account()}"
    if not targets:
        return Findings(parts, _PARTS, methods=methods_of_text(collection, procedure, (), evidence.units), **summary)
    procedure += (
        " Rates count every use, and have 95% intervals by the jackknife over units, on a logarithmic scale. Evenness "
        "is 1 less the deviation of proportions among the units."
    )
    return Findings(
        rates, _RATES, methods=methods_of_text(collection, procedure, [_REFERENCE], evidence.units), **summary
    )


class _Dates(NamedTuple):
    """Each record's date as written, and as a time by which to order it, or NaN."""

    values: list[str]
    codes: Array
    times: Array

    @classmethod
    def of(cls, collection: Collection, field: str | None, progress: Progress) -> "_Dates | None":
        for name in [field] if field else periods.time_fields(collection)[:1]:
            column = collection.column(name)
            try:
                return cls(column.values, column.codes, np.append(periods.times(column, True), np.nan)[column.codes])
            except InputError as error:
                progress.notice(f"There are no first and last dates. {error}")
        return None

    def span(self, records: Array) -> tuple[str | None, str | None]:
        times = self.times[records]
        if np.isnan(times).all():
            return None, None
        first, last = self.codes[records[[np.nanargmin(times), np.nanargmax(times)]]]
        return periods.readable(self.values[first]), periods.readable(self.values[last])


def _records_by_group(division: Division) -> list[Array]:
    order = np.argsort(division.codes, kind="stable")
    return np.split(order, np.searchsorted(division.codes[order], np.arange(len(division.names))))[1:]


def _parts(division: Division, evidence: Evidence, dates: _Dates | None) -> list[Part]:
    text, units, lacking = evidence.text, evidence.units.of_record, {}
    for name, field in text.text.fields.items():
        is_missing = np.array([*map(means_missing, field.values), True])[field.codes]
        if name != "folder" and is_missing.any():
            lacking[name] = is_missing
    parts = []
    for name, records in zip(division.names, _records_by_group(division)):
        tokens, own_units = int(text.whole.lengths[records].sum()), units[records]
        repeated = None if evidence.repeated is None else 1 - int(text.lengths[records].sum()) / tokens
        missing = {field: count for field, lacks in lacking.items() if (count := int(lacks[records].sum()))}
        span = dates.span(records) if dates else (None, None)
        parts.append(
            Part(name, len(records), tokens, len(np.unique(own_units[own_units != ABSENT])), *span, repeated, missing)
        )
    return parts


def _rates(target: Target, parts: list[Part], division: Division, evidence: Evidence) -> Iterator[Rate]:
    text, of_use = evidence.text, evidence.text.records_at(target.places)
    uses = np.bincount(of_use, minlength=len(text.records))
    as_evidence = np.bincount(of_use[~text.are_repeated(target.places)], minlength=len(text.records))
    for part, records in zip(parts, _records_by_group(division)):
        total, documents = int(uses[records].sum()), int(np.count_nonzero(uses[records]))
        records = records[evidence.units.of_record[records] != ABSENT]
        units = np.unique(evidence.units.of_record[records], return_inverse=True)[1]
        counts, lengths = np.bincount(units, as_evidence[records]), np.bincount(units, text.lengths[records])
        evenness = None
        if counts.any() and len(counts) > 1:
            evenness = float(1 - np.abs(counts / counts.sum() - lengths / lengths.sum()).sum() / 2)
        rate = 1e6 * total / part.tokens
        low, high = _interval(rate, counts, lengths)
        using = int(np.count_nonzero(counts))
        yield Rate(
            target.name,
            part.group,
            total,
            rate,
            low,
            high,
            documents,
            using,
            evenness,
            part.documents,
            part.tokens,
            part.units,
        )


def _interval(rate: float, counts: Array, lengths: Array) -> Bounds:
    """From each unit's uses and tokens outside repeated wording. It reaches to the `rate` of every use too."""
    if len(counts) < 2:
        return Bounds()
    own_rate = 1e6 * counts.sum() / lengths.sum()
    if not own_rate:  # Poisson's limit
        return Bounds(0.0, max(rate, float(-1e6 * np.log(SIGNIFICANCE / 2) / lengths.sum())))
    errors = weighted_mean_error(1e6 * counts / lengths, lengths, np.arange(len(counts)))
    # Units that happen to agree cannot make a count surer than if each token were independent.
    of_logarithm = StandardErrors(np.maximum(errors.errors / own_rate, counts.sum() ** -0.5), errors.freedom)
    low, high = np.exp(np.array(of_logarithm.interval(0, np.log(own_rate), most=np.log(1e6)))).tolist()
    return Bounds(min(low, rate), max(high, rate))


def _headline(whole: Part, collection: Collection) -> str:
    words = counted(int(np.count_nonzero(collection.frequencies)), "different word")
    dates = f", from {whole.first_date} to {whole.last_date}" if whole.first_date else ""
    return f"{counted(whole.documents, 'document')}, {counted(whole.tokens, 'token')} and {words}{dates}."


# How they are shown


def _parts_table(found: Findings[Part]) -> Cells:
    return [
        row._asdict() | {"missing": ", ".join(f"{name}: {count:,}" for name, count in row.missing.items()) or None}
        for row in found
    ]


def _plot_parts(figure: Any, found: Any) -> None:
    times = found.summary["times"]
    if not times:
        rows = found
        axes = listing(figure, [row.group for row in rows], "The size of each part", "tokens")
        axes.barh(range(len(rows)), [row.tokens for row in rows], color=BLUE)
        return
    figure.set_size_inches(9, 3.6)
    axes = figure.subplots()
    trend(axes, found, times, BLUE, "tokens")
    axes.set(xlabel=label(found.summary["by"]), ylabel="tokens", ylim=(0, None))


def _plot_rates(figure: Any, found: Any) -> None:
    """A line over time for each word, or a dot for each word and group."""
    times, words = found.summary["times"], list(dict.fromkeys(row.word for row in found))
    colours = {word: SERIES[number % len(SERIES)] for number, word in enumerate(words)}
    scale = "uses in a million tokens, with 95% intervals"
    if not times:
        rows = found
        axes = listing(figure, [f"{row.word}: {row.group}" for row in rows], label(some_of(words), 70), scale)
        dots(axes, rows, [colours[row.word] for row in rows], "rate")
        return
    figure.set_size_inches(9, 4)
    axes = figure.subplots()
    lines = [trend(axes, found.filter(word=word), times, colour, "rate") for word, colour in colours.items()]
    axes.legend(lines, list(map(label, words)), frameon=False)
    # An interval from two or three units is very wide, and would flatten the lines.
    top = min(axes.get_ylim()[1], 2 * max(row.rate for row in found)) or 1
    axes.set(xlabel=label(found.summary["by"]), ylabel=scale, ylim=(0, top))


_PARTS = Presentation(Part, _plot_parts, _parts_table)
_RATES = Presentation(
    Rate, _plot_rates, ("word", "group", "uses", "rate", "low", "high", "units_using", "units", "evenness")
)
