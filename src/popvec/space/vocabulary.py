"""The only code that turns a typed word, or a token of a text, into a row."""

import difflib
import fnmatch
import functools
import itertools
import numbers
import re
from collections.abc import Iterator, Sequence

import numpy as np

from popvec.options.errors import UnknownWordError
from popvec.options.settings import Settings
from popvec.runtime.arrays import Array
from popvec.text.tokens.languages import ROMANCE, without_elided_word
from popvec.text.tokens.normalise import JOINED_BY, LONGEST_WORD, in_persian_letters, normalise, stemmed
from popvec.text.tokens.replacements import replaced

NO_ROW = -1
_SCANS = 12  # for the few look-ups of one query, scanning the list is quicker than making a dict
_SUGGESTIONS = 5
_LONGEST_SLIP = 60


class Stem(str):
    """A word of a stemmed vocabulary. It names its own row, where the same letters, typed, would be stemmed again."""

    __slots__ = ()


class Vocabulary:
    """Words in the order of their rows, and the settings under which their text was cut into tokens.

    `frequencies` is None for another tool's vectors. How their text was cased is not known either, so there a word
    that is not found as it stands is also sought in lower case.
    """

    def __init__(self, words: list[str], settings: Settings, frequencies: Array | None) -> None:
        self.words = words
        if settings.stem:
            self.words = list(map(Stem, words))
        self.settings = settings
        self.frequencies = frequencies
        self._scans_left = _SCANS

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str | numbers.Integral) and self.row(word) is not None  # type: ignore[arg-type]

    def row(self, word: str) -> int | None:
        """The row of a word as someone typed it."""
        return self.exact_row(self.spelling(word))

    def required_row(self, word: str) -> int:
        """The row of a typed word, or an error that suggests near spellings."""
        row = self.row(word)
        if row is None:
            raise self.unknown(word)
        return row

    def exact_row(self, spelling: str) -> int | None:
        """The row that has just these letters."""
        if self._scans_left <= 0:
            return self._rows.get(spelling)
        self._scans_left -= 1
        try:
            return self.words.index(spelling)
        except ValueError:
            return None

    def rows_of_tokens(self, tokens: Sequence[str]) -> Array:
        """The row of each token that the tokeniser gave, or NO_ROW."""
        rows = np.fromiter(map(self._rows.get, tokens, itertools.repeat(NO_ROW)), np.int64, len(tokens))
        if self.frequencies is None or self.settings.layer == "lemma-pos":
            for place in np.flatnonzero(rows == NO_ROW).tolist():
                rows[place] = self._rows.get(self._first_known(self._other_forms(tokens[place])), NO_ROW)
        return rows

    def rows_in_any_case(self, tokens: Sequence[str]) -> Array:
        """Like `rows_of_tokens`, for text in lower case: another tool may know a name only with its capital."""
        rows = self.rows_of_tokens(tokens)
        if self.frequencies is None:
            for place in np.flatnonzero(rows == NO_ROW).tolist():
                rows[place] = self._rows.get(tokens[place].capitalize(), NO_ROW)
        return rows

    def rows_matching(self, pattern: str) -> Array:
        """The rows of the words that fit a typed pattern, in which * stands for any letters and ? for one."""
        literal = normalise(pattern, self.settings).replace("[", "[[]")
        fits = re.compile(fnmatch.translate(literal)).match
        start, words = re.split(r"[*?\[]", literal)[0], self.words
        rows = self._rows_by_beginning.get(start[:2], []) if len(start) > 1 else range(len(words))
        return np.array([row for row in rows if words[row].startswith(start) and fits(words[row])], np.int64)

    @functools.cached_property
    def _rows_by_beginning(self) -> dict[str, list[int]]:
        """By the first two letters, since a dictionary may have thousands of patterns."""
        rows: dict[str, list[int]] = {}
        for row, word in enumerate(self.words):
            rows.setdefault(word[:2], []).append(row)
        return rows

    def spelling(self, word: str) -> str:
        """The word as the vocabulary spells it, if it is there, and otherwise as a build would."""
        if isinstance(word, numbers.Integral):  # an id
            word = str(word)
        if not isinstance(word, str):
            raise TypeError(f"A word is a str, not {type(word).__name__}.")
        settings = self.settings
        needs_stemming = settings.stem and not isinstance(word, Stem)
        if not needs_stemming and self.exact_row(word) is not None:
            return word

        typed = normalise(word, settings).strip()
        as_built = self._as_built([typed])[0]
        candidates = [as_built]
        if settings.phrases:
            pieces = [piece for piece in re.split(r"[\s_-]+", typed) if piece not in (settings.stop_words or ())]
            candidates.append(JOINED_BY.join(self._as_built(pieces)))
        candidates += [typed, typed.replace(" ", JOINED_BY)]
        candidates += self._as_built([without_elided_word(typed, settings.language)])
        if settings.adapts and not settings.language:  # its files may have declared any
            turkish = normalise(word.replace("I", "ı"), settings)
            candidates += self._as_built(
                [
                    without_elided_word(typed, ROMANCE),
                    turkish,
                    in_persian_letters(typed),
                    re.sub("[*_]in", ":in", typed),
                ]
            )
        candidates += [form for candidate in candidates for form in self._other_forms(candidate)]
        return self._first_known(candidates) or as_built

    @functools.cached_property
    def has_joined_words(self) -> bool:
        """Whether it has rows such as new_york, which its own settings would never find in a text."""
        settings = self.settings
        splits_them = settings.tokens != "whitespace" and not (
            settings.keep or settings.token_pattern or settings.phrases
        )
        return splits_them and any(JOINED_BY in word for word in self.words)

    def is_stop_word(self, word: str) -> bool:
        """Whether the tokeniser leaves this typed word out."""
        return normalise(str(word), self.settings) in (self.settings.stop_words or ())

    def frequency(self, row: int) -> int | None:
        """How often a row's word occurs, if that is known."""
        if self.frequencies is None:
            return None
        return int(self.frequencies[row])

    def slips(self, word: str) -> list[str]:
        """The words that this one is a slip away from, commonest first: a letter, two swapped, or a mark at its end."""
        typed = normalise(str(word), self.settings)[:_LONGEST_SLIP]
        trimmed = re.sub(r"^\W+|\W+$", "", typed)
        if trimmed != typed and self.exact_row(trimmed) is not None:
            return [trimmed]
        cuts = [(typed[:at], typed[at:]) for at in range(len(typed) + 1)]
        swapped = {start + end[1::-1] + end[2:] for start, end in cuts}
        edits = [f"{re.escape(start)}(?:.?{re.escape(end[1:])}|.{re.escape(end)})" for start, end in cuts]
        is_one_edit = re.compile("|".join(edits)).fullmatch
        of_like_length = (other for other in self.words if abs(len(other) - len(typed)) <= 1 and other != typed)
        near = [other for other in of_like_length if other in swapped or (len(typed) > 3 and is_one_edit(other))]
        return sorted(near, key=lambda other: other not in swapped)  # two swapped letters are the surest sign

    def unknown(self, word: str) -> UnknownWordError:
        """The error for a word that has no row, with the reason or with near spellings."""
        if self.is_stop_word(word):
            return UnknownWordError(word, reason="it is one of the stop words")
        spelled = self.spelling(word)[:LONGEST_WORD]
        of_like_length = [other for other in self.words if abs(len(other) - len(spelled)) <= 2]
        in_other_case = [other for other in of_like_length if other.casefold() == spelled.casefold()]

        def nearest_then_commonest(other: str) -> tuple[float, int, int]:
            likeness = difflib.SequenceMatcher(None, other, spelled).ratio()
            row = self._rows[other]
            return -round(likeness, 1), -(self.frequency(row) or 0), row

        near = sorted(difflib.get_close_matches(spelled, of_like_length, 20, 0.6), key=nearest_then_commonest)
        return UnknownWordError(
            str(word)[:LONGEST_WORD], list(dict.fromkeys(in_other_case + self.slips(word) + near))[:_SUGGESTIONS]
        )

    @functools.cached_property
    def _rows(self) -> dict[str, int]:
        self._scans_left = 0
        return dict(zip(self.words, range(len(self.words))))

    def _as_built(self, spellings: list[str]) -> list[str]:
        return stemmed(replaced(spellings, self.settings), self.settings)

    def _other_forms(self, spelling: str) -> list[str]:
        """What else a spelling may stand for: itself in lower case, or with the tag of a part of speech."""
        if self.frequencies is None:
            return [spelling.lower()]
        if self.settings.layer == "lemma-pos":
            commonest_first = sorted("nvjr", key=lambda tag: self.exact_row(f"{spelling}-{tag}") or 0)
            return [f"{spelling}-{tag}" for tag in commonest_first]
        return []

    def _first_known(self, spellings: Sequence[str]) -> str:
        return next((spelling for spelling in spellings if self.exact_row(spelling) is not None), "")
