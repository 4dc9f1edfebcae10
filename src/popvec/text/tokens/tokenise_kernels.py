"""Scanning UTF-8 into tokens. The input is valid UTF-8 plus two marker bytes, and ends with 17 markers."""

from typing import Any

import numpy as np
from llvmlite import ir

from popvec.runtime.arrays import Array, Out
from popvec.runtime.hashing import GOLDEN
from popvec.runtime.intrinsics import I8, bits_of, item_pointer, load64, prefetch, store64, unsigned
from popvec.runtime.jit import inline, intrinsic, kernel, numba
from popvec.text.tokens.normalise import APOSTROPHE, DOCUMENT_END, INVISIBLE, JOINER, LETTER, MARK, SEPARATOR, UNKNOWN

_EACH_BYTE = np.uint64(0x0101010101010101)
_PIECE = 16  # bytes that are read at a time
STRIDE = 64  # bytes that are passed over at a time
_KEY_BYTES = 11  # of a word, that lie in the hash table itself


@inline
def code_point(data: Array, at: int) -> tuple[Any, int]:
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
    point, size = code_point(data, at)
    return np.int64(classes[point]), size


def passing_over(marks: bytes) -> Any:
    """An intrinsic: how many of the STRIDE bytes from `at` on come before one that is in `marks` or is not ASCII."""

    @intrinsic
    def plain_bytes(_: Any, data: Any, at: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            vector = ir.VectorType(I8, STRIDE)
            piece = builder.load(item_pointer(context, builder, signature, args, vector), align=1)
            stops = builder.icmp_signed("<", piece, vector(None))
            for mark in marks:
                stops = builder.or_(stops, builder.icmp_unsigned("==", piece, vector([mark] * STRIDE)))
            return builder.cttz(bits_of(builder, stops), ir.IntType(1)(0))

        return numba.int64(data, numba.int64), emit

    return plain_bytes


_ascii_bytes = passing_over(b"")


@kernel
def find_unclassified(data: Array, classes: Array, found: Out) -> int:
    """List characters whose class is not known yet, until `found` is full. Gives their number."""
    at = count = 0
    while at < len(data) and count < len(found):
        if at + STRIDE <= len(data) and data[at] < 0x80:
            at += _ascii_bytes(data, at)
        elif data[at] >= 0xFE:
            at += 1
        else:
            point, size = code_point(data, at)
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
    while at < len(data) - _PIECE:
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


@intrinsic
def _leading_letters(_: Any, data: Any, at: Any) -> Any:
    """How many of the _PIECE bytes from `at` on are ASCII letters or digits, up to the first that is not."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(I8, _PIECE)
        piece = builder.load(item_pointer(context, builder, signature, args, vector), align=1)

        def are_within(values: Any, lowest: str, highest: str) -> Any:
            offsets = builder.sub(values, vector([ord(lowest)] * _PIECE))
            return builder.icmp_unsigned("<=", offsets, vector([ord(highest) - ord(lowest)] * _PIECE))

        lower_case = builder.or_(piece, vector([0x20] * _PIECE))
        are_letters = builder.or_(are_within(lower_case, "a", "z"), are_within(piece, "0", "9"))
        return builder.cttz(builder.not_(bits_of(builder, are_letters)), ir.IntType(1)(0))

    return numba.int64(data, numba.int64), emit


@inline
def _key_and_hash(text: Array, start: int, length: int) -> tuple[Any, int, Any]:
    """A word's first eight bytes; its next three with its length; and a hash of all of it.

    So the first two tell apart any words of up to _KEY_BYTES, which most are, and a look at the table is enough.
    """
    head = load64(text, start) << np.uint64(8 * max(0, 8 - length))
    tail_bytes = min(max(length, 8), _KEY_BYTES) - 8
    tail = (np.int64(load64(text, start + 8)) & ((1 << 8 * tail_bytes) - 1)) | (min(length, 127) << 24)
    hashed = head ^ np.uint64(tail)
    if length > _KEY_BYTES:
        for offset in range(8, length, 8):
            hashed = (hashed * GOLDEN) ^ load64(text, start + min(offset, length - 8))
    return head, tail, (hashed ^ (hashed >> np.uint64(32))) * GOLDEN


@inline
def _same_text(text: Array, first: int, second: int, length: int) -> bool:
    offset = 0
    while offset + 8 < length and load64(text, first + offset) == load64(text, second + offset):
        offset += 8
    return offset + 8 >= length and load64(text, first + length - 8) == load64(text, second + length - 8)


@inline
def _queue_tokens(
    data: Array, at: int, ascii_fold: Array, classes: Array, table: Array, text: Array, end: int, queue: Array
) -> tuple[int, int]:
    """Write the next tokens to `text` from `end` on, and send for their slots, so that no look-up waits on memory.

    A row of `queue` gets a token's end in `text`, its key and its slot. A document's end is a token of no length.
    Gives where the data goes on, and the number of rows.
    """
    mask = len(table) // 2 - 1
    case_bits = _EACH_BYTE * np.uint64(ascii_fold[0x41] ^ 0x41)
    count = 0
    while at < len(data) - _PIECE and count < len(queue):
        if not ascii_fold[data[unsigned(at)]]:
            kind, size = _class_at(data, at, classes)
            if kind != LETTER:
                queue[unsigned(count), 0] = end
                count += kind == DOCUMENT_END
                at += size
                continue
        start = end
        while True:
            letters = _PIECE
            while letters == _PIECE:
                letters = _leading_letters(data, at)
                store64(text, end, load64(data, at) | case_bits)  # a digit has the lower case's bit already
                store64(text, end + 8, load64(data, at + 8) | case_bits)
                at += letters
                end += letters
            while ascii_fold[data[unsigned(at)]]:
                text[unsigned(end)] = ascii_fold[data[unsigned(at)]]
                end += 1
                at += 1
            if data[unsigned(at)] < 0x80 and classes[data[unsigned(at)]] == SEPARATOR:
                at += 1
                at += data[unsigned(at)] == 0x20  # a space after a comma or a stop, without a branch
                break
            stop = _inside_word(data, at, classes)
            if stop == at:
                break
            while at < stop:
                text[unsigned(end)] = data[unsigned(at)]
                end += 1
                at += 1
        head, tail, hashed = _key_and_hash(text, start, end - start)
        slot = np.int64(hashed >> np.uint64(36)) & mask
        prefetch(table, 2 * slot)
        row = unsigned(count)
        queue[row, 0], queue[row, 1], queue[row, 2], queue[row, 3] = end, head, tail, slot
        count += 1
    return at, count


@kernel
def scan(
    data: Array, ascii_fold: Array, classes: Array,
    table: Out, queue: Out, ids: Out, text: Out, starts: Out, is_ascii: Out,
) -> tuple[int, int]:  # fmt: skip
    """Write each token's id, or -1 at a document's end, and each distinct word's text.

    `ascii_fold` maps an ASCII letter to its stored form and any other byte to 0. `table` starts as zeros.
    Gives the numbers of ids and of words, or (-1, -1) if the table is too small.
    """
    mask = len(table) // 2 - 1
    at = count = words = 0
    starts[0] = 0
    while at < len(data) - _PIECE:
        end = starts[words]
        at, queued = _queue_tokens(data, at, ascii_fold, classes, table, text, end, queue)
        for row in range(queued):
            start, end, head, tail, slot = end, queue[row, 0], np.uint64(queue[row, 1]), queue[row, 2], queue[row, 3]
            length, word = end - start, -1
            while length:
                entry = np.int64(table[unsigned(2 * slot + 1)])
                word = entry & 0xFFFFFFFF
                if table[unsigned(2 * slot)] == head and entry >> 32 == tail:
                    if length <= _KEY_BYTES:
                        break
                    if starts[word + 1] - starts[word] == length and _same_text(text, starts[word], start, length):
                        break
                elif entry == 0:
                    if 2 * words > mask:
                        return -1, -1
                    word, words = words, words + 1
                    table[2 * slot], table[2 * slot + 1] = head, (tail << 32) | word
                    starts[words], is_ascii[word] = starts[word] + length, _move(text, start, starts[word], length)
                    break
                slot = (slot + 1) & mask
            ids[unsigned(count)] = word
            count += 1
    return count, words


@inline
def _move(text: Array, start: int, target: int, length: int) -> bool:
    """Move a word towards the front, and say whether it is ASCII."""
    bits = 0
    for offset in range(length):
        bits |= text[unsigned(start + offset)]
        text[unsigned(target + offset)] = text[unsigned(start + offset)]
    return bits < 0x80
