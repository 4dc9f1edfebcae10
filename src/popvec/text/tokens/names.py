"""Names in Chinese and Japanese, which no dictionary has, found by how one text uses them."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array
from popvec.text.tokens.words import Words

_LEAST_USES = 10
_MOST_PIECES = 6
_LONGEST = 8  # characters
_COHESION = 0.3  # the share of the uses of its rarer part that a string must have,
_MANY_USES, _LIFT = 40, 12  # unless it has so many uses, which are so many times what chance would give
_HAN = re.compile("[\u3400-\u9fff\U00020000-\U000323af々]+")
_PARTICLES = frozenset("的了是在和与與及或着著过過也就都不又便把被这這那我你他她它们們之")
# Words of one character that often stand beside a name, without being a part of it.
_NEIGHBOURS = _PARTICLES | frozenset(
    "道说說曰问問笑听聽见見看忙来來去到有要叫向对對从從为為等一个個上下里裡中后後时時已才只却卻还還因将將同给給让讓请請"
    "想正自于於以而则則并並所此其每各该該很更最再能会會可未无無没沒令命使年月日"
)
_SURNAMES = frozenset(
    "王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何林罗羅郑鄭梁谢謝宋唐许許韩韓冯馮邓鄧曹彭曾萧蕭田董袁潘蒋蔣蔡余杜叶葉程苏蘇"
    "魏吕呂丁沈姚卢盧姜崔谭譚陆陸汪范廖贾賈夏韦韋邹鄒孟熊秦邱江尹薛阎閻段雷侯史陶黎贺賀顾顧毛郝龚龔邵钱錢戴孔汤湯尤鲁魯关關武"
)


Name = tuple[int, ...]  # the hashes of its pieces


class _Pieces(NamedTuple):
    """A segmented text's pieces, each with the marker that follows it."""

    markers: Array
    words: Words

    @classmethod
    def of(cls, segmented: bytes) -> "_Pieces":
        text = np.frombuffer(segmented, np.uint8)
        markers = np.flatnonzero(text == 0xFE)
        return cls(markers, Words.hashed(text, np.append(0, markers + 1)))


def names_in(segmented: bytes) -> list[Name]:
    """The strings that this text uses as words, the longest and then the commonest first.

    Such a string comes often, holds much of the use of its parts, and has many different neighbours on both sides.
    """
    markers, pieces = _Pieces.of(segmented)
    if not len(markers):
        return []
    distinct, ids = np.unique(pieces.hashes, return_inverse=True)
    examples = np.empty(len(distinct), np.int64)
    examples[ids] = np.arange(len(ids))
    bounds = zip(pieces.starts[examples].tolist(), markers[examples].tolist())
    words = [segmented[start : min(stop, start + 64)].decode(errors="replace") for start, stop in bounds]
    is_han = np.array([bool(_HAN.fullmatch(word)) for word in words])
    found = sorted(_names(ids, words, is_han), key=lambda name: (-name[1], -len(name[0])))
    return [tuple(pieces.hashes[starts[0] : starts[0] + length].tolist()) for starts, length in found]


def with_names_joined(segmented: bytes, names: Sequence[Name]) -> bytes:
    """Take END_OF_TOKEN out of these names. Where two overlap, the earlier in the list is joined."""
    if not names:
        return segmented
    markers, pieces = _Pieces.of(segmented)
    hashes, order = np.pad(pieces.hashes, (0, _MOST_PIECES)), np.argsort(pieces.hashes, kind="stable")
    in_order, (is_joined_to_next, is_taken) = hashes[order], np.zeros((2, len(order)), np.bool_)
    for name in (np.array(name, np.uint64) for name in names):
        starts = order[np.searchsorted(in_order, name[0]) : np.searchsorted(in_order, name[0], "right")]
        places = starts[:, None] + np.arange(len(name))
        places = places[(hashes[places] == name).all(axis=1)]
        places = places[~is_taken[places].any(axis=1) & (np.diff(places[:, 0], prepend=-len(name)) >= len(name))]
        is_taken[places], is_joined_to_next[places[:, :-1]] = True, True
    return np.delete(pieces.text, markers[is_joined_to_next]).tobytes()


