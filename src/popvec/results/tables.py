"""Rows as a file for a spreadsheet or a paper: CSV, TSV, Excel, Markdown or LaTeX."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from popvec.options.errors import SettingsError, require
from popvec.options.notices import printable, warn
from popvec.options.paths import names_a_format
from popvec.options.wording import p_value
from popvec.runtime.atomic import atomic_file, check_same_kind, write_text

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_BEGINNINGS = {".md": rb"\| ", ".tex": rb"\\begin\{tabular\}"}  # a paper has these extensions too
PAGE_EXTENSIONS = (".html", ".htm")
_MOST_EXCEL_ROWS = 1_048_575
_LATEX_ESCAPES = {mark: "\\" + mark for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's end, it would be read as that command's option
    "*": "{*}",
    "…": r"\ldots{}",
}


def as_text_cell(text: str) -> str:
    """A spreadsheet would run a cell that begins like a formula, unless an apostrophe comes first."""
    if _FORMULA.match(text) and not re.fullmatch(r"-\d+", text):
        return "'" + text
    return text


class Table(NamedTuple):
    """Cells that are each a str, a number, a bool or None."""

    columns: list[str]
    rows: list[list[Any]]


def flat_table(records: Sequence[Mapping[str, Any]], columns: Iterable[str]) -> Table:
    """A list becomes one cell. After those columns, each passage also has one for its text and one for its source."""
    names = list(columns)
    passage_cells = [_passage_cells(record, names) for record in records]
    passage_columns = list(dict.fromkeys(name for cells in passage_cells for name in cells))
    rows = [
        [*(_cell(record[name]) for name in names), *map(cells.get, passage_columns)]
        for record, cells in zip(records, passage_cells)
    ]
    return Table([*names, *passage_columns], rows)


def _passage_cells(record: Mapping[str, Any], names: list[str]) -> dict[str, str]:
    cells = {}
    for name in names:
        if name.startswith("passages"):
            for number, passage in enumerate(record[name], 1):
                column = f"{name.replace('passages', 'passage')}_{number}"
                cells[column] = passage["text"]
                cells[f"{column}_source"] = passage["source"]
    return cells


def _cell(value: Any) -> Any:
    if isinstance(value, Mapping):
        return "; ".join(f"{name}: {_cell(item)}" for name, item in value.items() if item is not None)
    if not isinstance(value, list):
        return value
    separator = " | " if value and isinstance(value[0], Mapping) else ", "
    return separator.join(str(_cell(item)) for item in value)


def check_table_path(path: Path) -> None:
    """Refuse, before any work, a name under which no table can be written."""
    if path.suffix.lower() not in WRITERS and names_a_format(path.suffix):
        raise SettingsError(
            f"{path} would hold a table as CSV. End its name with one of {', '.join(WRITERS)}.", option="output"
        )
    if path.suffix.lower() == ".xlsx":
        require("openpyxl", "xlsx")


def write_table(path: Path, table: Table, methods: str = "") -> None:
    """The extension chooses the format. `methods` goes with the table where the format has a place for it."""
    check_table_path(path)
    extension = path.suffix.lower()
    if extension in _BEGINNINGS:
        check_same_kind(path, _BEGINNINGS[extension], "a table alone")
    if extension not in WRITERS:
        check_same_kind(path, re.escape(table.columns[0].encode()) + b",", "such a table")
        warn(f"{path} is written as CSV. The extensions {', '.join(WRITERS)} choose other formats.")
        extension = ".csv"
    WRITERS[extension](path, table, methods)


def delimited(table: Table, separator: str = ",") -> str:
    """CSV or TSV, in which no text can be taken for a formula."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    for row in [table.columns, *table.rows]:
        writer.writerow([as_text_cell(cell) if isinstance(cell, str) else cell for cell in row])
    return text.getvalue()


def shown(value: Any, column: str = "") -> str:
    """A cell for people to read."""
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return printable(str(value))
    if column in ("p", "p_adjusted", "p_uncorrected"):
        return p_value(value, digits=3)
    if column == "percentile" or column.startswith("rate") or abs(value) >= 100:
        return f"{value:.1f}"
    if column in ("estimate", "debiased", "low", "high") and 0 < abs(value) < 5e-4:
        return f"{value:.1e}"  # a move for each year is small
    return f"{value:.3f}"


def _write_excel(path: Path, table: Table, methods: str) -> None:
    openpyxl = require("openpyxl", "xlsx")
    if len(table.rows) > _MOST_EXCEL_ROWS:
        raise SettingsError(f"A sheet holds at most {_MOST_EXCEL_ROWS:,} rows. Write .csv instead.", option="output")
    workbook = openpyxl.Workbook(write_only=True)

    def add_sheet(name: str, rows: Iterable[Sequence[Any]]) -> None:
        sheet = workbook.create_sheet(name)
        for row in rows:
            cells = list(row)
            for place, value in enumerate(row):
                if isinstance(value, str):
                    cells[place] = openpyxl.cell.WriteOnlyCell(sheet, printable(value))
                    cells[place].data_type = "s"  # or text that begins with = would be a formula
            sheet.append(cells)

    with atomic_file(path) as file:
        packed = io.BytesIO()  # a zip file that fails halfway would complain again when it is collected
        try:
            add_sheet("findings", [table.columns, *table.rows])
            if methods:
                add_sheet("methods", [[methods]])
            workbook.save(packed)
        except Exception as error:  # sheets go through temporary files, and lxml has its own error for a full disk
            for sheet in workbook.worksheets:
                with suppress(Exception):
                    sheet.close()
            if type(error).__name__ == "SerialisationError":
                raise OSError(f"the temporary folder took no more ({error})") from error
            raise
        file.write(packed.getbuffer())


def _write_markdown(path: Path, table: Table, methods: str) -> None:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)|(?<=_)_|_(?=_)", r"\\\g<0>", text)

    header, *body = _for_print(table, escaped)
    rule = ["---:" if is_numeric else "---" for is_numeric in _numeric_columns(table)]
    lines = [f"| {' | '.join(cells)} |" for cells in (header, rule, *body)]
    if methods:
        lines += ["", escaped(printable(methods))]
    write_text(path, "\n".join(lines) + "\n")


def _write_latex(path: Path, table: Table, methods: str) -> None:
    header, *body = _for_print(table, lambda text: text.translate(str.maketrans(_LATEX_ESCAPES)))
    alignments = "".join("r" if is_numeric else "l" for is_numeric in _numeric_columns(table))
    lines = [
        rf"\begin{{tabular}}{{{alignments}}}",
        r"\hline",
        " & ".join(header) + r" \\",
        r"\hline",
        *(" & ".join(cells) + r" \\" for cells in body),
        r"\hline",
        r"\end{tabular}",
    ]
    if methods:
        lines.append(f"% {printable(methods)}")
    write_text(path, "\n".join(lines) + "\n")


def _for_print(table: Table, escaped: Callable[[str], str]) -> list[list[str]]:
    rows = [table.columns, *table.rows]
    return [[escaped(shown(cell, column)) for cell, column in zip(row, table.columns)] for row in rows]


def _numeric_columns(table: Table) -> list[bool]:
    return [any(type(row[place]) in (int, float) for row in table.rows) for place in range(len(table.columns))]


WRITERS: dict[str, Callable[[Path, Table, str], None]] = {
    ".csv": lambda path, table, _: write_text(path, delimited(table)),
    ".tsv": lambda path, table, _: write_text(path, delimited(table, "\t")),
    ".xlsx": _write_excel,
    ".md": _write_markdown,
    ".tex": _write_latex,
}
