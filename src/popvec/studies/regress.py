"""Embedding regression (Rodriguez, Spirling and Stewart 2023), debiased as by Green et al. 2025."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, Unpack

import numpy as np

from popvec.corpus import divisions
from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT, Column
from popvec.corpus.divisions import Division, numbers_of
from popvec.corpus.periods import holds_times, readable
from popvec.corpus.reading import opened_text
from popvec.corpus.targets import Target, required_target
from popvec.design.design import Design, choose_design
from popvec.design.units import DOCUMENT, Units
from popvec.options import checks
from popvec.options.errors import InputError
from popvec.options.option import Purpose
from popvec.options.option_types import TextOptions
from popvec.options.paths import PathLike
from popvec.options.wording import counted, listed, option, some_of, stated_p
from popvec.results.counted import Counted
from popvec.results.findings import Cells, Findings, Presentation, finite
from popvec.results.plots import BLUE, GREY, dots, few_words, label, listing, notes_at_right
from popvec.runtime.arrays import Array, normalised
from popvec.runtime.progress import Progress
from popvec.space.neighbours import peculiar_words
from popvec.stats import regression
from popvec.stats.regression import Observations
from popvec.stats.tails import crossed_tail_deviates
from popvec.stats.verdicts import Verdicts
from popvec.studies import testing
from popvec.studies.declaration import (
    FILE,
    SEVERAL_FIELDS,
    AskedWord,
    ContextModel,
    Dictionary,
    KeepRepeats,
    Parameter,
    Shuffles,
    Text,
    Unit,
    Window,
    study,
)
from popvec.studies.methods import methods_of_text
from popvec.text.fields.values import value_key
from popvec.uses.transform import fit_transform, mean_contexts, read_transform
from popvec.uses.vectors import ContextVectors, given_model, word_vectors
from popvec.uses.windows import WindowReader

MOST_LEVELS = 100
WINDOW = 6
SHUFFLES = 999
_MOST_USES = 50_000
_LEAST_UNITS = 8  # with fewer, a test between two groups cannot reach 5%
_PLAUSIBLE_DEVIATE = 1.64  # a coefficient with a smaller one is no finding, and needs no further test
_RELATIVE_ERROR = 0.5  # about that of the squared length which noise alone gives
_NEIGHBOUR_WORDS = 10_000  # the commonest; rarer words' vectors are noisy
_REFERENCES = [
    "Khodak et al. (2018), A La Carte Embedding, ACL",
    "Rodriguez, Spirling and Stewart (2023), Embedding Regression, American Political Science Review",
    "Green et al. (2025), Measuring Distances in High Dimensional Spaces, Political Analysis",
    *testing.REFERENCES,
]


class Coefficient(NamedTuple):
    """How a word's use differs with one field, the other fields being held constant.

    For a field of categories, the coefficient is the difference from the `baseline` to this `level`. For one of numbers
    or dates it is that for a rise of one (a year): the row `is_trend`, and the baseline and the level are a low and a
    high value. `estimate` is its squared length, and `debiased` that less what noise adds, with an interval from `low`
    to `high`. `effect_size` is the difference from the baseline to the level in standard deviations of the word's uses,
    and has an interval too. `p` is from permuting the units, and is None if they are too few. `p_adjusted` allows for
    the other rows, and decides whether the row is `significant`. Just then the intervals lie above zero, and there are
    neighbours. Where the groups lie in different times, `within_periods` says whether it holds within periods.
    """

    field: str
    level: str
    baseline: str
    estimate: float
    debiased: float
    low: float | None
    high: float | None
    p: float | None
    neighbours_baseline: list[str]
    neighbours_level: list[str]
    p_adjusted: float | None
    significant: bool
    within_periods: str | None
    effect_size: float
    effect_low: float | None
    effect_high: float | None
    is_trend: bool = False
    word: str = ""


def _table(found: Findings[Coefficient]) -> Cells:
    names = (
        "field",
        "baseline",
        "level",
        "significant",
        "p_adjusted",
        "effect_size",
        "effect_low",
        "effect_high",
        "within_periods",
    )
    return [
        {name: getattr(row, name) for name in names}
        | {"tested_as": "a trend over all values" if row.is_trend else None}
        | {"neighbours_baseline": row.neighbours_baseline or None, "neighbours_level": row.neighbours_level or None}
        for row in found
    ]


def _counted(_: Findings[Coefficient], row: Coefficient, heading: str) -> Counted | None:
    if heading not in ("level", "baseline") or row.is_trend:
        return None
    return Counted(row.word, others=True, where=f"{row.field}={getattr(row, heading)}")


def plot_coefficients(figure: Any, found: Any) -> None:
    """A dot and a line for each coefficient, and beside each finding the neighbours at its two ends."""
    rows = [row._replace(low=row.effect_low, high=row.effect_high) for row in found]
    labels = [f"{row.field}: {row.baseline} → {row.level}" for row in rows]
    scale = "difference in standard deviations, with its interval (blue: significant)"
    axes = listing(figure, labels, f"How the use of {label(found.summary['word'])} differs", scale, width=11)
    axes.locator_params(axis="x", nbins=5)
    axes.axvline(0, color=GREY, linewidth=0.8)
    dots(axes, rows, [BLUE if row.significant else GREY for row in rows], value="effect_size")
    ends = [f"{few_words(row.neighbours_baseline)}  →  {few_words(row.neighbours_level)}" for row in rows]
    notes_at_right(axes, [text if row.significant else "no difference found" for row, text in zip(rows, ends)])


class Covariate(NamedTuple):
    """One column of the design, with a value for each use, and the two values between which its difference is shown."""

    field: str
    level: str
    baseline: str
    values: Array
    ends: tuple[float, float]


def covariates_of(column: Column, records: Array) -> list[Covariate]:
    """One for a field of numbers or dates. For categories, one for each value but the first in alphabetical order."""
    codes = column.codes[records]
    present = sorted(set(codes.tolist()), key=lambda code: value_key(column.values[code]))
    names = [column.values[code] for code in present]
    if len(present) < 2:
        raise InputError(
            f"{option('on', column.name)}: every use of the word has the value {names[0]}. Name a field that varies.",
            option="on",
        )

    numbers = numbers_of(column)
    if numbers is not None:
        values = numbers[codes]
        low, high = np.percentile(values, [10, 90], method="nearest").tolist()
        if low == high:
            low, high = values.min(), values.max()
        centre = values.mean()  # centring spares precision, and leaves the coefficient as it is
        ends = [f"{end:g}" for end in (high, low)]
        if holds_times(column) and (high % 1 or low % 1):  # a date within a year is shown as it was written
            ends = [readable(column.values[codes[np.argmax(values == end)]]) for end in (high, low)]
        return [Covariate(column.name, ends[0], ends[1], values - centre, (low - centre, high - centre))]
    if len(present) > MOST_LEVELS:
        raise InputError(
            f"{option('on', column.name)}: it has {counted(len(present), 'value')}, such as {some_of(names, 3)}, and "
            f"the limit for categories is {MOST_LEVELS}. If it names speakers or the like, give it as "
            f"{option('unit')}.",
            option="on",
        )
    return [
        Covariate(column.name, name, names[0], (codes == code).astype(np.float64), (0, 1))
        for code, name in zip(present[1:], names[1:])
    ]


@study(Purpose.STUDY)
def regress(
    source: Text,
    word: AskedWord = None,
    on: Annotated[
        str | Sequence[str] | None, Parameter(SEVERAL_FIELDS, "Fields", "Fields of categories, numbers or dates.")
    ] = None,
    *,
    dictionary: Dictionary = None,
    unit: Unit = None,
    keep_repeats: KeepRepeats = False,
    model: ContextModel = None,
    transform: Annotated[
        PathLike | Array | None,
        Parameter(FILE, "Transform", "The model's à la carte matrix, as .npy. Default: fitted.", needs="model"),
    ] = None,
    window: Window = WINDOW,
    shuffles: Shuffles = SHUFFLES,
    **options: Unpack[TextOptions],
) -> Findings[Coefficient]:
    """Say how a word's use differs with each of several fields, by embedding regression.

    The other fields are held constant. Each unit has the same weight, unless the units are documents.
    """
    if not on:
        raise checks.refusal("on", "must name at least one field.")
    given, matrix = given_model(model, options), None
    if given is not None and transform is not None:
        matrix = read_transform(transform, given.dim)

    with opened_text([source], options, given, [*on, unit]) as (collection, workspace):
        progress = workspace.progress
        columns = [divisions.filled_column(collection, field, "on", progress) for field in on]
        target = _with_values(required_target(collection, word, progress, dictionary), collection, columns)
        division, numbers = _compared(columns)
        design = choose_design(collection, division, unit, keep_repeats, workspace, covariates=numbers)
        evidence, frequency = design.evidence, len(target.places)
        target = _as_evidence(target, design, progress)
        vectors = word_vectors(evidence, given, workspace)
        reader = WindowReader(evidence, ContextVectors.unchanged(evidence, vectors), window)
        with progress.stage("Regressing"):
            matrix = matrix or fit_transform(reader, vectors, workspace)
            means, taken = mean_contexts(reader.of_target(target).windows, reader.contexts)
            if len(taken) < len(target.places):
                progress.notice(f"Left out {counted(len(target.places) - len(taken), 'use')} with no known word near.")
            if not len(taken):
                raise InputError(
                    f"No use of {target.name} has a word near it that has a vector. Give another {option('model')}."
                )
            records = collection.records_at(target.places[taken])
            covariates = [covariate for column in columns for covariate in covariates_of(column, records)]
            design = design.among(np.isin(np.arange(len(collection.records)), records))
            observed = _observations(means @ matrix.matrix.T + matrix.offset, covariates, design.units, records)
            test = _Test(observed, covariates, records, shuffles)
            verdicts = test.verdicts(design)
            rows = _coefficients(observed, covariates, verdicts, reader, target)
            found = (
                np.flatnonzero(verdicts.significant) if not any(map(holds_times, columns)) else np.empty(0, np.int64)
            )
            in_periods = testing.within_periods(
                design, lambda it: test.within(it.strata.codes, found), len(found), workspace
            )
            for at, verdict in zip(found.tolist(), in_periods):
                rows[at] = rows[at]._replace(within_periods=verdict)
        headline = _headline(rows, target.name, len(records), frequency, design, verdicts.has_test)
        summary = testing.summary_of(design, verdicts, headline, workspace)

    errors = "clustered by unit, each unit having weight 1" if observed.is_clustered else "robust (HC1)"
    origin = "fitted on the text" if transform is None else "supplied with the vectors"
    methods = methods_of_text(
        collection,
        f"{vectors.description} "
        f"Each of {counted(len(records), 'use')} of {target.name} was embedded à la carte, from the mean vector of up "
        f"to {window} words on each side and a transform {origin}, and regressed on {' and '.join(on)}. Estimates "
        f"are squared lengths of coefficients, debiased by their standard errors, which were {errors}. Each p is "
        f"from {shuffles:,} permutations of residuals over the units, extended by a fitted tail. {testing.CORRECTION} "
        f"{design.account()}",
        _REFERENCES,
        design.units,
        dimensions=vectors.table.shape[1],
        window=window,
        permutations=shuffles,
    )
    summary |= {"word": target.name, "frequency": frequency, "uses": len(records), "shuffles": shuffles}
    summary["question"] = "Any difference counts here, even one that the whole text shares."
    return Findings(
        rows, Presentation(Coefficient, plot_coefficients, _table, counted=_counted), methods=methods, **summary
    )


def _headline(rows: list[Coefficient], word: str, uses: int, frequency: int, design: Design, has_test: bool) -> str:
    if not has_test:
        return testing.no_test(design)
    least_p = {row.field: min(it.p_adjusted or 0 for it in rows if it.field == row.field) for row in rows}
    found = {row.field for row in rows if row.significant}
    by_verdict = [
        [f"{field} ({stated_p(p)})" for field, p in least_p.items() if (field in found) == verdict]
        for verdict in (True, False)
    ]
    among = f"{uses:,} of its " * (uses < frequency) + counted(frequency, "use")
    if not found:
        return f'No difference was found by {listed(by_verdict[1])} in how "{word}" is used, on {among}.'
    others = f" No difference was found by {listed(by_verdict[1])}." if by_verdict[1] else ""
    return f'The use of "{word}" differs by {listed(by_verdict[0])}, on {among}.{others}'


def _compared(columns: Sequence[Column]) -> tuple[Division, list[Array]]:
    """For choosing the unit: a label for each combination of categories and of numbers' halves; and those numbers."""
    takes_part = np.all([column.codes != ABSENT for column in columns], axis=0)
    labels, numbers = np.zeros(len(takes_part), np.int64), []
    for column in columns:
        codes, of_values = column.codes, numbers_of(column)
        if of_values is not None:
            numbers.append(np.where(takes_part, of_values[codes], 0))
            codes = (numbers[-1] > numbers[-1][takes_part].mean()).astype(np.int64)
        labels = np.unique(labels * (len(column.values) + 1) + codes, return_inverse=True)[1]
    names = list(map(str, range(labels.max() + 1)))
    field = " and ".join(column.name for column in columns)
    return Division(np.where(takes_part, labels, ABSENT), list(names), names, field=field), numbers


