"""A module for each command, which holds a function of the same name. There is no list of them to keep."""

import enum
import importlib
import pkgutil

from popvec.cli.parsing import Command


class Purpose(enum.Enum):
    """The headings of `popvec --help`. Each command's module names its own as PURPOSE."""

    MAKE = "Make a model"
    ASK = "Ask about words"
    STUDY = "Study a corpus"
    USE = "Use the vectors elsewhere"
    CHECK = "Check a model or a text"


def purpose_of(name: str) -> Purpose:
    """What one command is for."""
    return importlib.import_module(f"{__name__}.{name}").PURPOSE


def command_names() -> list[str]:
    """The names of all the commands."""
    return [module.name for module in pkgutil.iter_modules(__path__)]


def load_command(name: str) -> Command:
    """Import one command."""
    return getattr(importlib.import_module(f"{__name__}.{name}"), name)
