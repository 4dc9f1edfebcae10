"""The words and phrases that one group uses more than the others do.

The log ratio and the log-likelihood count every use, as readers expect. But G² takes each token as independent, so one
talkative writer makes any word significant (Kilgarriff 2005). So p and the interval come from the units.
"""

import functools
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, Unpack

import numpy as np

from popvec.corpus import divisions
from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT
from popvec.corpus.design import Design, controlled, design_within, make_design
from popvec.corpus.divisions import Strata
from popvec.corpus.evidence import Evidence, weigh_evidence
from popvec.corpus.passages import Passage, Passages
from popvec.corpus.periods import holds_times
from popvec.corpus.phrases import LONGEST
from popvec.corpus.reading import opened_text
from popvec.corpus.sides import Sides, confounding_periods, verdict_within_periods
from popvec.corpus.targets import Target, find_targets
from popvec.corpus.terms import Terms
from popvec.options.errors import SettingsError
from popvec.options.option import Purpose, whole
from popvec.options.option_types import TextOptions
from popvec.options.paths import Source
from popvec.options.wording import option, some_of
from popvec.results.findings import Findings, Presentation, Section
from popvec.results.plots import GREY, SERIES, label, label_points
from popvec.runtime.arrays import Array, spans
from popvec.runtime.workspace import Workspace
from popvec.stats.corrections import SIGNIFICANCE, Overall, overall_test
from popvec.stats.correlation import log_likelihood
from popvec.stats.log_ratios import Rates
from popvec.stats.regression import sum_by_unit
from popvec.studies.declaration import (
    COUNT,
    FIELD,
    PERIOD,
    TEXT,
    Controls,
    Groups,
    KeepRepeats,
    Parameter,
    Shuffles,
    Start,
    Targets,
    Text,
    Unit,
    study,
)
from popvec.studies.methods import OVERALL_METHOD, methods_of_text, overall

_TERMS_AT_A_TIME = 2048
_TIE = 1e-4
_PASSAGES = 2
_MOST_WITH_PASSAGES = 50
_SHOWN_WITH_PASSAGES = 3
_LABELLED = 20  # points of each group
_REFERENCES = [
    "Dunning (1993), Accurate Methods for the Statistics of Surprise and Coincidence, Computational Linguistics 19",
    "Westfall and Young (1993), Resampling-Based Multiple Testing, Wiley",
]


class Keyword(NamedTuple):
    """A word or phrase that `group` uses more than the others do.

    `log_ratio` is log2 of the ratio of their rates, so 1 means twice as often; with controls, it is Mantel and
    Haenszel's ratio. Its interval from `low` to `high` allows for the rows having been picked from many.
    `log_likelihood` is G². `p` is from permuting the units and allows for all that was tested, as `significant` does;
    `p_uncorrected` is the word's own. Rates are uses in a million tokens. Where the groups lie in different times,
    `within_periods` says whether a finding holds when only text of the same period is compared.
    """

    word: str
    group: str
    log_ratio: float
    low: float | None
    high: float | None
    log_likelihood: float
    p: float | None
    significant: bool
    p_uncorrected: float | None
    frequency: int
    frequency_others: int
    rate: float
    rate_others: float
    within_periods: str | None
    passages: list[Passage]


