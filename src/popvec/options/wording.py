"""How messages are worded. An option is an argument in the library, a flag in the command, and a box in a form."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

# The parameters of the study that is running, which know their own flags and labels.
_declared: ContextVar[Mapping[str, Any] | None] = ContextVar("declared parameters", default=None)
_labels: ContextVar[Mapping[str, str] | None] = ContextVar("labels, if messages are for a form", default=None)
# This is global, and not local to a thread, because a job's threads write messages too.
_uses_flags = False


def uses_flags() -> bool:
    """Whether messages are being written for someone at the command line."""
    return _uses_flags


@contextmanager
def naming_flags(enabled: bool = True) -> Iterator[None]:
    """While this lasts, messages name the command's flags."""
    global _uses_flags
    before = _uses_flags
    _uses_flags = enabled
    try:
        yield
    finally:
        _uses_flags = before


@contextmanager
def naming_labels(others: Mapping[str, str]) -> Iterator[None]:
    """While this lasts, this thread's messages name a study's parameters by their labels, and `others` by these."""
    token = _labels.set(others)
    try:
        yield
    finally:
        _labels.reset(token)


@contextmanager
def naming_parameters(parameters: Mapping[str, Any]) -> Iterator[None]:
    """While this lasts, these declarations say what the parameters are called."""
    token = _declared.set(parameters)
    try:
        yield
    finally:
        _declared.reset(token)


def flag(name: str) -> str:
    """The command's flag for one of the library's arguments."""
    declared = (_declared.get() or {}).get(name)
    if declared and declared.flag:
        return declared.flag.split()[0]
    if name in ("k", "n", "output"):
        return f"-{name[0]}"
    return "--" + name.replace("_", "-")


def option(name: str, value: object = None) -> str:
    """An option as the reader of a message would type it: `--dim 300`, or `dim=300`."""
    declared, labels = (_declared.get() or {}).get(name), _labels.get()
    declared = declared if declared and declared.kind.box else None  # else no form has it
    if labels is not None and (declared or name in labels):
        label = declared.label if declared else labels[name]
        return f"“{label}”" if value is None else f"“{label}” ({value})"
    if not _uses_flags:
        if value is None:
            return f"`{name}`"
        return f"`{name}={value!r}`"
    if value is None or value is True:
        return flag(name)
    if value is False:
        return flag(f"no_{name}")
    return f"{flag(name)} {value}"


def worded(*, library: str, command: str) -> str:
    """Whichever of two wordings suits the reader."""
    if _uses_flags:
        return command
    return library


def make_dense_vectors() -> str:
    """The remedy for any use of a model that has only sparse rows."""
    call = worded(library="model.refit(dim=300)", command="popvec refit MODEL --dim 300 -o MODEL2")
    return f"Make dense vectors first, with: {call}"


def counted(number: int, noun: str) -> str:
    """A number with its noun, such as "1 word" or "2,000 words"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"


def some_of(items: list[str], most: int = 5) -> str:
    """The first few items, and how many more there are."""
    shown = ", ".join(items[:most])
    if len(items) > most:
        return f"{shown} and {len(items) - most:,} more"
    return shown


def p_value(p: float, digits: int = 2) -> str:
    """A p is never shown as 0, and one just over 5% never as 0.05."""
    if p < 0.001:
        return f"{p:.0e}"
    if 0.05 + 1e-12 < p < 0.05 + 0.5 * 10**-digits:
        return f"{math.ceil(p * 1000) / 1000:.3f}"
    return f"{p:.{3 if p < 0.01 else digits}f}"


def stated_p(p: float) -> str:
    """As a sentence gives it: "p = 0.43", or "p < 0.001"."""
    return "p < 0.001" if p < 0.001 else f"p = {p_value(p)}"


def listed(items: Sequence[str], most: int = 5, last: str = "and") -> str:
    """As a sentence lists them: "a, b and c"."""
    if not 1 < len(items) <= most:
        return some_of(list(items), most)
    return f"{', '.join(items[:-1])} {last} {items[-1]}"
