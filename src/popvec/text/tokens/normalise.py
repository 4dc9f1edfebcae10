"""The spelling under which a word is counted, and the classes of characters that make up words."""

import re
import unicodedata

from popvec.options.errors import SettingsError, require
from popvec.options.settings import Settings
from popvec.options.wording import option
from popvec.text.tokens.languages import DOTLESS_I

LONGEST_WORD = 1000  # bytes of UTF-8, after normalising

LONGEST_PHRASE = 20  # tokens
JOINED_BY = "_"  # in a phrase; the default tokeniser never keeps it, so no word can look like one

UNKNOWN, SEPARATOR, LETTER, MARK, APOSTROPHE, JOINER, INVISIBLE, DOCUMENT_END = range(8)

# Soft hyphen, left-to-right and right-to-left marks, word joiner, byte-order mark.
INVISIBLE_MARKS = "\u00ad\u200e\u200f\u2060\ufeff"
_ANY_INVISIBLE = re.compile(f"[{INVISIBLE_MARKS}]")
_SPECIAL = {"'": APOSTROPHE, "’": APOSTROPHE, "\u200c": JOINER, "\u200d": JOINER}
# Noncharacters, which are in no text. Each takes the place of a mark that is inside a word, and links its two halves.
STAND_INS = {mark: chr(0xFDE0 + number) for number, mark in enumerate('"״׳:*_·')}
AS_WRITTEN = str.maketrans({stand_in: mark for mark, stand_in in STAND_INS.items()})
_SPECIAL |= dict.fromkeys(STAND_INS.values(), APOSTROPHE)
_BY_CATEGORY = {"L": LETTER, "N": LETTER, "M": MARK}
_FOLDED_POINTS = [
    *map(ord, "ſĲĳ"),
    *range(0xFB00, 0xFB07),
    *range(0xFF10, 0xFF1A),
    *range(0xFF21, 0xFF3B),
    *range(0xFF41, 0xFF5B),
]
_FOLDED = {point: unicodedata.normalize("NFKC", chr(point)) for point in _FOLDED_POINTS}
_ANY_FOLDED = re.compile(f"[{''.join(map(chr, _FOLDED_POINTS))}]")
# Hebrew's points and accents; Arabic's vowel marks and tatweel; and the stress mark on a Cyrillic vowel.
READING_AIDS = (
    "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0640\u064b-\u0652\u0670\u06d6-\u06dc\u06df-\u06e4]"
    "|\u0301(?<=[аеиоуыэюяієїАЕИОУЫЭЮЯІЄЇ].)"
)
_READING_AID = re.compile(READING_AIDS)
# Hebrew's and Arabic's presentation forms, half-width kana, and bold or italic mathematical letters.
_COMPATIBLE = re.compile("[\ufb1d-\ufdc7\ufe70-\ufefc\uff66-\uff9f\U0001d400-\U0001d7ff]+")
ONE_SPELLING = {"ʼ": "'", "׳": "'", "״": '"', "ţ": "ț", "Ţ": "Ț", "ٱ": "ا"}
_ONE_SPELLING = str.maketrans(ONE_SPELLING)
_ROMANIAN, _PERSIAN = str.maketrans("şŞ", "șȘ"), str.maketrans("يك", "یک")
_ROMANIAN_WORDS = ("şi", "îşi", "deşi", "eşti", "aceşti", "aceştia", "nişte", "noştri")  # no Turkish word is spelled so
_SARA_AM_IN_PARTS = re.compile("\u0e4d([\u0e48-\u0e4b]?)\u0e32")
_AS_ONE_LETTER = dict(zip("ണനരലളകত", "ൺൻർൽൾൿৎ"))
_LETTER_WITH_JOINER = re.compile("(?:[ണനരലളക]\u0d4d|ত\u09cd)\u200d\u034f?")
KEPT_JOINER = "\u200d\u034f"  # the second is a mark, and so keeps the joiner in its word even at the end
_MAY_VARY = re.compile("[\u0e4d\u200d\u015e-\u0163\u02bc\u0301\u0591-\u06ff\ufb1d-\U0001d7ff]")
_BETWEEN_WORDS = (
    "\udcfe"  # no text that was decoded holds it, and no letter's case or accent depends on what is past it
)
_NUMBER = re.compile(rf"(?<![^{_BETWEEN_WORDS}])\d+(?:[.,:/'-]\d+)*(?![^{_BETWEEN_WORDS}])")
_NUMBERS_BECOME = {"drop": "", "merge": "<number>"}


def normalise(word: str, settings: Settings) -> str:
    """The word in NFC, with a plain apostrophe, and in lower case unless `keep_case` is set."""
    return _BETWEEN_WORDS.join(normalise_each([word], settings))


