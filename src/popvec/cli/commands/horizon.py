"""popvec horizon"""

import sys

import popvec
from popvec.cli.commands import Purpose
from popvec.cli.findings import Outputs, with_outputs
from popvec.cli.options import HowMany, VectorsPath, WordErrors
from popvec.cli.output import show_filled, show_rows

PURPOSE = Purpose.ASK


@with_outputs
def horizon(outputs: Outputs, path: VectorsPath, word: str, n: HowMany = 50, errors: WordErrors = "strict") -> None:
    """Show a word's neighbours as a tree, whose branches are directions of its meaning."""
    outputs.check()
    found = popvec.horizon(popvec.load(path, encoding_errors=errors), word, n)
    outputs.write(found)
    if outputs.as_json or not sys.stdout.isatty():
        show_filled(found.records(), outputs.as_json)
    else:
        show_rows([{"word": "│ " * (row.depth - 1) + row.word, "score": row.score} for row in found], as_json=False)
    outputs.show_methods(found)
