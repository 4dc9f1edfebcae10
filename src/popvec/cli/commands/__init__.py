"""A module for each command, which holds a function of the same name. There is no list of them to keep."""

import importlib
import pkgutil

from popvec.cli.parsing import Command


def command_names() -> list[str]:
    """The names of all the commands."""
    return [module.name for module in pkgutil.iter_modules(__path__)]


def load_command(name: str) -> Command:
    """Import one command."""
    return getattr(importlib.import_module(f"{__name__}.{name}"), name)
