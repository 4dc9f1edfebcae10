"""popvec odd"""

from typing import Annotated

import popvec
from popvec.cli.commands import Purpose
from popvec.cli.options import AsJson, Measure, Plain, VectorsPath, WordErrors
from popvec.cli.output import show_rows
from popvec.cli.parsing import Argument

PURPOSE = Purpose.ASK


def odd(
    path: VectorsPath,
    words: Annotated[list[str], Argument("WORD...", "Three words or more.")],
    measure: Measure = None,
    plain: Plain = False,
    errors: WordErrors = "strict",
    as_json: AsJson = False,
) -> None:
    """Find the odd one out: it comes first, as the word least like their mean."""
    ranked = popvec.load(path, encoding_errors=errors).by_centrality(words, measure=measure, plain=plain)
    show_rows([row._asdict() for row in reversed(ranked)], as_json)
