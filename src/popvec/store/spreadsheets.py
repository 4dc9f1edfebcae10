"""Keeping users' text as text in a file that a spreadsheet will open."""

import re

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def as_text_cell(text: str) -> str:
    """A spreadsheet would run a cell that begins like a formula, unless an apostrophe comes first."""
    if _FORMULA.match(text) and not re.fullmatch(r"-\d+", text):
        return "'" + text
    return text
