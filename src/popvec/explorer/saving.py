"""A panel's whole table or picture, as a file that says where it came from."""

import re
from urllib.parse import quote

from starlette.responses import JSONResponse, Response

from popvec.explorer.panels import Shown
from popvec.explorer.query import Query
from popvec.explorer.subject import command_line
from popvec.results.plots import as_svg
from popvec.results.tables import Table, delimited

_NAMING = ("word", "a", "b", "c", "left", "right", "low", "high", "query", "by", "value", "from", "to")
_LONGEST_NAME = 90


def saved(view: str, query: Query, shown: Shown) -> Response:
    """The table that `csv` names, or the picture that `svg` does. The page shows a picture without its caption."""
    subject, extension = query.subject, "svg" if "svg" in query else "csv"
    panel = next((panel for panel in shown.panels if panel.name == query.text(extension)), None)
    if panel is None or (extension == "svg" and not panel.chart):
        return JSONResponse({"error": "This view has no such table or picture."}, 404)
    source = f"Model: {subject.name}." + (f" Corpus: {subject.corpus_name}." if subject.corpus else "")
    about = [f"{shown.heading}.", *shown.opening, source, *([command_line(shown.command)] if shown.command else [])]
    headers = _named(view, panel.name, query, extension)
    if extension == "svg" and panel.chart:
        picture = as_svg(panel.chart.plot, panel.chart.findings, [*about, *shown.notes] if "save" in query else [])
        return Response(picture, media_type="image/svg+xml", headers=headers)

    table = panel.whole_table()
    remarks = [[" ".join(about), " ".join(shown.notes)], *[["", ""]] * len(table.rows)]
    table = Table([*table.columns, "about", "warnings"], [row + more for row, more in zip(table.rows, remarks)])
    # Excel takes a CSV file for UTF-8 only if it begins with a byte order mark.
    return Response(delimited(table).encode("utf-8-sig", "replace"), media_type="text/csv", headers=headers)


def _named(view: str, panel: str, query: Query, extension: str) -> dict[str, str]:
    parts = dict.fromkeys([view, panel, *(value[:24] for name in _NAMING for value in query.all(name))])
    name = re.sub(r"\W+", "-", " ".join(parts))[:_LONGEST_NAME].strip("-")
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}.{extension}"}
