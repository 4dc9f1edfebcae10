"""popvec similar"""

from typing import Annotated, Any, NamedTuple

import popvec
from popvec.base.errors import SettingsError
from popvec.base.paths import Names
from popvec.cli.commands import Purpose
from popvec.cli.findings import Outputs, with_outputs
from popvec.cli.intervals import check_interval_flags
from popvec.cli.options import (
    Combine,
    HowMany,
    Measure,
    OwnText,
    Plain,
    Quiet,
    Resamples,
    SomeWords,
    Unit,
    VectorsPath,
    load_for_text,
    with_options,
)
from popvec.cli.output import show_neighbours, show_rows
from popvec.cli.parsing import Option
from popvec.space.answers import Neighbour

PURPOSE = Purpose.ASK


class _OfQuery(NamedTuple):
    query: str
    word: str
    score: float


@with_options("read", stored=True)
@with_outputs
def similar(
    options: dict[str, Any],
    outputs: Outputs,
    path: VectorsPath,
    words: SomeWords = None,
    plus: Annotated[list[str] | None, Option(metavar="WORD", help="Add this word. Repeatable.")] = None,
    minus: Annotated[list[str] | None, Option(metavar="WORD", help="Subtract this word. Repeatable.")] = None,
    among: Annotated[
        str | None, Option(metavar="N|LIST", help="Answer from so many commonest words, or from a list.")
    ] = None,
    combine: Combine = "add",
    each: Annotated[bool, Option("--each", help="List the neighbours of each word by itself.")] = False,
    n: HowMany = 10,
    measure: Measure = None,
    plain: Plain = False,
    corpus: OwnText = None,
    unit: Unit = None,
    resamples: Resamples = 20,
    quiet: Quiet = False,
) -> None:
    """List the words most like a word, or like several together."""
    positive = [*(words or ()), *(plus or ())]
    if not positive and not minus:
        raise SettingsError("Give a word to ask about.")
    if (each and minus) or (corpus and (len(positive) > 1 or minus or among)):
        raise SettingsError("--each takes no --minus, and --corpus takes one word alone. Leave out the rest.")
    outputs.check()
    check_interval_flags(corpus, unit, outputs._replace(output=None))
    model = load_for_text(path, options, corpus)
    how: dict[str, Any] = {
        "among": int(among) if among and among.isdecimal() else among,
        "measure": measure,
        "plain": plain,
    }
    if each:
        answers = zip(positive, model.similar_to_each(positive, n, **how))
        table = popvec.Findings([_OfQuery(word, *row) for word, rows in answers for row in rows], _OfQuery, None)
        outputs.write(table)
        show_rows(table.records(), outputs.as_json)
        return
    if not corpus:
        neighbours = model.similar(positive, n, negative=minus, combine=combine, **how)
        if outputs.output:
            outputs.write(popvec.Findings(neighbours, Neighbour, None))
        show_neighbours(neighbours, outputs.as_json)
        return
    options |= {"unit": unit, "resamples": resamples, "measure": measure, "plain": plain, "progress": not quiet}
    found = popvec.intervals(model, positive[0], corpus=Names(corpus), n=n, **options)
    outputs.write(found)
    show_rows(found.records(), outputs.as_json)
    outputs.show_methods(found)
