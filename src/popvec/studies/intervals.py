"""How much a similarity would move with another sample of text."""

from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple, Unpack

import numpy as np

from popvec.model.api import as_model
from popvec.model.model import Model
from popvec.options.option_types import CorpusOptions
from popvec.options.paths import Source
from popvec.results.findings import Findings, Presentation
from popvec.results.plots import BLUE, dots, label, listing
from popvec.runtime.arrays import Array
from popvec.space.space import DISTANCES
from popvec.studies.declaration import (
    TEXT,
    WORD,
    WORD_LIST,
    HowMany,
    Measure,
    Parameter,
    Plain,
    Resamples,
    Unit,
    Vectors,
    study,
)
from popvec.studies.halves import REFERENCE, RESAMPLES, resample_model
from popvec.studies.methods import methods_of_model


class Interval(NamedTuple):
    """A similarity and its 95% interval, which is None for a word that is in too few units."""

    word: str
    score: float
    low: float | None
    high: float | None


def plot_intervals(figure: Any, found: Any) -> None:
    """A dot and a line for each word."""
    rows = found
    title = f"Similarity to {label(found.summary['word'])}, with 95% intervals"
    dots(listing(figure, [row.word for row in rows], title, "similarity"), rows, [BLUE] * len(rows))


@study(None)
def intervals(
    model: Vectors,
    word: Annotated[str, Parameter(WORD, "Word", "The word to ask about.")],
    others: Annotated[
        Iterable[str] | None, Parameter(WORD_LIST, "Others", "The words to liken it to. Default: its neighbours.")
    ] = None,
    *,
    corpus: Annotated[Source, Parameter(TEXT, "Text", "The model's own text.")],
    n: HowMany = 10,
    unit: Unit = None,
    resamples: Resamples = RESAMPLES,
    measure: Measure = None,
    plain: Plain = False,
    **options: Unpack[CorpusOptions],
) -> Findings[Interval]:
    """Give a word's similarities to others, with intervals from resampling the model's text."""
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

    errors, design = resample_model(model, similarities, asked, corpus, unit, resamples, options)
    measure = model.embeddings.measure(measure)
    limits = (0, np.inf) if measure in DISTANCES else (-1, 1)
    rows = [
        Interval(other, score, *errors.interval(place, score, *limits))
        for place, (other, score) in enumerate(zip(asked, similarities(model).tolist()))
    ]
    procedure = (
        f'Similarities are by the measure "{measure}". Their 95% intervals come from {resamples} models, '
        f"each built from a random half of the units. {design.account()}"
    )
    methods = methods_of_model(model, procedure, [REFERENCE], design.units)
    summary: dict[str, Any] = {"methods": methods, "word": word, "resamples": resamples} | design.summary()
    return Findings(rows, Presentation(Interval, plot_intervals), **summary)
