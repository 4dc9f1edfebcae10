"""popvec refit"""

from pathlib import Path
from typing import Annotated, Any

import popvec
from popvec.cli.commands import Purpose
from popvec.cli.options import (
    ALL_RESOURCES,
    AsJson,
    Force,
    ModelPath,
    Quiet,
    with_options,
)
from popvec.cli.parsing import Option
from popvec.cli.summaries import summarise
from popvec.store.folder import remove_old_files

PURPOSE = Purpose.MAKE


@with_options("derive", "train", stored=True, resources=ALL_RESOURCES)
def refit(
    options: dict[str, Any],
    path: ModelPath,
    output: Annotated[Path | None, Option("--output", "-o", help="Where to write. Default: in place.")] = None,
    force: Force = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Derive new vectors from a model's counts, without the text."""
    model = popvec.load(path).refit(output=output or path, force=force, progress=not quiet, **options)
    remove_old_files(output or path)
    summarise("Refitted", model, output or path, as_json, quiet)
