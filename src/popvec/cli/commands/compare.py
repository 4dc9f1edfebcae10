"""popvec compare"""

from typing import Annotated, Any

import popvec
from popvec.base.paths import Names
from popvec.cli.commands import Purpose
from popvec.cli.comparing import AreModels, Controls, MinCount, Targets, TextOrModels, models_among, show_shifts
from popvec.cli.findings import Outputs, with_outputs
from popvec.cli.options import (
    ContextModel,
    HowMany,
    KeepRepeats,
    Quiet,
    Shuffles,
    Start,
    Unit,
    Window,
    WordList,
    with_options,
)
from popvec.cli.parsing import Option
from popvec.cli.word_lists import asked_words

PURPOSE = Purpose.STUDY


@with_options("read", "tokenise")
@with_outputs
def compare(
    options: dict[str, Any],
    outputs: Outputs,
    inputs: TextOrModels,
    by: Annotated[str | None, Option(metavar="FIELD", help="The field that names each record's group.")] = None,
    groups: Annotated[list[str] | None, Option("--group", metavar="VALUE", help="A group to take. Repeatable.")] = None,
    control: Controls = None,
    period: Annotated[
        int | None, Option(metavar="N", help="Put numbers and dates of --control in bins so wide.")
    ] = None,
    start: Start = None,
    words: Targets = None,
    listed: WordList = None,
    unit: Unit = None,
    keep_repeats: KeepRepeats = False,
    model: ContextModel = None,
    n: HowMany = 20,
    min_count: MinCount = 20,
    shuffles: Shuffles = 199,
    window: Window = None,
    are_models: AreModels = False,
    quiet: Quiet = False,
) -> None:
    """Find the words that groups use differently.

    The groups are two corpora, two models, or one corpus --by a field.
    """
    outputs.check()
    if by is None and len(inputs) != 2:
        raise popvec.SettingsError(f"Give --by FIELD, or exactly two inputs; not {len(inputs)}.")
    sources: list[Any] = models_among(inputs, are_models)
    if not sources and by:
        sources = [Names(inputs)]
    elif not sources:
        sources = [Names([name]) for name in inputs]
    found = popvec.compare(
        *sources[:2],
        by=by,
        groups=groups,
        control=control,
        period=period,
        start=start,
        words=asked_words(words, listed),
        unit=unit,
        keep_repeats=keep_repeats,
        model=model,
        n=n,
        min_count=min_count,
        shuffles=shuffles,
        window=window,
        progress=not quiet,
        **options,
    )
    outputs.write(found)
    headings = found.summary["groups"]
    if len(headings) > 2:
        headings = ["group", "others"]
    show_shifts(found, dict(zip("ab", headings)), bool(words or listed), outputs.as_json)
    outputs.show_methods(found)
