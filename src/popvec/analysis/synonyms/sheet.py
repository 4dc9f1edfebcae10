"""Keeping a reviewer's decisions from being written over."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import xxhash

from popvec.base.errors import InputError
from popvec.base.inputs import check_output, untracked
from popvec.results.tables import Table
from popvec.text.fields.values import cell_text
from popvec.text.formats.small_tables import table_records

SHEET_EXTENSIONS = (".csv", ".tsv", ".xlsx")
_DECIDED = ("word", "synonym", "kind")


def as_review_sheet(table: Table, path: Path) -> Table:
    """The table with a checksum in each row, by which a later run can tell whether anyone has edited it.

    An edited sheet that is at `path` already is an error.
    """
    check_output(path)
    columns, places = [*table.columns, "checksum"], list(map(table.columns.index, _DECIDED))
    if path.is_file() and path.stat().st_size and _is_edited(path, columns):
        raise InputError(
            f"{path} is not as popvec wrote it. It may hold a reviewer's decisions, which would be lost. Write "
            "elsewhere, or delete it first.",
            path=path,
        )
    checksum = _checksum([row[place] for place in places] for row in table.rows)
    return Table(columns, [[*row, checksum] for row in table.rows])


def _is_edited(path: Path, columns: list[str]) -> bool:
    try:
        with untracked():
            rows = [fields for _, fields in table_records(path)]
    except InputError:
        return True
    if any(list(row) != columns for row in rows):
        return True
    checksum = _checksum([cell_text(row[name]) for name in _DECIDED] for row in rows)
    return any(row["checksum"] != checksum for row in rows)


def _checksum(rows: Iterable[Sequence[str]]) -> str:
    """It begins with a letter, so that no spreadsheet takes it for a number."""
    cells = (cell.lstrip("'").strip() for row in rows for cell in row)  # CSV has an apostrophe before a formula's sign
    return "x" + xxhash.xxh32_hexdigest("\0".join(cells).encode(errors="replace"))
