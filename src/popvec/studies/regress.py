"""Embedding regression (Rodriguez, Spirling and Stewart 2023), debiased as by Green et al. 2025."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, Unpack

import numpy as np

from popvec.corpus import divisions
from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT, Column
from popvec.corpus.divisions import numbers_of
from popvec.corpus.evidence import weigh_evidence
from popvec.corpus.reading import opened_text
from popvec.corpus.sides import Sides, confounding_periods, verdict_within_periods
from popvec.corpus.targets import Target, required_target
from popvec.corpus.transform import fit_transform, mean_contexts, read_transform
from popvec.corpus.units import DOCUMENT, Units
from popvec.corpus.uses import ContextVectors, given_model, word_vectors
from popvec.corpus.windows import WindowReader
from popvec.options import checks
from popvec.options.errors import InputError
from popvec.options.option import Purpose
from popvec.options.option_types import TextOptions
from popvec.options.paths import PathLike
from popvec.options.wording import counted, option, some_of
from popvec.results.findings import Findings, Presentation, finite
from popvec.results.plots import BLUE, GREY, dots, few_words, label, listing, notes_at_right
from popvec.runtime.arrays import Array, normalised
from popvec.runtime.progress import Progress
from popvec.space.neighbours import peculiar_words
from popvec.stats import regression
from popvec.stats.corrections import SIGNIFICANCE, holm_adjusted
from popvec.stats.regression import Observations
from popvec.stats.resampling import Bounds
from popvec.studies.declaration import (
    FILE,
    SEVERAL_FIELDS,
    AskedWord,
    ContextModel,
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

MOST_LEVELS = 100
WINDOW = 6
SHUFFLES = 999
_MOST_USES = 50_000
_LEAST_UNITS = 7  # with fewer, a test between two groups cannot reach 5%
_NEIGHBOUR_WORDS = 10_000  # the commonest; rarer words' vectors are noisy
_REFERENCES = [
    "Khodak et al. (2018), A La Carte Embedding, ACL",
    "Rodriguez, Spirling and Stewart (2023), Embedding Regression, American Political Science Review",
    "Green et al. (2025), Measuring Distances in High Dimensional Spaces, Political Analysis",
]


class Coefficient(NamedTuple):
    """How a word's use moves with one field, the other fields being held constant.

    For a field of categories, it is the move from the `baseline` to this `level`. For one of numbers or dates, it is
    the move for a rise of one (a year), and the neighbours are those at the low `baseline` and at the high `level`.
    `estimate` is the move's squared length, and `debiased` that less what noise adds to it, with a 95% interval from
    `low` to `high`. `p` is from permuting the units, and is None if they are too few. `significant` allows for the
    other rows. Where the groups lie in different times, `within_periods` says whether such a move holds within periods.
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
    within_periods: str | None = None


def plot_coefficients(figure: Any, found: Any) -> None:
    """A dot and a line for each coefficient, beside the neighbours at each end."""
    rows = found
    labels = [f"{row.field}: {row.baseline} → {row.level}" for row in rows]
    scale = "debiased squared length, with its 95% interval (blue: significant)"
    axes = listing(figure, labels, f"How the use of {label(found.summary['word'])} moves", scale, width=11)
    axes.locator_params(axis="x", nbins=5)
    axes.axvline(0, color=GREY, linewidth=0.8)
    dots(axes, rows, [BLUE if row.significant else GREY for row in rows], value="debiased")
    notes_at_right(
        axes, [f"{few_words(row.neighbours_baseline)}  →  {few_words(row.neighbours_level)}" for row in rows]
    )