def _with_values(target: Target, collection: Collection, columns: list[Column]) -> Target:
    """The uses that have a value for every field."""
    for column in columns:
        target = target.take(column.codes[collection.records_at(target.places)] != ABSENT)
        if not len(target.places):
            raise InputError(
                f"{option('on', column.name)}: no use of {target.name} has a value there. Name another field.",
                option="on",
            )
    return target


def _as_evidence(target: Target, design: Design, progress: Progress) -> Target:
    """The uses that count, and not too many of them."""
    in_a_unit = design.gives_evidence(design.units)[design.text.records_at(target.places)]
    target = target.take(in_a_unit & design.evidence.includes(target.places))
    if len(target.places) > _MOST_USES:
        progress.notice(f"A random sample of about {_MOST_USES:,} of the {len(target.places):,} uses is regressed.")
    return target.sample(_MOST_USES)


def _observations(responses: Array, covariates: list[Covariate], units: Units, records: Array) -> Observations:
    if units.size < 2:
        raise InputError(
            f"All the uses are in one unit, so there is nothing to compare. Name a finer {option('unit')} or "
            f"{option('split')}."
        )
    design = np.column_stack([np.ones(len(responses)), *(covariate.values for covariate in covariates)])
    if not regression.is_identified(design):
        raise InputError(
            f"Among these {counted(len(design), 'use')}, the fields of {option('on')} cannot be told apart: one "
            "follows from the others, or there are too few uses. Leave a field out.",
            option="on",
        )
    unit_of_use = np.unique(units.of_record[records], return_inverse=True)[1]
    if units.name == DOCUMENT:
        return Observations(responses, design, np.ones(len(records)), unit_of_use, False)
    return Observations(responses, design, 1 / np.bincount(unit_of_use)[unit_of_use], unit_of_use, True)


