"""Dictionaries: named categories of words, phrases and patterns."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from popvec.options import checks
from popvec.options.errors import InputError
from popvec.options.notices import warn
from popvec.options.paths import PathLike
from popvec.options.wording import counted, some_of
from popvec.runtime.inputs import note_folder
from popvec.text.fields.numbers import is_number
from popvec.text.fields.values import value_key
from popvec.text.formats.small_tables import struck_cells, table_rows, typed_lines
from popvec.text.formats.table import Row
from popvec.text.sources.parts import Place
from popvec.text.word_lists import joined_entries, listed_entries, split_entries

Categories = dict[str, list[str]]
DictionarySource = PathLike | Mapping[str, str | Iterable[str]] | Iterable[tuple[Any, ...]]

_HEADS_CATEGORIES = re.compile(
    r"(?i)categor(y|ies)|concepts?|topics?|themes?|keys?|labels?|kategorie|cat[ée]gor[ií][ae]"
)
_HEADS_ENTRIES = re.compile(r"(?i)(key)?words?|(dic)?terms?|entry|entries|patterns?|tokens?|phrases?|wort|mot|palabra")
_HEADS_FLAGS = re.compile(r"(?i)association|flag|keep|include")
_MARKS = {"x", "1", "1.0", "true", "yes"}
_NO_MARKS = {"", "0", "0.0", "false", "no"}
_TOP_ROWS = 6  # among which the header stands, below any title
_LIWC_CATEGORY = re.compile(r"\s*(\d+)\s+([^\t(]+).*")
_LIWC_ENTRY = re.compile(r"\s*([^\t]+?)(?:\s*\t\s*(.*)|((?: +\d+)+)\s*)")
_LIWC_CONDITION = re.compile(r"(?:<[^<>]*>|\([^()]*\))\d+(?:/(\d+))?")  # the number after the stroke holds otherwise


class Category(NamedTuple):
    """Entries that are counted together, under one name."""

    name: str
    entries: Sequence[str]


def read_dictionary(source: DictionarySource) -> Categories:
    """From a file; from text such as "climate=climate,warming;peace=peace"; from a dict; or from rows of both."""
    if isinstance(source, Mapping):
        pairs = [(str(name), entry) for name, entries in source.items() for entry in _entries(name, entries)]
    elif not isinstance(source, str | os.PathLike):
        pairs = _pairs_of_rows(source)
    elif isinstance(source, str) and "=" in source and not os.path.lexists(source):
        return typed_dictionary(source)
    else:
        path = Path(source)
        note_folder(path)
        pairs = list(_liwc_pairs(path) if path.suffix.lower() == ".dic" else _table_pairs(path))
        if not pairs:
            raise InputError(f"{path} holds no entries. Write a header, category,word, and a row for each.", path=path)
    return _categories(pairs)


def typed_dictionary(text: str) -> Categories:
    """Semicolons part the categories, and commas their entries."""
    pairs = []
    for name, _, entries in (piece.partition("=") for piece in text.split(";") if piece.strip()):
        if re.search(r",\s*\w[^,]*=", entries):
            raise checks.refusal("dictionary", "needs a semicolon between two categories, as in a=x,y;b=z.")
        pairs += [(name, entry) for entry in _entries(name, entries)]
    return _categories(pairs)


def as_typed(categories: Categories) -> str:
    """What `typed_dictionary` reads."""
    return ";".join(f"{name}={joined_entries(entries)}" for name, entries in categories.items())


def category_named(categories: Categories | None, typed: str) -> Category | None:
    """In any letter case."""
    key = value_key(typed)
    return next((Category(name, own) for name, own in (categories or {}).items() if value_key(name) == key), None)


def _entries(category: str, entries: str | Iterable[str]) -> list[str]:
    listed = split_entries(entries) if isinstance(entries, str) else listed_entries(entries)
    if not listed or not str(category).strip():
        raise checks.refusal("dictionary", f"needs a name and words for {category!r}, as in climate=climate,warming.")
    return listed


def _pairs_of_rows(rows: Any) -> list[tuple[str, str]]:
    listed = list(rows) if isinstance(rows, Iterable) else [rows]
    if not all(isinstance(row, tuple | list) and len(row) > 1 for row in listed):
        raise checks.refusal("dictionary", "takes a file, or a dict of lists of words by their categories.")
    return [(str(row[0]), str(row[1])) for row in listed]


def _categories(pairs: Iterable[tuple[str, str]]) -> Categories:
    """Names that differ only in letter case are one."""
    spellings, entries = dict[str, str](), dict[str, dict[str, None]]()
    for category, entry in pairs:
        name = spellings.setdefault(value_key(category), " ".join(category.split()))
        entries.setdefault(name, {})[" ".join(entry.split())] = None
    if not entries:
        raise checks.refusal("dictionary", "is empty. Give it a category with some words.")
    return {name: list(own) for name, own in entries.items()}


# Tables


def _table_pairs(path: Path) -> Iterable[tuple[str, str]]:
    rows = _without_struck_cells(path, table_rows(path, lambda row: row.filled > 1))
    if _is_one_column_of_text(path):
        rows = [Row(number, [line.strip(' "')]) for number, line in typed_lines(path)]
    rows = [Row(row.number, [cell.strip() for cell in row.cells]) for row in rows if row.filled]
    for at, header in enumerate(rows[:_TOP_ROWS]):
        categories, entries = (
            [column for column, cell in enumerate(header.cells) if heading.fullmatch(cell)]
            for heading in (_HEADS_CATEGORIES, _HEADS_ENTRIES)
        )
        if categories and entries:
            flags = [column for column, cell in enumerate(header.cells) if _HEADS_FLAGS.fullmatch(cell)]
            return _of_rows(_flagged(rows[at + 1 :], flags), categories[0], entries[0], path)
    # A title has one cell, where the header has several.
    header, *body = rows[next((at for at, row in enumerate(rows[:_TOP_ROWS]) if row.filled > 1), 0) :] or [Row(0, [])]
    others = [[row.cell(column).lower() for row in body] for column in range(1, len(header.cells))]
    are_marks = [all(cell in _MARKS | _NO_MARKS or is_number(cell) for cell in column) for column in others]
    if header.filled > 1 and body and all(are_marks) and any(map(any, others)):
        return _of_marks(header, body, path)
    if header.filled == 2 and _HEADS_ENTRIES.fullmatch(header.cell(0)):
        return _of_rows(body, 1, 0, path)
    # No column of a category's entries has the same one again and again.
    repeating = [
        column for column in (0, 1) if _mostly_repeats([value_key(row.cell(column)) for row in (header, *body)])
    ]
    if (
        len(repeating) == 1
        and (header.filled == 2 or are_marks[1:] == [True])
        and not _HEADS_ENTRIES.fullmatch(header.cell(0))
    ):
        warn(f"{path.name} has no header. Its column {repeating[0] + 1} is taken for the categories.")
        return _of_rows(_flagged([header, *body], [2] * (header.filled > 2)), repeating[0], 1 - repeating[0], path)
    if any(map(_HEADS_ENTRIES.fullmatch, header.cells)) and header.filled > 1:
        raise InputError(
            f'{path} has a column of words, but which has their categories? Head it "category".', path=path
        )
    return _of_columns(header, body, path)


def _mostly_repeats(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    return 0 < 3 * len(set(filled)) <= 2 * len(filled)


def _flagged(rows: list[Row], columns: list[int]) -> list[Row]:
    """The NRC's lexicons have a row for every word in every category, with 0 where it does not belong."""
    return [row for row in rows if not any(row.cell(column).lower() in _NO_MARKS - {""} for column in columns)]


