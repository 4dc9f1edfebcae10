"""What the user typed and chose. Every view reads it through this, so that it means the same in all."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

import popvec
from popvec.corpus.targets import Target, asked_targets, find_targets
from popvec.explorer.part import Part
from popvec.explorer.subject import Subject
from popvec.options import checks
from popvec.options.notices import warn
from popvec.options.wording import counted, some_of
from popvec.runtime.progress import Listener, Progress
from popvec.space.vocabulary import Vocabulary
from popvec.studies.declaration import Parameter
from popvec.text.blocks import tokens_of_texts
from popvec.text.dictionaries import Categories, category_named, typed_dictionary
from popvec.text.word_lists import split_entries

LONGEST_WORD = 200
MOST_WORDS = 200
Link = tuple[str, str]  # its text, and its address
_QUOTES = str.maketrans("“”„«»", '"""""')
_LARGE_NUMBER = re.compile(r'(?<![\w",.])\d{1,3}(?:,\d{3})+(?![\w"]|,\d)')


def address(view: str, *boxes: Mapping[str, Any], **more: Any) -> str:
    """Of a view with these boxes filled."""
    filled = {name: value for some in (*boxes, more) for name, value in some.items() if value is not None}
    return f"/{view}?{urlencode(filled, doseq=True)}"


class NoAnswerError(popvec.InputError):
    """A word that the view cannot answer for, with what the page offers in its place."""

    def __init__(
        self,
        message: str,
        word: str,
        suggestions: Sequence[str] = (),
        can_guess: bool = False,
        links: Sequence[Link] = (),
    ) -> None:
        super().__init__(message)
        self.offers = {"word": word, "suggestions": suggestions, "can_guess": can_guess, "links": links}


