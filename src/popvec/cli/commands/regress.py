"""popvec regress"""

from pathlib import Path
from typing import Annotated, Any

import popvec
from popvec.base.paths import Names
from popvec.base.progress import counted
from popvec.base.terminal import say
from popvec.cli.commands import Purpose
from popvec.cli.findings import Outputs, with_outputs
from popvec.cli.options import ContextModel, Inputs, Quiet, Shuffles, Target, Unit, with_options
from popvec.cli.output import show_rows
from popvec.cli.parsing import Option

PURPOSE = Purpose.STUDY


@with_options("read", "tokenise")
@with_outputs
def regress(
    options: dict[str, Any],
    outputs: Outputs,
    inputs: Inputs,
    word: Target,
    on: Annotated[list[str], Option(metavar="FIELD", help="A field of categories, numbers or dates. Repeatable.")],
    unit: Unit = None,
    model: ContextModel = None,
    transform: Annotated[
        Path | None, Option(metavar="FILE", help="The à la carte matrix of --model, as .npy. Default: fitted.")
    ] = None,
    window: Annotated[int, Option(metavar="N", help="Words on each side that make a use.")] = 6,
    shuffles: Shuffles = 999,
    quiet: Quiet = False,
) -> None:
    """Say how a word's use moves with each of several fields, by embedding regression."""
    outputs.check()
    options["progress"] = not quiet
    found = popvec.regress(
        Names(inputs),
        word,
        on,
        unit=unit,
        model=model,
        transform=transform,
        window=window,
        shuffles=shuffles,
        **options,
    )
    outputs.write(found)
    say(f"{counted(found.summary['uses'], 'use')} in {counted(found.summary['units'], 'unit')}.")
    show_rows(found.records(), outputs.as_json)
    outputs.show_methods(found)
