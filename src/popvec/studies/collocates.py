"""The words that stand near a word in a corpus, with true counts."""

from typing import Annotated, NamedTuple, Unpack

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.reading import opened_text
from popvec.corpus.targets import Target, required_target
from popvec.model.api import as_model
from popvec.model.model import Model
from popvec.options.option import choice
from popvec.options.option_types import TextOptions
from popvec.options.paths import PathLike
from popvec.results.findings import Findings, Presentation
from popvec.runtime.arrays import Array
from popvec.stats.correlation import log_dice, log_likelihood
from popvec.studies.declaration import (
    MODEL,
    WINDOW_PARAMETER,
    AskedWord,
    Dictionary,
    HowMany,
    Parameter,
    Text,
    study,
)
from popvec.studies.methods import methods_of_text

_SIDES = {"both": ["both"], "left": ["left"], "right": ["right"], "apart": ["left", "right"]}
_WINDOW = 5
_REFERENCES = [
    "Dunning (1993), Accurate Methods for the Statistics of Surprise and Coincidence, Computational Linguistics 19",
    "Rychlý (2008), A Lexicographer-Friendly Association Score, RASLAN",
]


class Collocate(NamedTuple):
    """A word that stands near another, `count` times on the `side` named. `frequency` is its own in the corpus.

    `log_likelihood` is G², negative where the two meet less often than by chance.
    """

    word: str
    side: str
    count: int  # type: ignore[assignment]
    left: int
    right: int
    frequency: int
    log_dice: float
    log_likelihood: float


@study(None)
def collocates(
    source: Text,
    word: AskedWord = None,
    n: HowMany = 10,
    *,
    dictionary: Dictionary = None,
    window: Annotated[
        int | None, WINDOW_PARAMETER._replace(help="Words on each side. Default: the model's window, or 5.")
    ] = None,
    side: Annotated[str, Parameter(choice(" ".join(_SIDES)), "Side", "Where to look; apart lists each side.")] = "both",
    sort: Annotated[str, Parameter(choice("log_dice log_likelihood count"), "Order", "What to rank by.")] = "log_dice",
    model: Annotated[
        Model | PathLike | None, Parameter(MODEL, "Model", "Cut the text into tokens as this was.")
    ] = None,
    **options: Unpack[TextOptions],
) -> Findings[Collocate]:
    """List the words that go most with a word."""
    given = None if model is None else as_model(model)
    if window is None:
        window = (given and given.settings.window) or _WINDOW
    with opened_text([source], options, given) as (collection, workspace):
        target = required_target(collection, word, workspace.progress, dictionary)
        rows = [row for name in _SIDES[side] for row in _best(collection, target, window, name, sort, n)]
    procedure = (
        f"Tokens within {window} of {target.name} in the same document were counted, and ranked by {sort}. For the "
        "log-likelihood, a token in several windows counted once."
    )
    columns = ("side", "word", "count") if side == "apart" else ("word", "count", "left", "right")
    return Findings(
        rows,
        Presentation(Collocate, table=(*columns, "frequency", "log_dice", "log_likelihood")),
        methods=methods_of_text(collection, procedure, _REFERENCES, window=window),
        word=target.name,
        uses=len(target.places),
        window=window,
    )


def _best(collection: Collection, target: Target, window: int, side: str, sort: str, n: int) -> list[Collocate]:
    left, right, covered = _counts(collection, target, window, side)
    counts = {"left": left, "right": right, "both": left + right}[side]
    words = np.setdiff1d(np.flatnonzero(counts), target.own_words)
    frequencies = collection.frequencies[words]
    measures = {
        "count": counts[words],
        "log_dice": log_dice(counts[words], len(target.places), frequencies),
        "log_likelihood": log_likelihood(covered[words], covered.sum(), frequencies, collection.lengths.sum()),
    }
    best = np.lexsort((-counts[words], -measures[sort]))[:n]
    columns = counts[words], left[words], right[words], frequencies, measures["log_dice"], measures["log_likelihood"]
    values = zip(*(column[best].tolist() for column in columns))
    return [Collocate(word, side, *row) for word, row in zip(collection.words.take(words[best]).strings(), values)]


def _counts(collection: Collection, target: Target, window: int, side: str) -> Array:
    """For each word: its meetings on the left; those on the right; and its tokens in any window on the `side`."""
    counts = np.zeros((3, collection.words.size), np.int64)
    records, ends = collection.records_at(target.places), collection.stream.ends
    after = target.places + target.lengths
    lefts = np.maximum(target.places - window, ends[records] + 1), target.places
    rights = after, np.minimum(after + window, ends[records + 1])
    for stretch in collection.stretches():
        first, stop = np.searchsorted(rights[1], stretch.start), np.searchsorted(lefts[0], stretch.stop)
        if first >= stop:
            continue
        tokens, places = collection.tokens(stretch.start, stretch.stop), np.arange(stretch.start, stretch.stop)
        # A place lies in as many windows as have begun by then and not ended.
        on_left, on_right = (
            np.searchsorted(np.sort(starts), places, "right") - np.searchsorted(np.sort(stops), places, "right")
            for starts, stops in (lefts, rights)
        )
        is_covered = np.logical_or(on_left * (side != "right"), on_right * (side != "left"))
        for total, times in zip(counts, (on_left, on_right, is_covered)):
            total += np.bincount(tokens[times > 0], times[times > 0], len(total)).astype(np.int64)
    return counts
