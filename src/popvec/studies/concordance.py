"""Keyword in context: each use of a word, with the text on its two sides."""

import functools
from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple, Unpack

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.passages import MOST_REACH, Passages
from popvec.corpus.reading import opened_text
from popvec.corpus.targets import Target, required_targets
from popvec.options.notices import printable
from popvec.options.option import Purpose, choice, whole
from popvec.options.option_types import TextOptions
from popvec.options.wording import counted, listed, option
from popvec.results.findings import Findings, Presentation
from popvec.results.text_table import cell_len
from popvec.studies.declaration import (
    COUNT,
    AskedWord,
    Dictionary,
    Parameter,
    Text,
    study,
)
from popvec.studies.methods import methods_of_text
from popvec.text.kept.fields import fields_of

_LINE_BYTES = 1400  # with the copies that printing or saving makes
_CONTEXT = 60
_ROOM_FOR_THE_MATCH = 20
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
    word: str


def _shortened(line: Line, most: int) -> Line:
    left = line.left if len(line.left) <= most else "…" + (line.left[-most:].partition(" ")[2] or line.left[-most:])
    right = line.right if len(line.right) <= most else (line.right[:most].rpartition(" ")[0] or line.right[:most]) + "…"
    return line._replace(left=left, right=right)


def _aligned(found: Findings[Line], width: int, may_shorten: bool) -> Iterator[str]:
    """The matches stand in one column."""
    lines = [_shortened(line, max(10, (width - _ROOM_FOR_THE_MATCH) // 2)) if may_shorten else line for line in found]
    room = max((cell_len(printable(line.left)) for line in lines), default=0)
    has_several = len({line.word for line in lines}) > 1
    for above, line in zip([None, *lines], lines):
        if has_several and (above is None or above.word != line.word):
            yield printable(f"{line.word}:")
        left, rest = printable(line.left), printable(f"[{line.match}]{line.right}")
        text, source = " " * (room - cell_len(left)) + left + rest, printable(line.source)
        beside = text + " " * (room + 15 - cell_len(rest)) + f"  {source}"
        yield from [beside] if cell_len(beside) <= width else [text, source.rjust(width - 1)]


@study(Purpose.STUDY)
def concordance(
    source: Text,
    word: AskedWord = None,
    *,
    dictionary: Dictionary = None,
    sort: Annotated[
        str, Parameter(choice("text left right"), "Order", "The corpus's order, or by the words on one side.")
    ] = "text",
    sample: Annotated[
        int | None, Parameter(COUNT, "Sample", "Take so many uses at random, the same on every run.", "--sample -n")
    ] = None,
    context: Annotated[
        int | None,
        Parameter(whole(1, MOST_REACH), "Context", "Characters on each side. Default: 60, or what fits the terminal."),
    ] = None,
    **options: Unpack[TextOptions],
) -> Findings[Line]:
    """Show each use of a word in its context."""
    shown_as, context = functools.partial(_aligned, may_shorten=context is None), context or _CONTEXT
    with opened_text([source], options, None, fields=None) as (collection, workspace):
        targets = shown = required_targets(collection, word, workspace.progress, dictionary)
        if sample is not None:
            shown = [it.take(np.sort(np.random.default_rng(0).permutation(len(it.places))[:sample])) for it in targets]
        count = sum(len(target.places) for target in shown)
        size = count * (_LINE_BYTES + 6 * context)
        workspace.budget.check_whole(size, f"Listing {count:,} uses", f"take a {option('sample')}")
        lines = [line for target in shown for line in _sorted_lines(collection, target, context, sort)]
    names, uses = listed([target.name for target in targets]), sum(len(target.places) for target in targets)
    columns = ("word",) * (len(targets) > 1) + ("left", "match", "right", "source")
    return Findings(
        lines,
        Presentation(Line, table=columns, lines=shown_as, is_shown_when_saved=False),
        methods=methods_of_text(
            collection, f"{counted(count, 'use')} of {names} were listed, of {uses:,} in the text."
        ),
        word=names,
        uses=uses,
        headline=headline_of(targets) + f" These are {count:,} of the uses, taken at random." * (count < uses),
    )


def headline_of(targets: Sequence[Target]) -> str:
    """How often each is used."""
    return " ".join(f'"{target.name}" is used {counted(len(target.places), "time")}.' for target in targets)


def _sorted_lines(collection: Collection, target: Target, context: int, sort: str) -> list[Line]:
    lines = _lines(collection, target, context)
    if sort == "text":
        return lines
    keys = [_beside(collection, *use, sort) for use in zip(target.places.tolist(), target.lengths.tolist())]
    return [lines[at] for at in sorted(range(len(lines)), key=keys.__getitem__)]


def _lines(collection: Collection, target: Target, context: int) -> list[Line]:
    passages, lines = Passages(collection), []
    records = collection.records_at(target.places)
    uses = target.places.tolist(), target.lengths.tolist(), records.tolist(), fields_of(collection.text.fields, records)
    for place, length, record, fields in zip(*uses):
        passage = passages.at(place, length, context)
        position = place - int(collection.stream.ends[record]) - 1
        sides = passage.text[: passage.start], passage.match, passage.text[passage.end :]
        document = int(collection.records.positions.input_numbers[record])
        lines.append(Line(*sides, passage.source, document, position, fields, target.name))
    return lines


def _beside(collection: Collection, place: int, length: int, side: str) -> list[str]:
    """The tokens on one side within the document, from the nearest outwards."""
    tokens = collection.tokens(place + length, place + length + _SORTED_BY)
    if side == "left":
        tokens = collection.tokens(place - _SORTED_BY, place)[::-1]
    return [collection.vocabulary.words[token] for token in tokens[np.logical_and.accumulate(tokens >= 0)]]
