"""Tables that are written to be edited, and that must not be replaced once they have been."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import xxhash

from popvec.options.errors import InputError
from popvec.results.tables import Table
from popvec.runtime.inputs import check_output, untracked
from popvec.text.fields.values import cell_text
from popvec.text.formats.small_tables import struck_cells, table_records, table_rows


def as_review_sheet(table: Table, path: Path, decided: Sequence[str]) -> Table:
    """The table with a checksum of the `decided` columns in each row, by which a later run can tell any edit.

    An edited sheet that is at `path` already is an error.
    """
    check_output(path)
    columns, places = [*table.columns, "checksum"], list(map(table.columns.index, decided))
    if path.is_file() and path.stat().st_size and _is_edited(path, columns, decided):
        raise InputError(
            f"{path} is not as popvec wrote it. It may hold a reviewer's decisions, which would be lost. Write "
            "elsewhere, or delete it first.",
            path=path,
        )
    checksum = _checksum([cell_text(row[place]) for place in places] for row in table.rows)
    return Table(columns, [[*row, checksum] for row in table.rows])


def _is_edited(path: Path, columns: list[str], decided: Sequence[str]) -> bool:
    try:
        with untracked():
            rows = [fields for _, fields in table_records(path)]
            if not rows:
                return [row.cells for row in table_rows(path, lambda row: row.filled > 1)] != [columns]
    except InputError:
        return True
    if any(list(row) != columns for row in rows) or struck_cells(path):
        return True
    checksum = _checksum([cell_text(row[name]) for name in decided] for row in rows)
    return any(row["checksum"] != checksum for row in rows)


def _checksum(rows: Iterable[Sequence[str]]) -> str:
    """It begins with a letter, so that no spreadsheet takes it for a number."""
    cells = (cell.lstrip("'").strip() for row in rows for cell in row)  # CSV has an apostrophe before a formula's sign
    return "x" + xxhash.xxh32_hexdigest("\0".join(cells).encode(errors="replace"))
