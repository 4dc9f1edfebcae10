"""Findings as one page of HTML, which holds all that it shows. It has no script, and names no address or folder."""

import base64
import html
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from popvec.options.notices import printable
from popvec.options.wording import counted
from popvec.results.findings import Findings, Section, filled_columns
from popvec.results.headings import legend
from popvec.results.plots import as_svg
from popvec.results.text_table import short_cell
from popvec.runtime.atomic import check_same_kind, write_text
from popvec.runtime.inputs import hiding_folders

_MOST_ROWS = 1000
_LONG_CELL = 24  # characters; a longer one may be wrapped
_QUOTES = (
    "This page quotes words and passages from the corpus, and names their sources. Pass it on only to those who may "
    "read that text."
)
_HEAD = """<!doctype html>
<html lang="en" data-made-by="popvec">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
"""
_STYLE = """
body { max-width: 62rem; margin: auto; padding: 1rem; color: #1c2329; background: #fff; font: 16px/1.5 system-ui,
sans-serif; }
h1, h2, h3, p, li, dd { overflow-wrap: anywhere; }
h2 { margin-top: 2.5rem; padding-top: .8rem; border-top: 2px solid #dde2e6; }
h3 { margin: 1.2rem 0 .3rem; font-size: 1rem; }
h1, h2, h3 { break-after: avoid; }
a { color: #0b66a3; }
.answer { font-size: 1.1rem; }
.answer li { margin-bottom: .5rem; }
.note { padding: .4rem .8rem; background: #fff6dd; border-radius: 5px; font-size: .9rem; }
.aside, dl, cite { color: #505b65; font-size: .85rem; font-style: normal; }
img { display: block; max-width: 100%; margin: 1rem 0; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; font-size: .85rem; }
th, td { padding: .15rem .7rem .15rem 0; border-bottom: 1px solid #e8ebee; text-align: left; vertical-align: top; }
th { vertical-align: bottom; }
td { white-space: nowrap; }
td.long { min-width: 12rem; white-space: normal; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
dl { display: grid; grid-template-columns: minmax(6rem, max-content) 1fr; gap: 0 1rem; }
dt { max-width: 12rem; font-weight: 600; }
dd { margin: 0; }
blockquote { margin: .4rem 0; padding-inline-start: .8rem; border-inline-start: 3px solid #dde2e6; overflow-wrap:
anywhere; }
mark { background: #ffe9a8; font-weight: 600; }
tr, img, blockquote, dl { break-inside: avoid; }
@media (max-width: 40rem) { .wide img { max-width: 44rem; } }
@media print {
  body { max-width: none; padding: 0; font-size: 10pt; }
  a { color: inherit; text-decoration: none; }
  .wide { overflow: visible; }
  .wide img { max-width: 100%; max-height: 22cm; }
  table { width: 100%; font-size: 7pt; }
  td, td.long { min-width: 0; white-space: normal; }
  th, td { padding-right: .3rem; }
}
"""


def write_page(path: Path, found: Findings[Any]) -> None:
    """Some other page that is there is not replaced."""
    check_same_kind(path, rb'<!doctype html>\s+<html lang="en" data-made-by="popvec">', "a page that popvec wrote")
    write_text(path, page_of(found))


def page_of(found: Findings[Any]) -> str:
    """The answers come first. Findings that have `parts` get a section for each."""
    return "\n".join(_Page(found).lines())


