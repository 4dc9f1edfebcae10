"""What a view answers with: panels, each of which holds a whole result and shows a page of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np

from popvec.corpus.targets import Target
from popvec.explorer.query import PART, Query
from popvec.explorer.subject import Subject
from popvec.results.findings import Cells
from popvec.results.plots import Plot
from popvec.results.tables import Table, as_text_cell, flat_table
from popvec.results.text_table import short_cell
from popvec.text.kept.fields import fields_of

PAGE = 50
_MOST_IN_A_CELL = 5

Links = Callable[[int, str, Any], str | None]  # from a row's number, a column and a value there, to an address


def address(view: str, *boxes: Mapping[str, Any], **more: Any) -> str:
    """Of a view with these boxes filled."""
    filled = {name: value for some in (*boxes, more) for name, value in some.items() if value is not None}
    return f"/{view}?{urlencode(filled, doseq=True)}"


class Chart(NamedTuple):
    """A plot that --plot writes too, and what it draws. Its `words` become links that begin as `link` does."""

    plot: Plot
    findings: Any
    words: Sequence[str] = ()
    link: str = "/word?"
    is_shown: bool = True  # or else it can only be saved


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
        chart = self.chart and {"words": self.chart.words, "link": self.chart.link, "is_shown": self.chart.is_shown}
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
    """`saved` gives more columns than are shown. Without `has_table`, the rows stand behind the chart."""

    rows: Cells
    links: Links = lambda *_: None
    saved: Callable[[], Table] | None = None
    has_table: bool = True

    def shown(self, query: Query) -> dict[str, Any]:
        """A page of the rows that hold what is sought, in the order asked for."""
        numbers, columns = self._found_and_sorted(query), list(self.rows[0] if self.rows else ())
        page = self._page(query, len(self.rows), len(numbers))
        shown = numbers[page["offset"] :][: self.page] if self.has_table else []
        is_numeric = [any(type(row[name]) in (int, float) for row in self.rows[:PAGE]) for name in columns]
        table = {
            "columns": [{"name": name, "is_numeric": numeric} for name, numeric in zip(columns, is_numeric)],
            "rows": [[self._cell(number, name) for name in columns] for number in shown],
        }
        return super().shown(query) | page | (table if self.has_table else {})

    def whole_table(self) -> Table:
        """Every row, whatever is on the screen."""
        return self.saved() if self.saved else flat_table(self.rows, self.rows[0] if self.rows else ())

    def _found_and_sorted(self, query: Query) -> list[int]:
        numbers, sought = list(range(len(self.rows))), (query.text(f"{self.name}.find") or "").casefold()
        if sought:
            texts = (" ".join(item for cell in row.values() for item in _texts(cell)) for row in self.rows)
            numbers = [number for number, text in enumerate(texts) if sought in text.casefold()]
        column = query.text(f"{self.name}.sort")
        if self.rows and column in self.rows[0]:
            keys = {number: _sort_key(self.rows[number][column]) for number in numbers}
            filled = [number for number in numbers if keys[number] is not None]
            filled.sort(key=keys.__getitem__, reverse=f"{self.name}.falling" in query)
            numbers = filled + [number for number in numbers if keys[number] is None]
        return numbers

    def _cell(self, number: int, column: str) -> list[tuple[str, str | None]]:
        """Its items, each with its address."""
        value = self.rows[number][column]
        items = value[:_MOST_IN_A_CELL] if isinstance(value, list) else [value]
        return [
            (short_cell(item, column), None if item is None else self.links(number, column, item)) for item in items
        ]


def _texts(cell: Any) -> list[str]:
    return [item for item in (cell if isinstance(cell, list) else [cell]) if isinstance(item, str)]


def _sort_key(cell: Any) -> Any:
    if cell is None or cell == []:
        return None
    return (cell, "") if isinstance(cell, int | float) else (np.inf, " ".join(_texts(cell)).casefold())


@dataclass(kw_only=True)
class PassagePanel(Panel):
    """Uses of a word in the whole corpus's text, in the order in which they are listed."""

    subject: Subject
    uses: Target

    def shown(self, query: Query) -> dict[str, Any]:
        """Each passage has the address of its whole text, from where the same filters lead to the next."""
        page = self._page(query, len(self.uses.places), len(self.uses.places))
        uses = self.uses.take(np.arange(len(self.uses.places))[page["offset"] :][: self.page])
        text, dates = self.subject.text, self.subject.fields.dates
        column = text.column(dates or "date")
        passages = []
        for place, length in zip(uses.places.tolist(), uses.lengths.tolist()):
            code = column.codes[text.records_at(np.array(place))]
            passages.append(
                self.subject.reader.passages.at(place, length)._asdict()
                | {"date": column.values[code] if code >= 0 else None, "at": place, "length": length}
                | {"link": address("document", query.only(["word", "near", *PART]), at=place)}
            )
        return super().shown(query) | page | {"passages": passages}

    def whole_table(self) -> Table:
        """Every use, with its document's fields."""
        text, reader = self.subject.text, self.subject.reader
        in_order = np.argsort(self.uses.places)  # so that each record is cut into tokens once
        places, lengths = self.uses.places[in_order], self.uses.lengths[in_order]
        names, own = list(text.text.fields), ["text", "match", "source", "start", "end"]
        rows = []
        for place, length, fields in zip(places, lengths, fields_of(text.text.fields, text.records_at(places))):
            passage = reader.passages.at(int(place), int(length))
            shift = len(as_text_cell(passage.text)) - len(passage.text)
            rows.append([*passage[:3], passage.start + shift, passage.end + shift, *map(fields.get, names)])
        columns = own + [f"field_{name}" if name in own else name for name in names]
        return Table(columns, [rows[at] for at in np.argsort(in_order)])


@dataclass
class Shown:
    """`opening` says what was tested and what was found. `more` has anything else for the page."""

    heading: str
    panels: Sequence[Panel] = ()
    opening: list[str] = field(default_factory=list)
    command: list[Any] = field(default_factory=list)
    methods: str = ""
    notes: list[str] = field(default_factory=list)
    more: dict[str, Any] = field(default_factory=dict)
