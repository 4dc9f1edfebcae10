"""Telling the user what bears on a result: as a note in a terminal, a warning in Python, and a part of the result."""

import inspect
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from popvec.base.errors import PopvecWarning
from popvec.base.terminal import say

log = logging.getLogger("popvec")
log.addHandler(logging.NullHandler())

_PACKAGE = str(Path(__file__).parents[1])
_gatherers: ContextVar[tuple[list[str], ...]] = ContextVar("gatherers of notes", default=())


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"Note: {record.getMessage()}")


def warn(message: str) -> None:
    """Tell the user something that bears on a result. What bears on none goes to `log.info`."""
    for notes in _gatherers.get():
        if message not in notes:
            notes.append(message)
    log.warning(message)
    if not _are_shown():
        warnings.warn(message, PopvecWarning, stacklevel=_level_of_caller())


@contextmanager
def gathering_notes() -> Iterator[list[str]]:
    """Give a list, to which this thread's warnings are added while this lasts."""
    notes: list[str] = []
    token = _gatherers.set((*_gatherers.get(), notes))
    try:
        yield notes
    finally:
        _gatherers.reset(token)


@contextmanager
def notices_shown() -> Iterator[None]:
    """Print notices on standard error while this lasts, in place of Python's warnings."""
    if _are_shown():
        yield
        return
    handler = _StandardError()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def _are_shown() -> bool:
    return any(isinstance(handler, _StandardError) for handler in log.handlers)


def _level_of_caller() -> int:
    """So that a warning points at the user's own line, which lies just outside popvec's outermost frame."""
    frame, level, outermost = inspect.currentframe(), 0, 0
    while frame:
        if frame.f_code.co_filename.startswith(_PACKAGE):
            outermost = level
        frame, level = frame.f_back, level + 1
    return outermost + 1
