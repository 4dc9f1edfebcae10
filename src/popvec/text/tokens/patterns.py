"""Tokens that a regular expression finds: the user's own, or the one that `keep` makes."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from popvec.options import checks
from popvec.options.settings import Settings

_MARKERS = re.compile(b"([\xfe\xff])")  # END_OF_TOKEN and END_OF_DOCUMENT
_LONGEST_SEARCH = 60  # seconds for one document

_START = r"[\p{L}\p{N}]"
_INSIDE = r"[\p{L}\p{N}\p{M}]"
_INVISIBLE = r"\u00ad\u200e\u200f\u2060\ufeff"
_LINKS = {"hyphens": r"\-\u2010\u2011", "underscores": "_", "dots": ".", "signs": "&"}
_TAGS = {"hashtags": "#", "mentions": "@"}
_EMOJI = r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])(?![©®™])\X"


def pattern_for(data: bytes, settings: Settings) -> Any:
    """The compiled pattern, or None if the tokeniser's kernel, which is ten times as quick, finds the same tokens."""
    if settings.token_pattern:
        return _compiled(settings.token_pattern)
    if not settings.keep or (settings.keep == ("underscores",) and b"_" not in data):
        return None
    return _compiled(pattern_keeping(settings.keep))


@functools.cache
def _compiled(pattern: str) -> Any:
    import regex

    return regex.compile(pattern)


@functools.cache
def pattern_keeping(kinds: tuple[str, ...], also_linking: str = "") -> str:
    """The default tokeniser's words, with more characters that link their pieces, and more kinds of token."""
    links = "".join(_LINKS.get(kind, "") for kind in kinds)
    letters = rf"[\p{{L}}\p{{N}}\p{{M}}{_INVISIBLE}]*+"
    link = rf"['’\ufde0-\ufde6{links}][{_INVISIBLE}]*+|[\u200c\u200d][\u200c\u200d{_INVISIBLE}]*+"
    link = "|".join(filter(None, [link, also_linking]))
    word = f"{_START}{letters}(?:(?:{link}){_INSIDE}{letters})*+"
    if "signs" in kinds:
        word += rf"(?:(?<=\p{{L}})(?:\+\+?+|#)(?!{_START}))?"
    alternatives = [word]
    tags = "".join(_TAGS.get(kind, "") for kind in kinds)
    if tags:
        alternatives.append(rf"(?<![\w&])[{tags}]\w+")
    if "emoji" in kinds:
        alternatives.append(_EMOJI)
    return "|".join(alternatives)


def matched_tokens(data: bytes, pattern: Any) -> bytes:
    """The matches alone, with END_OF_TOKEN after each. No match crosses a marker, and the markers stay."""
    pieces = _MARKERS.split(data)
    for number in range(0, len(pieces), 2):
        if pieces[number]:
            tokens = [match[0] for match in _matches(pattern, pieces[number].decode())]
            pieces[number] = "\udcfe".join(tokens).encode(errors="surrogateescape")
    return b"".join(pieces)


def matched_spans(data: bytes, pattern: Any) -> Iterator[tuple[int, int]]:
    """The bytes of `data` at which each match begins and ends."""
    offset = 0
    for number, piece in enumerate(_MARKERS.split(data)):
        if number % 2 == 0:
            text, done, stop = piece.decode(), 0, offset
            for match in _matches(pattern, text):
                start = stop + len(text[done : match.start()].encode())
                done, stop = match.end(), start + len(match[0].encode())
                if match[0].strip("\u00ad\u200e\u200f\u2060\ufeff"):  # else the kernel finds no token in it
                    yield start, stop
        offset += len(piece)


def _matches(pattern: Any, text: str) -> list[Any]:
    try:
        return list(pattern.finditer(text, timeout=_LONGEST_SEARCH))
    except TimeoutError:
        raise checks.refusal(
            "token_pattern", f"took over {_LONGEST_SEARCH} seconds on one document. Take out its nested repeats."
        ) from None
