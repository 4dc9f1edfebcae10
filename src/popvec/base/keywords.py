"""The keyword options of public functions: listed for `help()`, and refused when they are wrong."""

import difflib
import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any, ParamSpec, TypeVar, get_args

from popvec.base import checks
from popvec.base.errors import SettingsError
from popvec.base.gensim_names import explaining_gensims_arguments
from popvec.base.option import WORDS, Stage
from popvec.base.resources import RESOURCES
from popvec.base.settings import OPTIONS

P = ParamSpec("P")
R = TypeVar("R")

ALL_OPTIONS = OPTIONS | RESOURCES


def takes_options(function: Callable[P, R]) -> Callable[P, R]:
    """For a function with `**options: Unpack[SomeOptions]`: check them on each call, and add them to its docstring."""
    parameters = inspect.signature(function).parameters
    (typed_options,) = get_args(parameters["options"].annotation)
    allowed = list(typed_options.__annotations__)

    @functools.wraps(function)
    def call(*args: P.args, **keywords: P.kwargs) -> R:
        options = {name: value for name, value in keywords.items() if name not in parameters}
        check_options(options, allowed, others=parameters.keys() - {"self", "options"})
        return function(*args, **keywords)

    listing = "\n".join(f"- `{name}`: {describe(name)}" for name in allowed)
    call.__doc__ = f"{inspect.getdoc(function) or ''}\n\nOptions:\n\n{listing}"
    return explaining_gensims_arguments(call)


def describe(name: str) -> str:
    """An option's help, with its choices."""
    declared = ALL_OPTIONS[name]
    if declared.kind.choices:
        return f"{declared.help} Choices: {', '.join(declared.kind.choices)}."
    return declared.help


def check_options(options: Mapping[str, Any], allowed: Collection[str], others: Collection[str] = ()) -> None:
    """Refuse an option that is not allowed, or whose value is wrong. `others` are the function's other arguments."""
    for name, value in options.items():
        if name in OPTIONS and name not in allowed:
            raise checks.refusal(name, "cannot be set here. Give it when you build the model.")
        if name not in allowed:
            raise _no_such_option(name, [*allowed, *sorted(others)])
        declared = ALL_OPTIONS[name]
        if value is not None and declared.kind is not WORDS:  # a list of words may be an iterator, to be read once
            declared.checked(name, value)


def given_settings(options: Mapping[str, Any], *stages: Stage) -> dict[str, Any]:
    """Those of the options that have a value and are settings: of these stages, or else of any."""
    given = {name: value for name, value in options.items() if value is not None and name in OPTIONS}
    return {name: value for name, value in given.items() if not stages or OPTIONS[name].stage in stages}


def _no_such_option(name: str, known: list[str]) -> SettingsError:
    near = difflib.get_close_matches(name, known, 1)
    if near:
        return SettingsError(f"There is no option {name!r}. Did you mean {near[0]!r}?", option=name)
    return SettingsError(f"There is no option {name!r}. There are: {', '.join(known)}.", option=name)