class _Test(NamedTuple):
    """`records` has each observation's."""

    observed: Observations
    covariates: list[Covariate]
    records: Array
    shuffles: int

    def verdicts(self, design: Design) -> Verdicts:
        """Each coefficient must also hold for any further units, and without any one of a few values."""
        if design.units.size < _LEAST_UNITS:
            return Verdicts.of(np.zeros(len(self.covariates)), has_test=False)
        further = [
            self.observed._replace(
                units=np.unique(units.of_record[self.records], return_inverse=True)[1], is_clustered=True
            )
            for units in design.unit_sets[1:]
        ]
        deviates = self._deviates([self.observed, *further], np.arange(len(self.covariates)))
        kinds = design.choice.speaks_for.of_record[self.records] if design.choice.speaks_for else np.empty(0)
        for others in (self.observed.take(kinds != kind) for kind in np.unique(kinds)):
            if regression.is_identified(others.design):
                plausible = np.flatnonzero(deviates >= _PLAUSIBLE_DEVIATE)
                deviates[plausible] = np.minimum(deviates[plausible], self._deviates([others], plausible))
        # A coefficient that is no longer than noise would make it is no finding.
        return Verdicts.of(np.where(regression.fit(self.observed).debiased[1:] > 0, deviates, np.minimum(deviates, 0)))

    def within(self, strata: Array, numbers: Array) -> Array | None:
        """These coefficients' deviates, with a further column for each stratum."""
        strata = strata[self.records]
        dated, strata = self.observed.take(strata != ABSENT), strata[strata != ABSENT]
        dated = dated._replace(design=np.column_stack([dated.design, strata[:, None] == np.unique(strata)[1:]]))
        if len(np.unique(dated.units)) < _LEAST_UNITS or not regression.is_identified(dated.design):
            return None
        return self._deviates([dated], numbers)

    def _deviates(self, by_unit_set: list[Observations], numbers: Array) -> Array:
        deviates = np.empty(len(numbers))
        for place, column in enumerate((numbers + 1).tolist()):  # after that of ones
            asked = column, self.shuffles, _rivals(self.covariates, column)
            (deviates[place],) = crossed_tail_deviates(
                [regression.permuted_statistics(it, *asked)[None] for it in by_unit_set]
            )
        return deviates


