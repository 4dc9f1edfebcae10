"""Keyword in context: each use of a word, with the text on its two sides."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple, Unpack

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.passages import MOST_REACH, Passages
from popvec.corpus.reading import opened_text
from popvec.corpus.targets import Target, required_target
from popvec.options.notices import printable
from popvec.options.option import Purpose, choice, whole
from popvec.options.option_types import TextOptions
from popvec.options.wording import counted, option
from popvec.results.findings import Findings, Presentation
from popvec.results.text_table import cell_len
from popvec.studies.declaration import (
    COUNT,
    AskedWord,
    Parameter,
    Text,
    study,
)
from popvec.studies.methods import methods_of_text
from popvec.text.kept.fields import fields_of

_LINE_BYTES = 1400  # with the copies that printing or saving makes
_SORTED_BY = 5  # tokens


class Line(NamedTuple):
    """A use between its contexts. `document` is its place in the input, and `position` its token's there, from 0."""

    left: str
    match: str
    right: str
    source: str
    document: int
    position: int
    fields: dict[str, str]


def _aligned(lines: Findings[Line], width: int) -> Iterator[str]:
    """The matches stand in one column."""
    room = max((cell_len(printable(line.left)) for line in lines), default=0)
    for line in lines:
        left, rest = printable(line.left), printable(f"[{line.match}]{line.right}")
        text, source = " " * (room - cell_len(left)) + left + rest, printable(line.source)
        beside = text + " " * (room + 15 - cell_len(rest)) + f"  {source}"
        yield from [beside] if cell_len(beside) <= width else [text, source.rjust(width - 1)]


@study(Purpose.STUDY)
def concordance(
    source: Text,
    word: AskedWord,
    *,
    sort: Annotated[
        str, Parameter(choice("text left right"), "Order", "The corpus's order, or by the words on one side.")
    ] = "text",
    sample: Annotated[
        int | None, Parameter(COUNT, "Sample", "Take so many uses at random, the same on every run.", "--sample -n")
    ] = None,
    context: Annotated[int, Parameter(whole(1, MOST_REACH), "Context", "Characters on each side.")] = 60,
    **options: Unpack[TextOptions],
) -> Findings[Line]:
    """Show each use of a word in its context."""
    with opened_text([source], options, None, fields=None) as (collection, workspace):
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
    return Findings(
        lines,
        Presentation(Line, table=("left", "match", "right", "source"), lines=_aligned),
        methods=methods_of_text(collection, procedure),
        word=target.name,
        uses=len(target.places),
        headline=f"{len(lines):,} of {len(target.places):,} uses of {target.name}.",
    )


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
