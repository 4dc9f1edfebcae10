"""Scanning UTF-8 into tokens. The input is valid UTF-8 plus two marker bytes, and ends with nine markers."""

from typing import Any

import numpy as np

from popvec.base.arrays import Array, Out
from popvec.base.hashing import GOLDEN
from popvec.base.intrinsics import load64, store64, trailing_zeros, unsigned
from popvec.base.jit import inline, kernel
from popvec.text.tokens.normalise import APOSTROPHE, DOCUMENT_END, INVISIBLE, JOINER, LETTER, MARK, SEPARATOR, UNKNOWN

_EACH_BYTE = np.uint64(0x0101010101010101)


@inline
def _code_point(data: Array, at: int) -> tuple[Any, int]:
    """The character that begins here, and its length in bytes."""
    first = np.int64(data[at])
    if first < 0x80:
        return first, 1
    if first < 0xE0:
        size = 2
    elif first < 0xF0:
        size = 3
    else:
        size = 4
    point = first & (0x7F >> size)
    for offset in range(1, size):
        point = (point << 6) | (data[at + offset] & 0x3F)
    return point, size


@inline
def _class_at(data: Array, at: int, classes: Array) -> tuple[Any, int]:
    """The class of the character or marker that begins here, and its length in bytes."""
    if data[at] >= 0xFE:
        return DOCUMENT_END if data[at] == 0xFF else SEPARATOR, 1
    point, size = _code_point(data, at)
    return np.int64(classes[point]), size


@kernel
def find_unclassified(data: Array, classes: Array, found: Out) -> int:
    """List characters whose class is not known yet, until `found` is full. Gives their number."""
    at = count = 0
    while at < len(data) and count < len(found):
        if at + 8 <= len(data) and not load64(data, at) & np.uint64(0x8080808080808080):
            at += 8
        elif data[at] >= 0xFE:
            at += 1
        else:
            point, size = _code_point(data, at)
            found[count] = point
            count += classes[point] == UNKNOWN
            at += size
    return count


@kernel
def last_boundary(data: Array, classes: Array) -> int:
    """The last place where the text can be cut without changing its tokens, or 0."""
    after = SEPARATOR
    for at in range(len(data) - 1, -1, -1):
        if data[at] & 0xC0 != 0x80:
            kind, size = _class_at(data, at, classes)
            if kind == SEPARATOR or (kind == APOSTROPHE and after == APOSTROPHE):
                return at + size
            after = kind
    return 0


@inline
def _inside_word(data: Array, at: int, classes: Array) -> int:
    """Where the word's next piece ends: a letter or mark, or a link that one follows. `at` if there is none."""
    kind, size = _class_at(data, at, classes)
    if kind in (LETTER, MARK, INVISIBLE):
        return at + size
    if kind != APOSTROPHE and kind != JOINER:
        return at
    stop = at + size
    while True:
        following, size = _class_at(data, stop, classes)
        if following != INVISIBLE and not (following == JOINER and kind == JOINER):
            return stop if following in (LETTER, MARK) else at
        stop += size


@kernel
def find_spans(data: Array, classes: Array, starts: Out, stops: Out) -> int:
    """Where each token that `scan` finds begins and ends. Gives their number."""
    at = count = 0
    while at < len(data) - 8:
        kind, size = _class_at(data, at, classes)
        if kind != LETTER:
            at += size
            continue
        starts[count] = at
        stop = at + size
        while stop != at:
            at = stop
            stop = _inside_word(data, at, classes)
        stops[count] = at
        count += 1
    return count


@inline
def _leading_letters(piece: Any) -> int:
    """How many of these eight bytes, from the first, are ASCII letters."""
    lower_case = (piece | (_EACH_BYTE * np.uint64(0x20))) & (_EACH_BYTE * np.uint64(0x7F))
    # Each sum carries into a byte's top bit: the first if the byte is "a" or above, the second if it is above "z".
    from_a = lower_case + _EACH_BYTE * np.uint64(0x80 - 0x61)
    past_z = lower_case + _EACH_BYTE * np.uint64(0x80 - 0x7B)
    return trailing_zeros((~from_a | past_z | piece) & (_EACH_BYTE * np.uint64(0x80))) >> 3


@inline
def _same_text(text: Array, first: int, second: int, length: int) -> bool:
    offset = 0
    while offset + 8 < length and load64(text, first + offset) == load64(text, second + offset):
        offset += 8
    return offset + 8 >= length and load64(text, first + length - 8) == load64(text, second + length - 8)


@kernel
def scan(
    data: Array, ascii_fold: Array, classes: Array, table: Out, ids: Out, text: Out, starts: Out, is_ascii: Out
) -> tuple[int, int]:
    """Write each token's id, or -1 at a document's end, and each distinct word's text.

    `ascii_fold` maps an ASCII letter to its stored form and any other byte to 0. `table` starts as zeros.
    Gives the numbers of ids and of words, or (-1, -1) if the table is too small.
    """
    mask = len(table) // 2 - 1
    at = count = words = used = 0
    starts[0] = 0
    case_bits = _EACH_BYTE * np.uint64(ascii_fold[0x41] ^ 0x41)
    while at < len(data) - 8:
        if not ascii_fold[data[unsigned(at)]]:
            kind, size = _class_at(data, at, classes)
            if kind != LETTER:
                ids[count] = -1
                count += kind == DOCUMENT_END
                at += size
                continue
        end = used
        all_ascii = True
        while True:
            letters = 8
            while letters == 8:
                piece = load64(data, at)
                letters = _leading_letters(piece)
                store64(text, end, piece | case_bits)
                at += letters
                end += letters
            while ascii_fold[data[unsigned(at)]]:
                text[unsigned(end)] = ascii_fold[data[unsigned(at)]]
                end += 1
                at += 1
            if data[unsigned(at)] == 0x20:
                at += 1
                break
            stop = _inside_word(data, at, classes)
            if stop == at:
                break
            while at < stop:
                byte = data[unsigned(at)]
                text[unsigned(end)] = byte
                all_ascii &= byte < 0x80
                end += 1
                at += 1
        length = end - used
        # For a word of up to eight bytes, this key and the length are the word itself.
        hashed = key = load64(text, max(used, end - 8)) << np.uint64(8 * max(0, 8 - length))
        for offset in range(used, end - 8, 8):
            hashed = (hashed ^ load64(text, offset)) * GOLDEN
        slot = np.int64(((hashed ^ (hashed >> np.uint64(32))) * GOLDEN) >> np.uint64(36)) & mask
        while True:
            entry = np.int64(table[unsigned(2 * slot + 1)])
            word = entry & 0xFFFFFFFF
            if entry == 0:
                if 2 * words > mask:
                    return -1, -1
                word = words
                table[2 * slot] = key
                table[2 * slot + 1] = (length << 32) | word
                is_ascii[word] = all_ascii
                words += 1
                starts[words] = used = end
                break
            if table[unsigned(2 * slot)] == key and entry >> 32 == length:  # noqa: SIM102
                if length <= 8 or _same_text(text, starts[word], used, length):
                    break
            slot = (slot + 1) & mask
        ids[unsigned(count)] = word
        count += 1
    return count, words