class Query:
    """The boxes of a form, or of a link. A box with several choices comes several times."""

    def __init__(self, subject: Subject, items: Iterable[tuple[str, str]], progress: Listener | None = None) -> None:
        self.subject, self.items = subject, [(name, value.strip()) for name, value in items if value.strip()]
        self.resources: dict[str, Any] = subject.resources | {"progress": progress or False}
        self.guessed: list[str] = []
        self.uses_of = functools.cache(self._uses_of)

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

    @functools.cached_property
    def part(self) -> Part:
        """Of the corpus."""
        return Part(self.text("field"), self.all("value"), "except" in self, self.text("from"), self.text("to"))

    @functools.cached_property
    def dictionary(self) -> Categories | None:
        """The categories that are ticked."""
        return typed_dictionary(";".join(self.all("dictionary"))) if "dictionary" in self else None

    def arguments(self, parameters: Mapping[str, Parameter], optional: Iterable[str]) -> dict[str, Any]:
        """The boxes that are filled, as a study takes them. No box can name a file."""
        for name in sorted(parameters.keys() - set(optional) - {name for name, _ in self.items}):
            raise checks.refusal(name, "is empty. Fill it in.")
        given = {name: parameter for name, parameter in parameters.items() if name in self}
        # In a view that takes no dictionary of its own, a category's name stands for its entries.
        spelled_out = {} if "dictionary" in parameters else self.dictionary or {}
        return {name: it.kind.check(name, self._value(name, it.kind.box, spelled_out)) for name, it in given.items()}

    def _value(self, name: str, box: str, categories: Categories) -> Any:
        if box in ("word", "words"):
            entries: list[str] = []
            for typed in self.entries(name):
                category = category_named(categories, typed)
                entries += category.entries if category else [typed]
            return entries if box == "words" else "|".join(entries)
        if box in ("fields", "two fields", "values"):
            return self.all(name)
        if box in ("number", "year"):
            return self.number(name)
        if box == "dictionary":
            return self.dictionary
        return True if box == "switch" else self.text(name)

    # Words

    def entries(self, name: str) -> list[str]:
        """Commas part entries, spaces part the words of a phrase, and quotes are dropped."""
        subject, text = self.subject, self.text(name) or ""
        if text in subject.model or (subject.corpus and text in subject.text.vocabulary):
            return [text]
        text = text.translate(_QUOTES)
        if subject.model.settings.tokens != "whitespace":  # among ids, 101,102 is two
            text = _LARGE_NUMBER.sub(r'"\g<0>"', text)
        entries = split_entries(text)
        forms = [form for entry in entries for form in entry.split("|")]
        if not 0 < len(forms) <= MOST_WORDS or max(map(len, forms)) > LONGEST_WORD:
            raise checks.refusal(name, f"takes from 1 to {MOST_WORDS} words, of {LONGEST_WORD} letters at most.")
        return entries

    def words_of(self, typed: str) -> list[str]:
        """What the model is asked about: one word, or else those of a phrase or of several forms, for their mean."""
        if typed in self.subject.model:
            return [typed]
        return [word for words in self.known_phrases(typed.split("|")).values() for word in words]

    def known_phrases(self, typed: Sequence[str]) -> dict[str, list[str]]:
        """The words of each that the model can answer for, with a note of the others. If there is none, it fails."""
        known, failures = {}, {}
        for phrase in typed:
            try:
                known[phrase] = self._known_words(phrase)
            except NoAnswerError as error:
                failures[phrase] = error
        if not known:
            raise next(iter(failures.values()))
        if failures:
            warn(f"Left out, since the model has no vector for them: {some_of(list(failures), 30)}.")
        return known

    def _known_words(self, phrase: str) -> list[str]:
        model = self.subject.model
        if "*" in phrase and phrase not in model and len(rows := model.vocabulary.rows_matching(phrase)):
            return [model.words[row] for row in rows[:MOST_WORDS]]
        words = [word for form in phrase.split("|") for word in _words(form, model.vocabulary)]
        for word in words:
            if word not in model:
                self._guess(word, may_guess=len(words) == 1)
        return words

    def _guess(self, word: str, may_guess: bool) -> None:
        """A guess is made unasked only for a word that is neither in the text nor likely to be a slip."""
        model = self.subject.model
        unknown, slips = model.vocabulary.unknown(word), model.vocabulary.slips(word)[:5]
        spelled = model.vocabulary.spelling(word)
        can_guess = may_guess and not unknown.reason and bool(model.embeddings.guess_vectors([spelled]).any())
        uses = len(find_targets(self.subject.text, [word])[0].places) if self.subject.corpus else 0
        if can_guess and ("guess" in self or not (uses or slips)):
            self.guessed.append(word)
        elif uses:
            message = f"“{word}” is used {counted(uses, 'time')}, and the model has no vector for so rare a word."
            raise NoAnswerError(message, word, (), can_guess, [("Read its passages", address("passages", word=word))])
        else:
            message = unknown.describe("the model", with_suggestions=False)
            raise NoAnswerError(message, word, slips or unknown.suggestions, can_guess)

    def _uses_of(self, typed: str) -> Target:
        """Its uses in the whole corpus, of which there are some, with the notes that a command would give."""
        text = self.subject.text
        try:
            dictionary = self.dictionary if category_named(self.dictionary, typed) else None
            return asked_targets(text, [typed], Progress(), dictionary)[0]
        except popvec.InputError as error:
            if error.option != "word":
                raise
        for word in (word for form in typed.split("|") for word in _words(form, text.vocabulary)):
            if word not in text.vocabulary and "*" not in typed:
                unknown = text.vocabulary.unknown(word)
                raise NoAnswerError(unknown.describe("the text", with_suggestions=False), word, unknown.suggestions)
        raise popvec.InputError(f"The corpus does not hold “{typed}”.")

    def check_used_in_part(self, typed: str) -> None:
        """Say how often a word is used elsewhere, if it is not used here."""
        uses = self.uses_of(typed)
        if not self.part.records(self.subject)[self.subject.text.records_at(uses.places)].any():
            raise NoAnswerError(
                f"“{typed}” is not used in this part of the corpus ({self.part.in_words()}). It is used "
                f"{counted(len(uses.places), 'time')} in the rest.",
                typed,
                links=[("Read those passages", address("passages", word=typed, dictionary=self.all("dictionary")))],
            )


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
