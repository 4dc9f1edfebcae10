"""popvec scale"""

from typing import Annotated, Any

import popvec
from popvec.base.paths import Names
from popvec.base.terminal import say
from popvec.cli.commands import Purpose
from popvec.cli.findings import Outputs, say_findings, with_outputs
from popvec.cli.options import (
    IdField,
    Inputs,
    KeepRepeats,
    Period,
    Quiet,
    Start,
    Unit,
    VectorsPath,
    load_for_text,
    with_options,
)
from popvec.cli.output import show_json, show_rows
from popvec.cli.parsing import Option

PURPOSE = Purpose.STUDY


@with_options("read", stored=True)
@with_outputs
def scale(
    options: dict[str, Any],
    outputs: Outputs,
    path: VectorsPath,
    inputs: Inputs,
    low: Annotated[str, Option(metavar="WORDS", help="Seed words for the low end: a file, or with commas.")],
    high: Annotated[str, Option(metavar="WORDS", help="Seed words for the high end.")],
    by: Annotated[str | None, Option(metavar="FIELD", help="Give the mean for each value of this field.")] = None,
    period: Period = None,
    start: Start = None,
    unit: Unit = None,
    keep_repeats: KeepRepeats = False,
    id_field: IdField = None,
    n: Annotated[int, Option("-n", help="How many documents to show at each end. -o and --json give all.")] = 10,
    quiet: Quiet = False,
) -> None:
    """Place documents on a scale between two lists of words."""
    outputs.check()
    model = load_for_text(path, options, inputs)
    options |= {"by": by, "period": period, "start": start, "unit": unit, "id_field": id_field, "progress": not quiet}
    found = popvec.scale(model, Names(inputs), low, high, keep_repeats=keep_repeats, **options)
    if by:
        outputs.write(found.groups)
        say_findings(found.summary)
        show_rows([{by: row["group"]} | row for row in found.groups.records()], outputs.as_json, _group_columns(by))
    else:
        outputs.write(found)
        _show_documents(found.records(), max(n, 1), outputs.as_json)
    outputs.show_methods(found)


def _group_columns(by: str) -> list[str]:
    return [by, "score", "low", "high", "units"]


def _show_documents(rows: list[dict[str, Any]], n: int, as_json: bool) -> None:
    if as_json:
        show_json(rows)
        return
    ranked = sorted((row for row in rows if row["score"] is not None), key=lambda row: -row["score"])
    if len(ranked) > 2 * n:
        say(f"These are the highest and lowest {n} of {len(ranked):,} documents. -o writes them all.")
        del ranked[n:-n]
    with_words = [row | {"words": row["towards_high" if row["score"] > 0 else "towards_low"]} for row in ranked]
    show_rows(with_words, False, ["id", "score", "words"])
