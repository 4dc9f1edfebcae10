"""How much a finding would move with another sample of text.

Each replicate is a whole model of a random half of the units, so the spread includes the SVD's. Halves of a
sample vary about as much as whole samples do, and unlike a bootstrap they never count a rare pair twice,
which the weightings would not treat as two.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from popvec import pipeline
from popvec.analysis.collection import read_collection
from popvec.analysis.findings import SIGNIFICANCE, Findings
from popvec.analysis.lists import row_of
from popvec.base.arrays import Array
from popvec.base.errors import InputError, ModelError, SettingsError
from popvec.base.paths import Source
from popvec.base.progress import counted, log, some_of
from popvec.model import Model
from popvec.options import reading_settings
from popvec.space.space import DISTANCES

RESAMPLES = 20
_LEAST_UNITS, _LEAST_RESAMPLES, _MOST_RESAMPLES = 4, 5, 10_000


class Spread(NamedTuple):
    """Standard errors, NaN where too few replicates had a value, and their degrees of freedom."""

    errors: Array
    freedom: Array
    units: int

    def interval(self, place: int, value: float, least: float = -np.inf, most: float = np.inf) -> list[float | None]:
        reach = self.errors[place] * stats.t.ppf(1 - SIGNIFICANCE / 2, self.freedom[place])
        return [None, None] if np.isnan(reach) else np.clip([value - reach, value + reach], least, most).tolist()

    def note_absent(self, words: Sequence[str]) -> None:
        """`words` name the first so many statistics."""
        absent = [word for word, error in zip(words, self.errors) if np.isnan(error)]
        if absent and self.units >= _LEAST_UNITS:
            log.warning("In too few of the units for an interval: %s.", some_of(absent, 30))

    def p_values(self, values: Array) -> Array:
        """Two-sided, against zero, for the first so many statistics."""
        errors, freedom = self.errors[: len(values)], self.freedom[: len(values)]
        return 2 * stats.t.sf(np.abs(values) / np.maximum(errors, 1e-12), freedom)


def resampled(
    model: Model,
    statistics: Callable[[Model], Array],
    corpus: Source,
    unit: str | None,
    resamples: int,
    options: Mapping[str, Any],
) -> Spread:
    """`statistics` gives NaN for what a replicate cannot say."""
    if not _LEAST_RESAMPLES <= resamples <= _MOST_RESAMPLES:
        raise SettingsError(f"--resamples must be from {_LEAST_RESAMPLES} to {_MOST_RESAMPLES:,}, not {resamples}.")
    if model._is_foreign:
        raise ModelError("Intervals come from building the model again, so they need a folder made by popvec build.")
    if "init" in model.info()["tools"]:
        raise ModelError("Intervals come from building the model again, which one that began from --init cannot be.")
    reading = reading_settings(model.settings, options)
    with pipeline.job(options, None) as job:
        collection = read_collection([corpus], reading, job.workspace, [unit])
        has_tokens = collection.lengths > 0
        units = collection.units(unit, has_tokens)
        count, tokens = int(units.max()) + 1, model.info()["tokens"]
        if collection.lengths.sum() != tokens:
            job.progress.notice(
                f"The model was built from {counted(tokens, 'token')}, and this corpus has "
                f"{collection.lengths.sum():,}. The intervals hold only for the model's own text."
            )
        unknown = np.full(len(statistics(model)), np.nan)
        if count < _LEAST_UNITS:
            job.progress.notice(
                f"With {counted(count, 'unit')} there are too few for an interval, or to reach significance: "
                f"it takes {_LEAST_UNITS}. Name a finer --unit, or a finer --split."
            )
            return Spread(unknown, unknown, count)
        halved = replace(model.settings, min_count=(model.settings.min_count + 1) // 2)
        random, replicates = np.random.default_rng(0), []

        def replicate() -> Array:
            chosen = has_tokens.copy()
            chosen[has_tokens] = (random.permutation(count) < count // 2)[units]
            try:
                half = collection.model_of(chosen, halved, job.workspace)
            except InputError:  # this half has no vocabulary
                return unknown
            return statistics(half)

        with job.progress.stage("Resampling", resamples) as advance:
            for _ in range(resamples):
                replicates.append(replicate())
                advance(1)
    return _spread(np.array(replicates), count)


def _spread(replicates: Array, units: int) -> Spread:
    usable = np.isfinite(replicates).sum(axis=0)
    enough = usable >= max(3, len(replicates) / 2)
    errors, freedom = np.full((2, replicates.shape[1]), np.nan)
    # With an odd number of units, a half is a little under half.
    errors[enough] = np.nanstd(replicates[:, enough], axis=0, ddof=1) * np.sqrt((units // 2) / (units - units // 2))
    freedom[enough] = 1 / (1 / (usable[enough] - 1) + 1 / (units - 1))
    return Spread(errors, freedom, units)


class Interval(NamedTuple):
    """A similarity and its 95% interval, which is None for a word that is in too few units."""

    word: str
    score: float
    low: float | None
    high: float | None


def intervals(
    model: Model,
    word: str,
    others: Iterable[str] | None = None,
    *,
    corpus: Source,
    n: int = 10,
    unit: str | None = None,
    resamples: int = RESAMPLES,
    measure: str | None = None,
    plain: bool = False,
    **options: Any,
) -> Findings[Interval]:
    """A word's similarity to `others`, or to its `n` nearest neighbours, with intervals from resampling.

    `corpus` is the model's own text, and `unit` the field that names what is independent in it.
    `options` say how to read it, and what resources to use.
    """
    row_of(model, word)
    if others is None:
        others = [neighbour.word for neighbour in model.similar(word, n, measure=measure, plain=plain)]
    asked = [model.words[row_of(model, other)] for other in ([others] if isinstance(others, str) else others)]

    def scores(own: Model) -> Array:
        known = [word in own and other in own for other in asked]
        return np.array(
            [own.similarity(word, b, measure=measure, plain=plain) if has else np.nan for b, has in zip(asked, known)]
        )

    spread = resampled(model, scores, corpus, unit, resamples, options)
    spread.note_absent(asked)
    limits = (0, np.inf) if model._measure(measure) in DISTANCES else (-1, 1)
    rows = [
        Interval(other, score, *spread.interval(place, score, *limits))
        for place, (other, score) in enumerate(zip(asked, scores(model).tolist()))
    ]
    return Findings(rows, Interval, "intervals", word=word, units=spread.units, resamples=resamples)
