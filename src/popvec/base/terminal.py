"""Messages on standard error. Users' text must not drive the terminal, and a closed stream must not end a job."""

import html
import os
import re
import sys
from collections.abc import Iterable, Sequence

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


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
