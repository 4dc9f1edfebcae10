"""Where words begin and end, in the scripts and languages in which spaces and punctuation do not tell.

Each choice rests on a token and the few words beside it. The text gets END_OF_TOKEN where words are to be parted, and
a stand-in for each mark that is to stay inside a word.
"""

import re
import string
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from popvec.options.settings import Settings
from popvec.runtime.arrays import Array, scratch
from popvec.text.tokens.languages import ROMANCE, elided_words
from popvec.text.tokens.normalise import KEPT_JOINER, STAND_INS, composed, with_usual_letters

# Thai, Lao, Myanmar, Khmer, the iteration mark, kana, and Han with its extensions.
UNSPACED_RUN = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af]+"
)
_DECODED_END = "\udcfe"  # as surrogateescape decodes _END_OF_TOKEN
_WORD_JOINER = "\u2060".encode()
_END_OF_TOKEN = b"\xfe"
_LONGEST_WORD_BYTES = 15  # five Chinese characters. A run no longer than this, between spaces, is a word already
_JUDGED_BYTES = 1 << 15
_MOST_CUT_FURTHER = 0.4  # the share of one segmenter's words that another would cut further
_THAI_REPEAT = "ๆ"
_NEARBY = 80  # bytes on each side, in which to look for the words of a language
_BARRIERS_AS_LINE_ENDS = bytes.maketrans(b"\xfe\xff", b"\n\n")
_BLANKS = b" \t\n\xfe\xff"  # which holds b"" too, for the text's ends
# Common words that tell English from French, Italian and Catalan.
_ENGLISH = frozenset(
    b"the and of was with is that for to by his her from it you which were at has had he they this not after who their "
    b"its".split()
)
_ROMANCE = frozenset(b"le la les des est un une et du il che di per que qui dans sur pour el della au ne pas".split())
_PUNCTUATION_AS_SPACES = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_OTHER_SPACE = re.compile(rb"\xc2\xa0|\xe2\x80[\x80-\x8a\xaf]")
_WORD_BEFORE = re.compile(r"(?<![\w'’])\w+\Z")
_VOWELS = "aeiouhyàâäéèêëíìîïóòôöúùûüœæ"
_PERSON = re.compile(r"(?:\b[A-ZÄÖÜ]|-)\w+(?:er|eur|[aeio]r|nt|st|at|nd|eg|og|zt|ot|et|ef|ch)\Z")
_HEBREW_LETTER = re.compile("[א-ת]")
LINKS = ':(?=innen)|·(?=[lL])|"(?=[א-ת])'  # the usual cases of `_edit_of_mark`, for a tokeniser that has only patterns


def segmented(data: bytes) -> bytes:
    """Put the marker END_OF_TOKEN where ICU's dictionaries end words in these scripts. Other text stays.

    This is how a model of the first rules segments.
    """
    from icu4py.breakers import WordBreaker

    text = composed(data.decode(errors="surrogateescape"))

    def with_markers(run: re.Match[str]) -> str:
        return _DECODED_END + _DECODED_END.join(WordBreaker(run[0], "und")) + _DECODED_END

    return UNSPACED_RUN.sub(with_markers, text).encode(errors="surrogateescape")


def segmented_runs(runs: list[bytes], mends: bool = False) -> list[bytes]:
    """Each run with END_OF_TOKEN around each of its words. One call for them all is four times as quick."""
    if not runs:
        return []
    from icu4py.breakers import WordBreaker

    joined = b"\n".join(runs)
    text = composed(joined.decode())
    marked = _DECODED_END.join(["", *WordBreaker(with_usual_letters(text) if mends else text, "und"), ""])
    if mends:  # it repeats the word before it, with or without a space between
        marked = marked.replace(_THAI_REPEAT, _DECODED_END + _THAI_REPEAT + _DECODED_END)
    pieces = marked.encode(errors="surrogateescape").split(b"\n")
    if _WORD_JOINER in joined:  # each stands for a line's end, by which passages are cited
        return [piece + _WORD_JOINER * run.count(_WORD_JOINER) for piece, run in zip(pieces, runs)]
    return pieces


def with_word_boundaries(
    data: bytes, settings: Settings, *, segments: bool, elides: bool, links: bool, trusts_spaces: bool = True
) -> bytes:
    """`segments` cuts scripts without spaces, `elides` parts l'eau, and `links` keeps such words as Lehrer:innen.

    With `trusts_spaces`, a short run between spaces is a word already.
    """
    mends = settings.mends_scripts
    starts, stops, is_run = _doubts(data)
    if not segments:
        starts, stops, is_run = starts[~is_run], stops[~is_run], is_run[~is_run]
    if not len(starts):
        return data
    cuts = np.column_stack([starts, stops]).ravel().tolist()
    view = memoryview(data)  # of its pieces, every second one is in doubt
    pieces: list[bytes | memoryview] = [view[start:stop] for start, stop in pairwise([0, *cuts, len(data)])]

    text = np.frombuffer(data, np.uint8)
    before = np.where(starts > 0, text[starts - 1], 0)
    after = np.where(stops < len(text), text.take(stops, mode="clip"), 0)
    is_plain = [(side < 0x80) | (side >= 0xFE) for side in (before, after)]
    has_ascii_beside = is_plain[0] & is_plain[1] & (stops - starts <= 2 * _LONGEST_WORD_BYTES)
    is_to_be_cut = is_run.copy()
    for at in np.flatnonzero(is_to_be_cut & has_ascii_beside & trusts_spaces).tolist():
        is_to_be_cut[at] = not _is_word(data, cuts[2 * at], cuts[2 * at + 1], mends)
    runs = (2 * np.flatnonzero(is_to_be_cut) + 1).tolist()
    for at, words in zip(runs, segmented_runs([data[cuts[at - 1] : cuts[at]] for at in runs], mends)):
        pieces[at] = words
    for at in (2 * np.flatnonzero(~is_run & (elides or links)) + 1).tolist():
        pieces[at] = _edit_of_mark(data, cuts[at - 1], cuts[at], elides, links, settings) or pieces[at]
    return b"".join(pieces)


