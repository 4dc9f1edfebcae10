"""popvec extend"""

from typing import Annotated, Any

import popvec
from popvec.base.paths import Names
from popvec.cli.commands import Purpose
from popvec.cli.options import AsJson, Force, Inputs, Output, Quiet, VectorsPath, with_options
from popvec.cli.parsing import Option
from popvec.cli.summaries import summarise

PURPOSE = Purpose.MAKE


@with_options("read", "tokenise", stored=True)
def extend(
    options: dict[str, Any],
    path: VectorsPath,
    inputs: Inputs,
    output: Output,
    freeze: Annotated[bool, Option("--freeze", help="Add new words, and move none of the others.")] = False,
    min_count: Annotated[int, Option(metavar="N", help="The uses that a new word needs.")] = 2,
    force: Force = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Add a small corpus to other vectors."""
    options["progress"] = not quiet
    model = popvec.extend(
        path, Names(inputs), output=output, force=force, freeze=freeze, min_count=min_count, **options
    )
    summarise("Made", model, output, as_json, quiet)
