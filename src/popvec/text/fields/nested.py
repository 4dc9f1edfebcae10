"""The fields inside a nested record, each under its path, such as user.name."""

from collections.abc import Iterator, Mapping
from typing import Any

_NESTING = frozenset([dict, list])


def flattened(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """A path that leads through a list of objects has a list of their values."""
    if _NESTING.isdisjoint(map(type, fields.values())):
        return fields
    flat: dict[str, Any] = {}
    for name, value in fields.items():
        for path, leaf, is_one_of_many in _leaves(name, value, False):
            if not is_one_of_many:
                flat.setdefault(path, leaf)
            elif isinstance(flat.setdefault(path, []), list):
                flat[path] = [*flat[path], *leaf] if isinstance(leaf, list) else [*flat[path], leaf]
    return flat


def is_nested(value: Any) -> bool:
    """Whether it is an object, or a list that holds any."""
    return isinstance(value, dict) or (isinstance(value, list) and dict in map(type, value))


def _leaves(path: str, value: Any, is_one_of_many: bool) -> Iterator[tuple[str, Any, bool]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(f"{path}.{name}", inner, is_one_of_many)
    elif is_nested(value):
        for item in value:
            yield from _leaves(path, item, True)
    else:
        yield path, value, is_one_of_many
