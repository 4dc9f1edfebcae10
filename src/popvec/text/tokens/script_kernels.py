"""Finding the few places in a text at which the plain rule for tokens may be wrong."""

from popvec.runtime.arrays import Array, Out
from popvec.runtime.jit import inline, kernel
from popvec.text.tokens.tokenise_kernels import STRIDE, code_point, passing_over

_VOWELS = tuple(b"aeiouhy")  # before which a word may be elided
_plain_bytes = passing_over(b"':*_")


@inline
def _is_unspaced(point: int) -> bool:
    """Thai and Lao, Myanmar, Khmer, the iteration marks, kana, and Han with its extensions."""
    if point < 0x3005:
        return 0x0E00 <= point <= 0x0EFF or 0x1000 <= point <= 0x109F or 0x1780 <= point <= 0x17FF
    if point <= 0x31FF:
        return point <= 0x3007 or 0x3040 <= point <= 0x30FF or point >= 0x31F0
    if point <= 0x9FFF:
        return 0x3400 <= point <= 0x4DBF or point >= 0x4E00
    return 0xF900 <= point <= 0xFAFF or 0xFF66 <= point <= 0xFF9F or 0x20000 <= point <= 0x323AF


@kernel
def find_doubts(data: Array, starts: Out, stops: Out, is_run: Out) -> int:
    """List the runs of scripts without spaces, and the marks that may part or join words. Gives their number.

    Those marks are an apostrophe before a vowel, h, or what is not ASCII; a colon, star or underscore before "in"; a
    quotation mark, geresh or gershayim after a Hebrew letter; a middle dot after l; and a joiner after Bengali's or
    Malayalam's virama.
    """
    at = count = 0
    while at < len(data):
        if at + STRIDE <= len(data) and (at == 0 or data[at - 1] < 0x80):
            plain = _plain_bytes(data, at)
            if plain:
                at += plain
                continue
        if data[at] >= 0xFE:
            at += 1
            continue
        point, size = code_point(data, at)
        stop = at + size
        is_run[count] = _is_unspaced(point)
        if is_run[count]:
            while stop < len(data) and 0xE0 <= data[stop] < 0xFE:
                point, size = code_point(data, stop)
                if not _is_unspaced(point) and point != 0x2060:
                    break
                stop += size
            is_listed = True
        elif point == 0x200D:
            is_listed = at >= 3 and data[at - 3] == 0xE0 and data[at - 2] in (0xA7, 0xB5) and data[at - 1] == 0x8D
        elif at == 0 or stop + 1 > len(data):
            is_listed = False
        elif point in (0x27, 0x2019):
            is_listed = data[at - 1] > 0x40 and (data[stop] >= 0x80 or data[stop] | 0x20 in _VOWELS)
        elif point in (0x3A, 0x2A, 0x5F):
            is_listed = stop + 2 <= len(data) and data[stop] == 0x69 and data[stop + 1] == 0x6E
        elif point in (0x22, 0x5F3, 0x5F4):
            is_listed = at >= 2 and data[at - 2] == 0xD7
        else:
            is_listed = point == 0xB7 and data[at - 1] | 0x20 == 0x6C
        starts[count], stops[count] = at, stop
        count += is_listed
        at = stop
    return count
