"""What is being explored: a model and, if it is given, its corpus."""

import functools
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import popvec
from popvec.corpus.collection import Collection
from popvec.explorer.fields import Fields
from popvec.explorer.reader import Reader
from popvec.explorer.work import Latest
from popvec.options.notices import gathering_notes
from popvec.options.wording import flag


@dataclass
class Subject:
    """The lists hold arguments for the commands that repeat a view."""

    model: popvec.Model
    name: str
    path: str  # the model's; if it is not saved, the one that `saving` would write
    corpus: popvec.Corpus | None = None
    corpus_name: str = ""
    inputs: list[str] = field(default_factory=list)
    reading_flags: list[Any] = field(default_factory=list)
    token_flags: list[Any] = field(default_factory=list)  # for a command that takes no model
    is_own_model: bool = False  # built from this corpus, whose studies then need no model
    dating: dict[str, Any] = field(default_factory=dict)  # `by` and `period`, if the user gave them
    resources: dict[str, Any] = field(default_factory=dict)
    saving: str | None = None  # the command that saves the model, if it is only in memory
    notes: list[str] = field(default_factory=list)
    kept: Latest = field(default_factory=lambda: Latest(8))  # parts of the corpus, and indexes of them
    masks: Latest = field(default_factory=lambda: Latest(16))  # of the records that pass some conditions
    findings: Latest = field(default_factory=lambda: Latest(24))  # by the addresses of their views

    @property
    def text(self) -> Collection:
        """The whole corpus."""
        return self.part(()).collection

    @functools.cached_property
    def fields(self) -> Fields:
        """The corpus's fields, by what they are good for."""
        return Fields(self.text, self.reader, self.dating.get("by"))

    @functools.cached_property
    def reader(self) -> Reader:
        """The corpus's whole texts."""
        return Reader(self.text)

    def part(self, where: Sequence[str]) -> popvec.Corpus:
        """The documents that pass these conditions."""
        whole = self.corpus
        if whole is None:
            raise popvec.SettingsError("This needs the text. Start the explorer with --corpus INPUT.")
        if not where:
            return whole

        def select() -> popvec.Corpus:
            with gathering_notes(alone=True):  # the page says in its own words which part this is
                return popvec.read(whole, where=list(where), **self.resources)

        return self.kept.get(("part", *where), select)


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


def command_line(arguments: Sequence[Any]) -> str:
    """Quoted for this system's shell."""
    words = ["popvec", *map(str, arguments)]
    if sys.platform == "win32":  # list2cmdline quotes only for spaces, and the shell has more marks than that
        quoted = (subprocess.list2cmdline([word]) for word in words)
        return " ".join(f'"{word}"' if word[0] != '"' and set(word) & set("<>|&^,;()") else word for word in quoted)
    return shlex.join(words)
