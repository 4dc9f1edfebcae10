"""A table of fields for a folder's files."""

from pathlib import Path, PurePosixPath

from popvec.base.errors import InputError
from popvec.text.fields.values import value_key
from popvec.text.formats.small_tables import table_records
from popvec.text.sources.parts import Fields


class FileTable:
    """A row for each file. The column that names them is the one in which they are found."""

    def __init__(self, path: str, encoding: str) -> None:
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

    def row_for(self, name: str) -> Fields | None:
        """A file's row, or None. The table may give its path or any end of it, with or without extensions."""
        parts = PurePosixPath(value_key(name)).parts
        ends = []
        for start in range(len(parts)):
            end = PurePosixPath(*parts[start:])
            if end.name:
                without_extension = end.with_suffix("")
                ends += [str(end), str(without_extension), str(without_extension.with_suffix(""))]
        matches = [(column, names[end]) for end in ends for column, names in self._columns.items() if end in names]
        if not matches:
            return None
        column, rows = min(matches, key=lambda match: len(match[1]))
        if any(row != rows[0] for row in rows):
            raise InputError(f"{self.path} has {len(rows)} different rows for {name}. Keep one.", path=self.path)
        self._columns = {column: self._columns[column]}  # later files are sought in this column alone
        return rows[0]
