"""The order in which a user has put a table's rows. The reader steps through a ranking in that order too."""

from typing import Any, NamedTuple

import numpy as np

from popvec.explorer.query import Query
from popvec.results.findings import Cells


class Order(NamedTuple):
    """The rows that hold what is to `find`, by the column to `sort` on."""

    find: str | None = None
    sort: str | None = None
    falling: str | None = None

    @classmethod
    def of(cls, query: Query, table: str = "") -> "Order":
        """From an address: that of a table on the page, or else that of the reader."""
        return cls(*(query.text(f"{table}.{name}" if table else name) for name in cls._fields))

    def boxes(self) -> dict[str, str]:
        """As the reader's address has them."""
        return {name: value for name, value in self._asdict().items() if value}

    def numbers(self, rows: Cells) -> list[int]:
        """Those of the rows that are shown. Empty cells come last."""
        numbers = list(range(len(rows)))
        if self.find:
            texts = (" ".join(item for cell in row.values() for item in _texts(cell)) for row in rows)
            numbers = [number for number, text in enumerate(texts) if self.find.casefold() in text.casefold()]
        if rows and self.sort and self.sort in rows[0]:
            keys = {number: _sort_key(rows[number][self.sort]) for number in numbers}
            filled = [number for number in numbers if keys[number] is not None]
            filled.sort(key=keys.__getitem__, reverse=bool(self.falling))
            numbers = filled + [number for number in numbers if keys[number] is None]
        return numbers


def _texts(cell: Any) -> list[str]:
    return [item for item in (cell if isinstance(cell, list) else [cell]) if isinstance(item, str)]


def _sort_key(cell: Any) -> Any:
    if cell is None or cell == []:
        return None
    return (cell, "") if isinstance(cell, int | float) else (np.inf, " ".join(_texts(cell)).casefold())
