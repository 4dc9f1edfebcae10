"""What every analysis returns: rows that can be saved as a table and drawn."""

import functools
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from popvec.base.errors import SettingsError
from popvec.base.inputs import FileId, tracking_inputs
from popvec.base.notices import gathering_notes
from popvec.base.paths import PathLike
from popvec.model.model import Model
from popvec.results.methods import Methods
from popvec.results.plots import Plot, draw
from popvec.results.tables import Table, flat_table, write_table

Row = TypeVar("Row")
P = ParamSpec("P")
Found = TypeVar("Found", bound="Findings[Any]")


class Findings(list[Row]):
    """A list of named tuples. `summary` holds what was found about them as a whole.

    `summary["methods"]` has what a paper's methods section needs, and `methods()` gives that as a paragraph.
    `notes` has every warning that was given while they were found.
    """

    def __init__(
        self,
        rows: Iterable[Row],
        kind: type[Row],
        plot: Plot | None,
        methods: Methods | None = None,
        unshown: Iterable[Row] = (),
        **summary: Any,
    ) -> None:
        super().__init__(rows)
        self.summary = summary
        self.notes: list[str] = summary.setdefault("notes", [])
        if methods:
            self.summary["methods"] = methods.record()
        self.read_from: frozenset[FileId] = frozenset()  # the files that it came from, which it may not replace
        self._columns = kind._fields  # type: ignore[attr-defined]
        self._unshown = list(unshown)
        self._plot = plot
        self._methods = methods

    def __repr__(self) -> str:
        return "\n".join(filter(None, [self.summary.get("headline"), super().__repr__()]))

    @property
    def every_row(self) -> list[Row]:
        """These rows and, where they are the top of a ranking, the rest of it."""
        return [*self, *self._unshown]

    def records(self) -> list[dict[str, Any]]:
        """The rows as plain dicts, for JSON or a data frame. A document's `fields` become keys of their own."""
        return self._records(list(self))

    def _records(self, rows: list[Row]) -> list[dict[str, Any]]:
        records = plain(rows)
        if "fields" not in self._columns:
            return records
        fields = [record.pop("fields") for record in records]
        names = list(dict.fromkeys(name for of_record in fields for name in of_record))
        keys = [f"field_{name}" if name in self._columns else name for name in names]
        return [record | dict(zip(keys, map(of_record.get, names))) for record, of_record in zip(records, fields)]

    def methods(self) -> str:
        """How these findings were made, as a paragraph for a paper, with references."""
        if self._methods is None:
            return ""
        return self._methods.paragraph()

    def save(self, path: PathLike) -> None:
        """Write `every_row` as .csv, .tsv, .xlsx, .md or .tex. Any other extension gets CSV, with a note."""
        records = self._records(self.every_row)
        columns = records[0] if records and "fields" in self._columns else self._columns
        table = flat_table(records, columns)
        if "unit" in self.summary and "fields" not in self._columns:  # CSV has no other place to say so
            table = Table([*table.columns, "unit"], [[*row, self.summary["unit"]] for row in table.rows])
        self._save_table(Path(path), table)

    def plot(self, path: PathLike | None = None) -> Any:
        """Draw the rows, and give the Matplotlib figure. With `path`, save it as PNG, SVG or PDF."""
        if self._plot is None:
            raise SettingsError("These findings have no plot.", option="plot")
        with tracking_inputs(self.read_from):
            return draw(self._plot, self, path)

    def _save_table(self, path: Path, table: Table) -> None:
        with tracking_inputs(self.read_from):
            write_table(path, table, " ".join([self.methods(), *self.notes]).strip())


def analysis(function: Callable[P, Found]) -> Callable[P, Found]:
    """Mark a public function that gives Findings, so that they know the files that it read and its notes."""

    @functools.wraps(function)
    def call(*args: P.args, **keywords: P.kwargs) -> Found:
        with tracking_inputs() as inputs, gathering_notes() as notes:
            found = function(*args, **keywords)
        found.notes += notes
        of_models = [model.read_from for model in _models_among([args, keywords])]
        found.read_from = found.read_from.union(inputs, *of_models)
        return found

    return call


def _models_among(arguments: object) -> list[Model]:
    """Models that were passed alone, or in a short list or dict."""
    if isinstance(arguments, Model):
        return [arguments]
    if isinstance(arguments, Mapping):
        arguments = list(arguments.values())
    if isinstance(arguments, list | tuple):
        return [model for argument in arguments[:250] for model in _models_among(argument)]
    return []


def plain(value: Any) -> Any:
    """Named tuples as dicts, at any depth."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def finite(value: float) -> float | None:
    """A number for a row: None in place of NaN, which JSON does not have."""
    if abs(value) < float("inf"):
        return float(value)
    return None