def _names(ids: Array, words: list[str], is_han: Array) -> Iterator[tuple[Array, int]]:
    """For each name, the places at which it begins and its number of pieces."""
    frequencies = np.bincount(ids)
    can_be_a_piece = np.append((is_han & (frequencies >= _LEAST_USES))[ids], [False] * _MOST_PIECES)
    neighbours = np.pad(np.where(is_han[ids], ids, -1), 1, constant_values=-1)  # -1 for punctuation and the like
    uses: dict[tuple[str, ...], int] = {(word,): count for word, count in zip(words, frequencies.tolist())}
    total = int(is_han[ids].sum())
    starts = np.flatnonzero(can_be_a_piece)
    strings = ids[starts]
    for length in range(2, _MOST_PIECES + 1):
        goes_on = can_be_a_piece[starts + length - 1]
        starts = starts[goes_on]
        keys = strings[goes_on] * len(words) + ids[starts + length - 1]
        _, strings, counts = np.unique(keys, return_inverse=True, return_counts=True)
        starts, strings = starts[counts[strings] >= _LEAST_USES], strings[counts[strings] >= _LEAST_USES]
        if not len(starts):
            return
        order = np.argsort(strings, kind="stable")
        for places in np.split(starts[order], np.flatnonzero(np.diff(strings[order])) + 1):
            string = tuple(words[number] for number in ids[places[0] : places[0] + length])
            uses[string] = len(places)
            if _holds_together(string, uses, total) and _is_free(neighbours[places], neighbours[places + length + 1]):
                yield places, length


def _holds_together(string: tuple[str, ...], uses: dict[tuple[str, ...], int], total: int) -> bool:
    count, first, last = uses[string], string[0], string[-1]
    if sum(map(len, string)) > _LONGEST or not _PARTICLES.isdisjoint([first, last]):
        return False
    halves = [(uses[string[:cut]], uses[string[cut:]]) for cut in range(1, len(string))]
    lift = min(count * total / (left * right) for left, right in halves)
    cohesion = min(count / min(left, right) for left, right in halves)
    if any(end in _NEIGHBOURS and count < uses[(end,)] / 2 for end in (first, last)):
        return False
    # A word of the dictionary is taken into a name only if it has little use apart from that.
    shares = [count / uses[(piece,)] for piece in string]
    has_common_word = any(len(piece) > 1 and share < 0.5 for piece, share in zip(string, shares))
    if has_common_word and not (len(string) == 2 and (first in _SURNAMES or (len(last) == 1 and shares[1] >= 0.5))):
        return False
    if all(len(piece) > 1 for piece in string):
        return count >= _MANY_USES and min(shares) >= 0.7
    is_like_a_name = first in _SURNAMES or len(string) == len(first + last) == 2
    if is_like_a_name and count >= _MANY_USES and lift >= _LIFT:
        return True
    return lift >= _LIFT / 4 and cohesion >= _COHESION


def _is_free(before: Array, after: Array) -> bool:
    """Whether a string has varied neighbours. One that does not is part of something longer, or a stock phrase."""
    varieties = []
    for side in (before, after):
        kinds, counts = np.unique(side, return_counts=True)
        if counts[kinds >= 0].max(initial=0) > 0.8 * len(side):
            return False
        varieties.append(len(kinds))
    return max(varieties) >= 3


def with_known_names(tokens: list[str], is_known: Callable[[str], bool]) -> list[str]:
    """The tokens of a query, joined wherever they spell a name that was learned from a longer text."""
    joined, start = [], 0
    while start < len(tokens):
        stops = range(min(start + _MOST_PIECES, len(tokens)), start + 1, -1)
        strings = ((stop, "".join(tokens[start:stop])) for stop in stops)
        names = ((stop, string) for stop, string in strings if _HAN.fullmatch(string) and is_known(string))
        start, token = next(names, (start + 1, tokens[start]))
        joined.append(token)
    return joined
