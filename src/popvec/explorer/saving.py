"""A panel's whole table or picture, as a file that says where it came from."""

import re
from urllib.parse import quote

import xxhash
from starlette.responses import JSONResponse, Response

from popvec.explorer.panels import Shown
from popvec.explorer.query import Query
from popvec.explorer.subject import command_line
from popvec.results.page import page_of
from popvec.results.plots import as_svg
from popvec.results.tables import Table, delimited

_LONGEST_NAME = 90


def saved(view: str, query: Query, shown: Shown) -> Response:
    """The page, or the table that `csv` names, or the picture that `svg` does. One that is shown has no caption."""
    subject, extension = query.subject, next(kind for kind in ("html", "svg", "csv") if kind in query)
    if extension == "html" and shown.found is not None:
        found = shown.found.with_rows(shown.found, shown.found.every_row[len(shown.found) :])
        found.heading += f" ({shown.limits})" * bool(shown.limits)
        return Response(page_of(found), media_type="text/html", headers=_named([view], shown, extension))
    panel = next((panel for panel in shown.panels if panel.name == query.text(extension)), None)
    if panel is None or extension == "html" or (extension == "svg" and not panel.chart):
        return JSONResponse({"error": "This view has no such table, picture or page."}, 404)
    source = f"Model: {subject.name}." + (f" Corpus: {subject.corpus_name}." if subject.corpus else "")
    about = [
        f"{shown.heading}.",
        *[f"Only this part: {shown.limits}."] * bool(shown.limits),
        *shown.opening,
        *shown.closing,
    ]
    about += [source, *([command_line(shown.command)] if shown.command else [])]
    headers = _named([view, panel.name], shown, extension)
    if extension == "svg" and panel.chart:
        picture = as_svg(panel.chart.plot, panel.chart.findings, [*about, *shown.notes] if "save" in query else [])
        return Response(picture, media_type="image/svg+xml", headers=headers)

    table = panel.whole_table()
    remarks = [[" ".join(about), " ".join(shown.notes)], *[["", ""]] * len(table.rows)]
    table = Table([*table.columns, "about", "warnings"], [row + more for row, more in zip(table.rows, remarks)])
    # Excel takes a CSV file for UTF-8 only if it begins with a byte order mark.
    return Response(delimited(table).encode("utf-8-sig", "replace"), media_type="text/csv", headers=headers)


def _named(beginning: list[str], shown: Shown, extension: str) -> dict[str, str]:
    """It says what was asked, and ends in a code by which any other result has another name."""
    words = dict.fromkeys(re.findall(r"\w+", " ".join([*beginning, shown.heading, shown.limits]).lower()))
    code = xxhash.xxh32_hexdigest(ascii([shown.heading, shown.limits, shown.opening, shown.command]).encode())[:4]
    name = f"{'-'.join(words)[:_LONGEST_NAME].strip('-')}-{code}"
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}.{extension}"}
