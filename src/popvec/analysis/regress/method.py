"""Embedding regression (Rodriguez, Spirling and Stewart 2023), debiased as by Green et al. 2025."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from threadpoolctl import threadpool_limits

from popvec.analysis.regress.covariates import Covariate, covariates_of
from popvec.analysis.regress.plot import plot_coefficients
from popvec.analysis.regress.rows import Coefficient
from popvec.analysis.regress.transform import fit_transform, mean_contexts, read_transform
from popvec.base import checks
from popvec.base.arrays import Array, normalised
from popvec.base.errors import InputError
from popvec.base.keywords import takes_options
from popvec.base.option import FIELDS
from popvec.base.paths import PathLike, Source
from popvec.base.progress import Progress, counted
from popvec.base.wording import option
from popvec.collection import divisions
from popvec.collection.collection import Collection
from popvec.collection.columns import ABSENT, Column
from popvec.collection.evidence import weigh_evidence
from popvec.collection.reading import read_collection, text_settings
from popvec.collection.sides import Sides
from popvec.collection.targets import Target, required_target
from popvec.collection.times import confounding_periods, verdict_within_periods
from popvec.collection.units import DOCUMENT, Units
from popvec.collection.uses import ContextVectors, checked_window, given_model, word_vectors
from popvec.collection.windows import WindowReader
from popvec.model.model import Model
from popvec.model.option_sets import TextOptions
from popvec.model.workspaces import open_workspace
from popvec.results.findings import Findings, analysis, finite
from popvec.results.methods import Methods, describe_tokenising
from popvec.space.neighbours import peculiar_words
from popvec.stats import regression
from popvec.stats.corrections import SIGNIFICANCE, holm_adjusted
from popvec.stats.regression import Observations
from popvec.stats.resampling import Bounds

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


@analysis
@takes_options
def regress(
    source: Source,
    word: str,
    on: str | Sequence[str],
    *,
    unit: str | None = None,
    keep_repeats: bool = False,
    model: Model | PathLike | None = None,
    transform: PathLike | Array | None = None,
    window: int = WINDOW,
    shuffles: int = SHUFFLES,
    **options: Unpack[TextOptions],
) -> Findings[Coefficient]:
    """How a word's use moves with each of the fields `on`, the others being held constant.

    The word may be a phrase, a pattern (immigr*) or forms (a|b). A field holds categories, numbers or dates. `unit`
    and `keep_repeats` are as for `compare`. Each unit has the same weight, unless the units are documents. `model`
    gives the contexts' vectors, and `transform` is its à la carte matrix. Each is otherwise fitted on the text.
    """
    fields = list(dict.fromkeys(FIELDS.check("on", on)))
    if not fields:
        raise checks.refusal("on", "must name at least one field.")
    window, shuffles = checked_window(window), checks.whole_number("shuffles", shuffles, 39, 99_999)
    given, matrix = given_model(model, options), None
    if transform is not None:
        if given is None:
            raise checks.refusal(
                "transform", f"belongs to the vectors that it was made for. Give them as {option('model')}."
            )
        matrix = read_transform(transform, given.dim)

    with open_workspace(options) as workspace, threadpool_limits(1, "blas"):
        progress = workspace.progress
        settings = text_settings(source, options, given)
        collection = read_collection([source], settings, workspace, [*fields, unit])
        columns = [divisions.filled_column(collection, field, "on", progress) for field in fields]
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
    methods = Methods(
        f"Each of {counted(len(records), 'use')} of {target.name} was embedded à la carte, from the mean vector of up "
        f"to {window} words on each side and a transform {origin}, and regressed on {' and '.join(fields)}. Estimates "
        f"are squared lengths of coefficients, debiased by their standard errors, which were {errors}. Intervals are "
        f"by the jackknife, and p by {shuffles:,} permutations of residuals over the units, adjusted for "
        f"the number of rows by Holm's method. {evidence.account()}",
        _REFERENCES,
        vectors.description,
        dimensions=vectors.table.shape[1],
        tokens=int(collection.lengths.sum()),
        window=window,
        tokenising=describe_tokenising(collection.settings),
        unit=units.name,
        units=units.size,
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
    return Findings(rows, Coefficient, plot_coefficients, methods, **summary)


def _headline(rows: list[Coefficient], uses: int) -> str:
    significant = sum(row.significant for row in rows)
    verb = "is" if significant == 1 else "are"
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
