"""Fields that a file gets from outside itself: from a table of metadata, and from its name."""

import functools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from popvec.options import checks
from popvec.options.errors import InputError
from popvec.options.wording import some_of
from popvec.text.fields.values import value_key
from popvec.text.formats.small_tables import table_records
from popvec.text.sources.parts import Fields

_NAMES_FILES = re.compile(r"file(?![a-rt-z])|file(name|id|path)|path|datei|fichier|archivo")
_NAMES_DOCUMENTS = re.compile(r"doc|name|text|(^|[^a-z])id$")
_NUMBERS_ROWS = re.compile(r"(unnamed: \d+|index|row|x|\.\.\.1|)$")  # as pandas and R head that column
_SAMPLED_FILES = 2000
_PLACEHOLDER = re.compile(r"\{([^{}/]*)\}")
_EXTENSIONS = re.compile(r"(?i)\.[a-z][a-z0-9]{0,7}(\.(gz|bz2|xz|zstd?))?$")
# What a field of such a name holds, where a file's name could be cut in several ways, as 1837-Van-Buren-1 could.
_SHAPES = {"year": r"\d{3,4}", "date": r"\d{4}(?:[-_.]?\d\d){0,2}"} | dict.fromkeys(
    ("n", "no", "number", "month", "day", "part", "chapter"), r"\d+"
)


class FileTable:
    """A row for each file. `names` are the files that are known so far, by which the column of names is found."""

    def __init__(self, path: str, encoding: str, names: Sequence[str]) -> None:
        self.path = path
        self.rows = [fields for _, fields in table_records(Path(path), encoding)]
        if not self.rows:
            raise InputError(
                f"{path} has no rows. It needs a header, a column of file names, and one of fields.", path=path
            )
        self._columns: dict[str, dict[str, list[Fields]]] = {}
        for row in self.rows:
            for column, value in row.items():
                name = value_key(value).replace("\\", "/").removeprefix("./")
                self._columns.setdefault(column, {}).setdefault(name, []).append(row)
        self._by_fields: dict[tuple[str, ...], dict[tuple[str, ...], list[Fields]]] = {}
        stems = {_spellings(name)[-1] for name in names if _spellings(name)}
        self._files_by_number = Counter(int(stem) for stem in stems if stem.isdecimal())
        self._joined_on = self._best_columns(names[:_SAMPLED_FILES])

    def row_for(self, name: str, own_fields: Fields) -> Fields | None:
        """A file's row, or None. The table may give its path or any end of it, with or without extensions.

        A table that names no files is joined on the fields that it shares with the file's `own_fields`.
        """
        self._joined_on = self._joined_on or self._best_columns([name])  # an archive's files are not known before
        by_column = {column: rows for column in self._joined_on if (rows := self._rows_in(column, name))}
        if not self._joined_on or any(len(rows) > 1 for rows in by_column.values()):
            by_column = self._rows_with(own_fields) or by_column
        for rows in by_column.values():
            if any(row != rows[0] for row in rows):
                raise InputError(f"{self.path} has {len(rows)} different rows for {name}. Keep one.", path=self.path)
        found = [rows[0] for rows in by_column.values()]
        if any(row != found[0] for row in found):
            raise InputError(
                f"{self.path} is ambiguous: the columns {some_of(list(map(repr, by_column)))} each have {name}, in "
                'different rows. Head the one that names the files "file".',
                path=self.path,
            )
        return found[0] if found else None

    def _rows_with(self, own_fields: Fields) -> dict[str, list[Fields]]:
        """The rows that agree with a file in all the fields that both have, under the names of those."""
        own = {value_key(name): value for name, value in own_fields.items() if name != "file"}
        shared = tuple(column for column in self._columns if value_key(column) in own)
        if shared not in self._by_fields:
            self._by_fields[shared] = {}
            for row in self.rows if shared else ():
                self._by_fields[shared].setdefault(_key(row.get(column) for column in shared), []).append(row)
        rows = self._by_fields[shared].get(_key(own[value_key(column)] for column in shared))
        return {", ".join(shared): rows} if rows else {}

    def _best_columns(self, names: Sequence[str]) -> list[str]:
        """Those that fit these files best. Numbers fit many a column, so its heading counts too."""
        fits = {}
        for column, cells in self._columns.items():
            matches = [rows for name in names if (rows := self._rows_in(column, name))]
            heading = value_key(column)
            if matches:
                with_extension = sum(not cells.keys().isdisjoint(_path_ends(name)) for name in names if "." in name)
                fits[column] = (
                    with_extension,
                    bool(_NAMES_FILES.search(heading)),
                    sum(len(rows) == 1 for rows in matches),
                    not _NUMBERS_ROWS.match(heading),
                    bool(_NAMES_DOCUMENTS.search(heading)),
                )
        return [column for column, fit in fits.items() if fit == max(fits.values())]

    def _rows_in(self, column: str, name: str) -> list[Fields]:
        cells, spellings = self._columns[column], list(_spellings(name))
        stem = spellings[-1] if spellings else ""
        if stem.isdecimal() and self._files_by_number[int(stem)] <= 1:  # a spreadsheet turns 001 into 1, and pandas 1.0
            spellings += [str(int(stem)), f"{int(stem)}.0"]
        return min((cells[spelling] for spelling in spellings if spelling in cells), key=len, default=[])