def _of_marks(header: Row, body: list[Row], path: Path) -> Iterable[tuple[str, str]]:
    """A row for each word, and under each of its categories an X, a 1, or the year in which it was added."""
    for row in body:
        for name, cell in zip(header.cells[1:], row.cells[1:]):
            is_year = re.fullmatch(r"-?(?:19|20)\d\d", cell)  # it is negative if the word was taken out again
            if cell.lower() not in _MARKS | _NO_MARKS and not is_year:
                raise Place(str(path), row.number).error(
                    f"{cell} is a weight, and a dictionary has none. Give each word a category, under the heading "
                    "category. For weighted words, use scale."
                )
            if cell.lower() in _MARKS or (is_year and cell[0] != "-"):
                yield name, row.cell(0)


def _is_one_column_of_text(path: Path) -> bool:
    """Its phrases would else be taken for several columns of words."""
    if path.suffix.lower() in (".xlsx", ".xlsm", ".parquet", ".jsonl", ".json"):
        return False
    return not any(re.search(r"[\t;,|]", line) for _, line in typed_lines(path))


def _of_rows(rows: list[Row], category_column: int, entry_column: int, path: Path) -> Iterable[tuple[str, str]]:
    """A row without a category has that of the row above, as in merged cells."""
    category = ""
    for row in rows:
        category = row.cell(category_column) or category
        if row.cell(entry_column) and not category:
            raise Place(str(path), row.number).error(f"{row.cell(entry_column)!r} has no category. Give it one.")
        yield from ((category, entry) for entry in _in_cell(row.cell(entry_column)))


