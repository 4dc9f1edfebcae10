"""What every analysis returns: rows that can be saved as a table and drawn."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from popvec.base.atomic import atomic_file
from popvec.base.errors import SettingsError
from popvec.base.paths import PathLike
from popvec.store.embeddings import as_text_cell
from popvec.store.export import check_target

Row = TypeVar("Row")
SEPARATORS = {".csv": ",", ".tsv": "\t"}
SIGNIFICANCE = 0.05


class Findings(list[Row]):
    """A list of named tuples. `summary` holds what was found about them as a whole."""

    def __init__(self, rows: Iterable[Row], kind: type[Row], figure: str, **summary: Any) -> None:
        super().__init__(rows)
        self.summary = summary
        self._columns: tuple[str, ...] = kind._fields  # type: ignore[attr-defined]
        self._figure = figure

    def records(self) -> list[dict[str, Any]]:
        """The rows as plain dicts, for JSON or a data frame."""
        return plain(list(self))

    def save(self, path: PathLike) -> None:
        """Write the rows as CSV, or as TSV if the name ends so."""
        separator = table_separator(Path(path))
        write_text(Path(path), delimited(self.records(), self._columns, separator))

    def plot(self, path: PathLike | None = None) -> Any:
        """Draw the rows, and give the Matplotlib figure. With `path`, save it as PNG, SVG or PDF."""
        from popvec.analysis.figures import draw

        return draw(self._figure, self, None if path is None else Path(path))


def plain(value: Any) -> Any:
    """Named tuples as dicts, at any depth."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {name: plain(item) for name, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def table_separator(path: Path) -> str:
    if path.suffix.lower() in (".xlsx", ".xls", ".json", ".jsonl", ".parquet", ".png", ".svg", ".pdf"):
        raise SettingsError(f"{path} would hold a table as CSV. End its name with .csv or .tsv.")
    return SEPARATORS.get(path.suffix.lower(), ",")


def delimited(records: Iterable[Mapping[str, Any]], columns: Iterable[str], separator: str = ",") -> str:
    text, names = io.StringIO(), list(columns)
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(names)
    writer.writerows([_cell(record[name], as_text_cell) for name in names] for record in records)
    return text.getvalue()


def _cell(value: Any, guarded: Callable[[str], str] = str) -> Any:
    if isinstance(value, list):
        value = (" | " if value and isinstance(value[0], Mapping) else ", ").join(str(_cell(item)) for item in value)
    elif isinstance(value, Mapping):
        value = "; ".join(f"{name}: {_cell(item)}" for name, item in value.items() if item is not None)
    return guarded(value) if isinstance(value, str) else value


def write_text(path: Path, text: str) -> None:
    check_target(path)
    with atomic_file(path) as file:
        file.write(text.encode(errors="replace"))
