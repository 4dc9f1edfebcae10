"""Small files that people type or save by hand: word lists and gold sets."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from popvec.base.errors import InputError
from popvec.base.paths import PathLike
from popvec.base.progress import Progress
from popvec.base.settings import Settings
from popvec.text.normalise import normalise, stemmed
from popvec.text.parts import Part, Reading
from popvec.text.streams import lines

_LONGEST_LINE = 2**24


def typed_lines(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Numbered lines that are neither blank nor a # comment."""
    for number, line in lines(Part(path, "text"), Reading(Settings(encoding=encoding), Progress()), _LONGEST_LINE):
        if line.strip(' \t,;\u00a0"') and not re.match(r'\s*"?#+(\s|$)', line):
            yield number, line


def listed_lines(source: PathLike | Iterable[str]) -> list[str]:
    """A file's lines, or the items of a list from Python."""
    if not isinstance(source, str | os.PathLike):
        return list(source)
    try:
        found = [line for _, line in typed_lines(Path(source))]
    except InputError as error:
        if isinstance(error.__cause__, UnicodeError):  # --encoding is the corpus's
            raise InputError(f"{str(error).partition('. Name')[0]}. Save the list as UTF-8.") from error
        raise
    if not found:
        raise InputError(f"{os.fspath(source)} holds no words. Write one on each line.")
    return found


def read_word_list(source: PathLike | Iterable[str], settings: Settings) -> tuple[str, ...]:
    """Distinct normalised words. In a file, white space parts them; so do commas and semicolons, unless in ids."""
    words = listed_lines(source)
    if isinstance(source, str | os.PathLike):
        separators = r"\s+" if settings.tokens == "whitespace" else r"[\s,;\"]+"
        words = [word for line in words for word in re.split(separators, line)]
    return tuple(sorted(set(stemmed([normalise(word, settings) for word in words], settings)) - {""}))