class _Page:
    def __init__(self, found: Findings[Any]) -> None:
        self._found, self._without_folders = found, hiding_folders(found.read_from, relative_ones_too=True)
        self._given_notes: set[str] = set()

    def lines(self) -> Iterator[str]:
        found, parts = self._found, getattr(self._found, "parts", ())
        yield f"{_HEAD}{self._tag('title', found.heading)}\n<style>{_STYLE}</style>\n</head>\n<body>"
        yield self._tag("h1", found.heading)
        if parts:
            yield '<ul class="answer">'
            for number, part in enumerate(parts, 1):
                link = self._tag("a", f"{part.heading}.", f'href="#part-{number}"')
                yield f"<li>{link} {self._text(' '.join(part.opening()))}</li>"
            yield "</ul>"
            yield self._tag("p", _QUOTES, 'class="aside"')
            in_parts = [note for part in parts for note in part.notes]
            yield from self._notes(note for note in found.notes if in_parts.count(note) != 1)
        else:
            yield from self._body(found.as_asked().for_reading(), _QUOTES)
        for number, part in enumerate(parts, 1):
            yield self._tag("h2", part.heading, f'id="part-{number}"')
            yield from self._body(part)
        yield self._tag("h2", "Methods")
        for part in parts or [found]:
            yield self._tag("h3", part.heading) if parts else ""
            yield self._tag("p", part.methods() or "This was made with popvec.", 'class="aside"')
        yield "</body>\n</html>\n"

    def _body(self, found: Findings[Any], aside: str = "") -> Iterator[str]:
        yield self._tag("p", " ".join(found.opening()) or f"There are {counted(len(found), 'row')}.", 'class="answer"')
        yield self._tag("p", aside, 'class="aside"') if aside else ""
        yield from self._notes(found.notes)
        if found.presentation.plot and found and (len(found) > 1 or getattr(found[0], "low", None) is not None):
            drawn = self._without_folders(as_svg(found.presentation.plot, found).decode())
            address = f"data:image/svg+xml;base64,{base64.b64encode(drawn.encode()).decode()}"
            yield f'<div class="wide"><img alt="A figure of the table below" src="{address}"></div>'
        yield from self._table(found[:_MOST_ROWS].cells(), found.presentation.headings)
        shown, every = min(len(found), _MOST_ROWS), len(found.every_row)
        if shown < every:
            yield self._tag(
                "p", f"These are the first {shown:,} of {every:,} rows. A saved table has all.", 'class="aside"'
            )
        yield self._tag("p", " ".join(found.closing())) if found.closing() else ""
        for section in found[:_MOST_ROWS].sections():
            yield from self._section(section, found.presentation.headings)

    def _notes(self, notes: Iterable[str]) -> Iterator[str]:
        for note in notes:
            if note not in self._given_notes:
                self._given_notes.add(note)
                yield self._tag("p", note, 'class="note"')

    def _section(self, section: Section, meanings: Mapping[str, str]) -> Iterator[str]:
        if section.heading and (section.table or section.passages):
            yield self._tag("h3", section.heading)
        yield self._tag("p", section.sentence) if section.sentence else ""
        yield from self._table(filled_columns(section.table), meanings)
        for passage in section.passages:
            before, after = self._text(passage.text[: passage.start]), self._text(passage.text[passage.end :])
            words = f"{before}{self._tag('mark', passage.match)}{after}"
            yield f'<blockquote dir="auto">{words} <cite>[{self._tag("bdi", passage.source)}]</cite></blockquote>'

    def _table(self, rows: Sequence[Mapping[str, Any]], meanings: Mapping[str, str]) -> Iterator[str]:
        if not rows:
            return
        are_numbers = {name: any(type(row[name]) in (int, float) for row in rows) for name in rows[0]}
        number = 'class="number"'
        headings = (self._tag("th", name.replace("_", " "), number * numeric) for name, numeric in are_numbers.items())
        yield f'<div class="wide"><table>\n<thead><tr>{"".join(headings)}</tr></thead>'
        for row in rows:
            cells = []
            for name, value in row.items():
                text = short_cell(value, name)
                cells.append(
                    self._tag("td", text, number * are_numbers[name] or 'class="long"' * (len(text) > _LONG_CELL))
                )
            yield f"<tr>{''.join(cells)}</tr>"
        yield "</table></div>"
        explained = "".join(self._tag("dt", names) + self._tag("dd", text) for names, text in legend(rows[0], meanings))
        yield f"<dl>{explained}</dl>" if explained else ""

    def _tag(self, name: str, text: str, attributes: str = "") -> str:
        return f"<{name} {attributes}>{self._text(text)}</{name}>".replace(" >", ">", 1)

    def _text(self, text: str) -> str:
        return html.escape(printable(self._without_folders(text)))
