"""popvec change"""

from pathlib import Path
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
    Period,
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
def change(
    options: dict[str, Any],
    outputs: Outputs,
    inputs: TextOrModels,
    by: Annotated[str | None, Option(metavar="FIELD", help="The field that holds years or dates.")] = None,
    control: Controls = None,
    period: Period = None,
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
    """Rank words by their change of meaning over time.

    With --word, follow that word through the periods.
    """
    outputs.check()
    labels = [Path(name).name for name in inputs]
    if len(set(labels)) < len(labels):
        labels = inputs
    source: Any = dict(zip(labels, models_among(inputs, are_models))) or Names(inputs)
    found = popvec.change(
        source,
        by=by,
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
    show_shifts(found, {"before": "before", "after": "after"}, bool(words or listed), outputs.as_json)
    outputs.show_methods(found)
