"""The records' fields, each as a number for every record and a list of the distinct values."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from popvec.options.errors import InputError
from popvec.options.wording import option
from popvec.runtime.arrays import Array
from popvec.text.fields.values import cell_text, find_field, value_key
from popvec.text.kept.fields import ABSENT
from popvec.text.kept.text import KeptText
from popvec.text.sources.parts import Place

_OF_CODES = frozenset(["id", "code", "no", "number", "nr", "key", "zip", "index", "theme", "topic", "cluster"])


class Column(NamedTuple):
    """A field. `codes` has each record's place in `values`, or ABSENT."""

    name: str
    codes: Array
    values: list[str]
    first_places: Sequence[Place]  # where each value first stands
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


def heading_words(heading: str) -> list[str]:
    """The words of a heading such as `user_id`, `UserID` or `User id`, in lower case."""
    return [word.lower() for word in re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading))]


def names_codes(heading: str) -> bool:
    """Whether a heading says that its numbers only name things, as `Clothing ID` does."""
    return not _OF_CODES.isdisjoint(heading_words(heading)[-1:])


def column_of(text: KeptText, *names: str) -> Column:
    """The first of these fields that a record has, in any letter case. Values that differ only in that are one."""
    spellings = [
        spelling
        for name in names
        for spelling in sorted(text.fields, key=lambda spelling: spelling != name)
        if value_key(spelling) == value_key(name)
    ]
    codes = np.full(len(text.records), ABSENT, np.int32)
    values: list[str] = []
    firsts: list[int] = []
    by_key = {"": ABSENT}
    for spelling in spellings:
        field = text.fields[spelling]
        records = np.flatnonzero((codes == ABSENT) & (field.codes != ABSENT))
        first_records = np.full(len(field.values), len(codes))
        first_records[field.codes[records[::-1]]] = records[::-1]
        numbers = np.full(len(field.values), ABSENT, np.int32)
        for code in np.argsort(first_records)[: np.sum(first_records < len(codes))].tolist():
            value = cell_text(field.value(code))
            numbers[code] = by_key.setdefault(value_key(value), len(values))
            if numbers[code] == len(values):
                values.append(value.strip())
                firsts.append(first_records[code])
        codes[records] = numbers[field.codes[records]]
    name = spellings[0] if spellings else names[0]
    return Column(name, codes, values, _Places(text, firsts), _why_absent(names[0], text.field_names))


class _Places(Sequence[Place]):
    """Only an error needs one, so each is found when it is asked for."""

    def __init__(self, text: KeptText, records: list[int]) -> None:
        self._text, self._records = text, records

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, number: Any) -> Any:
        return self._text.place_of(self._records[number])


def _why_absent(name: str, names: list[str]) -> str:
    try:
        find_field(name, names)
    except LookupError as error:
        if names == ["file", "folder"]:
            return f"{error}. Plain files get fields from {option('metadata')} or {option('name_fields')}"
        return f"{error}. Check it"
    return ""
