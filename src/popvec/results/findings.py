"""What every study returns: rows that can be shown, filtered, saved as a table and drawn."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self, SupportsIndex, TypeVar, overload

from popvec.options.errors import SettingsError, require
from popvec.options.notices import as_html_table
from popvec.options.paths import PathLike
from popvec.options.wording import counted
from popvec.results.counted import Counted, Divided, Members
from popvec.results.plots import Plot, draw
from popvec.results.tables import PAGE_EXTENSIONS, Table, flat_table, write_table
from popvec.results.text_table import short_cell, table_lines
from popvec.runtime.inputs import Input, hiding_folders, tracking_inputs

Row = TypeVar("Row")
Cells = list[dict[str, Any]]  # a table's rows, by the headings of its columns

_ROWS_AT_A_GLANCE = 10
_PROMPT_WIDTH = 120


def _nothing(*_: object) -> None:
    return None


class Section(NamedTuple):
    """Something to read below a table: another table, or passages, or a sentence. It is not shown if it has none."""

    heading: str = ""
    table: Sequence[Mapping[str, Any]] = ()
    passages: Sequence[Any] = ()
    sentence: str = ""
    shown_in_a_terminal: int | None = None  # how many of the passages, if not all
    counted: Callable[[int, str], Counted | None] = _nothing  # behind a cell, by its row's place and its heading
    in_full: Sequence[Mapping[str, Any]] = ()  # the table with a cell for each number, where there is room for that
    all_passages: Counted | None = None  # of which `passages` are the first


class Presentation(NamedTuple):
    """How a study's rows are shown, in a terminal, a notebook or the explorer. Each function takes the findings."""

    row: Any  # the class of named tuple
    plot: Plot | None = None
    table: Sequence[str] | Callable[[Any], Cells] = ()  # the fields to show, if not all; or what makes the cells
    details: Callable[[Any], Iterable[Section]] | None = None
    lines: Callable[[Any, int], Iterable[str]] | None = None  # in place of the table, on a terminal of this width
    as_json: Callable[[Any], Any] | None = None  # if that is more than the rows
    headings: Mapping[str, str] = {}  # what its columns mean, where that is not what they mean elsewhere
    decided: Sequence[str] = ()  # the columns that a reviewer edits, if its table is a sheet for that
    counted: Callable[[Any, Any, str], Counted | None] = _nothing  # behind a cell, by its row and its heading
    bars: Callable[[Any], Mapping[str, Counted] | None] = _nothing  # behind each bar of the plot, by the bar's id
    is_shown_when_saved: bool = True  # or else the rows are too many to print as well


