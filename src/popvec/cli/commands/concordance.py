"""popvec concordance"""

import shutil
import sys
from typing import Annotated, Any

import popvec
from popvec.base.paths import Names
from popvec.base.terminal import printable, say
from popvec.cli.commands import Purpose
from popvec.cli.findings import Outputs, with_outputs
from popvec.cli.options import Inputs, Quiet, Target, with_options
from popvec.cli.output import show_rows
from popvec.cli.parsing import Option

_CONTEXT = 60
_ROOM_FOR_THE_MATCH = 20

PURPOSE = Purpose.STUDY


@with_options("read", "tokenise")
@with_outputs
def concordance(
    options: dict[str, Any],
    outputs: Outputs,
    inputs: Inputs,
    word: Target,
    sort: Annotated[str, Option(help="text for the corpus's order; or by the words on the left or right.")] = "text",
    sample: Annotated[int | None, Option("--sample", "-n", metavar="N", help="Take so many uses at random.")] = None,
    context: Annotated[
        int | None,
        Option(metavar="N", help=f"Characters on each side. Default: {_CONTEXT}, or what fits the terminal."),
    ] = None,
    quiet: Quiet = False,
) -> None:
    """Show each use of a word in its context."""
    outputs.check()
    options["progress"] = not quiet
    columns = shutil.get_terminal_size().columns
    if context is None:
        context = _CONTEXT
        if sys.stdout.isatty() and not (outputs.output or outputs.as_json):
            context = max(10, min(_CONTEXT, (columns - _ROOM_FOR_THE_MATCH) // 2))
    found = popvec.concordance(Names(inputs), word, sort=sort, sample=sample, context=context, **options)
    outputs.write(found)
    if outputs.as_json or not (outputs.output or sys.stdout.isatty()):
        show_rows(found.records(), outputs.as_json, ["left", "match", "right", "source"])
    elif not outputs.output:
        _show_aligned(found, context + 1, columns)
    say(f"{len(found):,} of {found.summary['uses']:,} uses of {found.summary['word']}.")
    outputs.show_methods(found)


def _show_aligned(lines: list[Any], width: int, columns: int) -> None:
    from rich.cells import cell_len  # a Chinese character takes two columns

    for line in lines:
        left, rest = printable(line.left), printable(f"[{line.match}]{line.right}")
        text, source = " " * (width - cell_len(left)) + left + rest, printable(line.source)
        beside = text + " " * (width + 15 - cell_len(rest)) + f"  {source}"
        if cell_len(beside) <= columns:
            print(beside)
        else:
            print(text, source.rjust(columns - 1), sep="\n")
