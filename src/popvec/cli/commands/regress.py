"""popvec regress"""

from pathlib import Path
from typing import Annotated, Any

import popvec
from popvec.base.paths import Names
from popvec.cli.commands import Purpose
from popvec.cli.findings import Outputs, say_findings, with_outputs
from popvec.cli.options import ContextModel, Inputs, KeepRepeats, Quiet, Shuffles, Target, Unit, with_options
from popvec.cli.output import show_filled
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
    keep_repeats: KeepRepeats = False,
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
        keep_repeats=keep_repeats,
        model=model,
        transform=transform,
        window=window,
        shuffles=shuffles,
        **options,
    )
    outputs.write(found)
    say_findings(found.summary)
    show_filled(found.records(), outputs.as_json)
    outputs.show_methods(found)
