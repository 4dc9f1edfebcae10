"""Excel workbooks."""

import functools
import itertools
import warnings
import zipfile
from collections.abc import Callable, Iterator
from typing import Any

from popvec.base.errors import InputError, require
from popvec.text.fields.values import cell_text
from popvec.text.formats.table import TOP_ROWS, Row, Table, find_header, has_rival
from popvec.text.sources.parts import Part, Place, Reading
from popvec.text.sources.streams import seekable

LARGEST_WORKBOOK = 2**31  # bytes unpacked; its strings are held in memory


def xlsx_tables(part: Part, reading: Reading, is_header: Callable[[list[str]], bool]) -> Iterator[Table]:
    """A table for each sheet that is not empty."""
    openpyxl = require("openpyxl", "xlsx")
    with seekable(part) as file:
        try:
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > LARGEST_WORKBOOK:
                raise ValueError("it unpacks to more than the limit of 2 GiB")
            with warnings.catch_warnings(action="ignore"):  # about styles and other things that hold no text
                sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        except Exception as error:  # openpyxl has no error of its own for a bad file
            raise _unreadable(part, error) from error
        for sheet in sheets:
            rows = _rows(part, sheet)
            top = list(itertools.islice(rows, TOP_ROWS))
            if not top:
                continue
            header = find_header(top, is_header)
            doubtful = False
            if header:
                doubtful = has_rival(header, top)
                top = top[top.index(header) + 1 :]
            name = f"{part.name}, sheet {sheet.title!r}"
            place = functools.partial(Place, part.name, unit=f"sheet {sheet.title!r}, row")
            yield Table(name, header, itertools.chain(top, rows), place, doubtful, ragged=True)
    reading.advance(part.size)


def _rows(part: Part, sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs record too small a range, which would cut the sheet short
    try:
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            cells = [unescape(cell_text(value)) for value in values]
            if any(cells):
                yield Row(number, cells)
    except Exception as error:
        raise _unreadable(part, error) from error


def _unreadable(part: Part, error: Exception) -> InputError:
    return InputError(
        f"{part.name} cannot be read as a workbook: {error}. Save it again as .xlsx or CSV, without a password.",
        path=part.name,
    )
