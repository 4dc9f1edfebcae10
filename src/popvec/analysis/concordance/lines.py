"""Keyword in context: each use of a word, with the text on its two sides."""

from typing import Unpack

import numpy as np

from popvec.analysis.concordance.rows import Line
from popvec.base import checks
from popvec.base.keywords import takes_options
from popvec.base.paths import Source
from popvec.base.progress import counted
from popvec.base.wording import option
from popvec.collection.collection import Collection
from popvec.collection.passages import MOST_REACH, Passages
from popvec.collection.reading import read_collection, text_settings
from popvec.collection.targets import Target, required_target
from popvec.model.option_sets import TextOptions
from popvec.model.workspaces import open_workspace
from popvec.results.findings import Findings, analysis
from popvec.results.methods import Methods, describe_tokenising
from popvec.text.kept.fields import fields_of

SORTS = ("text", "left", "right")
_LINE_BYTES = 1400  # with the copies that printing or saving makes
_SORTED_BY = 5  # tokens


@analysis
@takes_options
def concordance(
    source: Source,
    word: str,
    *,
    sort: str = "text",
    sample: int | None = None,
    context: int = 60,
    **options: Unpack[TextOptions],
) -> Findings[Line]:
    """Every use of a word, a phrase, a pattern (immigr*) or forms (a|b), with `context` characters on each side.

    `sort` is "text" for the order of the corpus, or "left" or "right" for the words on that side, nearest first.
    `sample` takes so many uses at random, the same ones on every run.
    """
    sort = checks.one_of("sort", sort, SORTS)
    context = checks.whole_number("context", context, most=MOST_REACH)
    if sample is not None:
        sample = checks.whole_number("sample", sample)
    with open_workspace(options) as workspace:
        collection = read_collection([source], text_settings(source, options, None), workspace, fields=None)
        target = shown = required_target(collection, word, workspace.progress)
        if sample is not None:
            shown = target.take(np.sort(np.random.default_rng(0).permutation(len(target.places))[:sample]))
        size = len(shown.places) * (_LINE_BYTES + 6 * context)
        workspace.budget.check_whole(size, f"Listing {len(shown.places):,} uses", f"take a {option('sample')}")
        lines = _lines(collection, shown, context)
        if sort != "text":
            keys = [_beside(collection, *use, sort) for use in zip(shown.places.tolist(), shown.lengths.tolist())]
            lines = [lines[at] for at in sorted(range(len(lines)), key=keys.__getitem__)]
    procedure = f"{counted(len(lines), 'use')} of {target.name} were listed, of {len(target.places):,} in the text."
    methods = Methods(
        procedure, [], "", 0, int(collection.lengths.sum()), None, describe_tokenising(collection.settings)
    )
    return Findings(lines, Line, None, methods, word=target.name, uses=len(target.places))


def _lines(collection: Collection, target: Target, context: int) -> list[Line]:
    passages, lines = Passages(collection), []
    records = collection.records_at(target.places)
    uses = target.places.tolist(), target.lengths.tolist(), records.tolist(), fields_of(collection.text.fields, records)
    for place, length, record, fields in zip(*uses):
        passage = passages.at(place, length, context)
        position = place - int(collection.stream.ends[record]) - 1
        sides = passage.text[: passage.start], passage.match, passage.text[passage.end :]
        document = int(collection.records.positions.input_numbers[record])
        lines.append(Line(*sides, passage.source, document, position, fields))
    return lines


def _beside(collection: Collection, place: int, length: int, side: str) -> list[str]:
    """The tokens on one side within the document, from the nearest outwards."""
    tokens = collection.tokens(place + length, place + length + _SORTED_BY)
    if side == "left":
        tokens = collection.tokens(place - _SORTED_BY, place)[::-1]
    return [collection.vocabulary.words[token] for token in tokens[np.logical_and.accumulate(tokens >= 0)]]
