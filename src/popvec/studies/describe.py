"""What a corpus holds, and how often it uses some words: in all, or in each group or period."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple, Unpack

import numpy as np

from popvec.corpus import divisions, periods
from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT
from popvec.corpus.divisions import Division
from popvec.corpus.reading import opened_text
from popvec.corpus.targets import Target, asked_targets
from popvec.design.design import Design, choose_design
from popvec.options import checks
from popvec.options.errors import InputError
from popvec.options.option import Purpose
from popvec.options.option_types import TextOptions
from popvec.options.wording import counted, some_of
from popvec.results.counted import Counted
from popvec.results.findings import Cells, Findings, Presentation
from popvec.results.plots import BLUE, SERIES, dots, label, listing, trend
from popvec.runtime.arrays import Array
from popvec.runtime.progress import Progress
from popvec.stats.rates import design_effect, share_bounds
from popvec.studies.declaration import (
    PERIOD,
    SEVERAL_FIELDS,
    SOME_WORDS,
    START,
    Dictionary,
    KeepRepeats,
    Parameter,
    Text,
    Unit,
    study,
)
from popvec.studies.methods import methods_of_text
from popvec.text.fields.values import means_missing
from popvec.text.word_lists import WordSource

_MOST_GROUPS = 100_000
_MOST_IN_A_HEADLINE = 3  # words
_LEAST_TELLING_USES = 10
_REFERENCE = (
    "Gries (2008), Dispersions and Adjusted Frequencies in Corpora, International Journal of Corpus Linguistics 13"
)


class Part(NamedTuple):
    """A group, a period, or "all" of the corpus.

    `first_date` and `last_date` are as they are written. `repeated` is the share of its tokens that are further copies
    of some wording. `missing` has, for each field, how many of its documents lack a value there. Where two fields are
    crossed, `fields` has the row's value of each.
    """

    group: str
    documents: int
    tokens: int
    units: int
    first_date: str | None
    last_date: str | None
    repeated: float | None
    missing: dict[str, int]
    fields: dict[str, str]


class Rate(NamedTuple):
    """A word in a group or period. `rate` is its uses in a million tokens, with a 95% interval over units.

    `evenness` is 1 if each unit uses it in proportion to its length, and near 0 if a few units have all its uses.
    For a dictionary's category, `entries` has the uses there of each entry that has any.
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
    fields: dict[str, str]
    entries: dict[str, int]


@study(Purpose.STUDY)
def describe(
    source: Text,
    *,
    by: Annotated[
        str | Sequence[str] | None,
        Parameter(
            SEVERAL_FIELDS._replace(box="two fields"),
            "By",
            "Give a row for each group or period of a field, or for each pair of two.",
        ),
    ] = None,
    period: Annotated[int | str | None, PERIOD._replace(needs="")] = None,
    start: Annotated[int | None, START._replace(needs="period")] = None,
    words: Annotated[
        WordSource | None,
        Parameter(
            SOME_WORDS, "Words to count", "Count a word, a phrase, a pattern like immigr*, or forms like a|b.", "--word"
        ),
    ] = None,
    dictionary: Dictionary = None,
    unit: Unit = None,
    keep_repeats: KeepRepeats = False,
    **options: Unpack[TextOptions],
) -> Findings[Part] | Findings[Rate]:
    """Say what a corpus holds, or how often it uses some words, in each group or period.

    A period needs no field if the corpus has one of dates. `summary["whole"]` describes all of the corpus.
    """
    if len(by or ()) > 2:
        raise checks.refusal("by", "takes one field, or two that are crossed.")
    with opened_text([source], options, None, fields=None) as (collection, workspace):
        progress = workspace.progress
        fields = list(by or ([periods.field_of_dates(collection)] if period else []))
        each = _divisions(collection, fields, period, start, progress)
        division, values = divisions.crossed(each) if each else (Division.whole(collection), [{}])
        design, targets = (
            choose_design(collection, division, unit, keep_repeats, workspace),
            asked_targets(collection, words, progress, dictionary),
        )
        in_time = next((it for it in each if it.times), None)
        dates = _Dates.of(collection, in_time and in_time.field, progress)
        parts = _parts(division, values if len(each) > 1 else None, design, dates)
        (everything,) = _parts(Division.whole(collection), None, design, dates)
        rates = [rate for target in targets for rate in _rates(target, parts, design)]

    size = _size_of(everything, collection)
    summary: dict[str, Any] = design.summary() | {
        "by": fields if len(fields) > 1 else next(iter(fields), None),
        "period": in_time and in_time.period,
        "whole": {name: value for name, value in everything._asdict().items() if name != "fields"},
        "times": in_time and dict(zip(in_time.names, in_time.times or ())),
        "time_field": in_time and in_time.field,
        "title": f"Uses of {some_of([target.name for target in targets], 3)}" if targets else "The corpus",
        "headline": _of_rates(rates, division) if rates else f"The corpus has {size}",
    }
    procedure = f"The corpus has {size} {design.account()}"
    if not targets:
        return Findings(parts, _PARTS, methods=methods_of_text(collection, procedure, (), design.units), **summary)
    procedure += (
        " Rates count every use. Their 95% intervals are Wilson's, for as many independent tokens as would give the "
        "jackknife's variance over units. Evenness is 1 less the deviation of proportions among the units."
    )
    return Findings(
        rates, _RATES, methods=methods_of_text(collection, procedure, [_REFERENCE], design.units), **summary
    )


