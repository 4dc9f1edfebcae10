"""What `language` brings: its code, its elided words and its stop list."""

import functools
import re

from popvec.base import checks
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
_ENCLITICS = {"ca": "l ls m n ns s t hi ho"}  # and those that lose it after the word before
_COMMON_ELISION = re.compile(r"(?i)\b(?:[ldjns]|qu|un|dell|all|nell)['’](?=[aeiouhàâéèêîô][a-zé])")
_STOP_LIST_CODES = {"nb": "no", "nn": "no", "fil": "tl"}


def language_code(typed: str, argument: str = "language") -> str:
    """The shortest ISO 639 code, from any ISO code, a tag such as pt-BR, or an English name."""
    from babel import Locale
    from babel.core import get_global

    names = Locale("en").languages
    by_name = {name.lower(): code for code, name in names.items()}
    code = re.split("[-_]", by_name.get(typed.lower(), typed.lower()))[0]
    code = get_global("language_aliases").get(code, code).partition("_")[0]
    if code not in names and not re.fullmatch("[a-z]{3}", code):
        raise checks.refusal(argument, f"{typed!r} is not a known language. Give an ISO 639 code, like fr or deu.")
    return code


def stop_list(code: str) -> list[str]:
    """A language's function words, or none if there is no list for it."""
    import stopwordsiso

    if code == "en":  # the package's list has many words of content, such as "world" and "work"
        return STOP_LISTS["english"].split()
    return sorted(stopwordsiso.stopwords(_STOP_LIST_CODES.get(code, code)))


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


def has_many_elisions(text: str) -> bool:
    """Whether a sample of text looks like French, Italian or Catalan in this respect."""
    count = len(_COMMON_ELISION.findall(text))
    return count >= 2 and count > 0.015 * text.count(" ")
