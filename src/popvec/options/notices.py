"""Telling the user things: on standard error in a terminal, as a warning in Python, and as a part of a result.

Users' text must not drive the terminal, and a closed stream must not end a job.
"""

import html
import inspect
import logging
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from popvec.options.errors import PopvecWarning

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
log = logging.getLogger("popvec")
log.addHandler(logging.NullHandler())

_PACKAGE = str(Path(__file__).parents[1])
_gatherers: ContextVar[tuple[list[str], ...]] = ContextVar("gatherers of notes", default=())


def printable(text: str) -> str:
    """The text with each control character written as its escape, such as \\x1b."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def say(message: str) -> None:
    """Print a message on standard error, if anything still listens there."""
    if sys.stderr is None:
        return
    try:
        print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)
    except OSError:
        # Python flushes the stream again as it exits, and would report that failure as the job's.
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, sys.stderr.fileno())
        os.close(nowhere)


def is_interactive() -> bool:
    """Whether standard error is a terminal."""
    return sys.stderr is not None and sys.stderr.isatty()


def as_html_table(caption: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """For a notebook. Every cell is text, whatever it holds; and a notebook would take $ for the start of a formula."""

    def line(tag: str, cells: Sequence[str]) -> str:
        return "".join(f"<{tag}>{html.escape(cell).replace('$', '<span>$</span>')}</{tag}>" for cell in cells)

    body = "".join(f"<tr>{line('td', cells)}</tr>" for cells in rows)
    return f"{line('p', [caption] if caption else [])}<table><tr>{line('th', headings)}</tr>{body}</table>"


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"Note: {record.getMessage()}")


def warn(message: str) -> None:
    """Tell the user something that bears on a result. What bears on none goes to `log.info`."""
    is_told = any(message in notes for notes in _gatherers.get())  # as by an earlier study of the same report
    for notes in _gatherers.get():
        if message not in notes:
            notes.append(message)
    if is_told:
        return
    log.warning(message)
    if not _are_shown():
        warnings.warn(message, PopvecWarning, stacklevel=_level_of_caller())


@contextmanager
def gathering_notes(alone: bool = False) -> Iterator[list[str]]:
    """Give a list, to which this thread's warnings are added while this lasts; `alone`, to no outer list."""
    notes: list[str] = []
    token = _gatherers.set((notes,) if alone else (*_gatherers.get(), notes))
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
