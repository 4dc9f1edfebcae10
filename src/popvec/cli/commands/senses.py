"""popvec senses"""

from pathlib import Path
from typing import Annotated, Any

import popvec
from popvec.base.paths import Names
from popvec.base.progress import counted
from popvec.base.terminal import say
from popvec.cli.commands import Purpose
from popvec.cli.findings import Outputs, say_findings, with_outputs
from popvec.cli.options import (
    ContextModel,
    Inputs,
    KeepRepeats,
    Period,
    Quiet,
    Start,
    Target,
    Unit,
    Window,
    with_options,
)
from popvec.cli.output import show_json, show_passages, show_rows
from popvec.cli.parsing import Option
from popvec.results.tables import check_table_path

PURPOSE = Purpose.STUDY


@with_options("read", "tokenise")
@with_outputs
def senses(
    options: dict[str, Any],
    outputs: Outputs,
    inputs: Inputs,
    word: Target,
    k: Annotated[int | None, Option("-k", help="How many senses. Default: as many as part the uses best.")] = None,
    model: ContextModel = None,
    by: Annotated[str | None, Option(metavar="FIELD", help="Give the shares in each value of this field.")] = None,
    period: Period = None,
    start: Start = None,
    unit: Unit = None,
    keep_repeats: KeepRepeats = False,
    window: Window = None,
    uses: Annotated[Path | None, Option(metavar="FILE", help="Write each use's document, position and sense.")] = None,
    quiet: Quiet = False,
) -> None:
    """Find a word's senses, by clustering its uses in a text."""
    outputs.check(uses)
    if uses:
        check_table_path(uses)
    options |= {"unit": unit, "keep_repeats": keep_repeats, "progress": not quiet}
    found = popvec.senses(
        Names(inputs), word, model=model, k=k, by=by, period=period, start=start, window=window, **options
    )
    outputs.write(found)
    if uses:
        found.save_uses(uses)
        say(f"Wrote {uses}: {counted(len(found.uses), 'use')}.")
    say_findings(found.summary)
    if outputs.as_json:
        show_json(found.records())
    else:
        _show(found.records(), found.summary, by)
    outputs.show_methods(found)


def _show(rows: list[dict[str, Any]], summary: dict[str, Any], by: str | None) -> None:
    show_rows(rows, False, ["sense", "share", "low", "high", "uses", "neighbours"])
    if by:
        print()
        by_group = [
            {by: group, "uses": uses} | {f"sense {row['sense']}": _share_in(row, group) for row in rows}
            for group, uses in summary["uses_by_group"].items()
        ]
        show_rows(by_group, as_json=False)
    for row in rows:
        show_passages(f"{summary['word']}, sense {row['sense']}", row["passages"])


def _share_in(row: dict[str, Any], group: str) -> str | None:
    """Such as "0.40 (0.31-0.49)"."""
    share, low, high = (row[name][group] for name in ("shares", "shares_low", "shares_high"))
    if share is None:
        return None
    return f"{share:.2f}" if low is None else f"{share:.2f} ({low:.2f}-{high:.2f})"