def _divisions(
    text: Collection, fields: list[str], period: int | str | None, start: int | None, progress: Progress
) -> list[Division]:
    """Of two fields, the period is for the one that holds dates; and failing that for the last."""
    dated = [field for field in fields if periods.holds_times(text.column(field))] or fields[-1:]
    return [
        divisions.divide(
            text, field, progress, *((period, start) if field in dated else (None, None)), most=_MOST_GROUPS
        )
        for field in fields
    ]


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
        # Within one day, the hours are in the order of their spelling.
        firsts, lasts = (np.unique(self.codes[records[times == end]]) for end in (np.nanmin(times), np.nanmax(times)))
        first, last = min(self.values[code] for code in firsts), max(self.values[code] for code in lasts)
        return periods.readable(first), periods.readable(last)


def _records_by_group(division: Division) -> list[Array]:
    order = np.argsort(division.codes, kind="stable")
    return np.split(order, np.searchsorted(division.codes[order], np.arange(len(division.names))))[1:]


def _parts(division: Division, values: list[dict[str, str]] | None, design: Design, dates: _Dates | None) -> list[Part]:
    text, units, lacking = design.text, design.units.of_record, {}
    for name, field in text.text.fields.items():
        is_missing = np.array([*map(means_missing, field.values), True])[field.codes]
        if name != "folder" and is_missing.any():
            lacking[name] = is_missing
    parts = []
    for number, (name, records) in enumerate(zip(division.names, _records_by_group(division))):
        tokens, own_units = int(text.lengths[records].sum()), np.setdiff1d(units[records], ABSENT)
        repeated = None if design.repeated is None else 1 - int(design.evidence.lengths[records].sum()) / tokens
        missing = {field: count for field, lacks in lacking.items() if (count := int(lacks[records].sum()))}
        span = dates.span(records) if dates else (None, None)
        parts.append(
            Part(name, len(records), tokens, len(own_units), *span, repeated, missing, values[number] if values else {})
        )
    return parts


def _rates(target: Target, parts: list[Part], design: Design) -> Iterator[Rate]:
    text, evidence, of_use = design.text, design.evidence, design.text.records_at(target.places)
    uses = np.bincount(of_use, minlength=len(text.records))
    as_evidence = np.bincount(of_use[evidence.includes(target.places)], minlength=len(text.records))
    for part, records in zip(parts, _records_by_group(design.division)):
        units = np.unique(design.units.of_record[records], return_inverse=True)[1]
        counts, lengths = np.bincount(units, uses[records]), np.bincount(units, text.lengths[records])
        total, once_each = int(counts.sum()), np.bincount(units, as_evidence[records])
        # Copies are no further evidence, so the rate is no surer than it would be without them.
        without_copies = max(1, design_effect(once_each, np.bincount(units, evidence.lengths[records])))
        bounds = share_bounds(counts, lengths, without_copies * total / max(once_each.sum(), 1))
        low, high = (end if end is None else 1e6 * end for end in bounds)
        evenness = None
        if total and len(counts) > 1:
            evenness = float(1 - np.abs(counts / total - lengths / part.tokens).sum() / 2)
        using = int(np.count_nonzero(uses[records])), int(np.count_nonzero(counts))
        sizes = part.documents, part.tokens, part.units
        entries = target.take(np.isin(of_use, records)).uses_by_entry() if target.entries else {}
        rate = 1e6 * total / part.tokens
        yield Rate(target.name, part.group, total, rate, low, high, *using, evenness, *sizes, part.fields, entries)


def _size_of(whole: Part, collection: Collection) -> str:
    words = counted(int(np.count_nonzero(collection.frequencies)), "different word")
    dates = f", from {whole.first_date} to {whole.last_date}" if whole.first_date else ""
    return f"{counted(whole.documents, 'document')}, {counted(whole.tokens, 'token')} and {words}{dates}."