def normalise_each(words: list[str], settings: Settings) -> list[str]:
    """Most steps take the words as one text, which is several times as quick."""
    if not words:
        return []
    text = _BETWEEN_WORDS.join(words)
    if settings.fold:
        text = folded(text)
    if settings.adapts and _MAY_VARY.search(text):
        words = text.split(_BETWEEN_WORDS)
        text = _BETWEEN_WORDS.join(
            _without_variants(word, settings) if _MAY_VARY.search(word) else word for word in words
        )
    text = composed(text).replace("’", "'")
    if settings.numbers != "keep":
        text = _NUMBER.sub(_NUMBERS_BECOME[settings.numbers], text)
    if not settings.keep_case:
        if has_dotless_i(settings):
            text = text.replace("I", "ı").replace("İ", "i")
        if settings.adapts:
            text = text.replace("İ", "i").replace("i\u0307", "i")
        # A small letter can compose with an accent where its capital cannot, as in ǰ.
        text = unicodedata.normalize("NFC", text.lower())
    return text.split(_BETWEEN_WORDS)


def _without_variants(word: str, settings: Settings) -> str:
    """One spelling, where no reader would see two words."""
    if not settings.fold:
        return word.translate(AS_WRITTEN)
    if settings.mends_scripts:
        word = with_usual_letters(word)
    word = word.replace(STAND_INS["*"], ":").replace(STAND_INS["_"], ":")  # Lehrer*innen is Lehrer:innen
    word = _COMPATIBLE.sub(lambda run: unicodedata.normalize("NFKC", run[0]), word.translate(AS_WRITTEN))
    word = _READING_AID.sub("", unicodedata.normalize("NFC", word)).translate(_ONE_SPELLING)
    if settings.language == "ro" or not {"ă", "ț"}.isdisjoint(word.lower()) or word.lower() in _ROMANIAN_WORDS:
        return word.translate(_ROMANIAN)
    if settings.language == "fa" or not set("پچژگیک").isdisjoint(word):
        return word.translate(_PERSIAN)
    return word


def in_persian_letters(word: str) -> str:
    """With Persian's own kaf and yeh for Arabic's."""
    return word.translate(_PERSIAN)


def with_usual_letters(text: str) -> str:
    """Thai's sara am, Malayalam's chillus and Bengali's khanda ta, each as the one character that it is."""
    text = _LETTER_WITH_JOINER.sub(lambda written: _AS_ONE_LETTER[written[0][0]], text)
    return _SARA_AM_IN_PARTS.sub("\\1\u0e33", text.removesuffix(KEPT_JOINER).replace(KEPT_JOINER, "\u200d"))


def folded(word: str) -> str:
    """The word with plain letters for ligatures, long s, and full-width letters and digits."""
    return word.translate(_FOLDED) if _ANY_FOLDED.search(word) else word  # searching is much the quicker


def composed(text: str) -> str:
    """The text in NFC, without invisible characters."""
    return unicodedata.normalize("NFC", _ANY_INVISIBLE.sub("", text))


def has_dotless_i(settings: Settings) -> bool:
    """Whether I is lower-cased to ı, as in Turkish and Azerbaijani."""
    return settings.language in DOTLESS_I or (settings.stem or "").lower() in ("turkish", "tr", "tur")


def stemmed(words: list[str], settings: Settings) -> list[str]:
    """The words' Snowball stems, or the words as they are if `stem` is not set."""
    if not settings.stem:
        return words
    snowball = require("Stemmer", "languages")
    try:
        stemmer = snowball.Stemmer(settings.stem.lower(), 0)
    except (KeyError, UnicodeError):
        raise SettingsError(
            f"{option('stem')} must be one of {', '.join(snowball.algorithms())}; not {settings.stem!r}."
        ) from None
    return [stem or word for word, stem in zip(words, stemmer.stemWords(words))]


def character_class(character: str, mode: str) -> int:
    """What a character is to the tokeniser. `mode` is a value of `tokens`, or "given" for ready-cut tokens."""
    if character in INVISIBLE_MARKS:
        return INVISIBLE
    if mode in ("words", "icu"):
        return _SPECIAL.get(character) or _BY_CATEGORY.get(unicodedata.category(character)[0], SEPARATOR)
    if mode == "whitespace" and character.isspace():
        return SEPARATOR
    return LETTER


def tool_versions(settings: Settings) -> dict[str, str]:
    """What decides the tokens, besides the settings."""
    versions = {"unicode": unicodedata.unidata_version}
    if settings.tokens == "icu" or (settings.adapts and settings.tokens == "words"):
        import icu4py

        versions["icu"] = icu4py.icu_version
    if settings.stem:
        versions["snowball"] = require("Stemmer", "languages").version()
    return versions