def _of_columns(header: Row, body: list[Row], path: Path) -> Iterable[tuple[str, str]]:
    if header.filled == 1 and body:
        warn(f"{path.name} has one column. Its first cell, {max(header.cells)!r}, is taken for the category's name.")
    for row in body:
        for column, cell in enumerate(row.cells):
            if cell and not header.cell(column):
                raise Place(str(path), row.number).error(
                    f"{cell!r} stands in a column without a heading. Head each column with its category's name, or "
                    "head two columns category and word."
                )
    for column, name in enumerate(header.cells):
        yield from ((name, entry) for row in body for entry in _in_cell(row.cell(column)))


def _in_cell(cell: str) -> list[str]:
    """A comma between digits is part of a number."""
    return [entry.strip() for entry in re.split(r";|,(?!\d)", cell) if entry.strip()]


def _without_struck_cells(path: Path, rows: list[Row]) -> list[Row]:
    """In a workbook, an entry may be struck through in place of being deleted. So may its row's category."""
    struck = struck_cells(path)
    if struck:
        warn(
            f"{counted(len({row for row, _ in struck}), 'row')} of {path.name} had cells struck through, and those "
            "were left out."
        )
    return [
        Row(row.number, ["" if (row.number, at) in struck else it for at, it in enumerate(row.cells)]) for row in rows
    ]


# LIWC


def _liwc_pairs(path: Path) -> Iterable[tuple[str, str]]:
    """The numbered categories stand between two lines of %. Each entry below has the numbers of its own."""
    lines = typed_lines(path)
    fences = [at for at, (_, line) in enumerate(lines) if line.strip() == "%"]
    if len(fences) < 2:
        raise InputError(f"{path} is no LIWC dictionary: its categories must stand between two lines of %.", path=path)
    names, by_number, conditional = dict[int, str](), dict[int, list[str]](), []
    for number, line in lines[fences[0] + 1 : fences[1]]:
        if not (category := _LIWC_CATEGORY.fullmatch(line)):
            raise Place(str(path), number).error("a category is a number and a name, with a tab between. Mend it.")
        names[int(category[1])] = category[2].strip()
    for number, line in lines[fences[1] + 1 :]:
        entry = _LIWC_ENTRY.fullmatch(line)
        codes = _LIWC_CONDITION.sub(lambda it: it[1] or "", entry[2] or entry[3] or "").split() if entry else []
        if not entry or not all(code.isdecimal() and int(code) in names for code in codes):
            raise Place(str(path), number).error(
                "an entry is a word, and then the numbers of categories that are listed at the top. Mend it."
            )
        needs_a_neighbour = bool(re.search(r"\([^()]*\w[^()]*\)", entry[1]))
        if needs_a_neighbour or _LIWC_CONDITION.search(line):
            conditional.append(entry[1])
        for code in () if needs_a_neighbour else codes:
            by_number.setdefault(int(code), []).append(entry[1])
    if conditional:
        warn(f"LIWC's rules about neighbouring words are not applied. {path.name} has some for {some_of(conditional)}.")
    return [(name, entry) for code, name in names.items() for entry in by_number.get(code, ())]
