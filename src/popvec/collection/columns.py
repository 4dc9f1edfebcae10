"""The records' fields, each as a number for every record and a list of the distinct values."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array
from popvec.base.errors import InputError
from popvec.base.wording import option
from popvec.text.fields.values import cell_text, find_field, first_field, value_key
from popvec.text.sources.parts import Fields, Place

ABSENT = -1
# A field that was not asked for is watched only while it could name a speaker, an author or the like.
_MOST_WATCHED_FIELDS = 40
_FEW_WATCHED_VALUES = 50_000  # beyond these, a field in which hardly a value comes twice is given up
_MOST_WATCHED_VALUES = 500_000
_LONGEST_WATCHED_VALUE = 200


class Column(NamedTuple):
    """A field. `codes` has each record's place in `values`, or ABSENT."""

    name: str
    codes: Array
    values: list[str]
    first_places: list[Place]  # where each value first stands
    why_absent: str

    def without(self, is_left_out: Sequence[bool] | Array) -> "Column":
        """The same column, ABSENT for the records that have the values which are marked."""
        kept = np.where(is_left_out, ABSENT, np.arange(len(self.values)))
        return self._replace(codes=np.append(kept, ABSENT).astype(np.int32)[self.codes])

    def required(self, argument: str) -> "Column":
        """This column, if any record has the field. `argument` is the option that named it."""
        if self.values:
            return self
        raise InputError(
            f"{option(argument, self.name)}: {self.why_absent or 'that field is empty everywhere. Check it'}.",
            option=argument,
        )


class _Growing:
    """One column while the text is read."""

    def __init__(self, name: str, records_before: int = 0) -> None:
        self.name = name
        self.why_absent = ""
        self.values: list[str] = []
        self._codes = array("i", [ABSENT]) * records_before
        self._first_places: list[Place] = []
        self._by_key = {"": ABSENT}
        self._by_text: dict[str, int] = {}  # spares normalising a value again

    def add(self, texts: list[str], first_place: Place) -> None:
        for number, text in enumerate(texts, first_place.line or 1):
            if text not in self._by_text:
                self._by_text[text] = self._by_key.setdefault(value_key(text), len(self.values))
                if self._by_text[text] == len(self.values):
                    self.values.append(text.strip())
                    self._first_places.append(first_place._replace(line=number))
        self._codes.extend(map(self._by_text.__getitem__, texts))

    def finished(self) -> Column:
        return Column(self.name, np.array(self._codes, np.int32), self.values, self._first_places, self.why_absent)


class ColumnReader:
    """Gathers the fields that are `wanted`. Of a tuple of names, the first that a record has is taken.

    With `watch_others`, it also keeps every field but `text_fields` whose values are short and come more than once.
    """

    def __init__(self, wanted: Sequence[tuple[str, ...]], watch_others: bool, text_fields: Sequence[str]) -> None:
        self._wanted = {names: _Growing(names[0]) for names in wanted}
        self._watch_others = watch_others
        self._watched: dict[str, _Growing] = {}
        self._given_up: set[str] = set()
        self._text_fields = set(map(value_key, text_fields))
        self._records = 0

    def add(self, records: Sequence[Fields], first_place: Place) -> None:
        """Take the fields of a run of records, in which all have the same names."""
        for names, column in self._wanted.items():
            name = first_field(names, tuple(records[0]))
            if name is None:
                column.why_absent = column.why_absent or _why_absent(names[0], records[0])
            column.name = name or column.name
            column.add(_texts(records, name), first_place)
        if self._watch_others:
            self._watch(records, first_place)
        self._records += len(records)

    def wanted_columns(self) -> dict[str, Column]:
        """By the first name that each was asked for under."""
        return {names[0]: column.finished() for names, column in self._wanted.items()}

    def other_columns(self) -> list[Column]:
        """Those that were watched to the end."""
        return [column.finished() for column in self._watched.values()]

    def _watch(self, records: Sequence[Fields], first_place: Place) -> None:
        for name in records[0]:
            is_new = name not in self._watched and name not in self._given_up
            has_room = name == "file" or len(self._watched) < _MOST_WATCHED_FIELDS
            if is_new and has_room and value_key(name) not in self._text_fields:
                self._watched[name] = _Growing(str(name), self._records)
        for name, column in list(self._watched.items()):
            texts = _texts(records, name)
            most_values = min(max(_FEW_WATCHED_VALUES, 0.9 * self._records), _MOST_WATCHED_VALUES)
            is_long = name != "file" and max(map(len, texts)) > _LONGEST_WATCHED_VALUE
            if is_long or len(column.values) > most_values:
                del self._watched[name]
                self._given_up.add(name)
            else:
                column.add(texts, first_place)


def _texts(records: Sequence[Fields], name: str | None) -> list[str]:
    if name is None or name not in records[0]:
        return [""] * len(records)
    return [cell_text(fields[name]) for fields in records]


def _why_absent(name: str, fields: Fields) -> str:
    try:
        find_field(name, fields)
    except LookupError as error:
        if list(fields) == ["file", "folder"]:
            return f"{error}. Plain files get fields from {option('metadata')} or {option('name_fields')}"
        return f"{error}. Check it"
    return ""