@study(Purpose.STUDY)
def keywords(
    source: Text,
    reference: Annotated[
        Source | None, Parameter(TEXT, "Reference", "A corpus to compare with, in place of groups.")
    ] = None,
    *,
    by: Annotated[
        str | None, Parameter(FIELD, "Field of groups", "The field that names the groups, or holds dates.")
    ] = None,
    groups: Groups = None,
    period: Annotated[int | str | None, PERIOD._replace(needs="", minor=True)] = None,
    start: Start = None,
    control: Controls = None,
    words: Targets = None,
    longest: Annotated[
        int, Parameter(whole(1, LONGEST), "Longest phrase", "The most words in a phrase.", minor=True)
    ] = LONGEST,
    unit: Unit = None,
    keep_repeats: KeepRepeats = False,
    n: Annotated[int, Parameter(COUNT, "How many", "How many to list for each group.", minor=True)] = 10,
    min_count: Annotated[int, Parameter(COUNT, "Least uses", "Rarer words are not tested.", minor=True)] = 10,
    shuffles: Shuffles = 499,
    **options: Unpack[TextOptions],
) -> Findings[Keyword]:
    """Find the words and phrases that one group or period uses more than the others.

    The groups are the values of a field, or a text and a reference corpus. The significant rows come first, and what is
    saved has all that were tested.
    """
    if (by is None) == (reference is None):
        raise SettingsError(f"Give either {option('by')} or {option('reference')}.", option="by")
    sources = [source] if reference is None else [source, reference]
    with opened_text(sources, options, None, [by, unit, *(control or ())]) as (collection, workspace):
        progress = workspace.progress
        if by is None:
            division = divisions.by_corpus(collection, sources)
        elif holds_times(collection.column(by)) or not control:
            division = divisions.divide(collection, by, progress, period, start, groups)
        else:  # the period is the controls'
            division = divisions.divide(collection, by, progress, groups=groups)
        division, strata = controlled(collection, division, control or (), period, start, progress)
        sides = Sides.of_division(division, division.period is not None, strata.codes)
        evidence = weigh_evidence(collection, sides, unit, keep_repeats, workspace)
        design = make_design(division, False, strata.codes, evidence.units.of_record, shuffles)
        if not design.has_test:
            progress.notice(evidence.units.too_few("a test"))
        with progress.stage("Comparing"):
            terms = Terms.of(evidence.text, design, words, longest, min_count, workspace)
            rows, test = _ranked(terms, design, len(terms.names) if words else n * len(division.names), workspace)
            rows = _within_periods(rows, terms, design, sides, evidence, workspace)
        shown, others = (rows, []) if words else _first_of_each_group(rows, n)
        shown = _with_passages(shown, terms, design, workspace)

    significant = sum(row.significant for row in rows)
    tested = f"{len(rows):,} words and phrases" if len(rows) > 1 else "1 word"
    headline = f"{significant:,} of {tested} {'is' if significant == 1 else 'are'} significant at 5% for all at once."
    procedure = _procedure(design, strata, evidence)
    return Findings(
        shown,
        _PRESENTATION,
        others,
        **evidence.summary(),
        methods=methods_of_text(collection, procedure, _REFERENCES, evidence.units, permutations=shuffles),
        overall=overall(test, sides, "the rate of these words"),
        question=f"Is a word used more often by one value of {sides.name} than by the others, from unit to unit?",
        headline=headline if test else f"There is no test, for want of units. The ranking of {tested} is only a lead.",
        tested=len(rows),
        significant=significant,
        has_test=test is not None,
        by=by,
        groups=division.names,
        period=division.period,
    )


class _Tested(NamedTuple):
    """`scores` has each term's z for each group. `largest` has its largest under each labelling."""

    scores: Array
    largest: Array

    @classmethod
    def of(cls, counts: Array, lengths: Array, design: Design, workspace: Workspace) -> "_Tested":
        scores = np.empty((len(counts), len(design.division.names)), np.float32)
        largest = np.empty((len(counts), design.labellings.shape[1]), np.float32)

        roots = np.sqrt(lengths)  # a unit's rate has this weight, so that the longest do not decide

        def test(terms: slice) -> None:
            for labellings, part in design.scores((counts[terms] / roots).astype(np.float32), roots):
                largest[terms, labellings] = functools.reduce(np.maximum, np.moveaxis(part, 2, 0))
                if labellings.start == 0:
                    scores[terms] = part[:, 0]

        workspace.each(test, spans(len(counts), _TERMS_AT_A_TIME))
        return cls(scores, largest)

    def p(self, groups: Array) -> tuple[Array, Array]:
        """For each term in the group given: its own p, and its p by maxT."""
        observed = self.scores[np.arange(len(groups)), groups] - _TIE
        of_any = np.sort(self.largest.max(axis=0))
        return np.mean(self.largest >= observed[:, None], axis=1), 1 - np.searchsorted(of_any, observed) / len(of_any)


def _block_lengths(text: Collection, design: Design) -> Array:
    return np.bincount(design.block_of_record + 1, text.lengths)[1:]


