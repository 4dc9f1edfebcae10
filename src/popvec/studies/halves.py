"""How much a model's statistics would move with another sample of text.

Each replicate is a whole model of a random half of the units, so the spread includes the SVD's. Unlike a
bootstrap, a half never counts a rare pair twice, which the weightings would not treat as two.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.divisions import Division
from popvec.corpus.reading import read_for_model
from popvec.design.design import Design, choose_design
from popvec.design.repeats import first_copies
from popvec.design.units import DOCUMENT, RUN, Choice
from popvec.model.model import Model
from popvec.model.workspaces import open_workspace
from popvec.options.errors import InputError, ModelError
from popvec.options.paths import Source
from popvec.options.wording import counted, option, some_of
from popvec.runtime.arrays import Array
from popvec.runtime.workspace import Workspace
from popvec.stats.resampling import LEAST_UNITS, StandardErrors, half_sample_errors, random_halves

RESAMPLES = 20
REFERENCE = "Antoniak and Mimno (2018), Evaluating the Stability of Embedding-based Word Similarities, TACL"


class Resampled(NamedTuple):
    """The statistics' standard errors, and the units that were resampled."""

    errors: StandardErrors
    design: Design


def resample_model(
    model: Model,
    statistics: Callable[[Model], Array],
    words: Sequence[str],
    corpus: Source,
    unit: str | None,
    resamples: int,
    options: Mapping[str, Any],
) -> Resampled:
    """`statistics` gives NaN for what a replicate cannot say. `words` name the first so many, for a note."""
    if model.embeddings.is_foreign:
        raise ModelError("Intervals come from building the model again, so they need one that popvec has built.")
    if "init" in model.contents.tools:
        raise ModelError(
            f"Intervals come from building the model again, which one that began from {option('init')} cannot be."
        )

    with open_workspace(options) as workspace:
        progress = workspace.progress
        collection = read_for_model(corpus, options, model.settings, workspace, [unit])
        design = _design(collection, unit, workspace)
        units, has_tokens = design.units.size, collection.lengths > 0
        unit_of_record = design.units.of_record[has_tokens]
        if collection.lengths.sum() != model.contents.counts.tokens:
            progress.notice(
                f"The model was built from {counted(model.contents.counts.tokens, 'token')}, and this corpus has "
                f"{collection.lengths.sum():,}. The intervals hold only for the model's own text."
            )
        replicates = np.full((resamples, len(statistics(model))), np.nan)
        if units < LEAST_UNITS:
            progress.notice(design.too_few("an interval or a test"))
            return Resampled(StandardErrors.unknown(replicates.shape[1]), design)

        halved = replace(model.settings, min_count=(model.settings.min_count + 1) // 2)
        with progress.stage("Resampling", resamples) as advance:
            for replicate, is_taken in zip(replicates, random_halves(units, resamples)):
                chosen = has_tokens.copy()
                chosen[has_tokens] = is_taken[unit_of_record]
                advance(1)
                try:
                    half = collection.model_of(chosen, halved, workspace)
                except InputError:  # this half has no vocabulary
                    continue
                replicate[:] = statistics(half)

        errors = half_sample_errors(replicates, units)
        absent = [word for word, error in zip(words, errors.errors) if np.isnan(error)]
        if absent:
            progress.notice(f"In too few of the units for an interval: {some_of(absent, 30)}.")
    return Resampled(errors, design)


def _design(collection: Collection, unit: str | None, workspace: Workspace) -> Design:
    """A half must be modelled as the whole was, so no wording is hidden. Copies of a document stay together instead."""
    design = choose_design(collection, Division.whole(collection), unit, keep_repeats=True, workspace=workspace)
    units = design.units._replace(is_blank=np.zeros_like(design.units.is_blank))  # they move as one unit
    if units.name in (DOCUMENT, RUN):
        units = units._replace(of_record=units.of_record[first_copies(collection)]).among(collection.lengths > 0)
    return replace(design, choice=Choice(units, design.choice.reason))
