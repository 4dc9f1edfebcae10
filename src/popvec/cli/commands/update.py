"""popvec update"""

from typing import Annotated, Any

import popvec
from popvec.base.paths import Names
from popvec.cli.commands import Purpose
from popvec.cli.options import ALL_RESOURCES, AsJson, Inputs, ModelPath, Quiet, with_options
from popvec.cli.parsing import Option
from popvec.cli.summaries import summarise

PURPOSE = Purpose.MAKE


@with_options("read", stored=True, resources=ALL_RESOURCES)
def update(
    options: dict[str, Any],
    path: ModelPath,
    inputs: Inputs,
    remove: Annotated[bool, Option("--remove", help="Take this text out.")] = False,
    refit: Annotated[
        bool, Option("--refit/--no-refit", help="After adding text, derive the vectors now or leave that for refit.")
    ] = True,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Add text to a model, or take it out."""
    model = popvec.load(path).update(
        Names(inputs), remove=remove, refit=refit, output=path, progress=not quiet, **options
    )
    summarise("Updated", model, path, as_json, quiet)
