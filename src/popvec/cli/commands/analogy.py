"""popvec analogy"""

import popvec
from popvec.cli.commands import Purpose
from popvec.cli.options import AsJson, Combine, HowMany, Measure, Plain, VectorsPath, WordErrors
from popvec.cli.output import show_neighbours

PURPOSE = Purpose.ASK


def analogy(
    path: VectorsPath,
    a: str,
    b: str,
    c: str,
    n: HowMany = 10,
    combine: Combine = "add",
    measure: Measure = None,
    plain: Plain = False,
    errors: WordErrors = "strict",
    as_json: AsJson = False,
) -> None:
    """A is to B as C is to what?"""
    show_neighbours(
        popvec.load(path, encoding_errors=errors).analogy(a, b, c, n, combine=combine, measure=measure, plain=plain),
        as_json,
    )
