"""popvec similar"""

from typing import Any

import popvec
from popvec.base.paths import Names
from popvec.cli.findings import Outputs, with_outputs
from popvec.cli.intervals import check_interval_flags
from popvec.cli.options import (
    HowMany,
    Measure,
    OwnText,
    Plain,
    Quiet,
    Resamples,
    Unit,
    VectorsPath,
    load_for_text,
    with_options,
)
from popvec.cli.output import show_neighbours, show_rows


@with_options("read", stored=True)
@with_outputs
def similar(
    options: dict[str, Any],
    outputs: Outputs,
    path: VectorsPath,
    word: str,
    n: HowMany = 10,
    measure: Measure = None,
    plain: Plain = False,
    corpus: OwnText = None,
    unit: Unit = None,
    resamples: Resamples = 20,
    quiet: Quiet = False,
) -> None:
    """List the words most like a word."""
    check_interval_flags(corpus, unit, outputs)
    model = load_for_text(path, options, corpus)
    if not corpus:
        show_neighbours(model.similar(word, n, measure=measure, plain=plain), outputs.as_json)
        return
    options |= {"unit": unit, "resamples": resamples, "measure": measure, "plain": plain, "progress": not quiet}
    found = popvec.intervals(model, word, corpus=Names(corpus), n=n, **options)
    outputs.write(found)
    show_rows(found.records(), outputs.as_json)
    outputs.show_methods(found)
