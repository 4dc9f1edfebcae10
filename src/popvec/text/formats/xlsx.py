"""Excel workbooks."""

import functools
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from typing import Any

from popvec.options.errors import InputError, require
from popvec.text.fields.values import cell_text
from popvec.text.formats.table import TOP_ROWS, Row, Table, find_header, has_rival
from popvec.text.sources.parts import Part, Place, Reading
from popvec.text.sources.streams import seekable

LARGEST_WORKBOOK = 2**31  # bytes unpacked; its strings are held in memory
_ERRORS = frozenset(["#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A", "#SPILL!", "#CALC!"])
# A formula whose result is an empty string is marked as t="str".
_VALUELESS_FORMULA = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')


def xlsx_tables(part: Part, reading: Reading, is_header: Callable[[list[str]], bool]) -> Iterator[Table]:
    """A table for each sheet that is not empty."""
    openpyxl = require("openpyxl", "xlsx")
    with seekable(part) as stored:
        file = io.BytesIO(stored.read(LARGEST_WORKBOOK))  # its sheets are read after this function has ended
        try:
            package = zipfile.ZipFile(file)
            if sum(member.file_size for member in package.infolist()) > LARGEST_WORKBOOK:
                raise ValueError("it unpacks to more than the limit of 2 GiB")
            if _has_formulas_without_values(package):
                reading.progress.notice(
                    f"{part.name} has formulas with no stored value, which were left out. Open it in a spreadsheet "
                    "program and save it, to store them."
                )
            with warnings.catch_warnings(action="ignore"):  # about styles and other things that hold no text
                sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        except Exception as error:  # openpyxl has no error of its own for a bad file
            raise _unreadable(part, error) from error
        for sheet in sheets:
            if sheet.sheet_state != "visible":
                reading.progress.notice(f"{part.name}: the hidden sheet {sheet.title!r} was left out.")
                continue
            rows = _rows(part, sheet, reading)
            top = list(itertools.islice(rows, TOP_ROWS))
            if not top:
                continue
            name = f"{part.name}, sheet {sheet.title!r}"
            place = functools.partial(Place, part.name, unit=f"sheet {sheet.title!r}, row")
            table = Table(name, None, itertools.chain(top, rows), place, ragged=True)
            header = find_header(top, is_header)
            under = functools.partial(_table_under, table, top, rows)
            yield under(header) if header else table._replace(under=under)
    reading.advance(part.size)


def _table_under(table: Table, top: list[Row], others: Iterator[Row], header: Row) -> Table:
    rows = itertools.chain(top[top.index(header) + 1 :], others)
    return table._replace(header=header, rows=rows, doubtful=has_rival(header, top))


def _has_formulas_without_values(package: zipfile.ZipFile) -> bool:
    """openpyxl gives such a cell as an empty one."""
    for name in package.namelist():
        if "worksheets/" in name:
            with package.open(name) as sheet:
                tail = b""
                while piece := sheet.read(1 << 20):
                    if _VALUELESS_FORMULA.search(tail + piece):
                        return True
                    tail = piece[-200:]
    return False


def _rows(part: Part, sheet: Any, reading: Reading) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs record too small a range, which would cut the sheet short
    try:
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            cells = [unescape(cell_text(value)) for value in values]
            if not _ERRORS.isdisjoint(cells):
                reading.progress.notice(f"{part.name} has cells with errors, such as #N/A, which were left out.")
                cells = ["" if cell in _ERRORS else cell for cell in cells]
            if any(cells):
                yield Row(number, cells)
    except Exception as error:
        raise _unreadable(part, error) from error


def _unreadable(part: Part, error: Exception) -> InputError:
    return InputError(
        f"{part.name} cannot be read as a workbook: {error}. Save it again as .xlsx or CSV, without a password.",
        path=part.name,
    )
