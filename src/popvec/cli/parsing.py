"""A function's annotated parameters as a Click command.

Typer does this too, but it imports Pydantic on every run, which would double the time of a query.
"""

import functools
import inspect
import os
import types
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import click

Command = Callable[..., None]

_JOINED_BY = {"LIST": ",", "WORD": "|"}  # a flag of such a kind that is repeated takes all its values


class Argument(NamedTuple):
    """What to say of a positional argument."""

    metavar: str
    help: str


class Option:
    """Without `names`, its flag is the parameter's name."""

    def __init__(self, *names: str, help: str, metavar: str | None = None, group: str = "Options") -> None:
        self.names = names
        self.help = help
        self.metavar = metavar
        self.group = group


class _GroupedCommand(click.Command):
    details: dict[str | None, Argument | Option]
    essentials: Sequence[str] = ()  # the options that -h shows, if it does not show them all

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        context.meta["is_brief"] = bool(self.essentials) and "--help" not in arguments
        return super().parse_args(context, arguments)

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = defaultdict(list, Arguments=[], Options=[], Output=[])
        is_brief = context.meta.get("is_brief")
        for parameter in self.get_params(context):
            details = self.details.get(parameter.name)
            if is_brief and isinstance(parameter, click.Option):
                if parameter.name not in self.essentials:
                    continue
                details = None
            if isinstance(details, Argument):
                groups["Arguments"].append((details.metavar, details.help))
            elif isinstance(parameter, click.Option):
                groups[getattr(details, "group", "Options")].append(parameter.get_help_record(context) or ("", ""))
        for name, records in groups.items():
            if records:
                with formatter.section(name):
                    formatter.write_dl(records)
        if is_brief:
            formatter.write_paragraph()
            formatter.write_text(f"popvec {self.name} --help lists all the options.")


def with_essentials(*names: str) -> Callable[[Command], Command]:
    """For a command with many options: those that -h shows."""

    def mark(command: Command) -> Command:
        vars(command)["essentials"] = names
        return command

    return mark


def as_command(function: Command) -> click.Command:
    """Each parameter is annotated with its type and an `Argument` or `Option`. A bare one is an argument."""

    def call(**values: Any) -> None:
        repeatable = {name: list(value) or None for name, value in values.items() if isinstance(value, tuple)}
        function(**(values | repeatable))

    command = _GroupedCommand(function.__name__, callback=call, help=function.__doc__)
    command.details = {}
    command.essentials = getattr(function, "essentials", ())
    for parameter in inspect.signature(function).parameters.values():
        kind, details = parameter.annotation, None
        if get_origin(kind) is Annotated:
            kind, details = get_args(kind)
            command.details[parameter.name] = details
        command.params.append(_parameter(parameter, kind, details))
    return command


def with_parameters(
    command: Command, name: str, added: Sequence[inspect.Parameter], gather: Callable[..., Any]
) -> Command:
    """The command with more parameters in place of the one called `name`, which gets what `gather` makes of them."""

    @functools.wraps(command)
    def call(**arguments: Any) -> None:
        gathered = gather(**{parameter.name: arguments.pop(parameter.name) for parameter in added})
        command(**{name: gathered}, **arguments)

    kept = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != name]
    keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in added]
    call.__signature__ = inspect.Signature([*kept, *keywords])  # type: ignore[attr-defined]
    return call


def _parameter(parameter: inspect.Parameter, kind: Any, details: Argument | Option | None) -> click.Parameter:
    if isinstance(kind, types.UnionType):  # X | None
        kind = get_args(kind)[0]
    is_repeatable = get_origin(kind) is list
    if is_repeatable:
        (kind,) = get_args(kind)
    if kind is Path:
        kind = click.Path(readable=False, path_type=Path)
    is_required = parameter.default is parameter.empty

    if not isinstance(details, Option):
        count = -1 if is_repeatable else 1
        metavar = getattr(details, "metavar", None)
        return click.Argument([parameter.name], required=is_required, type=kind, nargs=count, metavar=metavar)
    names = [*(details.names or ["--" + parameter.name.replace("_", "-")]), parameter.name]
    settings: dict[str, Any] = {"required": True}
    if not is_required:
        settings = {"default": parameter.default}
    if kind is bool:
        return click.Option(names, is_flag=True, help=details.help, **settings)
    if is_repeatable:
        return click.Option(names, type=kind, multiple=True, help=details.help, metavar=details.metavar, **settings)
    # Click would take the last of several values, and drop the others in silence.
    default = settings.pop("default", None)
    help = details.help if default is None else f"{details.help}  [default: {default}]"
    callback = functools.partial(_only_value, default, _JOINED_BY.get(details.metavar or ""))
    return click.Option(
        names, type=kind, multiple=True, callback=callback, help=help, metavar=details.metavar, **settings
    )


def _only_value(
    default: Any, joiner: str | None, _: click.Context, option: click.Parameter, values: Sequence[Any]
) -> Any:
    distinct = list(dict.fromkeys(values))
    if len(distinct) < 2:
        return next(iter(distinct), default)
    if joiner is None or any(map(os.path.isfile, distinct)):
        raise click.UsageError(f"{option.opts[0]} was given {len(distinct)} values, and takes one. Choose which.")
    return joiner.join(distinct)
