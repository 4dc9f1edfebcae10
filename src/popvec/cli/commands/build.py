"""popvec build"""

from pathlib import Path
from typing import Annotated, Any

import popvec
from popvec.base.paths import Names
from popvec.base.presets import PRESETS
from popvec.cli.commands import Purpose
from popvec.cli.options import (
    ALL_RESOURCES,
    AsJson,
    Force,
    Inputs,
    Output,
    Quiet,
    with_options,
)
from popvec.cli.parsing import Option, with_essentials
from popvec.cli.summaries import summarise

PURPOSE = Purpose.MAKE


@with_essentials(
    "output",
    "preset",
    "field",
    "split",
    "language",
    "stop_words",
    "phrases",
    "window",
    "dim",
    "min_count",
    "memory",
    "force",
)
@with_options("read", "tokenise", "count", "derive", "train", resources=ALL_RESOURCES)
def build(
    options: dict[str, Any],
    inputs: Inputs,
    output: Output,
    preset: Annotated[str | None, Option(help=f"Settings that flags override: {', '.join(PRESETS)}.")] = None,
    init: Annotated[
        Path | None, Option(metavar="MODEL", help="Begin training from this model, or file of vectors.")
    ] = None,
    force: Force = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Make word vectors from text."""
    model = popvec.build(
        Names(inputs), output=output, force=force, preset=preset, init=init, progress=not quiet, **options
    )
    summarise("Built", model, output, as_json, quiet)