class Findings(list[Row]):
    """A list of named tuples. `summary` holds what was found about them as a whole.

    A slice of it, and what `filter` gives, are findings too. `summary["methods"]` has what a paper's methods section
    needs, and `methods()` gives that as a paragraph. `notes` has every warning that was given while they were found.
    """

    def __init__(
        self,
        rows: Iterable[Row],
        presentation: Presentation,
        unshown: Iterable[Row] = (),
        divided: Divided | None = None,
        **summary: Any,
    ) -> None:
        super().__init__(rows)
        self.summary = summary
        self.notes: list[str] = summary.setdefault("notes", [])
        self.presentation = presentation
        self.read_from: frozenset[Input] = frozenset()  # the files that it came from, which it may not replace
        self.heading, self.divided = "Findings", divided
        self._unshown = list(unshown)

    # Parts of it

    @overload
    def __getitem__(self, index: SupportsIndex) -> Row: ...

    @overload
    def __getitem__(self, index: slice) -> Self: ...

    def __getitem__(self, index: SupportsIndex | slice) -> Row | Self:
        if isinstance(index, slice):
            return self.with_rows(super().__getitem__(index))
        return super().__getitem__(index)

    def filter(self, test: Callable[[Row], object] | None = None, /, **values: object) -> Self:
        """The rows that pass a test, or that have these values, as in `found.filter(significant=True)`."""
        for name in values.keys() - self.presentation.row._fields:
            raise SettingsError(f"The rows have no {name!r}. They have: {', '.join(self.presentation.row._fields)}.")

        def passes(row: Row) -> bool:
            return all(getattr(row, name) == value for name, value in values.items()) and bool(not test or test(row))

        return self.with_rows(filter(passes, self), filter(passes, self._unshown))

    def with_rows(self, rows: Iterable[Row], unshown: Iterable[Row] = ()) -> Self:
        """The same findings with these of their rows, such as `found.every_row`, or the rows in another order."""
        part = copy.copy(self)
        part[:], part._unshown = rows, list(unshown)  # noqa: SLF001
        return part

    @property
    def every_row(self) -> list[Row]:
        """These rows and, where they are the top of a ranking, the rest of it."""
        return [*self, *self._unshown]

    # For other programs

    def records(self) -> list[dict[str, Any]]:
        """The rows as plain dicts, as for JSON. A document's `fields` become keys of their own."""
        records, columns = plain(self), self.presentation.row._fields
        if "fields" not in columns:
            return records
        fields = [record.pop("fields") for record in records]
        names = list(dict.fromkeys(name for of_record in fields for name in of_record))
        keys = [f"field_{name}" if name in columns else name for name in names]
        later = columns[columns.index("fields") + 1 :]
        return [
            {name: it for name, it in record.items() if name not in later}
            | dict(zip(keys, map(own.get, names)))
            | record
            for record, own in zip(records, fields)
        ]

    def to_pandas(self) -> Any:
        """The rows as a data frame, with `summary` as its `attrs`."""
        records = self.records()
        frame = require("pandas", "pandas").DataFrame(records, columns=self._columns(records))
        frame.attrs = plain(self.summary)
        return frame

    def save(self, path: PathLike) -> None:
        """Write `every_row` as .csv, .tsv, .xlsx, .md or .tex, or the findings as one page in .html.

        Any other extension gets CSV, with a note.
        """
        if Path(path).suffix.lower() not in PAGE_EXTENSIONS:
            self._save_table(Path(path), self.whole_table(), self.presentation.decided)
            return
        from popvec.results.page import write_page

        with tracking_inputs(self.read_from):
            write_page(Path(path), self)

    def whole_table(self) -> Table:
        """Internal: what `save` writes."""
        records = self.with_rows(self.every_row).records()
        table = flat_table(records, self._columns(records))
        if "unit" in self.summary and "document" not in table.columns:  # CSV has no other place to say so
            return Table([*table.columns, "unit"], [[*row, self.summary["unit"]] for row in table.rows])
        return table

    def _columns(self, records: Cells) -> list[str]:
        return list(records[0] if records else self.presentation.row._fields)

    def _save_table(self, path: Path, table: Table, decided: Sequence[str] = ()) -> None:
        """With columns that are `decided` by hand, it is a sheet that is never replaced once it has been edited."""
        hidden = hiding_folders(self.read_from)
        table = table._replace(rows=[[hidden(it) if isinstance(it, str) else it for it in row] for row in table.rows])
        with tracking_inputs(self.read_from):
            if decided and path.suffix.lower() not in (".md", ".tex"):
                from popvec.results.sheets import as_review_sheet

                table = as_review_sheet(table, path, decided)
            write_table(path, table, hidden(" ".join([self.methods(), *self.notes]).strip()))

    # For people

    def methods(self) -> str:
        """How these findings were made, as a paragraph for a paper, with references."""
        return self.summary.get("methods", {}).get("text", "")

    def plot(self, path: PathLike | None = None) -> Any:
        """Draw the rows, and give the Matplotlib figure. With `path`, save it as PNG, SVG or PDF."""
        if self.presentation.plot is None:
            raise SettingsError("These findings have no plot.", option="plot")
        if not self:
            raise SettingsError("There are no rows to plot.", option="plot")
        with tracking_inputs(self.read_from):
            return draw(self.presentation.plot, self, path)

    def members(self, row: int) -> Members:
        """Internal: those of the sense or theme with this number."""
        raise SettingsError(f"These findings have no sense or theme {row}.")

    def as_asked(self) -> "Findings[Any]":
        """Internal: the rows that answer the question, which a command saves."""
        return self

    def for_reading(self) -> "Findings[Any]":
        """Internal: what a reader is shown, where the rows are too many to read."""
        return self

    def sections(self) -> list[Section]:
        """Internal: what there is to read below the table."""
        every = self.presentation.details(self) if self.presentation.details else ()
        return [
            section for section in every if section.table or section.passages or section.sentence or section.in_full
        ]

    def opening(self) -> list[str]:
        """Internal: the answer, which stands above the table."""
        return self._said("headline")

    def closing(self) -> list[str]:
        """Internal: what was asked and on what evidence, which follows the table."""
        return self._said("question", "evidence")

    def _said(self, *names: str) -> list[str]:
        return [self.summary[name] for name in names if name in self.summary]

    def cells(self) -> Cells:
        """Internal: the short table, without any column that holds nothing."""
        table = self.presentation.table
        rows = table(self) if callable(table) else self.records()
        return filled_columns(rows, () if callable(table) else table)

    def _glance(self) -> tuple[str, Cells]:
        size = counted(len(self), "row")
        if len(self) > _ROWS_AT_A_GLANCE:
            size = f"The first {_ROWS_AT_A_GLANCE} of {size}"
        return " ".join([*self.opening(), f"{size}."]), self[:_ROWS_AT_A_GLANCE].cells()

    def __repr__(self) -> str:
        caption, rows = self._glance()
        return "\n".join([caption, *table_lines(rows, _PROMPT_WIDTH)])

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        """IPython would else show this as the list that it is."""
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        caption, rows = self._glance()
        cells = [[short_cell(value, name) for name, value in row.items()] for row in rows]
        return as_html_table(caption, list(rows[0] if rows else ()), cells)


def filled_columns(rows: Sequence[Mapping[str, Any]], names: Sequence[str] = ()) -> Cells:
    """These columns, or else all, without those that hold nothing."""
    names = names or list(dict.fromkeys(name for row in rows for name in row))
    filled = [name for name in names if any(row.get(name) is not None for row in rows)]
    return [{name: row.get(name) for name in filled} for row in rows]


def plain(value: Any) -> Any:
    """Named tuples as dicts, at any depth."""
    if isinstance(value, str | int | float | None):
        return value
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
