"""popvec merge"""

from pathlib import Path
from typing import Annotated, Any

import popvec
from popvec.cli.commands import Purpose
from popvec.cli.options import ALL_RESOURCES, AsJson, Force, Output, Quiet, with_options
from popvec.cli.parsing import Argument
from popvec.cli.summaries import summarise

PURPOSE = Purpose.MAKE


@with_options("derive", "train", stored=True, resources=ALL_RESOURCES)
def merge(
    options: dict[str, Any],
    models: Annotated[list[Path], Argument(metavar="MODEL...", help="Models that were counted alike.")],
    output: Output,
    force: Force = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Add models together, as if built from all their text."""
    model = popvec.merge(models, output=output, force=force, progress=not quiet, **options)
    summarise("Merged into", model, output, as_json, quiet)
