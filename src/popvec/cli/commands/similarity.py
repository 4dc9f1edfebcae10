"""popvec similarity"""

from typing import Annotated, Any

import popvec
from popvec.base.errors import SettingsError
from popvec.base.paths import Names
from popvec.cli.commands import Purpose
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
from popvec.cli.output import show_json, show_rows
from popvec.cli.parsing import Option

PURPOSE = Purpose.ASK


@with_options("read", stored=True)
@with_outputs
def similarity(
    options: dict[str, Any],
    outputs: Outputs,
    path: VectorsPath,
    a: str,
    b: str,
    explain: Annotated[bool, Option("--explain", help="List the shared contexts that make them alike.")] = False,
    texts: Annotated[bool, Option("--texts", help="A and B are texts, or lists of words.")] = False,
    n: HowMany = 10,
    measure: Measure = None,
    plain: Plain = False,
    corpus: OwnText = None,
    unit: Unit = None,
    resamples: Resamples = 20,
    quiet: Quiet = False,
) -> None:
    """Say how alike two words or texts are."""
    check_interval_flags(corpus, unit, outputs)
    outputs.check()
    model = load_for_text(path, options, corpus)
    if texts and (explain or corpus or measure):
        raise SettingsError("--texts gives a cosine alone. Leave out --explain, --corpus and --measure.")
    if texts:
        score = model.text_similarity(a, b, plain=plain)
    else:
        score = model.similarity(a, b, measure=measure, plain=plain)
    result: dict[str, Any] = {"a": a, "b": b, "measure": measure or model.settings.measure, "score": float(score)}
    explanation = {}
    if explain:
        explanation["contexts"] = [context._asdict() for context in model.explain(a, b, n)]
    found = None
    if corpus:
        options |= {"unit": unit, "resamples": resamples, "measure": measure, "plain": plain, "progress": not quiet}
        found = popvec.intervals(model, a, [b], corpus=Names(corpus), **options)
        outputs.write(found)
        result |= {"low": found[0].low, "high": found[0].high}

    if outputs.as_json:
        show_json(result | {"from_spelling": score.from_spelling} | explanation)
    else:
        show_rows([result], as_json=False)
        if explain:
            _show_shared(explanation["contexts"])
    if found:
        outputs.show_methods(found)


def _show_shared(contexts: list[dict[str, Any]]) -> None:
    print()
    if not contexts:
        print("No context is typical of both.")
    show_rows(contexts, False, ["word", "count_a", "count_b", "ppmi_a", "ppmi_b", "score"])