def _ranked(terms: Terms, design: Design, shown: int, workspace: Workspace) -> tuple[list[Keyword], Overall | None]:
    """The significant terms by the low end of their intervals, and then the others by their z."""
    names, each = design.division.names, np.arange(len(terms.names))
    size = len(each) * (4 * design.labellings.shape[1] + 24 * len(design.blocks.labels))
    workspace.budget.check_whole(size, f"Testing {len(each):,} words", f"raise {option('min_count')}")
    counts, lengths = terms.counts(design.block_of_record, workspace), _block_lengths(terms.text, design)
    tested = _Tested.of(counts, lengths, design, workspace)

    # Every use counts here, in a column for each group and stratum.
    is_labelled = design.division.codes != ABSENT
    kinds, columns = np.unique((design.strata * len(names) + design.division.codes)[is_labelled], return_inverse=True)
    column_of_record = np.full(len(is_labelled), ABSENT)
    column_of_record[is_labelled] = columns
    every = Rates(
        terms.counts(column_of_record, workspace, every_use=True),
        np.bincount(columns, terms.text.whole.lengths[is_labelled]),
        *np.divmod(kinds, len(names)),
    )
    ratios = np.column_stack([every.log_ratios(group)[:, 0] for group in range(len(names))])
    groups = np.argmax(tested.scores - 1e6 * ~(ratios > 0), axis=1)
    ratio, scores = ratios[each, groups], tested.scores[each, groups]

    own_p, p = tested.p(groups) if design.has_test else np.full((2, len(each)), np.nan)
    is_significant, (low, high) = p <= SIGNIFICANCE, np.full((2, len(each)), np.nan)
    if design.has_test:
        by_block, share_shown = (
            Rates(counts, lengths, design.blocks.strata, design.blocks.labels),
            min(1, shown / len(each)),
        )
        low, high = by_block.intervals(groups, design.blocks.units, SIGNIFICANCE * share_shown)
        low, high = np.minimum(low, ratio), np.maximum(high, ratio)
        low = np.where(is_significant | (share_shown == 1), low, np.minimum(low, 0))

    by_group, tokens = sum_by_unit(every.counts.T, every.labels).T, np.bincount(every.labels, every.lengths)
    here, there = by_group[each, groups], by_group.sum(axis=1) - by_group[each, groups]
    g_squared = np.abs(log_likelihood(here, tokens[groups], here + there, tokens.sum()))
    rates = 1e6 * here / tokens[groups], 1e6 * there / (tokens.sum() - tokens[groups])
    order = np.lexsort((-g_squared, -np.where(is_significant, low, scores), ~is_significant))
    values = (
        ratio,
        low,
        high,
        g_squared,
        p,
        is_significant,
        own_p,
        here.astype(np.int64),
        there.astype(np.int64),
        *rates,
    )
    listed = (np.where(np.isnan(array), np.array(None), array)[order].tolist() for array in values)
    rows = [
        Keyword._make((terms.names[at], names[group], *row, None, []))
        for at, group, *row in zip(order.tolist(), groups[order].tolist(), *listed)
    ]
    if not design.has_test:
        return rows, None
    totals = np.einsum("tl,tl->l", tested.largest, tested.largest, dtype=np.float64)
    return rows, overall_test(totals, len(each) * (int(design.cell_of_record.max()) + 1))


def _within_periods(
    rows: list[Keyword], terms: Terms, design: Design, sides: Sides, evidence: Evidence, workspace: Workspace
) -> list[Keyword]:
    """By each finding's own p, since the whole comparison has already allowed for the other words."""
    found = {row.word: design.division.names.index(row.group) for row in rows if row.significant}
    periods = confounding_periods(terms.text.whole, sides) if found else None
    if periods is None:
        return rows
    workspace.progress.notice(periods.warning(sides.name))
    terms, within = (
        terms.take(np.array([name in found for name in terms.names])),
        design_within(design, periods.strata, evidence.units.of_record),
    )
    p = {}
    if within and within.has_test:
        tested = _Tested.of(
            terms.counts(within.block_of_record, workspace), _block_lengths(terms.text, within), within, workspace
        )
        p = dict(zip(terms.names, tested.p(np.array([found[name] for name in terms.names]))[0].tolist()))
    return [
        row._replace(within_periods=verdict_within_periods(p.get(row.word))) if row.significant else row for row in rows
    ]


