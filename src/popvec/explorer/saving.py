"""A view's table or picture as a file that says where it came from."""

import re
from urllib.parse import quote

from starlette.responses import JSONResponse, Response

from popvec.explorer.query import Query, Shown
from popvec.explorer.subject import Subject
from popvec.results.plots import as_svg
from popvec.results.tables import delimited, flat_table

_NAMING = ("word", "a", "b", "c", "left", "right", "low", "high", "query", "by", "value", "from", "to")
_LONGEST_NAME = 90


def saved(view: str, query: Query, shown: Shown, subject: Subject) -> Response:
    """The table that `csv` names, or the picture that `svg` does. The page shows a picture without its caption."""
    source = f"Model: {subject.name}."
    if subject.corpus:
        source += f" Corpus: {', '.join(subject.corpus)}."
    about = [*shown.caption, source, *([shown.command_line] if shown.command else [])]
    notes = shown.data.get("notes", [])
    if "svg" in query:
        if query["svg"] not in shown.charts or not shown.data[query["svg"]]:
            return JSONResponse({"error": "This view has no such picture."}, 404)
        picture = as_svg(*shown.charts[query["svg"]], [*about, *notes] if "save" in query else [])
        return Response(picture, media_type="image/svg+xml", headers=_named(view, query, "svg"))

    rows = shown.data.get(query["csv"])
    if not isinstance(rows, list) or not rows or not isinstance(rows[0], dict):
        return JSONResponse({"error": "This view has no such table."}, 404)
    table = flat_table(rows, rows[0])
    if "save" in query:
        table.columns.extend(["about", "warnings"])
        for row in table.rows:
            row.extend([" ".join(about), " ".join(notes)])
    return Response(delimited(table), media_type="text/csv", headers=_named(view, query, "csv"))


def _named(view: str, query: Query, extension: str) -> dict[str, str]:
    parts = dict.fromkeys([view, query[extension], *(query[name][:24] for name in _NAMING if query.text(name))])
    name = re.sub(r"\W+", "-", " ".join(parts))[:_LONGEST_NAME].strip("-")
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}.{extension}"}