def _of_rates(rates: list[Rate], division: Division) -> str:
    sentences = []
    for word in list(dict.fromkeys(rate.word for rate in rates))[:_MOST_IN_A_HEADLINE]:
        own = [rate for rate in rates if rate.word == word]
        # One use in a tiny group is the highest rate, and tells nothing.
        telling = [rate for rate in own if rate.uses >= _LEAST_TELLING_USES] or own
        uses, highest = sum(rate.uses for rate in own), max(telling, key=lambda rate: rate.rate)
        where = f", at the highest rate in {division.in_words(highest.group)} ({highest.rate:,.0f} in a million tokens)"
        if highest.rate < max(rate.rate for rate in own):
            where += f" of the groups with {_LEAST_TELLING_USES} uses or more"
        if len(own) == 1:
            where = f", or {highest.rate:,.1f} times in a million tokens"
        sentences.append(f'"{word}" is used {counted(uses, "time")}{where * bool(uses)}.')
    return " ".join(sentences)


# How they are shown


def _named(row: Part | Rate) -> dict[str, Any]:
    return dict(row.fields) or {"group": row.group}


def _parts_table(found: Findings[Part]) -> Cells:
    columns = ("documents", "tokens", "units", "first_date", "last_date", "repeated")
    return [
        _named(row)
        | {name: getattr(row, name) for name in columns}
        | {"missing": some_of([f"{name}: {count:,}" for name, count in row.missing.items()], 3) or None}
        for row in found
    ]


def _rates_table(found: Findings[Rate]) -> Cells:
    columns = ("uses", "rate", "low", "high", "units_using", "units", "evenness")
    return [
        {"word": row.word}
        | _named(row)
        | {name: getattr(row, name) for name in columns}
        | {"entries": some_of([f"{entry} {uses:,}" for entry, uses in row.entries.items()], 3) or None}
        for row in found
    ]


def _plot_lines(figure: Any, found: Any, value: str, scale: str) -> None:
    """A line over time for each word; or, where two fields are crossed, for each group, with a panel for each word."""
    field, panels = found.summary["time_field"], defaultdict[str, dict[str, list[Any]]](lambda: defaultdict(list))
    for row in found:
        word, groups = getattr(row, "word", ""), [value for name, value in row.fields.items() if name != field]
        panel, line = (word, groups[0]) if groups else ("", word)
        panels[panel][line].append(row._replace(group=row.fields.get(field, row.group)))
    figure.set_size_inches(9, 0.6 + 3.4 * len(panels))
    for axes, (title, lines) in zip(figure.subplots(len(panels), squeeze=False)[:, 0], panels.items()):
        asides = (np.arange(len(lines)) - (len(lines) - 1) / 2) * min(0.08, 0.4 / len(lines))
        styled = zip(lines.values(), itertools.cycle(SERIES), asides)
        drawn = [trend(axes, rows, found.summary["times"], colour, value, aside) for rows, colour, aside in styled]
        if any(lines):
            axes.legend(
                drawn,
                list(map(label, lines)),
                frameon=False,
                loc="upper left",
                bbox_to_anchor=(1, 1),
                ncols=-(-len(lines) // 16),
            )
        # An interval from two or three units is very wide, and would flatten the lines.
        top = min(axes.get_ylim()[1], 2 * max(getattr(row, value) for rows in lines.values() for row in rows)) or 1
        axes.set(xlabel=label(field), ylabel=scale, ylim=(0, top))
        axes.set_title(label(title), loc="left")


def _plot_parts(figure: Any, found: Any) -> None:
    if found.summary["times"]:
        _plot_lines(figure, found, "tokens", "tokens")
        return
    axes = listing(figure, [row.group for row in found], "The size of each part", "tokens")
    axes.barh(range(len(found)), [row.tokens for row in found], color=BLUE)


def _plot_rates(figure: Any, found: Any) -> None:
    """Lines over time, or a dot for each word and group."""
    scale, words = "uses in a million tokens, with 95% intervals", list(dict.fromkeys(row.word for row in found))
    if found.summary["times"]:
        _plot_lines(figure, found, "rate", scale)
        return
    colours = dict(zip(words, itertools.cycle(SERIES)))
    axes = listing(figure, [f"{row.word}: {row.group}" for row in found], label(some_of(words), 70), scale)
    dots(axes, found, [colours[row.word] for row in found], "rate")


def _counted(_: Findings[Any], row: Part | Rate, heading: str) -> Counted | None:
    if isinstance(row, Rate):
        return Counted(row.word, [row.group]) if heading in ("uses", "rate") else None
    return Counted(groups=[row.group]) if heading == "documents" else None


_PARTS = Presentation(Part, _plot_parts, _parts_table, counted=_counted)
_RATES = Presentation(Rate, _plot_rates, _rates_table, counted=_counted)
