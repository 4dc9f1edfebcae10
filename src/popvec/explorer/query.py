"""What the user typed and chose. Every view reads it through this, so that it means the same in all."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

import popvec
from popvec.corpus import periods
from popvec.corpus.targets import Target, find_targets
from popvec.explorer.subject import Subject
from popvec.options import checks
from popvec.options.wording import some_of
from popvec.runtime.arrays import Array
from popvec.runtime.progress import NoProgress
from popvec.space.vocabulary import Vocabulary
from popvec.studies.declaration import Parameter
from popvec.text.blocks import tokens_of_texts
from popvec.text.fields.values import value_key
from popvec.text.sources.parts import Reading
from popvec.text.word_lists import split_entries

LONGEST_WORD = 200
MOST_WORDS = 100
PART = ("field", "except", "value", "from", "to", "dates", "also")  # the boxes that limit a view to part of the corpus
_QUOTES = str.maketrans("“”„«»", '"""""')


class SlipError(popvec.UnknownWordError):
    """A word that could be guessed from its spelling, but is more likely a slip for one of its suggestions."""


class Query:
    """The boxes of a form, and the filters of a link. A box with several choices comes several times."""

    def __init__(self, subject: Subject, items: Iterable[tuple[str, str]]) -> None:
        self.subject, self.items = subject, [(name, value.strip()) for name, value in items if value.strip()]
        self.guessed: list[str] = []

    def __contains__(self, name: str) -> bool:
        return bool(self.all(name))

    def all(self, name: str) -> list[str]:
        """Each value of a box."""
        return [value for key, value in self.items if key == name]

    def text(self, name: str) -> str | None:
        """A box that may be empty."""
        return next(iter(self.all(name)), None)

    def number(self, name: str) -> int | None:
        """A box for a whole number, which may be empty."""
        text = self.text(name)
        if text is not None and (len(text) > 12 or not text.removeprefix("-").isdecimal()):
            raise checks.refusal(name, f"takes a whole number, not {text[:20]!r}.")
        return None if text is None else int(text)

    def only(self, names: Iterable[str]) -> dict[str, list[str]]:
        """Some of the boxes, for a link that keeps them."""
        return {name: self.all(name) for name in names if name in self}

    def arguments(self, parameters: Mapping[str, Parameter], optional: Iterable[str]) -> dict[str, Any]:
        """The boxes that are filled, as a study takes them. No box can name a file."""
        for name in sorted(parameters.keys() - set(optional) - {name for name, _ in self.items}):
            raise checks.refusal(name, "is empty. Fill it in.")
        given = {name: parameter for name, parameter in parameters.items() if name in self}
        return {name: it.kind.check(name, self._value(name, it.kind.box)) for name, it in given.items()}

    def _value(self, name: str, box: str) -> Any:
        if box == "word":
            return "|".join(self.entries(name))
        if box == "words":
            return self.entries(name)
        if box in ("fields", "values"):
            return self.all(name)
        if box == "number":
            return self.number(name)
        return True if box == "switch" else self.text(name)

    # Words

    def entries(self, name: str) -> list[str]:
        """Commas part entries, spaces part the words of a phrase, and quotes are dropped."""
        text = self.text(name) or ""
        entries = [text] if text in self.subject.model else split_entries(text.translate(_QUOTES))
        if not 0 < len(entries) <= MOST_WORDS or max(map(len, entries)) > LONGEST_WORD:
            raise checks.refusal(name, f"takes from 1 to {MOST_WORDS} words, of {LONGEST_WORD} letters at most.")
        return entries

    def words_of(self, typed: str) -> list[str]:
        """What the model is asked about: one word, or else those of a phrase or of several forms, for their mean."""
        model = self.subject.model
        if typed in model:
            return [typed]
        words = [word for form in typed.split("|") for word in _words(form, model.vocabulary)]
        for word in words:
            if word not in model:
                self._guess(word, may_guess=len(words) == 1)
        return words

    def _guess(self, word: str, may_guess: bool) -> None:
        model = self.subject.model
        slips = model.vocabulary.slips(word)[:5]
        if not may_guess:
            raise model.vocabulary.unknown(word)
        model.similarity(word, word)  # which fails if no guess can be made
        if slips and "guess" not in self:
            raise SlipError(word, slips)
        self.guessed.append(word)

    def uses_of(self, typed: str) -> Target:
        """Its uses in the whole corpus, of which there are some."""
        text = self.subject.text
        (target,) = find_targets(text, [typed])
        if len(target.places):
            return target
        words = (word for form in typed.split("|") for word in _words(form, text.vocabulary))
        for word in words:
            if word not in text.vocabulary and "*" not in typed:
                raise popvec.UnknownWordError(word, text.vocabulary.unknown(word).suggestions)
        raise popvec.InputError(f"The corpus does not hold “{typed}”.")

    # Part of the corpus

    def conditions_on_fields(self) -> list[str]:
        """Those of the form, and those that a link brought `also`."""
        field, values = self.text("field"), self.all("value")
        if values and not field:
            raise popvec.SettingsError(f"Choose the field that has the value “{values[0]}”.")
        return [*self.all("also"), *(f"{field}{'!=' if 'except' in self else '='}{value}" for value in values)]

    def where(self) -> list[str]:
        """The conditions that the boxes for a part stand for."""
        conditions = self.conditions_on_fields()
        for name, sign, edge in (("from", ">=", "-01-01"), ("to", "<=", "-12-31")):
            if bound := self.text(name):
                dates = self.text("dates") or self.subject.fields.dates
                if dates is None:
                    raise popvec.SettingsError("This corpus has no dates.")
                # A bare year would be compared as a number with a date such as 19991231.
                is_year = len(bound) == 4 and bound.isdecimal() and periods.holds_dates(self.subject.text.column(dates))
                conditions.append(f"{dates}{sign}{bound}{edge if is_year else ''}")
        return conditions

    def are_in_part(self, records: Array) -> Array:
        """Which of these records of the whole corpus lie in the part."""
        text, where = self.subject.text, self.where()
        if not where:
            return np.ones(len(records), np.bool_)
        self._check_values()
        reading = Reading(text.settings.changed({"where": where}), NoProgress())
        return self.subject.kept.get(("passing", *where), lambda: text.text.passing(reading))[records]

    def part(self) -> popvec.Corpus:
        """The part, or else the whole."""
        if self.subject.corpus and not self.are_in_part(np.flatnonzero(self.subject.text.lengths)).any():
            raise popvec.InputError(f"No document lies in that part of the corpus: {self.part_in_words()}.")
        return self.subject.part(self.where())

    def part_in_words(self) -> str:
        """Empty for the whole corpus."""
        values = " or ".join(self.all("value"))
        said = [f"{self.text('field')} is {'not ' if 'except' in self else ''}{values}"] if values else []
        said += self.all("also")
        return ", ".join([*said, *(f"{name} {self.text(name)}" for name in ("from", "to") if name in self)])

    def _check_values(self) -> None:
        if "value" in self:
            column = self.subject.text.column(self.all("field")[0]).required("field")
            known = set(map(value_key, column.values))
            for value in (value for value in self.all("value") if value_key(value) not in known):
                near = [other for other in column.values if value_key(value) in value_key(other)]
                there_are = some_of(near or column.values, 12)
                raise popvec.InputError(f"No document has “{value}” as its {column.name}. There are: {there_are}.")


def _words(phrase: str, vocabulary: Vocabulary) -> list[str]:
    """As the text was cut. A token that the vocabulary lacks may be a hyphenated phrase."""
    if phrase in vocabulary:
        return [phrase]
    settings = replace(vocabulary.settings, stem=None, replace=())
    words = []
    for token in tokens_of_texts([phrase], settings)[0] or [phrase]:
        pieces = token.split("-")
        words += pieces if token not in vocabulary and all(piece in vocabulary for piece in pieces) else [token]
    return words
