"""popvec evaluate"""

from pathlib import Path
from typing import Annotated

import popvec
from popvec.analysis.evaluate.method import ANALOGY_WORDS
from popvec.analysis.evaluate.named import GOLD_SETS
from popvec.base.paths import MANIFEST
from popvec.base.progress import counted, some_of
from popvec.base.terminal import say
from popvec.cli.commands import Purpose
from popvec.cli.options import AsJson, Measure, Plain, VectorsPath, WordErrors
from popvec.cli.output import show_rows
from popvec.cli.parsing import Argument, Option

PURPOSE = Purpose.CHECK


def evaluate(
    path: VectorsPath,
    gold: Annotated[
        list[str],
        Argument(metavar="GOLD...", help=f"Files of rated pairs or analogies, or: {', '.join(GOLD_SETS)}."),
    ],
    against: Annotated[
        list[Path] | None,
        Option(metavar="MODEL", help="Compare with this model, on the items that all cover. Repeatable."),
    ] = None,
    score_column: Annotated[str | None, Option(help="The ratings' column, by name or number.")] = None,
    encoding: Annotated[str, Option(help="Encoding of the gold files.")] = "utf-8",
    measure: Measure = None,
    plain: Plain = False,
    errors: WordErrors = "strict",
    as_json: AsJson = False,
) -> None:
    """Score a model on rated pairs (Spearman) and analogies (accuracy), with 95% intervals."""
    models = {str(path): popvec.load(path, encoding_errors=errors)}
    # A model among the gold files can only be meant for comparison.
    against = [*(Path(name) for name in gold if Path(name, MANIFEST).is_file()), *(against or [])]
    gold = [name for name in gold if Path(name) not in against]
    if not gold:
        raise popvec.SettingsError("Name a gold file or set after the models.")
    for other in against:
        name = str(other)
        if name in models:
            name += " (again)"
        models[name] = popvec.load(other, encoding_errors=errors)
    results = popvec.evaluate(models, gold, measure=measure, plain=plain, score_column=score_column, encoding=encoding)
    columns = ["name", "score", "low", "high", "covered", "total"]
    if against:
        columns = ["name", "model", *columns[1:], "difference", "p"]
    show_rows([result._asdict() for result in results], as_json, columns)
    for result in results:
        if result.missing:
            lacking = counted(len(result.missing), "word")
            if result.kind == "analogies":
                lacking += f" among its {ANALOGY_WORDS:,} commonest"
            say(f"{result.name}: {result.model} lacks {lacking}: {some_of(result.missing)}")
