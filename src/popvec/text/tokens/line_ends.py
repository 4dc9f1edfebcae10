"""Words that are broken at the end of a line."""

import re

from popvec.base.settings import Settings

# It takes the place of the hyphen and the line break. The tokeniser passes over it, and a passage counts it as a line.
WORD_JOINER = "\u2060".encode()

_SOFT_HYPHEN = "\u00ad".encode()
_BREAK = rb"[ \t]*+\r?\n[ \t]*+"
_SOFT = re.compile(_SOFT_HYPHEN + _BREAK + rb"(?=[^\s\xfe\xff])")
_HARD = re.compile(rb"-(?<=[a-zA-Z\x80-\xbf]-)" + _BREAK + rb"(?=[a-z\xc3-\xdf])")
_OPEN_BREAK = re.compile(rb"(?:-|\xc2\xad)\s*\Z")


def rejoined(data: bytes, settings: Settings) -> bytes:
    """A soft hyphen always breaks one word. A plain one may belong to a compound, so it takes `join_hyphenated`."""
    if (settings.fold or settings.join_hyphenated) and b"\n" in data:
        data = _SOFT.sub(WORD_JOINER, data)
    if settings.join_hyphenated:
        data = _HARD.sub(WORD_JOINER, data)
    return data


def open_break(data: bytes, cut: int, settings: Settings) -> int | None:
    """Where the hyphen is, if text that is cut here may end in the middle of a broken word."""
    if not settings.fold and not settings.join_hyphenated:
        return None
    match = _OPEN_BREAK.search(data, max(0, cut - 200), cut)
    return match and match.start()


def has_many_broken_words(sample: bytes) -> bool:
    """Whether enough lines end in half a word to be worth a note."""
    count = len(_HARD.findall(sample))
    return count > 0 and count >= 0.03 * sample.count(b"\n")
