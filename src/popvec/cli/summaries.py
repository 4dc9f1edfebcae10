"""What the commands that write a model say when they are done."""

import shlex
from pathlib import Path

from popvec.base.progress import counted
from popvec.base.terminal import say
from popvec.cli.output import show_json
from popvec.model.model import Model


def summarise(done: str, model: Model, path: Path, as_json: bool, quiet: bool) -> None:
    """Give the model's size, and a command to try next. `done` is a verb, such as "Built"."""
    info, report = model.info(), model.report
    assert report is not None
    if as_json:
        show_json({"model": str(path), **info, **vars(report)})
    if quiet:
        return
    summary = (
        f"{done} {path}: {counted(info['words'], 'word')} in {counted(info['dim'], 'dimension')}, "
        f"from {counted(info['tokens'], 'token')} in {counted(info['documents'], 'document')}."
    )
    if report.empty_records:
        summary += f" {counted(report.empty_records, 'empty record')} did not count."
    say(summary)
    if model.vectors_behind:
        say(f"The vectors are behind the counts. To catch up: popvec refit {shlex.quote(str(path))}")
        return

    # Past the function words, and in a small vocabulary past its middle.
    candidates = model.words[min(200, len(model) // 2) :]
    word = next((word for word in candidates[:100] if len(word) > 4 and word.isalpha()), candidates[0])
    arguments = [str(path), word]
    if word.startswith("-"):
        arguments.insert(1, "--")
    say(f"Try: popvec similar {shlex.join(arguments)}")
