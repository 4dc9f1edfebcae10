"""The errors that popvec raises on purpose. Each message gives the cause and what to do."""

import importlib
from collections.abc import Sequence
from types import ModuleType


class PopvecError(Exception):
    """Any failure that is not a bug in popvec."""


class SettingsError(PopvecError, ValueError):
    """An option is out of range, or a combination of options has no meaning."""


class InputError(PopvecError):
    """Text, a word list or a gold file cannot be used as it is."""


class ModelError(PopvecError):
    """A model cannot be read, written or used in the way asked."""


class ResourceError(PopvecError):
    """The work needs more memory or disk than there is, or a package or cluster that is absent."""


class UnknownWordError(PopvecError, KeyError):
    """A word has no vector. `suggestions` holds near spellings that do."""

    def __init__(self, word: str, suggestions: Sequence[str] = (), reason: str = "") -> None:
        super().__init__(word, suggestions, reason)
        self.word, self.suggestions, self.reason = word, list(suggestions), reason

    def __str__(self) -> str:
        if self.reason:
            return f"{self.word!r} is not in the model: {self.reason}."
        if self.suggestions:
            return f"{self.word!r} is not in the model. Near spellings: {', '.join(self.suggestions)}."
        return f"{self.word!r} is not in the model, nor is any near spelling. Check it, or build from more text."


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ResourceError(
            f"This needs the package {module.partition('.')[0]}, from popvec's extra '{extra}'. "
            f'In a clone of popvec, run: pip install ".[{extra}]"'
        ) from error
