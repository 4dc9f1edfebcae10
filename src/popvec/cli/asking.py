"""Commands that read a model."""

from pathlib import Path
from typing import Annotated, Any

import popvec
from popvec.base.methods import METHODS
from popvec.base.paths import MANIFEST, Names
from popvec.base.progress import counted, some_of
from popvec.base.settings import OPTIONS, flag
from popvec.cli.findings import OwnText, Plot, Resamples, Table, Unit, check_outputs, write_outputs
from popvec.cli.options import (
    AsJson,
    HowMany,
    Measure,
    ModelPath,
    Output,
    Plain,
    Quiet,
    VectorsPath,
    WordErrors,
    load_for_text,
    with_options,
)
from popvec.cli.output import say, show_json, show_record, show_rows
from popvec.cli.parsing import Argument, Option
from popvec.evaluation.named import GOLD_SETS
from popvec.evaluation.scores import ANALOGY_WORDS
from popvec.space.answers import Neighbours


def info(
    path: VectorsPath,
    verify: Annotated[bool, Option("--verify", help="Check every file against its checksum.")] = False,
    errors: WordErrors = "strict",
    as_json: AsJson = False,
) -> None:
    """Describe a model."""
    facts = popvec.load(path, verify=verify, encoding_errors=errors).info()
    if verify and facts["counts_digest"]:
        facts["verified"] = True
    elif verify:
        say(f"Note: {path} reads whole, but a file of vectors has no checksums to verify.")
    if not as_json:
        tools, settings = facts.pop("tools"), facts.pop("settings")
        if not settings or not METHODS[settings["method"]].trains_on:
            settings = {name: value for name, value in settings.items() if OPTIONS[name].stage != "train"}
        facts |= tools | {flag(name): value for name, value in settings.items() if value is not None}
    show_record(facts, as_json)


@with_options("read", resources=("threads",), stored=True)
def similar(
    options: dict[str, Any],
    path: VectorsPath,
    word: str,
    n: HowMany = 10,
    measure: Measure = None,
    plain: Plain = False,
    corpus: OwnText = None,
    unit: Unit = None,
    resamples: Resamples = 20,
    output: Table = None,
    plot: Plot = None,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """List the words most like a word."""
    model = load_for_text(path, options, corpus)
    _check_intervals(path, corpus, unit, output, plot)
    if not corpus:
        _show_neighbours(model.similar(word, n, measure=measure, plain=plain), as_json)
        return
    options |= {"unit": unit, "resamples": resamples, "measure": measure, "plain": plain, "progress": not quiet}
    found = popvec.intervals(model, word, corpus=Names(corpus), n=n, **options)
    write_outputs(found, output, plot)
    show_rows(found.records(), as_json)


@with_options("read", resources=("threads",), stored=True)
def similarity(
    options: dict[str, Any],
    path: VectorsPath,
    a: str,
    b: str,
    explain: Annotated[bool, Option("--explain", help="List the shared contexts that make them alike.")] = False,
    n: HowMany = 10,
    measure: Measure = None,
    plain: Plain = False,
    corpus: OwnText = None,
    unit: Unit = None,
    resamples: Resamples = 20,
    output: Table = None,
    plot: Plot = None,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Say how alike two words are."""
    model = load_for_text(path, options, corpus)
    _check_intervals(path, corpus, unit, output, plot)
    score = model.similarity(a, b, measure=measure, plain=plain)
    result: dict[str, Any] = {"a": a, "b": b, "measure": measure or model.settings.measure, "score": float(score)}
    shared = [context._asdict() for context in model.explain(a, b, n)] if explain else []
    if corpus:
        options |= {"unit": unit, "resamples": resamples, "measure": measure, "plain": plain, "progress": not quiet}
        found = popvec.intervals(model, a, [b], corpus=Names(corpus), **options)
        write_outputs(found, output, plot)
        result |= {"low": found[0].low, "high": found[0].high}
    if as_json:
        show_json(result | {"from_spelling": score.from_spelling} | ({"contexts": shared} if explain else {}))
        return
    show_rows([result], False)
    if explain:
        print("" if shared else "\nNo context is typical of both.")
        show_rows(shared, False, ["word", "count_a", "count_b", "ppmi_a", "ppmi_b", "score"])


def _check_intervals(
    path: Path, corpus: list[str] | None, unit: str | None, output: Path | None, plot: Path | None
) -> None:
    if not corpus and (unit or output or plot):
        raise popvec.SettingsError("--unit, -o and --plot belong to the intervals of --corpus. Give that too.")
    check_outputs(output, plot, [path, *(corpus or ())])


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
    _show_neighbours(
        popvec.load(path, encoding_errors=errors).analogy(a, b, c, n, measure=measure, plain=plain), as_json
    )


def contexts(
    path: ModelPath,
    word: str,
    n: HowMany = 10,
    sort: Annotated[str, Option(help="By score (count times PPMI), count or ppmi.")] = "score",
    as_json: AsJson = False,
) -> None:
    """List the words that occur near a word, with count and PPMI in bits."""
    rows = [context._asdict() for context in popvec.load(path).contexts(word, n, sort=sort)]
    show_rows(rows, as_json, ["word", "count", "ppmi", "score"])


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
        models[f"{other} (again)" if str(other) in models else str(other)] = popvec.load(other, encoding_errors=errors)
    results = popvec.evaluate(models, gold, measure=measure, plain=plain, score_column=score_column, encoding=encoding)
    columns = ["name", "score", "low", "high", "covered", "total"]
    show_rows(
        [r._asdict() for r in results],
        as_json,
        ["name", "model", *columns[1:], "difference", "p"] if against else columns,
    )
    for result in results:
        if result.missing:
            among = f" among its {ANALOGY_WORDS:,} commonest" if result.kind == "analogies" else ""
            lacking = f"{counted(len(result.missing), 'word')}{among}: {some_of(result.missing)}"
            say(f"{result.name}: {result.model} lacks {lacking}")


def export(
    path: VectorsPath,
    output: Output,
    format: Annotated[
        str | None,
        Option(
            help="word2vec, word2vec-binary, glove, gensim, spacy, projector, parquet or npz. "
            "Default: by extension, or else word2vec."
        ),
    ] = None,
    spaces_as: Annotated[str | None, Option(help="Write this for white space inside a word.")] = None,
    plain: Plain = False,
    errors: WordErrors = "strict",
    as_json: AsJson = False,
) -> None:
    """Write the vectors for other tools."""
    model = popvec.load(path, encoding_errors=errors)
    used = model.export(output, format, plain=plain, spaces_as=spaces_as)
    if as_json:
        show_json({"output": str(output), "format": used, "words": len(model), "dim": model.dim})
    say(f"Wrote {output} as {used}: {counted(len(model), 'word')} in {counted(model.dim, 'dimension')}.")


def _show_neighbours(neighbours: Neighbours, as_json: bool) -> None:
    guessed = {"from_spelling": neighbours.from_spelling} if neighbours.from_spelling else {}
    show_rows([neighbour._asdict() | guessed for neighbour in neighbours], as_json, ["word", "score"])
