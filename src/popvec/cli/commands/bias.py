"""popvec bias"""

from pathlib import Path
from typing import Annotated, Any

import popvec
from popvec.base.paths import Names
from popvec.base.terminal import say
from popvec.cli.commands import Purpose
from popvec.cli.findings import Outputs, with_outputs
from popvec.cli.options import (
    OwnText,
    Quiet,
    Resamples,
    SomeWords,
    Unit,
    VectorsPath,
    WordList,
    load_for_text,
    with_options,
)
from popvec.cli.output import show_filled, show_json, show_rows
from popvec.cli.parsing import Option
from popvec.cli.word_lists import asked_words

PURPOSE = Purpose.STUDY


@with_options("read", stored=True)
@with_outputs
def bias(
    options: dict[str, Any],
    outputs: Outputs,
    path: VectorsPath,
    words: SomeWords = None,
    listed: WordList = None,
    group_a: Annotated[str | None, Option(metavar="LIST", help="Scores above 0 lean here. Default: female.")] = None,
    group_b: Annotated[str | None, Option(metavar="LIST", help="Scores below 0 lean here. Default: male.")] = None,
    order: Annotated[str, Option(help="The score: first (occurs near them) or second (is like them).")] = "second",
    weat_x: Annotated[str | None, Option(metavar="LIST", help="WEAT: the targets expected to lean to a.")] = None,
    weat_y: Annotated[str | None, Option(metavar="LIST", help="WEAT: the targets expected to lean to b.")] = None,
    figures: Annotated[Path | None, Option(metavar="FILE", help="A table of words and real figures.")] = None,
    column: Annotated[str | None, Option(metavar="NAME", help="The column of --figures to correlate with.")] = None,
    n: Annotated[int, Option("-n", help="Without words: how many common words to list at each end.")] = 10,
    corpus: OwnText = None,
    unit: Unit = None,
    resamples: Resamples = 20,
    quiet: Quiet = False,
) -> None:
    """Score words between two groups of words. A LIST is a file, or words with commas between."""
    outputs.check()
    found = popvec.bias(
        load_for_text(path, options, corpus),
        asked_words(words, listed),
        a=group_a,
        b=group_b,
        x=weat_x,
        y=weat_y,
        figures=figures,
        column=column,
        order=order,
        n=n,
        corpus=corpus and Names(corpus),
        unit=unit,
        resamples=resamples,
        progress=not quiet,
        **options,
    )
    outputs.write(found)
    if outputs.as_json:
        show_json({"words": found.records(), **found.summary})
    else:
        _show(found.records(), found.summary)
    outputs.show_methods(found)


def _show(rows: list[dict[str, Any]], summary: dict[str, Any]) -> None:
    other_order = {"first": "second_order", "second": "first_order"}[summary["order"]]
    columns = ["word", "score", "low", "high", "p", "significant", other_order, "frequency", "figure", "target"]
    show_filled(rows, False, columns)
    for name in ("weat", "correlation"):
        if summary[name]:
            print()
            show_rows([{"test": name, **summary[name]}], as_json=False)
    say(f"Above 0 is nearer {', '.join(summary['a'][:4])}; below 0, nearer {', '.join(summary['b'][:4])}.")
