"""The one parser of lists of words, whether they are typed, saved in a file, or given as a Python list."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

from popvec.options import checks
from popvec.options.errors import InputError, SettingsError
from popvec.options.paths import PathLike
from popvec.options.settings import Settings
from popvec.text.fields.numbers import column_numbers, is_number
from popvec.text.formats.small_tables import table_rows, typed_lines
from popvec.text.formats.table import Row
from popvec.text.sources.parts import Place
from popvec.text.tokens.normalise import normalise, stemmed
from popvec.text.tokens.replacements import replaced

WordSource = PathLike | Iterable[str]

_SEPARATORS = ",;\t\n，、；،؛"  # the last five are Chinese, Japanese and Arabic
_SEPARATOR = re.compile(f"[{_SEPARATORS}]")
_WEIGHT_HEADING = re.compile("weights?|scores?|polarity|values?|freq(uency)?|count", re.IGNORECASE)
_LIKE_A_PATH = re.compile(r"[/\\]|\.(txt|csv|tsv|lst|xlsx)$", re.IGNORECASE)


def joined_entries(entries: Iterable[str]) -> str:
    """With commas between, and quotes around any that holds one."""
    return ",".join(f'"{entry}"' if "," in entry else entry for entry in entries)


def split_entries(line: str, more_separators: str = "", escapes: bool = False) -> list[str]:
    """A line's entries, which may hold spaces. Commas, semicolons and tabs part them, but not inside quotes.

    With `escapes`, a backslash makes the next character part of the entry.
    """
    separators = _SEPARATORS + re.escape(more_separators)
    unquoted = f"[^{separators}]+"
    if escapes:
        unquoted = rf"(?:\\.|[^{separators}])+"
    entries = []
    for quoted, bare in re.findall(rf' *"((?:[^"]|"")*)" *(?=[{separators}]|$)|({unquoted})', line):
        entry = quoted.replace('""', '"') or bare.strip(' "')
        if escapes:
            entry = re.sub(r"\\(.)", r"\1", entry)
        entries.append(" ".join(entry.split()))
    return list(dict.fromkeys(filter(None, entries)))


def has_separators(text: str) -> bool:
    """Whether typed text is several entries."""
    return _SEPARATOR.search(text) is not None


def listed_lines(source: WordSource) -> list[str]:
    """A file's lines, or the items of a list from Python."""
    if not isinstance(source, str | os.PathLike):
        return _items(source)
    if Path(source).suffix.lower() == ".xlsx":
        rows = table_rows(Path(source), lambda _: True)
        lines = [
            "\t".join('"{}"'.format(cell.replace('"', '""')) for cell in row.cells) for row in rows if any(row.cells)
        ]
    else:
        lines = [line for _, line in typed_lines(Path(source))]
    if not lines:
        raise InputError(f"{os.fspath(source)} holds no words. Write one on each line.", path=source)
    return lines


def listed_entries(source: WordSource, is_word: Callable[[str], bool] = lambda _: False) -> list[str]:
    """The entries of a file, of a str with commas between them, or of a list. In the order given, each once.

    `is_word` says whether the model or text has a word. It decides whether a str is that word or names a file.
    """
    return list(weighted_entries(source, is_word))


def weighted_entries(source: WordSource, is_word: Callable[[str], bool]) -> dict[str, float]:
    """The same entries with their weights: those of a dict, or of a table of words and numbers; or else 1."""
    if isinstance(source, Mapping):
        return {word: checks.number(word, weight, -1e9, 1e9) for word, weight in zip(_items(source), source.values())}
    if not isinstance(source, str | os.PathLike):
        return dict.fromkeys(_items(source), 1.0)
    if isinstance(source, str) and not _names_a_file(source, is_word):
        return dict.fromkeys(split_entries(source), 1.0)
    entries = (entry for line in listed_lines(source) for entry in split_entries(line))
    return _table_of_weights(Path(source)) or dict.fromkeys(entries, 1.0)


def _table_of_weights(path: Path) -> dict[str, float]:
    """Empty unless the file is a column of words and one of numbers, under a header or none."""

    def is_weighted(row: Row) -> bool:
        return len(row.cells) > 1 and bool(row.cells[0]) and not is_number(row.cells[0]) and is_number(row.cells[1])

    def is_header(row: Row) -> bool:
        return len(row.cells) > 1 and bool(_WEIGHT_HEADING.fullmatch(row.cells[1]))

    rows = table_rows(path, lambda row: is_weighted(row) or is_header(row))
    header = next((at for at, row in enumerate(rows[:5]) if is_header(row)), -1)
    body = rows[header + 1 :]
    if not any(map(is_weighted, body)) or (header < 0 and (len(body) < 2 or not all(map(is_weighted, body)))):
        return {}
    places = [Place(str(path), row.number) for row in body]
    for row, place in zip(body, places):
        if not is_weighted(row):
            raise place.error("this row is not a word and its weight, as the others are. Mend it.")
    weights = column_numbers([row.cells[1] for row in body], places)
    return {" ".join(row.cells[0].split()): weight or 0.0 for row, weight in zip(body, weights)}


def read_word_list(source: WordSource, settings: Settings) -> tuple[str, ...]:
    """A list for a model's settings: distinct normalised words, in order.

    In a file white space parts words too. Between ids, which may hold commas, nothing else does.
    """
    if not isinstance(source, str | os.PathLike):
        words = _items(source)
    elif settings.tokens == "whitespace":
        words = " ".join(listed_lines(source)).split()
    else:
        # One word without a comma is taken as a file's name, since a mistyped name must not become the list.
        is_typed = isinstance(source, str) and has_separators(source)
        if not is_typed:
            source = Path(source)
        words = " ".join(listed_entries(source)).replace(",", " ").split()
    spellings = stemmed(replaced([normalise(word, settings) for word in words], settings), settings)
    return tuple(sorted(set(spellings) - {""}))


def _names_a_file(text: str, is_word: Callable[[str], bool]) -> bool:
    if not os.path.exists(text) or os.path.isdir(text):  # noqa: PTH110, PTH112 (these take any text without an error)
        return bool(_LIKE_A_PATH.search(text)) and not has_separators(text) and not is_word(text)
    if not _LIKE_A_PATH.search(text) and is_word(text):
        raise InputError(
            f"{text!r} is ambiguous: it is a word, and also a file here. "
            f'Write "{text}," with its comma for the word, or "./{text}" for the file.',
            path=text,
        )
    return True


def _items(source: object) -> list[str]:
    items: list[Any] = [source]
    if isinstance(source, Iterable):
        items = list(source)
    for item in items:
        is_id = isinstance(item, Integral) and not isinstance(item, bool) and isinstance(source, Iterable)
        if not isinstance(item, str) and not is_id:
            raise SettingsError(f"A list of words holds only str, or ids as whole numbers, not {item!r}.")
    return list(map(str, items))
