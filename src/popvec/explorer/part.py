"""The part of the corpus that a form limits a view to: some values of a field, and a stretch of time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import popvec
from popvec.corpus import periods
from popvec.explorer.subject import Subject
from popvec.options.wording import some_of
from popvec.runtime.arrays import Array
from popvec.runtime.progress import NoProgress
from popvec.text.fields.values import value_key
from popvec.text.sources.parts import Reading


class Part(NamedTuple):
    """Without any of these, it is the whole corpus."""

    field: str | None = None
    values: Sequence[str] = ()
    is_excepted: bool = False
    since: str | None = None
    until: str | None = None

    def boxes(self) -> dict[str, Any]:
        """As an address has them."""
        chosen = {"field": self.field, "value": self.values, "except": self.is_excepted and 1} if self.values else {}
        return {name: it for name, it in (chosen | {"from": self.since, "to": self.until}).items() if it}

    def in_words(self) -> str:
        """Empty for the whole corpus."""
        said = [f"{self.field} is {'not ' * self.is_excepted}{' or '.join(self.values)}"] if self.values else []
        return ", ".join([*said, *(f"{name} {it}" for name, it in (("from", self.since), ("to", self.until)) if it)])

    def where(self, subject: Subject) -> list[str]:
        """As conditions."""
        self._check_values(subject)
        conditions = [f"{self.field}{'!=' if self.is_excepted else '='}{value}" for value in self.values]
        for bound, sign, edge in ((self.since, ">=", "-01-01"), (self.until, "<=", "-12-31")):
            if bound:
                dates = subject.fields.dates
                if dates is None:
                    raise popvec.SettingsError("This corpus has no dates.")
                # A bare year would be compared as a number with a date such as 19991231.
                is_year = len(bound) == 4 and bound.isdecimal() and periods.holds_dates(subject.text.column(dates))
                conditions.append(f"{dates}{sign}{bound}{edge * is_year}")
        return conditions

    def records(self, subject: Subject) -> Array:
        """Which records of the whole corpus lie in it."""
        return passing(subject, self.where(subject))

    def corpus(self, subject: Subject) -> popvec.Corpus:
        """For a study."""
        if not self.records(subject)[subject.text.lengths > 0].any():
            raise popvec.InputError(f"No document lies in that part of the corpus: {self.in_words()}.")
        return subject.part(self.where(subject))

    def _check_values(self, subject: Subject) -> None:
        if not self.values:
            return
        if not self.field:
            raise popvec.SettingsError(f"Choose the field that has the value “{self.values[0]}”.")
        column = subject.text.column(self.field).required("field")
        known = set(map(value_key, column.values))
        for value in (value for value in self.values if value_key(value) not in known):
            near = [other for other in column.values if value_key(value) in value_key(other)]
            there_are = some_of(near or column.values, 12)
            raise popvec.InputError(f"No document has “{value}” as its {column.name}. There are: {there_are}.")


def passing(subject: Subject, where: Sequence[str]) -> Array:
    """Which records of the whole corpus pass these conditions."""
    text = subject.text
    if not where:
        return np.ones(len(text.records), np.bool_)
    reading = Reading(text.settings.changed({"where": list(where)}), NoProgress())
    return subject.masks.get(tuple(where), lambda: text.text.passing(reading))
