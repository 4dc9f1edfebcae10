"""How much a similarity would move with another sample of text."""

from collections.abc import Iterable
from typing import Unpack

import numpy as np

from popvec.analysis.intervals.plot import plot_intervals
from popvec.analysis.intervals.rows import Interval
from popvec.base.arrays import Array
from popvec.base.keywords import takes_options
from popvec.base.paths import PathLike, Source
from popvec.collection.halves import REFERENCE, RESAMPLES, resample_model
from popvec.model.api import as_model
from popvec.model.model import Model
from popvec.model.option_sets import CorpusOptions
from popvec.results.findings import Findings, analysis
from popvec.results.methods import Methods
from popvec.space.space import DISTANCES


@analysis
@takes_options
def intervals(
    model: Model | PathLike,
    word: str,
    others: Iterable[str] | None = None,
    *,
    corpus: Source,
    n: int = 10,
    unit: str | None = None,
    resamples: int = RESAMPLES,
    measure: str | None = None,
    plain: bool = False,
    **options: Unpack[CorpusOptions],
) -> Findings[Interval]:
    """A word's similarity to `others`, or to its `n` nearest neighbours, with intervals from resampling.

    `corpus` is the model's own text, whose independent `unit` is chosen from the data unless you name a field.
    """
    model = as_model(model)
    model.vocabulary.required_row(word)
    if others is None:
        others = [neighbour.word for neighbour in model.similar(word, n, measure=measure, plain=plain)]
    elif isinstance(others, str):
        others = [others]
    asked = [model.words[model.vocabulary.required_row(other)] for other in others]

    def similarities(replicate: Model) -> Array:
        scores = np.full(len(asked), np.nan)
        for place, other in enumerate(asked):
            if word in replicate and other in replicate:
                scores[place] = replicate.similarity(word, other, measure=measure, plain=plain)
        return scores

    errors, evidence = resample_model(model, similarities, asked, corpus, unit, resamples, options)
    measure = model.embeddings.measure(measure)
    limits = (0, np.inf) if measure in DISTANCES else (-1, 1)
    rows = [
        Interval(other, score, *errors.interval(place, score, *limits))
        for place, (other, score) in enumerate(zip(asked, similarities(model).tolist()))
    ]
    procedure = (
        f'Similarities are by the measure "{measure}". Their 95% intervals come from {resamples} models, '
        f"each built from a random half of the units. {evidence.account()}"
    )
    methods = Methods.of_model(model, procedure, [REFERENCE], unit=evidence.units.name, units=evidence.units.size)
    return Findings(rows, Interval, plot_intervals, methods, word=word, resamples=resamples, **evidence.summary())
