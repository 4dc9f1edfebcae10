"""The fields of many records, held by column."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from popvec.text.sources.parts import Fields


class Columns(Sequence[Fields]):
    """A column is made when it is first asked for, so the text's own seldom is."""

    def __init__(self, count: int, makers: Mapping[str, Callable[[], list[Any]]], common: Fields | None = None) -> None:
        self._count, self._makers, self.common = count, makers, common or {}
        self.names = list({**self.common, **makers})
        self._made: dict[str, list[Any]] = {}

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, number: Any) -> Any:
        return _Record(self, range(self._count)[number])

    def beside(self, common: Fields) -> "Columns":
        """With fields that all the records share, such as their file's. Their own overrule those."""
        return Columns(self._count, self._makers, {**common, **self.common})

    def column(self, name: str) -> list[Any]:
        """Each record's value of a field."""
        if name not in self._made:
            self._made[name] = self._makers[name]() if name in self._makers else [self.common[name]] * self._count
        return self._made[name]


class _Record(Mapping[str, Any]):
    def __init__(self, columns: Columns, number: int) -> None:
        self._columns, self._number = columns, number

    def __getitem__(self, name: str) -> Any:
        return self._columns.column(name)[self._number]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns.names)

    def __len__(self) -> int:
        return len(self._columns.names)


def values_of(records: Sequence[Fields], name: str) -> list[Any]:
    """Each record's value of a field that they all have."""
    if isinstance(records, Columns):
        return records.column(name)
    return [fields[name] for fields in records]
