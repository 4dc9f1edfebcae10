"""Words that are broken at the end of a line."""

import functools
import re
from collections import Counter

from popvec.options.settings import Settings

# It takes the place of the hyphen and the line break. The tokeniser passes over it, and a passage counts it as a line.
WORD_JOINER = "\u2060".encode()

_SOFT_HYPHEN = "\u00ad".encode()
_BREAK = rb"[ \t]*+\r?\n[ \t]*+"
_SOFT = re.compile(_SOFT_HYPHEN + _BREAK + rb"(?=[^\s\xfe\xff])")
_HARD = re.compile(rb"-(?<=[a-zA-Z\x80-\xbf]-)" + _BREAK + rb"(?=[a-z\xc3-\xdf])")
_NOT_SIGN = re.compile("¬".encode() + _BREAK + rb"(?=[^\s\xfe\xff])")  # OCR's mark for a broken word
_FRAKTUR = re.compile("⸗".encode() + _BREAK + rb"(?=[a-z]|\xc3[\x9f-\xbf]|\xc5\xbf)")  # before a small letter
_OPEN_BREAK = re.compile(rb"(?:-|\xe2\xb8\x97|\xc2[\xac\xad])\s*\Z")
_WORD = re.compile(r"\w+(?:-\w+)*")
_BROKEN = re.compile(r"[-\u2010\u00ad⸗¬](?<=[^\W\d_].)[ \t]*\n[ \t]*(?=([^\W\d_]+))")
_LAST_WORD = re.compile(r"\w+\Z")
_UNSPACED_BREAK = re.compile("\n(?<=[\u3040-\u30ff\u3400-\u9fff].)(?=[\u3040-\u30ff\u3400-\u9fff])", re.DOTALL)
_CONJUNCTIONS = frozenset(["and", "or", "und", "oder", "bzw", "sowie", "och", "og", "eller"])  # as in Ein- und Ausgang


def rejoined(data: bytes, settings: Settings) -> bytes:
    """A soft hyphen always breaks one word. A plain one may belong to a compound, so it takes `join_hyphenated`."""
    if (settings.fold or settings.join_hyphenated) and b"\n" in data:
        data = _SOFT.sub(WORD_JOINER, data)
    if settings.adapts and settings.tokens != "whitespace" and b"\n" in data:
        data = _NOT_SIGN.sub(WORD_JOINER, data)
    if settings.mends_scripts and settings.tokens != "whitespace" and b"\n" in data:
        data = _FRAKTUR.sub(WORD_JOINER, data)
    if settings.join_hyphenated:
        data = _HARD.sub(WORD_JOINER, data)
    return data


def open_break(data: bytes, cut: int, settings: Settings) -> int | None:
    """Where the hyphen is, if text that is cut here may end in the middle of a broken word."""
    if not (settings.fold or settings.join_hyphenated or settings.adapts):
        return None
    match = _OPEN_BREAK.search(data, max(0, cut - 200), cut)
    return match and match.start()


class Hyphens:
    """Tells a word that was broken at a line's end from a compound, by how the rest of the text spells it."""

    def __init__(self, text: str) -> None:
        self._text = text

    @functools.cached_property
    def _words(self) -> Counter[str]:
        # The _ keeps a broken word from vouching for itself.
        return Counter(_WORD.findall(_BROKEN.sub("_", self._text).lower()))

    def break_one_word(self, first: str, second: str) -> bool:
        """Whether these two halves, with a hyphen and a line's end between them, are one word."""
        if not (first + second).isalpha() or (second[0].isupper() and not first.isupper()):
            return False
        first, second = first.lower(), second.lower()
        if self._words[first + second] > self._words[f"{first}-{second}"]:
            return True
        are_both_words = min(len(first), len(second)) > 3 and self._words[first] and self._words[second]
        return not (self._words[f"{first}-{second}"] or are_both_words or second in _CONJUNCTIONS)

    def unwrapped(self, data: bytes) -> bytes:
        """Hard-wrapped text with its broken words rejoined. Chinese and Japanese are broken without a hyphen."""
        text, joiner = data.decode(errors="surrogateescape"), WORD_JOINER.decode()

        def mended(hyphen: re.Match[str]) -> str:
            first = _LAST_WORD.search(text[max(0, hyphen.start() - 50) : hyphen.start()])
            return joiner if first and self.break_one_word(first[0], hyphen[1]) else hyphen[0]

        return _UNSPACED_BREAK.sub(joiner, _BROKEN.sub(mended, text)).encode(errors="surrogateescape")
