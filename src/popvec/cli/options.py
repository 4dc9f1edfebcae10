"""The options that commands share. Those for settings are generated from their one declaration."""

import functools
import inspect
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import popvec
from popvec.base.settings import DEFAULTS, OPTIONS, Stage, flag
from popvec.cli.parsing import Argument, Command, Option

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A model's folder.")]
VectorsPath = Annotated[
    Path,
    Argument(metavar="MODEL", help="A model's folder, or a word2vec, GloVe or .vec file."),
]
WordErrors = Annotated[
    str,
    Option("--encoding-errors", metavar="NAME", help="replace: read a file of vectors whose words are not all UTF-8."),
]
Inputs = Annotated[
    list[str],
    Argument(metavar="INPUT...", help="Files, folders, globs, archives, URLs, or - for standard input."),
]
Output = Annotated[Path, Option("--output", "-o", help="Where to write.")]
AsJson = Annotated[bool, Option("--json", help="Print the result as one JSON value.")]
Force = Annotated[bool, Option("--force", help="Replace a model that is there.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]
HowMany = Annotated[int, Option("-n", help="How many to list.")]
Measure = Annotated[str | None, Option(help="cosine, pearson, kendall or l1. Default: the model's own.")]
Plain = Annotated[bool, Option("--plain", help="Use the vectors without the share that spelling has in them.")]

_PANELS = {
    "read": "Reading",
    "tokenise": "Tokens",
    "count": "Counting",
    "derive": "Deriving vectors",
    "train": "Training",
}
_RESOURCES = {
    "threads": (int, "N", "How many to work on. Default: all cores."),
    "memory": (str, "SIZE", "Most memory to use, like 4G; the rest spills. Default: 3/4 of what is free."),
    "temp_dir": (Path, "FOLDER", "Where to spill. Default: beside the model."),
    "cluster": (
        str,
        "local|ADDRESS",
        "Work on Dask: on new local processes, one for each thread, or at a scheduler's address.",
    ),
}


def with_options(
    *stages: Stage, resources: Iterable[str] = _RESOURCES, stored: bool = False
) -> Callable[[Command], Command]:
    """Add these stages' flags. The command gets those that were given as `options`.

    With `stored`, their defaults are the model's own, so the help shows none.
    """

    def decorate(command: Command) -> Command:
        added = {name: _setting(name, stored) for name, option in OPTIONS.items() if option.stage in stages}
        for name in resources:
            kind, metavar, help = _RESOURCES[name]
            added[name] = Annotated[kind | None, Option(metavar=metavar, help=help, group="Resources")]

        @functools.wraps(command)
        def call(**arguments: Any) -> None:
            options = {name: value for name in added if (value := arguments.pop(name)) is not None}
            command(options=options, **arguments)

        own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "options"]
        extra = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=a)
            for name, a in added.items()
        ]
        call.__signature__ = inspect.Signature([*own, *extra])  # type: ignore[attr-defined]
        return call

    return decorate


def check_not_an_input(output: Path, inputs: Iterable[str]) -> None:
    if output.exists() and any(os.path.exists(name) and output.samefile(name) for name in inputs):  # noqa: PTH110
        raise popvec.InputError(f"{output} is one of the inputs, and would be lost. Write elsewhere.")


def load_for_text(path: Path, options: dict[str, Any], corpus: list[str] | None) -> popvec.Model:
    """Open a model for a command that may read a corpus. Without one, its options for reading are refused."""
    model = popvec.load(path, encoding_errors=options.get("encoding_errors", "strict"))
    if not corpus:
        options.pop("encoding_errors", None)
        if unused := sorted(options.keys() - _RESOURCES.keys()):
            raise popvec.SettingsError(f"{flag(unused[0])} belongs to --corpus. Give that too, or leave it out.")
    return model


def _setting(name: str, stored: bool) -> Any:
    option, default = OPTIONS[name], DEFAULTS[name]
    help = option.help + (f" One of: {', '.join(option.choices)}." if option.choices else "")
    if not stored and default not in (None, ()) and default is not False:
        help += f" Default: {'on' if default is True else default[0] if option.kind is list else default}."
    declaration = f"{flag(name)}/--no-{flag(name)[2:]}" if default is True else flag(name)
    kind: Any = str if option.kind is tuple else list[str] if option.kind is list else option.kind
    metavar = {int: "N", float: "X", str: "NAME", list: "TEXT", tuple: "FILE", Path: "FILE"}.get(option.kind)
    details = Option(declaration, help=help, metavar=metavar, group=_PANELS[option.stage])
    return Annotated[kind | None, details]
