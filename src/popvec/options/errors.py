"""The errors that popvec raises on purpose. Each message gives the cause and what to do."""

import importlib
import os
from collections.abc import Sequence
from types import ModuleType


class PopvecError(Exception):
    """Any failure that is not a bug in popvec.

    `path` and `line` say where in a file the cause lies, and `option` names the argument at fault.
    Each is None where it does not apply.
    """

    def __init__(
        self,
        *args: object,
        path: str | os.PathLike[str] | None = None,
        line: int | None = None,
        option: str | None = None,
    ) -> None:
        super().__init__(*args)
        self.path = path and os.fspath(path)
        self.line = line
        self.option = option


class PopvecWarning(UserWarning):
    """Something that bears on a result, such as text that was left out, or the unit that a test took."""


class SettingsError(PopvecError, ValueError):
    """An option is out of range, or a combination of options has no meaning."""


class InputError(PopvecError):
    """Text, a word list or a gold file cannot be used as it is."""


class ModelError(PopvecError):
    """A model cannot be read, written or used in the way asked."""


class ResourceError(PopvecError):
    """The work needs more memory or disk than there is, or a package or cluster that is absent."""


class UnknownWordError(PopvecError, KeyError):
    """A word has no vector. `word` is as it was typed, and `suggestions` holds near spellings that do."""

    def __init__(self, word: str, suggestions: Sequence[str] = (), reason: str = "") -> None:
        super().__init__(word, suggestions, reason)
        self.word = word
        self.suggestions = list(suggestions)
        self.reason = reason

    def __str__(self) -> str:
        return self.describe()

    def describe(self, searched: str = "the model's vocabulary", with_suggestions: bool = True) -> str:
        """The message, for a word that was sought in `searched`."""
        absent = f"{self.word!r} is not in {searched}"
        if self.reason:
            return f"{absent}: {self.reason}."
        if not self.suggestions:
            return f"{absent}, nor is any near spelling. Check it, or use more text."
        if with_suggestions:
            return f"{absent}. Near spellings: {', '.join(self.suggestions)}."
        return f"{absent}."


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ResourceError(
            f"This needs the package {module.partition('.')[0]}, from popvec's extra '{extra}'. "
            f'In a clone of popvec, run: pip install ".[{extra}]"'
        ) from error