def _key(values: Iterable[object]) -> tuple[str, ...]:
    """A spreadsheet turns 07 into 7, and pandas into 7.0."""
    return tuple(re.sub(r"^0*(\d+)(?:\.0+)?$", r"\1", value_key(value)) for value in values)


@functools.lru_cache(_SAMPLED_FILES)
def _path_ends(name: str) -> list[str]:
    parts = PurePosixPath(value_key(name)).parts
    return [str(end) for start in range(len(parts)) if (end := PurePosixPath(*parts[start:])).name]


@functools.lru_cache(_SAMPLED_FILES)
def _spellings(name: str) -> tuple[str, ...]:
    """From the whole path down to the name without its extensions."""
    spellings = []
    for end in _path_ends(name):
        without_extension = PurePosixPath(end).with_suffix("")
        spellings += [end, str(without_extension), str(without_extension.with_suffix(""))]
    return tuple(spellings)


def folder_of(name: str) -> str:
    """The name of the folder that a file is in."""
    folders = [folder for folder in name.replace("\\", "/").split("/")[:-1] if folder not in ("", ".")]
    return folders[-1] if folders else "."


def fields_in_name(name: str, pattern: str) -> dict[str, str] | None:
    """The pattern is laid on the end of the path, with or without its extension. None if it does not fit."""
    names, path = _PLACEHOLDER.findall(pattern), name.replace("\\", "/")
    for spelling in (_EXTENSIONS.sub("", path), path):
        for is_shaped in (True, False):
            shortest, longest = (_compiled(pattern, is_shaped, greed).search(spelling) for greed in ("?", ""))
            if shortest and longest and shortest.groups() != longest.groups():
                raise InputError(
                    f"{name} is ambiguous: {pattern} could take it as {', '.join(shortest.groups())}, or as "
                    f"{', '.join(longest.groups())}. Rename it, or give a table of fields.",
                    path=name,
                )
            if shortest:
                return {field.strip(): value.strip() for field, value in zip(names, shortest.groups()) if field.strip()}
    return None


@functools.lru_cache(8)
def _compiled(pattern: str, is_shaped: bool, greed: str) -> re.Pattern[str]:
    pieces = _PLACEHOLDER.split(pattern.replace("\\", "/").removeprefix("./"))
    literals, names = pieces[::2], [name.strip().lower() for name in pieces[1::2]]
    named = list(filter(None, names))
    if not named or len(set(named)) < len(named) or len(names) > 12 or re.search("[{}]", "".join(literals)):
        raise checks.refusal("name_fields", "takes up to 12 different names in braces, like {year}-{speaker}.")
    if "file" in names:
        raise checks.refusal("name_fields", "cannot set the field file, which is the whole name. Choose another name.")
    shapes, anything = _SHAPES if is_shaped else {}, f"[^/]+{greed}"
    groups = [f"({shapes.get(name, anything)})" for name in names]
    body = "".join(re.escape(literal) + group for literal, group in zip(literals, [*groups, ""]))
    return re.compile(f"(?:^|/){body}$", re.IGNORECASE)


def is_of_documents(path: str, encoding: str) -> bool:
    """Whether a table of fields has a row for each document, as those have that `themes` and `scale` write.

    Beside the theme or the score, it has the document's id and its place in the input.
    """
    for _, fields in table_records(Path(path), encoding):
        cells = {value_key(name): value_key(value) for name, value in fields.items()}
        return "id" in cells and cells.get("document", "").isdecimal() and ("theme" in cells or "score" in cells)
    return False
