"""Named tuples that gain fields in a later release, yet unpack into as many values as they did."""

from typing import Any, ClassVar, Self


class WithLaterFields:
    """Put this before a named tuple among a class's bases, and annotate the later fields in that class.

    They are given by keyword, and read as attributes. `_asdict` and `_replace` take in all the fields, as do tables
    and JSON. Indexing and unpacking see only the tuple's.
    """

    later_fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls.later_fields = tuple(cls.__annotations__)

    def __new__(cls, *values: Any, **named: Any) -> Self:
        """A later field that is not given is None."""
        later = {name: named.pop(name, None) for name in cls.later_fields}
        row = super().__new__(cls, *values, **named)
        vars(row).update(later)
        return row

    def _asdict(self) -> dict[str, Any]:
        return super()._asdict() | vars(self)  # type: ignore[misc]

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**(self._asdict() | changes))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._asdict().items())
        return f"{type(self).__name__}({fields})"


def all_fields(kind: Any) -> tuple[str, ...]:
    """The names of a named tuple's fields, with any later ones."""
    return (*kind._fields, *getattr(kind, "later_fields", ()))
