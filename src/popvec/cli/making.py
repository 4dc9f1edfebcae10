"""The commands that make a model or a corpus."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import popvec
from popvec.cli.options import (
    ALL_RESOURCES,
    AsJson,
    Force,
    IdField,
    Inputs,
    ModelPath,
    Output,
    Quiet,
    with_options,
)
from popvec.cli.output import show_json
from popvec.cli.parsing import Argument, Option, with_essentials
from popvec.model.model import Model
from popvec.options.notices import say
from popvec.options.paths import Names
from popvec.options.presets import PRESETS
from popvec.options.wording import counted
from popvec.store.folder import remove_old_files


@with_essentials(
    "output",
    "preset",
    "field",
    "split",
    "language",
    "stop_words",
    "phrases",
    "window",
    "dim",
    "min_count",
    "memory",
    "force",
)
@with_options("read", "tokenise", "count", "derive", "train", resources=ALL_RESOURCES)
def build(
    options: dict[str, Any],
    inputs: Inputs,
    output: Output,
    preset: Annotated[str | None, Option(help=f"Settings that flags override: {', '.join(PRESETS)}.")] = None,
    init: Annotated[
        Path | None, Option(metavar="MODEL", help="Begin training from this model, or file of vectors.")
    ] = None,
    force: Force = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Make word vectors from text."""
    model = popvec.build(
        Names(inputs), output=output, force=force, preset=preset, init=init, progress=not quiet, **options
    )
    summarise("Built", model, output, as_json, quiet)


@with_options("read", stored=True, resources=ALL_RESOURCES)
def update(
    options: dict[str, Any],
    path: ModelPath,
    inputs: Inputs,
    remove: Annotated[bool, Option("--remove", help="Take this text out.")] = False,
    refit: Annotated[
        bool, Option("--refit/--no-refit", help="After adding text, derive the vectors now or leave that for refit.")
    ] = True,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Add text to a model, or take it out."""
    model = popvec.load(path).update(
        Names(inputs), remove=remove, refit=refit, output=path, progress=not quiet, **options
    )
    summarise("Updated", model, path, as_json, quiet)


@with_options("derive", "train", stored=True, resources=ALL_RESOURCES)
def merge(
    options: dict[str, Any],
    models: Annotated[list[Path], Argument(metavar="MODEL...", help="Models that were counted alike.")],
    output: Output,
    force: Force = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Add models together, as if built from all their text."""
    model = popvec.merge(models, output=output, force=force, progress=not quiet, **options)
    summarise("Merged into", model, output, as_json, quiet)


@with_options("derive", "train", stored=True, resources=ALL_RESOURCES)
def refit(
    options: dict[str, Any],
    path: ModelPath,
    output: Annotated[Path | None, Option("--output", "-o", help="Where to write. Default: in place.")] = None,
    force: Force = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Derive new vectors from a model's counts, without the text."""
    model = popvec.load(path).refit(output=output or path, force=force, progress=not quiet, **options)
    remove_old_files(output or path)
    summarise("Refitted", model, output or path, as_json, quiet)


@with_options("read", "tokenise", stored=True)
def extend(
    options: dict[str, Any],
    path: Annotated[
        Path, Argument(metavar="MODEL", help="A model, a file of vectors, or a sentence encoder's name or folder.")
    ],
    inputs: Inputs,
    output: Output,
    freeze: Annotated[bool, Option("--freeze", help="Add new words, and move none of the others.")] = False,
    min_count: Annotated[int, Option(metavar="N", help="The uses that a new word needs.")] = 2,
    force: Force = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Add a corpus to other vectors, or let it learn from a sentence encoder."""
    options["progress"] = not quiet
    model = popvec.extend(
        path, Names(inputs), output=output, force=force, freeze=freeze, min_count=min_count, **options
    )
    summarise("Made", model, output, as_json, quiet)


@with_options("read", "tokenise")
def read(
    options: dict[str, Any],
    inputs: Inputs,
    output: Output,
    id_field: IdField = None,
    force: Force = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Read text once, into a corpus that any command takes in its place."""
    facts = popvec.read(
        Names(inputs), output=output, force=force, id_field=id_field, progress=not quiet, **options
    ).info()
    if as_json:
        show_json({"corpus": str(output), **facts})
    if not quiet:
        size = f"{counted(facts['tokens'], 'token')} in {counted(facts['documents'], 'document')}"
        say(f"Read {output}: {size}. Its fields: {', '.join(facts['fields']) or 'none'}.")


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
    if report.cosine_to_old is not None:
        say(
            f"Old and new vectors have a cosine of {report.cosine_to_old:.2f} on average, so they moved by "
            f"{1 - report.cosine_to_old:.2f}. Make stored vectors again once the moves since you stored them add up "
            "to 0.2."
        )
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
