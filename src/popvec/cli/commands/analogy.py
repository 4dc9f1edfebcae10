"""popvec analogy"""

import popvec
from popvec.cli.options import AsJson, HowMany, Measure, Plain, VectorsPath, WordErrors
from popvec.cli.output import show_neighbours


def analogy(
    path: VectorsPath,
    a: str,
    b: str,
    c: str,
    n: HowMany = 10,
    measure: Measure = None,
    plain: Plain = False,
    errors: WordErrors = "strict",
    as_json: AsJson = False,
) -> None:
    """A is to B as C is to what?"""
    show_neighbours(
        popvec.load(path, encoding_errors=errors).analogy(a, b, c, n, measure=measure, plain=plain), as_json
    )
