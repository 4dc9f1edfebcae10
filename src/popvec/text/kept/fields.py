"""The records' fields as they were written: for each field, its distinct values and a number for every record."""

import functools
import itertools
import json
from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from popvec.runtime.arrays import Array
from popvec.text.fields.values import cell_text, value_key
from popvec.text.kept.records import Strings, encoded
from popvec.text.sources.columns import values_of
from popvec.text.sources.parts import Fields

ABSENT = -1
_FEW_VALUES = 50_000  # beyond these, a field in which hardly a value comes twice divides nothing
_MOST_VALUES = 500_000
_LONGEST_VALUE = 200
_MOST_UNASKED_FIELDS = 40
_LIST = "\ufdd0"  # a noncharacter, which begins a list that is kept as JSON


class KeptField:
    """`codes` has each record's place in `values`, or ABSENT.

    A field `divides` the records if its values are short and come more than once, as a speaker's name or a date does.
    """

    def __init__(self, load_codes: Callable[[], Array], values: Strings, divides: bool) -> None:
        self._load_codes, self.values, self.divides = load_codes, values, divides

    @functools.cached_property
    def codes(self) -> Array:
        """They are read when first needed."""
        return self._load_codes()

    def take(self, records: Array) -> "KeptField":
        """The field of some of the records."""
        return KeptField(lambda: self.codes[records], self.values, self.divides)

    def compacted(self) -> "KeptField":
        """Without the values that no record has."""
        used, codes = np.unique(np.append(self.codes, ABSENT), return_inverse=True)
        return KeptField(lambda: (codes[:-1] - 1).astype(np.int32), self.values.take(used[1:]), self.divides)

    def value(self, code: int) -> str | list[str]:
        """A list stays one, for the sake of `where`."""
        text = self.values[code]
        return json.loads(text[1:]) if text.startswith(_LIST) else text


def fields_of(fields: dict[str, KeptField], records: Array) -> Iterator[dict[str, str]]:
    """Each of these records' fields, as text."""
    columns = []
    for field in fields.values():
        distinct, places = np.unique(field.codes[records], return_inverse=True)
        texts = [None if code == ABSENT else cell_text(field.value(code)) for code in distinct.tolist()]
        columns.append(map(texts.__getitem__, places.tolist()))
    # The paragraphs of a file have the same fields, and a dict is quicker to copy than to make.
    for values, alike in itertools.groupby(zip(*columns) if columns else [()] * len(records)):
        shared = {name: value for name, value in zip(fields, values) if value is not None}
        for _ in alike:
            yield shared.copy()


class _Growing:
    def __init__(self) -> None:
        self.codes, self.values = array("i"), bytearray()
        self.count, self.divides = 0, True
        self._known: dict[str, int] = {}

    def add(self, texts: list[str], records_before: int, may_be_long: bool) -> None:
        self.codes.extend(array("i", [ABSENT]) * (records_before - len(self.codes)))
        new = [text for text in dict.fromkeys(texts) if text not in self._known]
        self._known.update(zip(new, range(self.count, self.count + len(new))))
        self.values += encoded(new)
        self.count += len(new)
        self.codes.extend(map(self._known.__getitem__, texts))
        is_long = not may_be_long and max(map(len, new), default=0) > _LONGEST_VALUE
        if is_long or self.count > min(max(_FEW_VALUES, 0.9 * len(self.codes)), _MOST_VALUES):
            self.divides = False
        if not self.divides and len(self._known) > _FEW_VALUES / 10:  # a value may then be kept twice
            self._known.clear()

    def finished(self, records: int) -> KeptField:
        codes, values = (
            np.pad(np.array(self.codes, np.int32), (0, records - len(self.codes)), constant_values=ABSENT),
            self.values,
        )
        return KeptField(lambda: codes, Strings(lambda: values), self.divides)


class FieldKeeper:
    """Gathers the fields that are `wanted`, or all if that is None, and any others for as long as they divide."""

    def __init__(self, wanted: Sequence[str] | None) -> None:
        self.names: dict[str, None] = {}  # of every field that was seen, for messages
        self._wanted = None if wanted is None else {"file", *map(value_key, wanted)}
        self._growing: dict[str, _Growing] = {}
        self._seen: set[str] = set()
        self._records = 0

    @property
    def size(self) -> int:
        """The bytes that are held."""
        return sum(4 * len(field.codes) + len(field.values) for field in self._growing.values())

    def add(self, records: Sequence[Fields], text_fields: Sequence[str]) -> None:
        """Take the fields of a run of records, in which all have the same names."""
        unwanted = set(map(value_key, text_fields)) - (self._wanted or set())
        for name in records[0]:
            is_wanted = self._wanted is None or value_key(name) in self._wanted
            has_room = is_wanted or len(self._growing) < _MOST_UNASKED_FIELDS
            is_new, self.names[str(name)] = str(name) not in self._seen, None
            if value_key(name) in unwanted:
                continue
            self._seen.add(str(name))
            if is_new and has_room:
                self._growing[str(name)] = _Growing()
            if field := self._growing.get(str(name)):
                field.add(_texts(values_of(records, name)), self._records, may_be_long=name == "file")
                if not (field.divides or is_wanted):
                    del self._growing[str(name)]
        self._records += len(records)

    def finished(self) -> dict[str, KeptField]:
        """All that was kept."""
        return {name: field.finished(self._records) for name, field in self._growing.items()}


def _texts(values: list[Any]) -> list[str]:
    kinds = set(map(type, values))
    if kinds == {str}:
        return values
    return list(map(str if kinds == {int} else _as_kept, values))


def _as_kept(value: Any) -> str:
    return _LIST + json.dumps(value, default=cell_text) if isinstance(value, list) else cell_text(value)
