"""Stopping work that nobody waits for any more. Long loops ask between their steps."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from popvec.options.errors import PopvecError

_is_wanted: ContextVar[Callable[[], bool]] = ContextVar("whether this thread's work is wanted", default=lambda: True)


class CancelledError(PopvecError):
    """Nobody is waiting for the work."""


@contextmanager
def only_while(is_wanted: Callable[[], bool]) -> Iterator[None]:
    """The work that this thread does meanwhile stops soon after it is no longer wanted."""
    token = _is_wanted.set(is_wanted)
    try:
        yield
    finally:
        _is_wanted.reset(token)


def stop_if_cancelled() -> None:
    """It is cheap enough for any loop whose steps take a millisecond."""
    if not _is_wanted.get()():
        raise CancelledError("The work was cancelled.")
