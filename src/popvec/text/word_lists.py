"""Small files that people type or save by hand: word lists and gold sets."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from popvec.base.errors import InputError
from popvec.base.progress import Progress
from popvec.base.settings import Settings
from popvec.text.normalise import normalise
from popvec.text.streams import Part, Reading, lines

_LONGEST_LINE = 2**24


def typed_lines(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Numbered lines that are neither blank nor a # comment."""
    for number, line in lines(Part(path, "text"), Reading(Settings(encoding=encoding), Progress()), _LONGEST_LINE):
        if line.strip(' \t,;\u00a0"') and not re.match(r'\s*"?#+(\s|$)', line):
            yield number, line


def read_word_list(source: str | os.PathLike[str] | Iterable[str], settings: Settings) -> tuple[str, ...]:
    """Distinct normalised words, from Python or from a file.

    In a file, line breaks, tabs, commas and semicolons part the words. So do spaces, under the default tokens.
    """
    words: Iterable[str]
    if isinstance(source, str | os.PathLike):
        # Ids and tokenised text may hold commas and quotes, but then nothing in the list is quoted.
        separators = r"[\s,;\"]+" if settings.tokens == "words" else r"\s+"
        words = [word for _, line in typed_lines(Path(source)) for word in re.split(separators, line)]
        if not any(words):
            raise InputError(f"{os.fspath(source)} holds no words. Write one on each line.")
    else:
        words = source
    return tuple(sorted({normalise(word, settings) for word in words} - {""}))
