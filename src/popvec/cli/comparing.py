"""Commands that compare groups and periods."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import popvec
from popvec.base.paths import MANIFEST, Names
from popvec.base.progress import counted
from popvec.cli.findings import Plot, Table, Unit, WordsFile, asked_words, check_outputs, show_filled, write_outputs
from popvec.cli.options import AsJson, HowMany, Quiet, with_options
from popvec.cli.output import printable, say, show_rows
from popvec.cli.parsing import Argument, Option

if TYPE_CHECKING:
    from popvec.analysis.findings import Findings

Inputs = Annotated[list[str], Argument("INPUT...", "Text, as for build; or models, one for each group or period.")]
Words = Annotated[list[str] | None, Option("--word", metavar="WORD", help="Test only this word. Repeatable.")]
MinCount = Annotated[int, Option(metavar="N", help="Rarer words are not tested.")]
Shuffles = Annotated[int, Option(metavar="N", help="How many times to deal the units at random.")]
Window = Annotated[int | None, Option(metavar="N", help="Words on each side that make a use. Default: 10.")]
AreModels = Annotated[bool, Option("--models", help="The inputs are files of vectors, whatever their extension.")]
_WORDS_WITH_PASSAGES = 3


@with_options("read", "tokenise", resources=("threads",))
def compare(
    options: dict[str, Any],
    inputs: Inputs,
    by: Annotated[str | None, Option(metavar="FIELD", help="The field that names each record's group.")] = None,
    groups: Annotated[list[str] | None, Option("--group", metavar="VALUE", help="Twice: the groups to take.")] = None,
    words: Words = None,
    listed: WordsFile = None,
    unit: Unit = None,
    n: HowMany = 20,
    min_count: MinCount = 20,
    shuffles: Shuffles = 199,
    window: Window = None,
    are_models: AreModels = False,
    output: Table = None,
    plot: Plot = None,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Find the words that two groups use differently.

    The groups are two corpora, two models, or one corpus --by a field.
    """
    check_outputs(output, plot, [*inputs, listed, options.get("metadata")])
    if by is None and len(inputs) != 2:
        raise popvec.SettingsError(f"Give --by FIELD, or exactly two inputs; not {len(inputs)}.")
    sources: list[Any] = _models(inputs, are_models) or ([Names(inputs)] if by else [Names([name]) for name in inputs])
    options |= {"window": window} if window is not None else {}
    found = popvec.compare(
        *sources[:2], by=by, groups=groups, words=asked_words(words, listed), unit=unit, n=n, min_count=min_count,
        shuffles=shuffles, progress=not quiet, **options,
    )  # fmt: skip
    write_outputs(found, output, plot)
    _show(found, dict(zip("ab", found.summary["groups"])), bool(words or listed), as_json)


@with_options("read", "tokenise", resources=("threads",))
def change(
    options: dict[str, Any],
    inputs: Inputs,
    by: Annotated[str | None, Option(metavar="FIELD", help="The field that holds years or dates.")] = None,
    period: Annotated[int | None, Option(metavar="N", help="Years in a period.")] = None,
    start: Annotated[
        int | None, Option(metavar="YEAR", help="A year that begins a period. Default: the first.")
    ] = None,
    words: Words = None,
    listed: WordsFile = None,
    unit: Unit = None,
    n: HowMany = 20,
    min_count: MinCount = 20,
    shuffles: Shuffles = 199,
    window: Window = None,
    are_models: AreModels = False,
    output: Table = None,
    plot: Plot = None,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Rank words by their change of meaning over time.

    With --word, follow that word through the periods.
    """
    check_outputs(output, plot, [*inputs, listed, options.get("metadata")])
    models = _models(inputs, are_models)
    names = [Path(name).name for name in inputs]
    labels = names if len(set(names)) == len(names) else inputs
    options |= {"window": window} if window is not None else {}
    source = dict(zip(labels, models)) if models else Names(inputs)
    found = popvec.change(
        source, by=by, period=period, start=start, words=asked_words(words, listed), unit=unit, n=n,
        min_count=min_count, shuffles=shuffles, progress=not quiet, **options,
    )  # fmt: skip
    write_outputs(found, output, plot)
    _show(found, {"before": "before", "after": "after"}, bool(words or listed), as_json)


def _models(inputs: list[str], are_models: bool) -> list[popvec.Model]:
    def is_model(path: Path) -> bool:
        return (path / MANIFEST).is_file() or not {".vec", ".bin"}.isdisjoint(map(str.lower, path.suffixes[-2:]))

    return [popvec.load(name) for name in inputs] if are_models or all(map(is_model, map(Path, inputs))) else []


def _show(found: "Findings[Any]", sides: dict[str, str], asked: bool, as_json: bool) -> None:
    summary, rows = found.summary, found.records()
    if "units" in summary:
        say(
            f"Significant, at 5% for all at once: {summary['significant']:,} of {counted(summary['tested'], 'word')}, "
            f"by {summary['shuffles']:,} shuffles of {counted(summary['units'], 'unit')}."
        )
    if as_json:
        show_filled(found, True)
        return
    columns = ["word", "score", *(["p", "significant"] if "units" in summary else []), "period"]
    shown = [
        {name: row[name] for name in columns if name in row}
        | {f"neighbours ({label})": row[f"neighbours_{side}"] for side, label in sides.items()}
        for row in rows
    ]
    show_rows(shown, False)
    for row in rows if asked else rows[:_WORDS_WITH_PASSAGES]:
        if row.get("timeline"):
            print(f"\n{printable(row['word'])}")
            show_rows(row["timeline"], False)
        for side, label in sides.items():
            if passages := row[f"passages_{side}"]:
                heading = f"{label} {row['period']}".replace("after", "from") if "period" in row else label
                print(f"\n{printable(row['word'])}, {printable(heading)}:")
                print(*(f"  {printable(p['text'])} [{printable(p['source'])}]" for p in passages), sep="\n")
