"""The records in a JSON value: the value itself, or the items of an array somewhere inside it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from popvec.options.wording import listed
from popvec.text.fields.nested import flattened, is_nested
from popvec.text.formats.records import Record, no_text, text_of
from popvec.text.formats.text_field import SAMPLED_RECORDS, choose_text_field
from popvec.text.sources.parts import Fields, Place, Reading

# Where a tweet has its whole text, if "text" is cut short.
_WHOLE_TEXTS = (
    "retweeted_status.extended_tweet.full_text",
    "retweeted_status.full_text",
    "extended_tweet.full_text",
    "note_tweet.text",
    "full_text",
)
HOLD_WHOLE_TEXTS = frozenset(path.partition(".")[0] for path in _WHOLE_TEXTS)

Path = tuple[str, ...]  # the keys that lead to an array, through any arrays on the way


class JsonRecords:
    """The first values of a file, which are its `sample`, settle where its records and their text lie."""

    def __init__(self, sample: list[Fields], place: Place, reading: Reading) -> None:
        self._reading = reading
        names_a_path = any("." in name for name in reading.text_fields) and self._have_text(sample)
        self._is_keyed = len(sample) == 1 and not names_a_path and bool(_keyed_rows(sample[0]))
        if self._is_keyed:
            sample = _keyed_rows(sample[0])[:SAMPLED_RECORDS]
        self.paths = self._paths_of_records(sample)
        if self.paths:
            names = [".".join(path) for path in self.paths]
            reading.text_fields = tuple(name.removeprefix(f"{names[0]}.") for name in reading.text_fields)
            reading.note_file(f"The records are the items of {listed(list(map(repr, names)))} in", place.name)
            sample = self._first_items(sample, self.paths[0])
        choose_text_field(sample, place, reading)
        if self.paths and not self._have_text(sample):
            self._record(sample[0], place, 0)  # for its error, which lists the fields

    def of(self, value: Fields, place: Place, line: int = 0) -> Iterator[Record]:
        """An item of an inner array may lack text, as a notice in a chat does."""
        for row in (self._is_keyed and _keyed_rows(value)) or [value]:
            if not self.paths:
                yield self._record(row, place, line if row is value else 0)
            for item in (item for path in self.paths for item in _items(row, path)):
                yield self._record(item, place, 0) if self._have_text([item]) else Record("", item)

    def _record(self, fields: Fields, place: Place, line: int) -> Record:
        wanted = self._reading.text_fields
        if not HOLD_WHOLE_TEXTS.isdisjoint(fields) and self._reading.may_choose_field:
            flat = flattened(fields)
            wanted = next(((path,) for path in _WHOLE_TEXTS if flat.get(path)), wanted)
        try:
            return Record(text_of(fields, wanted), fields, line=line)
        except LookupError as error:
            raise no_text(place, error) from error

    def _have_text(self, records: list[Fields], prefix: str = "") -> bool:
        wanted = {name.removeprefix(prefix).strip().casefold() for name in self._reading.text_fields}
        return any(wanted <= {str(name).strip().casefold() for name in (*it, *_single(it))} for it in records)

    def _paths_of_records(self, sample: list[Fields]) -> list[Path]:
        """The shallowest array whose items have the text. Failing that, the one that holds most of the file.

        Arrays of like items that stand beside it, as "test" does beside "train", and replies within its items, hold
        records too.
        """
        if self._have_text(sample):
            return []
        paths = sorted({path: None for value in sample for path in _arrays(value, ())}, key=len)
        with_text = [path for path in paths if self._have_text(self._first_items(sample, path), ".".join(path) + ".")]
        sizes = {path: sum(_size(item) for value in sample for item in _items(value, path, False)) for path in paths}
        for first in [*with_text, *(path for path in reversed(paths) if 2 * sizes[path] > _size(sample))][:1]:
            keys = self._own_keys(sample, first)
            beside = [path for path in paths if path[:-1] == first[:-1] and self._own_keys(sample, path) == keys]
            replies = [path for path in with_text if path[: len(first)] == first and path[-1] == first[-1]]
            return list(dict.fromkeys([first, *beside, *replies]))
        return []

    @staticmethod
    def _own_keys(sample: list[Fields], path: Path) -> set[str]:
        items = (item for value in sample for item in _items(value, path, False))
        return {name for item in islice(items, SAMPLED_RECORDS) for name in item}

    @staticmethod
    def _first_items(sample: list[Fields], path: Path) -> list[Fields]:
        return list(islice((item for value in sample for item in _items(value, path)), SAMPLED_RECORDS))


def _keyed_rows(value: Fields) -> list[Fields]:
    """The records of an object that has one under each id; or, as pandas writes it, a column under each name."""
    inner = list(value.values())
    if not inner or not all(isinstance(it, dict) and it and it.keys() == inner[0].keys() for it in inner):
        return []
    if all(map(str.isdecimal, inner[0])):
        return [{name: column[row] for name, column in value.items()} for row in inner[0]]
    return [{"id": key, **fields} for key, fields in value.items()] if len(inner) > 1 else []


def _single(fields: Fields, prefix: str = "") -> Iterator[str]:
    """The paths that lead through no array."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _single(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}"


def _arrays(value: Any, path: Path) -> Iterator[Path]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _arrays(inner, (*path, name))
    elif is_nested(value):
        yield path
        for item in value[:SAMPLED_RECORDS]:
            yield from _arrays(item, path)


def _items(value: Any, path: Path, inherits: bool = True, outer: Fields | None = None) -> Iterator[Fields]:
    """An item `inherits` the plain fields of the objects around it, such as a chat's name."""
    if isinstance(value, list):
        for item in value:
            yield from _items(item, path, inherits, outer)
    elif isinstance(value, dict) and not path:
        yield {**value, **{name: it for name, it in (outer or {}).items() if name not in value}}
    elif isinstance(value, dict):
        plain = {name: it for name, it in value.items() if inherits and not is_nested(it) and name != "id"}
        with suppress(KeyError):
            yield from _items(value[path[0]], path[1:], inherits, {**(outer or {}), **plain})


def _size(value: Any) -> int:
    """The characters in its strings."""
    if isinstance(value, dict | list):
        return sum(map(_size, value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, str) else 0
