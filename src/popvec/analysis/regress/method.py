"""Embedding regression (Rodriguez, Spirling and Stewart 2023), debiased as by Green et al. 2025."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from threadpoolctl import threadpool_limits

from popvec.analysis.regress.covariates import Covariate, covariates_of, has_value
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
from popvec.collection.columns import Column
from popvec.collection.reading import read_collection, text_settings
from popvec.collection.targets import Target, required_target
from popvec.collection.uses import ContextVectors, checked_window, describe_vectors, given_model, own_model
from popvec.collection.windows import WindowReader
from popvec.model.model import Model
from popvec.model.option_sets import TextOptions
from popvec.model.workspaces import open_workspace
from popvec.results.findings import Findings, analysis
from popvec.results.methods import Methods, describe_tokenising, describe_units
from popvec.space.neighbours import peculiar_words
from popvec.stats import regression
from popvec.stats.regression import Observations

WINDOW = 6
SHUFFLES = 999
_CONTEXT_MIN_COUNT = 5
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
    model: Model | PathLike | None = None,
    transform: PathLike | Array | None = None,
    window: int = WINDOW,
    shuffles: int = SHUFFLES,
    **options: Unpack[TextOptions],
) -> Findings[Coefficient]:
    """How a word's use moves with each of the fields `on`, the others being held constant.

    The word may be a phrase, a pattern (immigr*) or forms (a|b). A field holds categories, numbers or dates. `unit` is
    the field that names what is independent, such as a speaker; each unit then has the same weight. `model` gives the
    contexts' vectors, and `transform` is its à la carte matrix. Each is otherwise fitted on the text.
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
        settings = text_settings(options, given)
        collection = read_collection([source], settings, workspace, [*fields, unit], watch_other_fields=True)
        columns = [collection.columns[field].required("on") for field in fields]
        target = _usable(required_target(collection, word, progress), collection, columns, progress)
        vectors = given or own_model(collection, collection.lengths > 0, _CONTEXT_MIN_COUNT, workspace)
        reader = WindowReader(collection, ContextVectors.unchanged(collection, vectors, workspace), window)
        with progress.stage("Regressing"):
            matrix = matrix or fit_transform(reader, workspace)
            means, taken = mean_contexts(reader.of_target(target).windows, reader.contexts)
            if len(taken) < len(target.places):
                progress.notice(f"Left out {counted(len(target.places) - len(taken), 'use')} with no known word near.")
            if not len(taken):
                raise InputError(
                    f"No use of {target.name} has a word near it that has a vector. Give another {option('model')}."
                )
            records = collection.records_at(target.places[taken])
            covariates = [covariate for column in columns for covariate in covariates_of(column, records)]
            units = _units(collection, records, columns, unit, progress)
            observed = _observations(means @ matrix.matrix.T + matrix.offset, covariates, units, unit is not None)
            rows = _coefficients(observed, covariates, shuffles, reader, target)

    unit_count = int(units.max()) + 1
    errors = "clustered by unit, each unit having weight 1" if unit else "robust (HC1)"
    origin = "fitted on the text" if transform is None else "supplied with the vectors"
    methods = Methods(
        f"Each of {counted(len(records), 'use')} of {target.name} was embedded à la carte, from the mean vector of up "
        f"to {window} words on each side and a transform {origin}, and regressed on {' and '.join(fields)}. Estimates "
        f"are squared lengths of coefficients, debiased by their standard errors, which were {errors}. Intervals are "
        f"by the jackknife, and p by {shuffles:,} permutations of residuals, over {describe_units(unit_count, unit)}.",
        _REFERENCES,
        describe_vectors(vectors, is_of_the_text=given is None),
        dimensions=vectors.dim,
        tokens=int(collection.lengths.sum()),
        window=window,
        tokenising=describe_tokenising(collection.settings),
        unit=unit,
        units=unit_count,
        permutations=shuffles,
    )
    summary: dict[str, Any] = {"word": target.name, "uses": len(records), "units": unit_count, "shuffles": shuffles}
    return Findings(rows, Coefficient, plot_coefficients, methods, **summary)


def _usable(target: Target, collection: Collection, columns: list[Column], progress: Progress) -> Target:
    """The uses that have a value for every field, and not too many of them."""
    for column in columns:
        is_given = has_value(column)[collection.records_at(target.places)]
        if not is_given.any():
            raise InputError(
                f"{option('on', column.name)}: no use of {target.name} has a value there. Name another field.",
                option="on",
            )
        if not is_given.all():
            progress.notice(f"Left out {counted(int(np.sum(~is_given)), 'use')} without a value for {column.name}.")
        target = target.take(is_given)
    if len(target.places) > _MOST_USES:
        progress.notice(f"A random sample of about {_MOST_USES:,} of the {len(target.places):,} uses is regressed.")
    return target.sample(_MOST_USES)


def _units(
    collection: Collection, records: Array, columns: list[Column], unit: str | None, progress: Progress
) -> Array:
    """The unit of each use."""
    with_uses, record_of_use = np.unique(records, return_inverse=True)
    chosen = np.zeros(len(collection.records), np.bool_)
    chosen[with_uses] = True
    units = collection.units(unit, chosen)
    count = int(units.max()) + 1
    if count < 2:
        raise InputError(
            f"All the uses are in one unit, so there is nothing to compare. Name a finer {option('unit')} or "
            f"{option('split')}."
        )
    if count < _LEAST_UNITS:
        progress.notice(f"With {counted(count, 'unit')} there are too few to reach significance.")
    for column in columns:
        divisions.warn_of_coarser_unit(collection, column.name, column.codes[chosen], chosen, units, progress)
    return units[record_of_use]


def _observations(responses: Array, covariates: list[Covariate], units: Array, is_clustered: bool) -> Observations:
    design = np.column_stack([np.ones(len(responses)), *(covariate.values for covariate in covariates)])
    if not regression.is_identified(design):
        raise InputError(
            f"Among these {counted(len(design), 'use')}, the fields of {option('on')} cannot be told apart: one "
            "follows from the others, or there are too few uses. Leave a field out.",
            option="on",
        )
    weights = np.ones(len(units))
    if is_clustered:
        weights = 1 / np.bincount(units)[units]
    return Observations(responses, design, weights, units, is_clustered)


def _coefficients(
    observed: Observations, covariates: list[Covariate], shuffles: int, reader: WindowReader, target: Target
) -> list[Coefficient]:
    fitted, errors = regression.fit(observed), regression.debiased_errors(observed)
    words = reader.contexts.words[:_NEIGHBOUR_WORDS]
    names, is_target = reader.collection.words.take(words).strings(), np.isin(words, target.own_words)
    vectors = normalised(reader.contexts.table[: len(words)])
    average = np.average(observed.design, 0, observed.weights)

    rows = []
    for column, covariate in enumerate(covariates, 1):
        # The predicted use at each end, with the other fields at their averages.
        ends = np.array([average, average])
        rivals = [at for at, other in enumerate(covariates, 1) if other.field == covariate.field and at != column]
        ends[:, rivals] = 0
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
                *errors.interval(column, debiased),
                p=regression.permutation_p(observed, column, shuffles, rivals),
                neighbours_baseline=peculiar_words(np.where(is_target, -np.inf, at_baseline), at_level, names),
                neighbours_level=peculiar_words(np.where(is_target, -np.inf, at_level), at_baseline, names),
            )
        )
    return rows
