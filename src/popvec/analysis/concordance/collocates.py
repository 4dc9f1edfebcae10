"""The words that stand near a word in a corpus, with true counts."""

from typing import Unpack

import numpy as np

from popvec.analysis.concordance.rows import Collocate
from popvec.base import checks
from popvec.base.arrays import Array
from popvec.base.keywords import takes_options
from popvec.base.paths import PathLike, Source
from popvec.collection.collection import Collection
from popvec.collection.reading import read_collection, text_settings
from popvec.collection.targets import Target, required_target
from popvec.collection.uses import MOST_WINDOW
from popvec.model.api import as_model
from popvec.model.model import Model
from popvec.model.option_sets import TextOptions
from popvec.model.workspaces import open_workspace
from popvec.results.findings import Findings, analysis
from popvec.results.methods import Methods, describe_tokenising
from popvec.stats.association import log_dice, log_likelihood

SORTS = ("log_dice", "log_likelihood", "count")
_SIDES = {"both": ["both"], "left": ["left"], "right": ["right"], "apart": ["left", "right"]}
_WINDOW = 5
_REFERENCES = [
    "Dunning (1993), Accurate Methods for the Statistics of Surprise and Coincidence, Computational Linguistics 19",
    "Rychlý (2008), A Lexicographer-Friendly Association Score, RASLAN",
]


@analysis
@takes_options
def collocates(
    source: Source,
    word: str,
    n: int = 10,
    *,
    window: int | None = None,
    side: str = "both",
    sort: str = "log_dice",
    model: Model | PathLike | None = None,
    **options: Unpack[TextOptions],
) -> Findings[Collocate]:
    """The `n` words that go most with a word, a phrase, a pattern or forms, within `window` tokens of it.

    `side` is "both", "left", "right", or "apart" for `n` of each. `sort` is "log_dice", "log_likelihood" or "count".
    With `model`, the text is cut into tokens as its was, and the window is by default its own; otherwise 5.
    """
    n, sort = checks.whole_number("n", n), checks.one_of("sort", str(sort).replace("-", "_"), SORTS)
    sides = _SIDES[checks.one_of("side", side, _SIDES)]
    given = None if model is None else as_model(model)
    if window is None:
        window = (given and given.settings.window) or _WINDOW
    window = checks.whole_number("window", window, most=MOST_WINDOW)
    with open_workspace(options) as workspace:
        collection = read_collection([source], text_settings(source, options, given), workspace)
        target = required_target(collection, word, workspace.progress)
        rows = [row for name in sides for row in _best(collection, target, window, name, sort, n)]
    procedure = (
        f"Tokens within {window} of {target.name} in the same document were counted, and ranked by {sort}. For the "
        "log-likelihood, a token in several windows counted once."
    )
    tokens = int(collection.lengths.sum())
    methods = Methods(procedure, _REFERENCES, "", 0, tokens, window, describe_tokenising(collection.settings))
    return Findings(rows, Collocate, None, methods, word=target.name, uses=len(target.places), window=window)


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
