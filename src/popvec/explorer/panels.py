"""What a view answers with: panels, each of which holds a whole result and shows a page of it."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np

from popvec.explorer.order import Order
from popvec.explorer.query import Link, Query
from popvec.explorer.selection import Listing, Selection
from popvec.results.findings import Cells, Findings
from popvec.results.headings import legend, meaning_of
from popvec.results.plots import Plot
from popvec.results.tables import Table, as_text_cell, flat_table
from popvec.results.text_table import short_cell
from popvec.text.kept.fields import fields_of

PAGE = 50
_MOST_IN_A_CELL = 5
_REACH_IN_A_DOCUMENT = 160  # characters on each side

Links = Callable[[int, str, Any], str | None]  # from a row's number, a column and a value there, to an address


class Chart(NamedTuple):
    """A plot that --plot writes too, and what it draws.

    Its `words` become links that begin as `link` does. `bars` has the address of each bar, by its id.
    """

    plot: Plot
    findings: Any
    words: Sequence[str] = ()
    link: str = "/word?"
    is_shown: bool = True  # or else it can only be saved
    bars: Mapping[str, str] = {}


@dataclass(kw_only=True)
class Panel:
    """A titled part of the page. Its state is in the address, under names that begin with its own."""

    name: str
    title: str
    hint: str = ""
    empty: str = "Nothing to show."
    is_wide: bool = True
    chart: Chart | None = None
    page: int = PAGE  # rows at a time

    def shown(self, query: Query) -> dict[str, Any]:
        """For the page."""
        chart = self.chart and {name: getattr(self.chart, name) for name in ("words", "link", "is_shown", "bars")}
        heading = {name: getattr(self, name) for name in ("name", "title", "hint", "empty", "is_wide")}
        return heading | {"chart": chart}

    def whole_table(self) -> Table:
        """What is saved."""
        raise NotImplementedError

    def _page(self, query: Query, total: int, matching: int) -> dict[str, int]:
        offset = min(max(query.number(f"{self.name}.offset") or 0, 0), max(matching - 1, 0) // self.page * self.page)
        return {"total": total, "matching": matching, "offset": offset, "page": self.page}


@dataclass(kw_only=True)
class TablePanel(Panel):
    """`saved` gives more columns than are shown. Without `has_table`, the rows stand behind the chart.

    `meanings` are those of its own headings. With `ticks`, each row has a box for its entry of a dictionary.
    """

    rows: Cells
    links: Links = lambda *_: None
    saved: Callable[[], Table] | None = None
    has_table: bool = True
    meanings: Mapping[str, str] = field(default_factory=dict)
    ticks: Mapping[str, Any] | None = None
    is_stepped_through: bool = False  # by the reader, whose address then has the table's order

    def shown(self, query: Query) -> dict[str, Any]:
        """A page of the rows that hold what is sought, in the order asked for."""
        order = Order.of(query, self.name)
        numbers, columns = order.numbers(self.rows), list(self.rows[0] if self.rows else ())
        onward = f"&{urlencode(order.boxes())}" if self.is_stepped_through and order.boxes() else ""
        page = self._page(query, len(self.rows), len(numbers))
        shown = numbers[page["offset"] :][: self.page] if self.has_table else []
        is_numeric = [any(type(row[name]) in (int, float) for row in self.rows[:PAGE]) for name in columns]
        table = {
            "columns": [
                {"name": name, "is_numeric": numeric, "meaning": meaning_of(name, self.meanings)}
                for name, numeric in zip(columns, is_numeric)
            ],
            "rows": [[self._cell(number, name, onward) for name in columns] for number in shown],
            "legend": legend(columns, self.meanings),
            "ticks": self.ticks,
        }
        return super().shown(query) | page | (table if self.has_table else {})

    def whole_table(self) -> Table:
        """Every row, whatever is on the screen."""
        return self.saved() if self.saved else flat_table(self.rows, self.rows[0] if self.rows else ())

    def _cell(self, number: int, column: str, onward: str) -> list[tuple[str, str | None]]:
        """Its items, each with its address."""
        value = self.rows[number][column]
        items = value[:_MOST_IN_A_CELL] if isinstance(value, list) else [value]
        links = (None if item is None else self.links(number, column, item) for item in items)
        return [(short_cell(item, column), link and link + onward) for item, link in zip(items, links)]


@dataclass(kw_only=True)
class PassagePanel(Panel):
    """A passage for each item of a selection."""

    selection: Selection
    query: Query

    @functools.cached_property
    def listing(self) -> Listing:
        """The items."""
        return Listing(self.selection, self.query)

    def shown(self, query: Query) -> dict[str, Any]:
        """Each passage has the address of its whole text, from where the reader steps through the same list."""
        page, subject = self._page(query, len(self.listing), len(self.listing)), self.query.subject
        described = [subject.text.column(name) for name in (subject.fields.dates, subject.fields.writers) if name]
        passages = []
        for item in range(len(self.listing))[page["offset"] :][: self.page]:
            (place, length), record = self.listing.place(item), self.listing.records[item]
            passage = self._passage(place, length)
            passages.append(
                passage._asdict()
                | {"about": [column.values[column.codes[record]] for column in described if column.codes[record] >= 0]}
                | {"at": place, "length": length, "marks": _spans_of(self.listing.marks(item), passage.text)}
                | {"source": subject.reader.cited(record, passage.source)}
                | {"link": self.selection.address("document", item=item)}
            )
        return super().shown(query) | page | {"passages": passages}

    def _passage(self, place: int, length: int) -> Any:
        passages = self.query.subject.reader.passages
        if self.listing.uses:
            return passages.at(place, length)
        passage = passages.at(place, 1, _REACH_IN_A_DOCUMENT)
        return passage if length else passage._replace(match="", end=passage.start)

    def whole_table(self) -> Table:
        """Every item, with its document's fields."""
        text, in_order = self.query.subject.text, np.argsort(self.listing.records, kind="stable")
        names, own = list(text.text.fields), ["text", "match", "source", "start", "end"]
        rows = []
        # In the text's order, each record is cut into tokens once.
        for item, fields in zip(in_order.tolist(), fields_of(text.text.fields, self.listing.records[in_order])):
            passage = self._passage(*self.listing.place(item))
            shift = len(as_text_cell(passage.text)) - len(passage.text)
            rows.append([*passage[:3], passage.start + shift, passage.end + shift, *map(fields.get, names)])
        columns = own + [f"field_{name}" if name in own else name for name in names]
        return Table(columns, [rows[at] for at in np.argsort(in_order)])


def _spans_of(words: Sequence[str], text: str) -> list[tuple[int, int]]:
    pattern = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return [match.span() for match in re.finditer(rf"(?i)(?<!\w)(?:{pattern})(?!\w)", text)] if words else []


@dataclass
class Shown:
    """`opening` is the answer, as the command gives it, and `closing` says how it was found.

    `limits` says in which part of the corpus. `found` can be saved as a page. `more` has anything else for the page.
    """

    heading: str
    panels: Sequence[Panel] = ()
    opening: list[str] = field(default_factory=list)
    command: list[Any] = field(default_factory=list)
    closing: list[str] = field(default_factory=list)
    limits: str = ""
    methods: str = ""
    notes: list[str] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    found: Findings[Any] | None = None
    more: dict[str, Any] = field(default_factory=dict)
    before_command: str = "To repeat this:"
