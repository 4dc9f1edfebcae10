"""Fields that describe documents: a table of them for a folder's files, and the test of --where."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from popvec.base.errors import InputError
from popvec.base.progress import Progress, some_of
from popvec.base.settings import Settings
from popvec.text.delimited import delimited_tables
from popvec.text.formats import format_of
from popvec.text.jsonl import read_jsonl
from popvec.text.parquet import parquet_rows
from popvec.text.parts import Fields, Part, Reading
from popvec.text.records import cell_text, find_field, value_key
from popvec.text.xlsx import xlsx_tables

_MOST_VALUES_NOTED = 1000


class FileTable:
    """A row for each file. The column that names them is the one in which they are found."""

    def __init__(self, path: str, encoding: str) -> None:
        self.path, self.rows = path, list(table_rows(Path(path), encoding))
        if not self.rows:
            raise InputError(f"{path} has no rows. It needs a header, a column of file names, and one of fields.")
        self._columns: dict[str, dict[str, list[Fields]]] = {}
        for row in self.rows:
            for column, value in row.items():
                name = value_key(value).replace("\\", "/").removeprefix("./")
                self._columns.setdefault(column, {}).setdefault(name, []).append(row)

    def row_for(self, name: str) -> Fields | None:
        """By the file's path or any end of it, with or without its extensions."""
        parts, ends = PurePosixPath(value_key(name)).parts, []
        for start in range(len(parts)):
            end = PurePosixPath(*parts[start:])
            ends += [str(end), str(end.with_suffix("")), str(end.with_suffix("").with_suffix(""))] if end.name else []
        matches = [
            (column, rows) for end in ends for column, names in self._columns.items() if (rows := names.get(end))
        ]
        if not matches:
            return None
        column, rows = min(matches, key=lambda match: len(match[1]))
        if any(row != rows[0] for row in rows):
            raise InputError(f"{self.path} has {len(rows)} different rows for {name}. Keep one.")
        self._columns = {column: self._columns[column]}
        return rows[0]


def table_rows(path: Path, encoding: str) -> Iterator[Fields]:
    """The rows of a small table in any format, by its header's names."""
    reading = Reading(Settings(encoding=encoding, field=()), Progress())
    part = Part(path, format_of(path.name, reading.settings) or "csv", path.stat().st_size if path.is_file() else 0)
    if part.format == "parquet":
        yield from parquet_rows(part, reading)
    elif part.format == "jsonl":
        yield from (record.fields for record in read_jsonl(part, reading))
    else:
        read = xlsx_tables if part.format == "xlsx" else delimited_tables
        for table in read(part, reading, lambda cells: sum(bool(cell.strip()) for cell in cells) > 1):
            yield from table.records() if table.header else ()


class Conditions:
    """A record must have one of the values given for each field, whatever its letter case."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.values: dict[str, set[str]] = {}
        for name, _, value in (condition.partition("=") for condition in reading.settings.where):
            self.values.setdefault(value_key(name), set()).add(value_key(value))

    def hold_for(self, fields: Fields) -> bool:
        for name, values in self.values.items():
            try:
                value = fields[name if name in fields else find_field(name, fields)]
            except LookupError:
                return self._note(f"no field {name!r} among {some_of(list(map(str, fields)), 30) or 'none'}")
            if values.isdisjoint(map(value_key, value if isinstance(value, list) else [value])):
                return self._note(f"{name}={cell_text(value)[:40]}")
        return True

    def _note(self, seen: str) -> bool:
        if seen in self.reading.seen_values or len(self.reading.seen_values) < _MOST_VALUES_NOTED:
            self.reading.seen_values[seen] += 1
        return False
