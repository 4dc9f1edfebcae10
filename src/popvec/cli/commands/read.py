"""popvec read"""

from typing import Any

import popvec
from popvec.base.paths import Names
from popvec.base.progress import counted
from popvec.base.terminal import say
from popvec.cli.commands import Purpose
from popvec.cli.options import AsJson, Force, IdField, Inputs, Output, Quiet, with_options
from popvec.cli.output import show_json

PURPOSE = Purpose.STUDY


@with_options("read", "tokenise")
def read(
    options: dict[str, Any],
    inputs: Inputs,
    output: Output,
    id_field: IdField = None,
    force: Force = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Read text once, into a corpus that any command takes in its place."""
    facts = popvec.read(
        Names(inputs), output=output, force=force, id_field=id_field, progress=not quiet, **options
    ).info()
    if as_json:
        show_json({"corpus": str(output), **facts})
    if not quiet:
        size = f"{counted(facts['tokens'], 'token')} in {counted(facts['documents'], 'document')}"
        say(f"Read {output}: {size}. Its fields: {', '.join(facts['fields']) or 'none'}.")
