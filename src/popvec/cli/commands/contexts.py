"""popvec contexts"""

from typing import Annotated, Any

import popvec
from popvec.base import checks
from popvec.base.paths import Names
from popvec.base.terminal import say
from popvec.cli.commands import Purpose
from popvec.cli.findings import Outputs, with_outputs
from popvec.cli.options import HowMany, ModelPath, load_for_text, with_options
from popvec.cli.output import show_rows
from popvec.cli.parsing import Option
from popvec.text.kept.folder import is_corpus_folder

PURPOSE = Purpose.ASK


@with_options("read", stored=True)
@with_outputs
def contexts(
    options: dict[str, Any],
    outputs: Outputs,
    path: ModelPath,
    word: str,
    n: HowMany = 10,
    sort: Annotated[
        str, Option(help="log_dice or count; also log_likelihood with --corpus, and ppmi or score without.")
    ] = "log_dice",
    corpus: Annotated[list[str] | None, Option(metavar="INPUT", help="Count in this text. Repeatable.")] = None,
    window: Annotated[
        int | None, Option(metavar="N", help="--corpus: words on each side. Default: the model's.")
    ] = None,
    side: Annotated[str | None, Option(help="--corpus: both, left, right, or apart for a list of each.")] = None,
) -> None:
    """List the words that occur near a word."""
    outputs.check()
    model = load_for_text(path, options, corpus)
    if corpus:
        inherited = {name: value for name, value in model.embeddings.corpus_settings.of_stages("read").items() if value}
        if len(corpus) == 1 and is_corpus_folder(corpus[0]):
            inherited = {}
        found = popvec.collocates(
            Names(corpus), word, n, window=window, side=side or "both", sort=sort, model=model, **inherited | options
        )
        outputs.write(found)
        columns = ["word", "count", "left", "right", "frequency", "log_dice", "log_likelihood"]
        if side == "apart":
            columns = ["side", "word", "count", *columns[4:]]
        show_rows(found.records(), outputs.as_json, columns)
        outputs.show_methods(found)
        return

    for name, value in {"window": window, "side": side, **outputs._replace(as_json=False)._asdict()}.items():
        if value:
            raise checks.refusal(name, "belongs to --corpus. Give that too, or leave it out.")
    rows = [context._asdict() | {"weighted_count": context.count} for context in model.contexts(word, n, sort=sort)]
    show_rows(rows, outputs.as_json, ["word", "weighted_count", "ppmi", "log_dice"])
    if model.settings.window_weights == "distance" and not outputs.as_json:
        say("In weighted_count a word right beside counts 12, and farther ones less. --corpus gives true counts.")
