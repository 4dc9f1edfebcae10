"""The spelling under which a word is counted, and the classes of characters that make up words."""

import re
import unicodedata

from popvec.base.settings import Settings

LONGEST_WORD = 1000  # bytes of UTF-8, after normalising

UNKNOWN, SEPARATOR, LETTER, MARK, APOSTROPHE, JOINER, INVISIBLE, DOCUMENT_END = range(8)

# Soft hyphen, left-to-right and right-to-left marks, word joiner, byte-order mark.
_INVISIBLE = "\u00ad\u200e\u200f\u2060\ufeff"
_ANY_INVISIBLE = re.compile(f"[{_INVISIBLE}]")
_SPECIAL = {"'": APOSTROPHE, "’": APOSTROPHE, "\u200c": JOINER, "\u200d": JOINER}
_BY_CATEGORY = {"L": LETTER, "N": LETTER, "M": MARK}


def normalise(word: str, settings: Settings) -> str:
    word = unicodedata.normalize("NFC", _ANY_INVISIBLE.sub("", word).replace("’", "'"))
    # A small letter can compose with an accent where its capital cannot, as in ǰ.
    return word if settings.keep_case else unicodedata.normalize("NFC", word.lower())


def character_class(character: str, mode: str) -> int:
    """`mode` is a value of --tokens, or "given" for tokens that the caller has already cut."""
    if character in _INVISIBLE:
        return INVISIBLE
    if mode == "words":
        return _SPECIAL.get(character) or _BY_CATEGORY.get(unicodedata.category(character)[0], SEPARATOR)
    return SEPARATOR if mode == "whitespace" and character.isspace() else LETTER


def tool_versions() -> dict[str, str]:
    """What decides the tokens, besides the settings."""
    return {"unicode": unicodedata.unidata_version}