class Covariate(NamedTuple):
    """One column of the design, with a value for each use, and the two values between which its move is shown."""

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
        return [Covariate(column.name, f"{high:g}", f"{low:g}", values - centre, (low - centre, high - centre))]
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
    word: AskedWord,
    on: Annotated[str | Sequence[str], Parameter(SEVERAL_FIELDS, "Fields", "Fields of categories, numbers or dates.")],
    *,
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
    """Say how a word's use moves with each of several fields, by embedding regression.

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
        target = _with_values(required_target(collection, word, progress), collection, columns)
        sides = Sides.of_columns(columns)
        evidence = weigh_evidence(collection, sides, unit, keep_repeats, workspace)
        text, frequency = evidence.text, len(target.places)
        target = _as_evidence(target, text, progress)
        vectors = word_vectors(text, given, workspace)
        reader = WindowReader(text, ContextVectors.unchanged(text, vectors), window)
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
            units = evidence.units.among(np.isin(np.arange(len(collection.records)), records))
            evidence = evidence._replace(units=units)
            observed = _observations(means @ matrix.matrix.T + matrix.offset, covariates, units, records)
            rows = _coefficients(observed, covariates, shuffles, reader, target)
            has_test = any(row.p is not None for row in rows)
            if not has_test:
                progress.notice(units.too_few("a test"))
            periods = confounding_periods(collection, sides) if any(row.significant for row in rows) else None
            if periods:
                progress.notice(periods.warning(sides.name))
                rows = _within_periods(rows, observed, covariates, periods.strata[records], shuffles)

    errors = "clustered by unit, each unit having weight 1" if observed.is_clustered else "robust (HC1)"
    origin = "fitted on the text" if transform is None else "supplied with the vectors"
    methods = methods_of_text(
        collection,
        f"{vectors.description} "
        f"Each of {counted(len(records), 'use')} of {target.name} was embedded à la carte, from the mean vector of up "
        f"to {window} words on each side and a transform {origin}, and regressed on {' and '.join(on)}. Estimates "
        f"are squared lengths of coefficients, debiased by their standard errors, which were {errors}. Intervals are "
        f"by the jackknife, and p by {shuffles:,} permutations of residuals over the units, adjusted for "
        f"the number of rows by Holm's method. {evidence.account()}",
        _REFERENCES,
        units,
        dimensions=vectors.table.shape[1],
        window=window,
        permutations=shuffles,
    )
    summary: dict[str, Any] = {
        **evidence.summary(),
        "word": target.name,
        "frequency": frequency,
        "uses": len(records),
        "shuffles": shuffles,
        "has_test": has_test,
        "question": f"Does the use of {target.name} differ by {sides.name} at all, if only as the whole text does?",
        "headline": _headline(rows, len(records)) if has_test else "There is no test, for want of units.",
    }
    return Findings(rows, Presentation(Coefficient, plot_coefficients), methods=methods, **summary)


def _headline(rows: list[Coefficient], uses: int) -> str:
    significant = sum(row.significant for row in rows)
    verb = "is" if 1 in (significant, len(rows)) else "are"
    return f"On {counted(uses, 'use')}, {significant} of {counted(len(rows), 'move')} {verb} significant at 5%."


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


def _as_evidence(target: Target, text: Collection, progress: Progress) -> Target:
    """The uses outside repeated wording, and not too many of them."""
    target = target.take(~text.are_repeated(target.places))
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
    unit_of_use, is_clustered = units.of_record[records], units.name != DOCUMENT
    weights = 1 / np.bincount(unit_of_use)[unit_of_use] if is_clustered else np.ones(len(records))
    return Observations(responses, design, weights, unit_of_use, is_clustered)


def _p(observed: Observations, covariates: list[Covariate], column: int, shuffles: int) -> float | None:
    """None if the units are too few. `column` counts from 1, after that of ones."""
    if observed.units.max() + 1 < _LEAST_UNITS:
        return None
    return regression.permutation_p(observed, column, shuffles, _rivals(covariates, column))


def _rivals(covariates: list[Covariate], column: int) -> list[int]:
    """The columns of the other levels of the same field."""
    field = covariates[column - 1].field
    return [at for at, other in enumerate(covariates, 1) if other.field == field and at != column]


def _within_periods(
    rows: list[Coefficient], observed: Observations, covariates: list[Covariate], periods: Array, shuffles: int
) -> list[Coefficient]:
    """The significant rows, tested again with a column for each period."""
    dated = observed.take(periods != ABSENT)
    periods = periods[periods != ABSENT]
    dated = dated._replace(design=np.column_stack([dated.design, periods[:, None] == np.unique(periods)[1:]]))
    can_tell = bool(len(periods)) and regression.is_identified(dated.design)
    return [
        row._replace(within_periods=verdict_within_periods(_p(dated, covariates, at, shuffles) if can_tell else None))
        if row.significant
        else row
        for at, row in enumerate(rows, 1)
    ]


def _coefficients(
    observed: Observations, covariates: list[Covariate], shuffles: int, reader: WindowReader, target: Target
) -> list[Coefficient]:
    fitted, errors = regression.fit(observed), regression.debiased_errors(observed)
    words = reader.contexts.words[:_NEIGHBOUR_WORDS]
    names, is_target = reader.collection.words.take(words).strings(), np.isin(words, target.own_words)
    vectors = normalised(reader.contexts.table[: len(words)])
    average = np.average(observed.design, 0, observed.weights)

    p_values = [_p(observed, covariates, column, shuffles) for column in range(1, len(covariates) + 1)]
    adjusted = holm_adjusted(np.array(p_values, np.float64))

    rows = []
    for column, (covariate, p, p_adjusted) in enumerate(zip(covariates, p_values, adjusted), 1):
        # The predicted use at each end, with the other fields at their averages.
        ends = np.array([average, average])
        ends[:, _rivals(covariates, column)] = 0
        ends[:, column] = covariate.ends
        at_baseline, at_level = normalised(ends @ fitted.coefficients) @ vectors.T
        debiased = float(fitted.debiased[column])
        rows.append(
            Coefficient(
                covariate.field,
                covariate.level,
                covariate.baseline,
                float(fitted.estimates[column]),
                debiased,
                *(Bounds() if p is None else errors.interval(column, debiased)),
                p=p,
                p_adjusted=finite(p_adjusted),
                significant=bool(p_adjusted <= SIGNIFICANCE),
                neighbours_baseline=peculiar_words(np.where(is_target, -np.inf, at_baseline), at_level, names),
                neighbours_level=peculiar_words(np.where(is_target, -np.inf, at_level), at_baseline, names),
            )
        )
    return rows
