"""A request's parameters, checked; and what a view answers with."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import popvec
from popvec.options.wording import flag
from popvec.results.plots import Plot
from popvec.text.word_lists import has_separators, split_entries

LONGEST_WORD = 200
MOST_WORDS = 100


class Query(dict[str, str]):
    """The boxes of a form, and the filters of a link."""

    def word(self, name: str) -> str:
        """A required box."""
        word = self.get(name, "").strip()
        if not 0 < len(word) <= LONGEST_WORD:
            raise popvec.SettingsError(f"Type a word, of {LONGEST_WORD} letters at most.")
        return word

    def words(self, name: str) -> list[str]:
        """A box for a list, with commas or else spaces between its words."""
        text = self.get(name, "")
        words = split_entries(text) if has_separators(text) else text.split()
        if len(words) > MOST_WORDS or max(map(len, words), default=0) > LONGEST_WORD:
            raise popvec.SettingsError(f"A list has {MOST_WORDS} words at most, of {LONGEST_WORD} letters at most.")
        return words

    def text(self, name: str) -> str | None:
        """A box that may be empty."""
        return self.get(name, "").strip() or None

    def number(self, name: str) -> int | None:
        """A box for a whole number, which may be empty."""
        text = self.text(name)
        if text is None:
            return None
        if len(text) > 9 or not text.removeprefix("-").isdecimal():
            raise popvec.SettingsError(f"Type a whole number for {name}, not {text[:20]!r}.")
        return int(text)


@dataclass
class Shown:
    """`data` goes to the page as JSON, and its lists of rows are the view's tables.

    `charts` has, by name, a plot and what it draws. They are the plots that the commands' --plot writes.
    """

    data: dict[str, Any]
    command: list[Any] = field(default_factory=list)
    charts: dict[str, tuple[Plot, Any]] = field(default_factory=dict)
    caption: list[str] = field(default_factory=list)  # what a saved picture must say besides the notes
    paging: Callable[[Query], dict[str, object]] | None = None  # adds a page of passages, without the work again

    @property
    def command_line(self) -> str:
        """The command that repeats the view."""
        return shlex.join(["popvec", *map(str, self.command)])


def flags(options: Mapping[str, Any]) -> list[Any]:
    """Options as a command line has them."""
    typed: list[Any] = []
    for name, value in options.items():
        if isinstance(value, bool):
            typed.append(flag(name if value else f"no_{name}"))
        elif value is not None:
            for item in value if isinstance(value, list | tuple) else [value]:
                typed += [flag(name), item]
    return typed


def rows(found: Any) -> list[dict[str, Any]]:
    """Named tuples as dicts."""
    return [row._asdict() for row in found]
