"""A function's annotated parameters as a Click command.

Typer does this too, but it imports Pydantic on every run, which would double the time of a query.
"""

import inspect
import types
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import click

Command = Callable[..., None]
INTERRUPTED = 130


class Argument(NamedTuple):
    metavar: str
    help: str


class Option:
    """Without `names`, its flag is the parameter's name."""

    def __init__(self, *names: str, help: str, metavar: str | None = None, group: str = "Options") -> None:
        self.names, self.help, self.metavar, self.group = names, help, metavar, group


class _GroupedCommand(click.Command):
    details: dict[str | None, Argument | Option]

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        groups = defaultdict(list)
        for parameter in self.get_params(context):
            details = self.details.get(parameter.name)
            if isinstance(details, Argument):
                groups["Arguments"].append((details.metavar, details.help))
            elif isinstance(parameter, click.Option) and (record := parameter.get_help_record(context)):
                groups[details.group if details else "Options"].append(record)
        for name, records in groups.items():
            with formatter.section(name):
                formatter.write_dl(records)


def as_command(function: Command) -> click.Command:
    def call(**values: Any) -> None:
        try:
            function(
                **{name: list(value) or None if isinstance(value, tuple) else value for name, value in values.items()}
            )
        except KeyboardInterrupt:
            raise click.exceptions.Exit(INTERRUPTED) from None

    command = _GroupedCommand(function.__name__, callback=call, help=function.__doc__)
    command.details = {}
    for parameter in inspect.signature(function).parameters.values():
        is_annotated = get_origin(parameter.annotation) is Annotated
        kind, details = get_args(parameter.annotation) if is_annotated else (parameter.annotation, None)
        command.params.append(_parameter(parameter, kind, details))
        command.details |= {parameter.name: details} if details else {}
    return command


def _parameter(parameter: inspect.Parameter, kind: Any, details: Argument | Option | None) -> click.Parameter:
    kind = get_args(kind)[0] if isinstance(kind, types.UnionType) else kind  # X | None
    many = get_origin(kind) is list
    kind = get_args(kind)[0] if many else kind
    kind = click.Path(readable=False, path_type=Path) if kind is Path else kind
    if not isinstance(details, Option):
        metavar = details.metavar if details else None
        required = parameter.default is parameter.empty
        return click.Argument([parameter.name], required=required, type=kind, nargs=-1 if many else 1, metavar=metavar)
    names = [*(details.names or ["--" + parameter.name.replace("_", "-")]), parameter.name]
    default: dict[str, Any] = (
        {"required": True} if parameter.default is parameter.empty else {"default": parameter.default}
    )
    if kind is bool:
        return click.Option(names, is_flag=True, help=details.help, **default)
    shown = default.get("default") is not None
    return click.Option(
        names, type=kind, multiple=many, help=details.help, metavar=details.metavar, show_default=shown, **default
    )