def _rivals(covariates: list[Covariate], column: int) -> list[int]:
    """The columns of the other levels of the same field."""
    field = covariates[column - 1].field
    return [at for at, other in enumerate(covariates, 1) if other.field == field and at != column]


def _coefficients(
    observed: Observations, covariates: list[Covariate], verdicts: Verdicts, reader: WindowReader, target: Target
) -> list[Coefficient]:
    fitted, average = regression.fit(observed), np.average(observed.design, 0, observed.weights)
    words = reader.contexts.words[:_NEIGHBOUR_WORDS]
    names, is_target = reader.collection.words.take(words).strings(), np.isin(words, target.own_words)
    vectors = normalised(reader.contexts.table[: len(words)])
    estimates, debiased = fitted.estimates[1:], fitted.debiased[1:]
    lows, highs = verdicts.intervals(debiased, np.maximum(_RELATIVE_ERROR * (estimates - debiased), -debiased))
    spread = np.sqrt(observed.responses.var(axis=0).sum()) or 1

    rows = []
    for at, covariate in enumerate(covariates):
        # The predicted use at each end, with the other fields at their averages.
        ends = np.array([average, average])
        ends[:, _rivals(covariates, at + 1)] = 0
        ends[:, at + 1] = covariate.ends
        nearness = normalised(ends @ fitted.coefficients) @ vectors.T
        is_described = verdicts.significant[at] or not verdicts.has_test
        neighbours = [
            peculiar_words(np.where(is_target, -np.inf, here), there, names) if is_described else []
            for here, there in (nearness, nearness[::-1])
        ]
        sizes = np.sqrt(np.maximum([debiased[at], lows[at], highs[at]], 0)) * np.ptp(covariate.ends) / spread
        rows.append(
            Coefficient(
                covariate.field,
                covariate.level,
                covariate.baseline,
                float(estimates[at]),
                float(debiased[at]),
                finite(lows[at]),
                finite(highs[at]),
                p=finite(verdicts.p[at]),
                p_adjusted=finite(verdicts.p_adjusted[at]),
                significant=bool(verdicts.significant[at]),
                neighbours_baseline=neighbours[0],
                neighbours_level=neighbours[1],
                within_periods=None,
                effect_size=float(sizes[0]),
                effect_low=finite(sizes[1]),
                effect_high=finite(sizes[2]),
                is_trend=tuple(covariate.ends) != (0, 1),
                word=target.name,
            )
        )
    return rows