def _first_of_each_group(rows: list[Keyword], n: int) -> tuple[list[Keyword], list[Keyword]]:
    """Those rows, and the rest."""
    shown: list[Keyword] = []
    others: list[Keyword] = []
    taken = Counter[str]()
    for row in rows:
        taken[row.group] += 1
        (shown if taken[row.group] <= n else others).append(row)
    return shown, others


def _with_passages(rows: list[Keyword], terms: Terms, design: Design, workspace: Workspace) -> list[Keyword]:
    """For the first rows, some of their uses in their group, each by another unit."""
    text, passages, first = terms.text, Passages(terms.text.whole), rows[:_MOST_WITH_PASSAGES]

    def described(row: Keyword, target: Target) -> Keyword:
        is_in_group = design.division.codes == design.division.names.index(row.group)
        target = target.take((is_in_group & design.chosen)[text.records_at(target.places)])
        _, firsts = np.unique(design.cell_of_record[text.records_at(target.places)], return_index=True)
        chosen = firsts[np.unique(np.linspace(0, len(firsts) - 1, min(_PASSAGES, len(firsts))).astype(int))]
        return row._replace(passages=[passages.at(int(target.places[at]), int(target.lengths[at])) for at in chosen])

    targets = find_targets(text, [row.word for row in first])
    return [*workspace.local(described, zip(first, targets)), *rows[len(first) :]]


def _procedure(design: Design, strata: Strata, evidence: Evidence) -> str:
    division = design.division
    within = f", within strata of {' and '.join(strata.controls)}" if strata.controls else ""
    return (
        f"The rates of words, and of phrases found by normalised PMI, were compared across {division.field} "
        f"({some_of(division.names, 12)}){within}, each value against the rest. The log ratio, with 0.5 for a count of "
        "zero, and the log-likelihood G² count every use. Intervals are by the jackknife over units, and their 95% "
        f"allows for the selection of the rows. Significance comes from {design.labellings.shape[1] - 1:,} "
        "permutations of the units, with a studentised difference in rates weighted by the root of each unit's "
        "length, corrected for all that was tested by maxT. "
        f"{OVERALL_METHOD} {evidence.account()}"
    )


# How they are shown


def _passages(found: Findings[Keyword]) -> Iterator[Section]:
    for row in found[:_SHOWN_WITH_PASSAGES]:
        yield Section(f"{row.word}, {row.group}", passages=row.passages)


def _plot(figure: Any, found: Any) -> None:
    """Each term's frequency against its log ratio. Of two groups, the second's terms lie below zero."""
    rows, groups = found.every_row, found.summary["groups"]
    signs = dict.fromkeys(groups, 1) | ({groups[1]: -1} if len(groups) == 2 else {})

    def point(row: Keyword) -> tuple[int, float]:
        return row.frequency + row.frequency_others, signs[row.group] * row.log_ratio

    figure.set_size_inches(9, 6.5)
    axes = figure.subplots()
    axes.scatter(*np.array(list(map(point, rows))).T, 6, GREY, alpha=0.25, lw=0, rasterized=True)
    significant, named = [row for row in rows if row.significant], []
    for number, group in enumerate(groups):
        own = [row for row in significant if row.group == group]
        listed = [row for row in found if row.group == group and not row.significant]
        named += [*own, *listed][: 2 * _LABELLED // len(groups) + 1]
        if own:
            axes.scatter(*np.array(list(map(point, own))).T, 14, SERIES[number % len(SERIES)], lw=0, label=label(group))
    if significant:
        axes.legend(title="significant", frameon=False)
    axes.scatter(*np.array(list(map(point, named))).reshape(-1, 2).T, 6, "#444444", lw=0, zorder=0.9)
    axes.axhline(0, color=GREY, linewidth=0.8)
    sides = f"← more by {label(groups[1])}      more by {label(groups[0])} →\n" if len(groups) == 2 else ""
    axes.set(xscale="log", xlabel="uses", ylabel=f"{sides}log ratio")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_title(found.summary["headline"], loc="left")
    label_points(axes, [(row.word, *point(row)) for row in named], size=8)


_COLUMNS = ("word", "group", "significant", "log_ratio", "low", "high", "log_likelihood", "p", "within_periods")
_PRESENTATION = Presentation(Keyword, _plot, (*_COLUMNS, "rate", "rate_others"), _passages)
