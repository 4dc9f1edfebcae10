"""A selection: some uses of words, or some documents. Every list of passages, and every link to one, is made from it.

A number of a study links to a selection that names that study, and the group, sense or theme that the number is of. The
study's own division of the documents then chooses the passages, so they are just those that were counted.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

import popvec
from popvec.corpus import periods
from popvec.corpus.columns import ABSENT, Column
from popvec.corpus.divisions import numbers_of
from popvec.corpus.targets import Target, find_targets
from popvec.explorer.asking import Asked, ask_again
from popvec.explorer.part import Part, passing
from popvec.explorer.query import Query, address
from popvec.explorer.subject import flags
from popvec.options.wording import listed
from popvec.results.counted import Counted, Members
from popvec.runtime.arrays import Array
from popvec.studies.themes.study import telling_place
from popvec.text.dictionaries import Categories, Category, as_typed
from popvec.text.fields.values import value_key

_MOST_NAMED_VALUES = 30  # in a command


class Selection(NamedTuple):
    """The uses of a `word`, perhaps only those `near` another; or without one, documents. They lie in a `part`.

    `study` is the address of the view whose `groups`, or `others`, or sense, theme or ranking (`row`), they are of.
    """

    word: str | None = None
    part: Part = Part()
    dictionary: Categories | None = None
    near: str | None = None
    study: str | None = None
    groups: Sequence[str] = ()
    others: bool = False
    row: int | None = None
    where: str | None = None

    @classmethod
    def of(cls, query: Query) -> "Selection":
        """From an address."""
        word, near = ("|".join(query.entries(name)) if name in query else None for name in ("word", "near"))
        if word is None and "of" not in query and len(query.dictionary or ()) == 1:
            word = next(iter(query.dictionary or ()))
        own = cls(word, query.part, _only(query.dictionary, word, near), near)
        if "of" not in query:
            return own
        return own._replace(
            study=query.text("of"),
            groups=query.all("group"),
            others="others" in query,
            row=query.number("row"),
            where=query.text("also"),
        )

    @classmethod
    def behind(cls, counted: Counted, asked: Asked, query: Query) -> "Selection":
        """What a number of a study counts."""
        word, groups, others, row, where = counted
        needs_study = bool(groups or others or row is not None)
        study = asked.address if needs_study else None
        return cls(word, query.part, _only(query.dictionary, word), None, study, groups, others, row, where)

    def address(self, view: str = "passages", **more: Any) -> str:
        """Of the list of its passages, or of another view of it."""
        words = {"word": self.word, "near": self.near, "dictionary": self.dictionary and as_typed(self.dictionary)}
        of_study = {
            "of": self.study,
            "group": self.groups,
            "others": self.others and 1,
            "row": self.row,
            "also": self.where,
        }
        return address(
            view, words, self.part.boxes(), {name: it for name, it in of_study.items() if it is not False}, more
        )


def _only(dictionary: Categories | None, *words: str | None) -> Categories | None:
    """The categories that these name."""
    named = {value_key(word) for word in words if word}
    return {name: entries for name, entries in (dictionary or {}).items() if value_key(name) in named} or None


class Listing:
    """What a selection holds, in the order in which it is listed. Each item has its record of the whole corpus.

    `uses` has the same items, unless they are whole documents. `everywhere` counts the word's uses in the whole corpus.
    """

    def __init__(self, selection: Selection, query: Query) -> None:
        self.selection, self._query, self._subject = selection, query, query.subject
        subject, text = query.subject, query.subject.text
        self.asked = ask_again(selection.study, query) if selection.study else None
        self.members = self.asked.members(selection.row) if self.asked and selection.row is not None else None
        self._is_chosen = selection.part.records(subject) & (text.lengths > 0) & self._in_groups()

        self.uses: Target | None = None
        self.records, self.everywhere = np.flatnonzero(self._is_chosen), 0
        if self.members:
            self.records = subject.reader.records_numbered(self.members.documents)
        if selection.word:
            self.uses = self._uses(query.uses_of(selection.word))
            self.records = text.records_at(self.uses.places)
        else:
            self.records = self.records[self._is_chosen[self.records]]

    def __len__(self) -> int:
        return len(self.records)

    def _in_groups(self) -> Array:
        subject, selection = self._subject, self.selection
        groups, others = selection.groups, selection.others
        is_in = passing(subject, [selection.where] if selection.where else [])
        divided = self.asked and self.asked.found.divided
        if not (divided and (groups or others)):
            return is_in
        for name in set(groups) - set(divided.names):
            raise popvec.InputError(f"That study has no group “{name}”. Go back, and choose the number again.")
        return is_in & np.isin(subject.text.records.positions.input_numbers, divided.documents_in(groups, others))

    def _uses(self, uses: Target) -> Target:
        text, self.everywhere = self._subject.text, len(uses.places)
        places = np.empty(0, np.int64)
        if self.members and self.members.positions is not None:
            places = text.stream.ends[self.records] + 1 + self.members.positions
            places = places[np.isin(places, uses.places)]
            if not len(places):  # another word has been typed
                self.members = Members(f"the documents with {self.members.name}", self.members.documents)
        if len(places):
            uses = uses.take(np.searchsorted(uses.places, places))
        elif self.members:
            uses = uses.take(np.isin(text.records_at(uses.places), self.records))
        uses = uses.take(self._is_chosen[text.records_at(uses.places)])
        if self.selection.near:
            uses = uses.take(self._are_near(uses, self._query.uses_of(self.selection.near).places))
        return uses

    def _are_near(self, uses: Target, others: Array) -> Array:
        text, window = self._subject.text, self._subject.model.settings.window or 10
        ends, records = text.stream.ends, text.records_at(uses.places)
        starts = np.searchsorted(others, np.maximum(uses.places - window, ends[records]))
        stops = np.searchsorted(others, np.minimum(uses.places + uses.lengths - 1 + window, ends[records + 1]), "right")
        own = np.searchsorted(others, uses.places + uses.lengths) - np.searchsorted(others, uses.places)
        return stops - starts > own

    # One item

    def marks(self, item: int) -> Sequence[str]:
        """The words that tell why a document is listed."""
        if self.uses or not self.members:
            return ()
        return self.members.marks(int(self._subject.text.records.positions.input_numbers[self.records[item]]))

    def place(self, item: int) -> tuple[int, int]:
        """Where its passage is, and the tokens that are marked there. A document may have none."""
        if self.uses:
            return int(self.uses.places[item]), int(self.uses.lengths[item])
        text = self._subject.text
        words = text.vocabulary.rows_of_tokens(list(self.marks(item)))
        place = telling_place(text, int(self.records[item]), words[words >= 0])
        return place, int(text.tokens(place, place + 1)[0] in words)

    def marked_around(self, item: int | None) -> Target:
        """What the reader marks in that item's whole text, in the text's order."""
        if self.uses:
            return self.uses.take(np.argsort(self.uses.places))
        if item is not None and self.marks(item):
            return find_targets(self._subject.text, [Category("", self.marks(item))])[0]
        return Target("", *np.empty((3, 0), np.int64))

    # For the reader

    def limits(self) -> str:
        """All that limits it but its words, or ""."""
        selection, said = self.selection, [self.selection.part.in_words(), self.selection.where or ""]
        if self.asked and selection.groups and selection.groups != ["all"]:
            by = self.asked.found.summary.get("by") or "group"
            fields, verb = (by, "is") if isinstance(by, str) else (" and ".join(by), "are" if len(by) > 1 else "is")
            said.append(f"{fields} {verb}{' not' * selection.others} {listed(selection.groups, 4, 'or')}")
        if self.asked and (held := self.asked.held_constant) and (selection.groups or selection.others):
            said.append(f"the documents that can be compared with {listed(held)} held constant")
        said += [self.members.name] if self.members else []
        said += [f"near {selection.near}"] if selection.near else []
        return "; ".join(filter(None, said))

    def command(self) -> list[Any]:
        """`concordance`, if conditions on fields can choose the same uses; or else the study that counted them."""
        subject, selection = self._subject, self.selection
        where = None if self.members or selection.near or not selection.word else self._conditions()
        if where is None:
            return self.asked.command if self.asked and not selection.near else []
        asked = {
            "word": selection.word,
            "dictionary": selection.dictionary and as_typed(selection.dictionary),
            "where": where,
        }
        return ["concordance", *subject.inputs, *subject.reading_flags, *subject.token_flags, *flags(asked)]

    def _conditions(self) -> list[str] | None:
        subject, selection = self._subject, self.selection
        where = selection.part.where(subject)
        if not self.asked:
            return where
        by = self.asked.found.summary.get("by") or (selection.where or "").partition("=")[0]
        for field in filter(None, [by] if isinstance(by, str) else by):
            column = subject.text.column(field)
            # Several values of one field are alternatives, so the part's own would widen the group.
            where = [it for it in where if not value_key(it).startswith(f"{value_key(field)}=")]
            where += _conditions_for(column, np.setdiff1d(column.codes[self._is_chosen], ABSENT))
        with suppress(popvec.PopvecError):
            if np.array_equal(passing(subject, where) & (subject.text.lengths > 0), self._is_chosen):
                return where
        return None


def _conditions_for(column: Column, codes: Array) -> list[str]:
    """These values one by one; or, if they are many numbers or dates, the range that they span."""
    is_time = periods.holds_times(column)
    if len(codes) > (2 if is_time else _MOST_NAMED_VALUES):
        with suppress(popvec.PopvecError):
            numbers = periods.times(column, exactly=True) if is_time else numbers_of(column)
            if numbers is not None:
                ends = codes[np.argmin(numbers[codes])], codes[np.argmax(numbers[codes])]
                return [f"{column.name}{sign}{column.values[code]}" for sign, code in zip((">=", "<="), ends)]
    return [f"{column.name}={column.values[code]}" for code in codes[:_MOST_NAMED_VALUES]]
