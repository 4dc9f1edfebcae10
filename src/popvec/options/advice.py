"""Messages of the studies, for a command that runs them and has fewer options: only the advice that can be followed."""

import re
from collections.abc import Container

from popvec.options.settings import OPTIONS
from popvec.options.wording import flag

_FOR_ANY_TEXT = {"--threads", "--memory", "--temp-dir", "--by", "--period"}
_FOR_ANY_TEXT |= {flag(name) for name, declared in OPTIONS.items() if declared.stage in ("read", "tokenise")}
_OF_THE_EXPLORER = ("--save", "--corpus", "--port", "--host")
_FLAG = re.compile(r"(?<!\S)(?:--[a-z][a-z-]+|-[a-z]\b)")
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+(?=[A-Z“-])")
_BETWEEN_WAYS = re.compile(r"[,;] or |; | or (?=(?:an? )?-)")


def followable(message: str, own_flags: Container[str] = _OF_THE_EXPLORER) -> str:
    """The first sentence gives the cause. Of the rest, each way out goes that needs a flag which is not on offer."""
    cause, *advice = _SENTENCE_END.split(message)
    return " ".join([cause, *filter(None, (_without_other_flags(sentence, own_flags) for sentence in advice))])


def _without_other_flags(sentence: str, own_flags: Container[str]) -> str:
    ways = _BETWEEN_WAYS.split(sentence.removesuffix("."))
    kept = [
        way
        for way in ways
        if all(it in own_flags or it.replace("--no-", "--") in _FOR_ANY_TEXT for it in _FLAG.findall(way))
    ]
    if len(kept) == len(ways):
        return sentence
    rest = ", or ".join(kept)
    return rest and f"{rest[0].upper()}{rest[1:]}."
