"""How messages name an option: as an argument in the library, and as a flag in the command."""

from collections.abc import Iterator
from contextlib import contextmanager

# The flags that are not simply their argument's name with hyphens.
_FLAGS = {
    "a": "--group-a",
    "b": "--group-b",
    "groups": "--group",
    "k": "-k",
    "n": "-n",
    "output": "-o",
    "x": "--weat-x",
    "y": "--weat-y",
}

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


def flag(name: str) -> str:
    """The command's flag for one of the library's arguments."""
    return _FLAGS.get(name, "--" + name.replace("_", "-"))


def option(name: str, value: object = None) -> str:
    """An option as the reader of a message would type it: `--dim 300`, or `dim=300`."""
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
