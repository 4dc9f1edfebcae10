"""The records' fields, each as a number for every record and a list of the distinct values."""

from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from popvec.base.arrays import Array
from popvec.base.errors import InputError
from popvec.base.wording import option
from popvec.text.fields.record_ids import RecordIds
from popvec.text.fields.values import cell_text, find_field, first_field, value_key
from popvec.text.sources.parts import Fields, Place

ABSENT = -1
# A field that was not asked for is watched only while it could name a speaker, an author or the like.
_MOST_WATCHED_FIELDS = 40
_MOST_WATCHED_VALUES = 20_000
_LONGEST_WATCHED_VALUE = 200


class Column(NamedTuple):
    """A field. `codes` has each record's place in `values`, or ABSENT."""

    name: str
    codes: Array
    values: list[str]
    first_places: list[Place]  # where each value first stands
    why_absent: str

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

    def __init__(self, name: str, runs_before: int = 0) -> None:
        self.name = name
        self.why_absent = ""
        self.codes = array("i", [ABSENT]) * runs_before  # one for each run of records
        self.values: list[str] = []
        self._first_places: list[Place] = []
        self._by_key = {"": ABSENT}
        self._by_text: dict[str, int] = {}  # spares normalising a value again

    def add(self, value: Any, ids: RecordIds) -> None:
        text = cell_text(value)
        code = self._by_text.get(text)
        if code is None:
            code = self._by_text[text] = self._by_key.setdefault(value_key(text), len(self.values))
            if code == len(self.values):
                self.values.append(text.strip())
                self._first_places.append(ids.place)
        self.codes.append(code)

    def finished(self, run_lengths: Sequence[int]) -> Column:
        codes = np.repeat(np.array(self.codes, np.int32), run_lengths)
        return Column(self.name, codes, self.values, self._first_places, self.why_absent)


class ColumnReader:
    """Gathers the fields that are `wanted`. Of a tuple of names, the first that a record has is taken.

    With `watch_others`, it also keeps every other field that has few values.
    """

    def __init__(self, wanted: Sequence[tuple[str, ...]], watch_others: bool) -> None:
        self._wanted = {names: _Growing(names[0]) for names in wanted}
        self._watch_others = watch_others
        self._others: dict[str, _Growing] = {}
        self._given_up: set[str] = set()
        self._run_lengths = array("q")

    def add(self, fields: Fields, records: int, ids: RecordIds) -> None:
        """Take the fields of so many records in a row."""
        present = tuple(fields)
        for names, column in self._wanted.items():
            name = first_field(names, present)
            if name is None:
                column.why_absent = column.why_absent or _why_absent(names[0], fields)
                column.add("", ids)
            else:
                column.name = name
                column.add(fields[name], ids)
        if self._watch_others:
            self._watch(fields, ids)
        self._run_lengths.append(records)

    def wanted_columns(self) -> dict[str, Column]:
        """By the first name that each was asked for under."""
        return {names[0]: column.finished(self._run_lengths) for names, column in self._wanted.items()}

    def other_columns(self) -> list[Column]:
        """Those that were watched to the end."""
        return [column.finished(self._run_lengths) for column in self._others.values()]

    def _watch(self, fields: Fields, ids: RecordIds) -> None:
        for name in fields:
            if name not in self._others and name not in self._given_up and len(self._others) < _MOST_WATCHED_FIELDS:
                self._others[name] = _Growing(name, len(self._run_lengths))
        for name, column in list(self._others.items()):
            column.add(fields.get(name), ids)
            is_too_long = column.values and len(column.values[-1]) > _LONGEST_WATCHED_VALUE
            if is_too_long or len(column.values) > _MOST_WATCHED_VALUES:
                del self._others[name]
                self._given_up.add(name)


def _why_absent(name: str, fields: Fields) -> str:
    try:
        find_field(name, fields)
    except LookupError as error:
        if list(fields) == ["file"]:
            return f"{error}. Plain files get fields from {option('metadata')}"
        return f"{error}. Check it"
    return ""
