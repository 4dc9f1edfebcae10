"""What `language` brings: its code, its elided words and its stop list."""

import functools
import re
from contextlib import suppress

from popvec.base import checks
from popvec.base.errors import SettingsError
from popvec.text.tokens.stop_words import STOP_LISTS

UNSPACED = frozenset(["ja", "km", "lo", "my", "th", "wuu", "yue", "zh", "lzh"])
DOTLESS_I = frozenset(["tr", "az", "crh", "gag"])

# Words that lose their vowel, and take an apostrophe, before the next one.
_ELIDED = {
    "ca": "d l m n s t",
    "fr": "c ç d j l m n s t qu jusqu lorsqu puisqu quoiqu",
    "ga": "b d m",
    "it": "c d l m n s t v un all dall dell nell sull coll agl dagl degl negl sugl gl quell quest bell sant tutt senz "
    "anch com cos dov mezz nessun ciascun quant",
    "oc": "d l m n s t qu",
}
ROMANCE = "fr, it or ca"  # for text whose language is not known
_ELIDED[ROMANCE] = " ".join(_ELIDED[code] for code in ("fr", "it", "ca"))
_ENCLITICS = {"ca": "l ls m n ns s t hi ho"}  # and those that lose it after the word before


def language_code(typed: str, argument: str = "language") -> str:
    """The shortest ISO 639 code, from any ISO code, a tag such as pt-BR, or an English name."""
    from babel import Locale
    from babel.core import get_global

    names = Locale("en").languages
    by_name = {name.lower(): code for code, name in names.items()}
    code = re.split("[-_]", typed.lower())[0]
    if code not in names:  # a code comes before a name: ga is Irish, and not the Ga of Ghana
        code = re.split("[-_]", str(by_name.get(typed.lower(), code)))[0]
    code = get_global("language_aliases").get(code, code).partition("_")[0]
    if code not in names and not re.fullmatch("[a-z]{3}", code):
        raise checks.refusal(argument, f"{typed!r} is not a known language. Give an ISO 639 code, like fr or deu.")
    return code


def declared_language(tag: str) -> str:
    """The code for a tag that a file declares, or "" if it is none."""
    code = re.split("[-_]", tag.strip().lower())[0]
    if len(code) > 2:
        with suppress(SettingsError):
            return language_code(code)
    return code if len(code) == 2 else ""


def stop_list(code: str) -> list[str]:
    """A language's function words, or none if there is no list for it."""
    return STOP_LISTS.get(code, "").split()


@functools.cache
def elided_words(language: str | None) -> frozenset[str]:
    """The words that lose their vowel in this language."""
    return frozenset(_ELIDED.get(language or "", "").split())


@functools.cache
def elision(language: str | None) -> re.Pattern[str] | None:
    """Matches each apostrophe that parts two words of this language. Beginning with it makes the search quick."""
    if language not in _ELIDED:
        return None
    after_elided = [rf"(?<=\b{word}.)" for word in _ELIDED[language].split()]
    before_enclitic = [rf"(?={word}\b)" for word in _ENCLITICS.get(language, "").split()]
    return re.compile(rf"(?i)['’](?=\w)(?:{'|'.join(after_elided + before_enclitic)})")


def without_elided_word(word: str, language: str | None) -> str:
    """The word that someone means who types l'eau."""
    pattern = elision(language)
    if pattern is None:
        return word
    return max(reversed(pattern.split(word)), key=lambda piece: piece not in _ELIDED[str(language)].split())