def is_segmented(data: bytes) -> bool:
    """Whether someone has put spaces between this text's words. Subtitles have them between phrases."""
    sample = data[:_JUDGED_BYTES].decode(errors="ignore").encode()
    starts, stops, is_run = _doubts(sample)
    runs = [sample[start:stop] for start, stop in zip(starts[is_run].tolist(), stops[is_run].tolist())]
    were_cut = sum(pieces.strip(_END_OF_TOKEN).count(_END_OF_TOKEN) > 0 for pieces in segmented_runs(runs))
    return were_cut <= _MOST_CUT_FURTHER * len(runs)


def usual_elision(frequencies: Mapping[str, int]) -> str | None:
    """A pattern for the apostrophes that mostly part words in a text of these words. In English there are none."""
    english, romance = (sum(frequencies.get(word.decode(), 0) for word in words) for words in (_ENGLISH, _ROMANCE))
    if english > romance:
        return None
    after_elided = "|".join(rf"(?<=\b{word}')" for word in sorted(elided_words(ROMANCE)))
    return f"(?i)'(?=[{_VOWELS}])(?:{after_elided})"


def unspaced_bytes(data: bytes) -> int:
    """How much of a text is in scripts without spaces."""
    if data.isascii():
        return 0
    starts, stops, is_run = _doubts(data)
    return int((stops - starts)[is_run].sum())


def _doubts(data: bytes) -> tuple[Array, Array, Array]:
    """Where each begins and ends, and whether it is a run of a script without spaces, or else a mark."""
    from popvec.text.tokens import script_kernels

    most = len(data) // 2 + 2
    starts, stops = scratch("doubts", 2 * most, np.int64).reshape(2, most)
    is_run = scratch("runs", most, np.bool_)
    count = script_kernels.find_doubts(np.frombuffer(data, np.uint8), starts, stops, is_run)
    return starts[:count].copy(), stops[:count].copy(), is_run[:count].copy()


def _is_word(data: bytes, start: int, stop: int, mends: bool) -> bool:
    """Whether a run is a word as it stands: someone has put spaces around it, or English quotes it."""
    if mends and _THAI_REPEAT.encode() in data[start:stop]:
        return False
    before, after = data[max(start - 1, 0) : start], data[stop : stop + 1]
    if stop - start <= _LONGEST_WORD_BYTES and b" " in (before, after) and before in _BLANKS and after in _BLANKS:
        return True
    is_among_ascii = before < b"\x80" and after < b"\x80"
    return is_among_ascii and stop - start <= 2 * _LONGEST_WORD_BYTES and _is_in_english(data, start, stop, mends)


def _is_in_english(data: bytes, start: int, stop: int, mends: bool) -> bool:
    before = data[max(0, start - _NEARBY) : start].translate(_BARRIERS_AS_LINE_ENDS).rpartition(b"\n")[2]
    after = data[stop : stop + _NEARBY].translate(_BARRIERS_AS_LINE_ENDS).partition(b"\n")[0]
    nearby = b"%bx%b" % (before, after)
    words = (_OTHER_SPACE.sub(b" ", nearby) if mends else nearby).translate(_PUNCTUATION_AS_SPACES).lower().split()
    return len(_ENGLISH.intersection(words)) > len(_ROMANCE.intersection(words))


def _edit_of_mark(data: bytes, start: int, stop: int, elides: bool, links: bool, settings: Settings) -> bytes | None:
    mark, mends = data[start:stop].decode(), settings.mends_scripts
    if mark == KEPT_JOINER[0]:
        return KEPT_JOINER.encode() if mends and settings.fold else None
    before = data[max(0, start - _NEARBY) : start].decode(errors="replace")
    after = data[stop : stop + 8].decode(errors="replace")
    if mark in "'’":
        is_parted = elides and _is_elision(before, after) and not _is_in_english(data, start, stop, mends)
        return data[start:stop] + _END_OF_TOKEN if is_parted else None
    if mark in ":*_":
        is_plural = re.match(r"innen\w*", after) and before[-1:].isalpha()
        is_singular = (
            re.match(r"in\b", after) and _PERSON.search(before) and not _is_in_english(data, start, stop, mends)
        )
        is_link = bool(is_plural or is_singular)
    elif mark == "·":
        is_link = after[:1] in ("l", "L")  # as in Catalan's col·legi
    else:
        # An abbreviation has its mark before the last letter. One earlier opens a quotation after a prefix.
        is_quotation = mark == '"' and re.fullmatch("[ובלמשהכ]{1,2}", before.split()[-1]) and after[1:2].isalpha()
        is_link = bool(_HEBREW_LETTER.match(after)) and not is_quotation
    return STAND_INS[mark].encode() if links and is_link else None


def _is_elision(before: str, after: str) -> bool:
    word = _WORD_BEFORE.search(before[-12:])
    if not word or word[0].lower() not in elided_words(ROMANCE) or after[0].lower() not in _VOWELS:
        return False
    if after[0] == "y" and after[1:2].isalpha():  # d'y is French, and d'you is not
        return after.startswith("yeu")
    return not (word[0] == "D" and after[0].isupper() and after[1:2].islower())  # D'Angelo is a name
