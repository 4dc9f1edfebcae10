"""The options that commands share. Those for settings are generated from their one declaration."""

import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from popvec.cli.parsing import Argument, Command, Option, with_parameters
from popvec.model.api import load
from popvec.model.model import Model
from popvec.options import checks
from popvec.options.keywords import ALL_OPTIONS, check_options, describe, given_settings
from popvec.options.option import SWITCH, Stage
from popvec.options.settings import OPTIONS
from popvec.options.wording import flag

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A model's folder.")]
VectorsPath = Annotated[
    Path,
    Argument(metavar="MODEL", help="A model's folder, or a word2vec, GloVe or fastText file."),
]
WordErrors = Annotated[
    str,
    Option("--encoding-errors", metavar="NAME", help="replace: read a file of vectors whose words are not all UTF-8."),
]
Inputs = Annotated[
    list[str],
    Argument(
        metavar="INPUT...", help="A saved corpus; or files, folders, globs, archives, URLs, or - for standard input."
    ),
]
Output = Annotated[Path, Option("--output", "-o", help="Where to write.")]
AsJson = Annotated[bool, Option("--json", help="Print the result as one JSON value.", group="Output")]
Force = Annotated[bool, Option("--force", help="Replace a model or corpus that is there.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.", group="Output")]
HowMany = Annotated[int, Option("-n", help="How many to list.")]
Measure = Annotated[str | None, Option(help="cosine, pearson, kendall or l1. Default: the model's own.")]
Plain = Annotated[bool, Option("--plain", help="Use the vectors without the share that spelling has in them.")]
Combine = Annotated[str, Option(help="add (3CosAdd) or multiply (3CosMul).")]
SomeWords = Annotated[list[str] | None, Argument("[WORD]...", "The words to ask about.")]
OwnText = Annotated[
    list[str] | None, Option("--corpus", metavar="INPUT", help="The model's own text, for 95% intervals. Repeatable.")
]
Unit = Annotated[
    str | None,
    Option(metavar="FIELD", help="What is independent: a field, file or document. Default: chosen from the data."),
]
Resamples = Annotated[int, Option(metavar="N", help="How many models of half the text to build.")]
IdField = Annotated[str | None, Option(help="The field with each record's id. Default: id, or its place.")]

_PANELS = {
    "read": "Reading",
    "tokenise": "Tokens",
    "count": "Counting",
    "derive": "Deriving vectors",
    "train": "Training",
    "resources": "Resources",
}
ALL_RESOURCES = ("threads", "memory", "temp_dir", "cluster")
LOCAL_RESOURCES = ("threads", "memory", "temp_dir")


def with_options(
    *stages: Stage, resources: Iterable[str] = LOCAL_RESOURCES, stored: bool = False
) -> Callable[[Command], Command]:
    """Add these stages' flags. The command gets those that were given as `options`.

    With `stored`, their defaults are the model's own, so the help shows none.
    """
    names = [*(name for name, declared in OPTIONS.items() if declared.stage in stages), *resources]
    return with_named_options(names, stored)


def with_named_options(names: Iterable[str], stored: bool) -> Callable[[Command], Command]:
    """The same, for the options of these names."""
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_annotation(name, stored))
        for name in names
    ]

    def given(**values: Any) -> dict[str, Any]:
        return {name: value for name, value in values.items() if value is not None}

    return lambda command: with_parameters(command, "options", added, given)


def load_for_text(path: Path, options: dict[str, Any], corpus: list[str] | None) -> Model:
    """Open a model for a command that may read a corpus. Without one, its options for reading are refused."""
    model = load(path, encoding_errors=options.get("encoding_errors", "strict"))
    if not corpus:
        options.pop("encoding_errors", None)
        for name in given_settings(options):
            raise checks.refusal(name, "belongs to --corpus. Give that too, or leave it out.")
        check_options(options, ALL_RESOURCES)
    return model


def _annotation(name: str, stored: bool) -> Any:
    declared, help, declaration = ALL_OPTIONS[name], describe(name), flag(name)
    shown_default = declared.new_default or declared.default
    if declared.kind is SWITCH and (shown_default or name == "baskets"):
        declaration += f"/{flag(f'no_{name}')}"
        shown_default = shown_default and "on"
    if isinstance(shown_default, tuple):
        shown_default = ", ".join(shown_default) or None
    if not stored and shown_default is not None and shown_default is not False:
        help += f" Default: {shown_default}."
    details = Option(declaration, help=help, metavar=declared.kind.metavar, group=_PANELS[declared.stage])
    return Annotated[declared.kind.typed_as | None, details]
