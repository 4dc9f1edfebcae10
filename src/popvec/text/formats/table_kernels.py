"""Finding the cells of many rows of CSV or JSON Lines at once, and gathering a column's text.

The input is whole lines of valid UTF-8. Each kernel takes only what it is sure of, and stops before any other row,
which the reader then parses by itself. So every error is the reader's.
"""

from typing import Any

import numpy as np
from llvmlite import ir

from popvec.runtime.arrays import Array, Out
from popvec.runtime.intrinsics import I8, bits_of, copy_items, item_pointer, spread, unsigned
from popvec.runtime.jit import cgutils, inline, intrinsic, kernel, numba
from popvec.text.tokens.tokenise_kernels import STRIDE

NEEDED, TEXT, BARRED = range(3)  # what a key is to `find_json_values`
AS_THEY_STAND, FROM_CSV, FROM_JSON = range(3)  # how `join_cells` is to read the cells
SEPARATORS = b",;\t|\x1f"
_NEWLINE, _SPACE, _TAB, _QUOTE, _BACKSLASH, _COMMA, _COLON, _DOT, _MINUS, _PLUS = b'\n \t"\\,:.-+'
_OPEN_BRACE, _CLOSE_BRACE, _OPEN_BRACKET, _CLOSE_BRACKET = b"{}[]"
_END_OF_DOCUMENT = 0xFF
_LONGEST_ROW = 1 << 18  # bytes; the reader cuts a longer one into pieces
_LONGEST_NUMBER = 100
_DEEPEST = 60  # so that a bit for each level fits in one integer
_UNSURE = -1


_CELL_MARKS, _QUOTE_MARKS, _STRING_MARKS = tuple(SEPARATORS + b'"\n'), tuple(b'"\n'), tuple(b'"\\\n')
_MARKUP_MARKS, _DOCUMENT_ENDS = tuple(b"<&[:.\xff"), (_END_OF_DOCUMENT,)


@intrinsic
def _bytes_before(_: Any, data: Any, at: Any, marks: Any) -> Any:
    """How many of the STRIDE bytes from `at` on come before one of the `marks`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        piece = builder.load(item_pointer(context, builder, signature, args, ir.VectorType(I8, STRIDE)), align=1)
        are_marks = ir.VectorType(ir.IntType(1), STRIDE)(None)
        for mark in cgutils.unpack_tuple(builder, args[2]):
            wanted = spread(builder, builder.trunc(mark, I8), STRIDE)
            are_marks = builder.or_(are_marks, builder.icmp_unsigned("==", piece, wanted))
        return builder.cttz(bits_of(builder, are_marks), ir.IntType(1)(0))

    return numba.int64(data, numba.int64, marks), emit


@inline
def _seek(marks: tuple[int, ...], data: Array, at: int, stop: int) -> int:
    """The place of the first of these bytes from `at` on, or `stop` if none comes before that."""
    while at + STRIDE <= len(data):
        step = _bytes_before(data, at, marks)
        at += step
        if step < STRIDE or at >= stop:
            return min(at, stop)
    while at < stop and data[unsigned(at)] not in marks:
        at += 1
    return at


@inline
def _is_visible(data: Array, at: int, stop: int) -> bool:
    """Whether a cell is sure to hold more than white space."""
    while at < stop and data[at] == _SPACE:
        at += 1
    if at >= stop or data[at] < 0x80:
        return at < stop and data[at] > _SPACE
    may_be_space = 0xE1 <= data[at] <= 0xE3 and data[at + 1] in (0x80, 0x81, 0x9A) and data[at + 2] <= 0xAF
    return data[at] != 0xC2 and not may_be_space


@inline
def _count(data: Array, start: int, step: int, separator: int) -> int:
    """The separators from here to one end of the line."""
    count = 0
    while start >= 0 and data[start] != _NEWLINE:
        count += data[start] == separator
        start += step
    return count


@kernel
def find_csv_cells(data: Array, separator: int, quotes: bool, spans: Out, lines: Out) -> tuple[int, int, int]:
    """Write where each cell starts and stops to spans[column, row], and each row's line, from 0, to `lines`.

    Gives the numbers of rows, bytes and lines that were taken.
    """
    width, taken, line = len(spans), 0, 0
    for row in range(len(lines)):
        at, breaks, is_filled, has_loose_quote, has_indent = taken, 0, False, False, False
        for column in range(width):
            if at >= len(data):
                return row, taken, line
            start = at
            has_indent |= data[at] == _SPACE
            if quotes and data[at] == _QUOTE:
                while True:
                    at = _seek(_QUOTE_MARKS, data, at + 1, len(data))
                    if at == len(data):
                        return row, taken, line
                    if data[at] == _NEWLINE:
                        breaks += 1
                        continue
                    at += 1
                    if data[at] != _QUOTE:
                        break
                is_filled |= _is_visible(data, start + 1, at - 1)
            else:
                at = _seek(_CELL_MARKS, data, at, len(data))
                while data[at] != separator and data[at] != _NEWLINE:
                    has_loose_quote |= quotes and data[at] == _QUOTE
                    at = _seek(_CELL_MARKS, data, at + 1, len(data))
                is_filled |= _is_visible(data, start, at)
            if data[at] != (_NEWLINE if column == width - 1 else separator):
                return row, taken, line
            spans[column, row, 0], spans[column, row, 1] = start, at
            at += 1
        if not is_filled or (has_loose_quote and has_indent) or at - taken > _LONGEST_ROW:
            return row, taken, line
        # A stray quote may have swallowed the rows that follow it.
        if breaks and 0 < width - 1 == _count(data, taken, 1, separator) == _count(data, at - 2, -1, separator):
            return row, taken, line
        lines[row] = line
        taken, line = at, line + breaks + 1
    return len(lines), taken, line


@inline
def _after_spaces(data: Array, at: int) -> int:
    while data[at] == _SPACE or data[at] == _TAB:
        at += 1
    return at


@inline
def _hexadecimal(data: Array, at: int) -> int:
    """The value of four digits, or _UNSURE."""
    value = 0
    for place in range(at, at + 4):
        byte = np.int64(data[place])
        if 0x30 <= byte <= 0x39:
            value = 16 * value + byte - 0x30
        elif 0x61 <= byte | 0x20 <= 0x66:
            value = 16 * value + (byte | 0x20) - 0x61 + 10
        else:
            return _UNSURE
    return value


@inline
def _escaped(letter: int) -> int:
    """What a backslash and this letter stand for, or _UNSURE."""
    if letter in (0x22, 0x2F, 0x5C):
        return np.int64(letter)
    for escape, meaning in ((0x6E, 10), (0x74, 9), (0x72, 13), (0x62, 8), (0x66, 12)):  # n, t, r, b and f
        if letter == escape:
            return meaning
    return _UNSURE


@inline
def _after_string(data: Array, at: int) -> int:
    if data[at] != _QUOTE:
        return _UNSURE
    at += 1
    while True:
        at = _seek(_STRING_MARKS, data, at, len(data))
        if data[at] != _BACKSLASH:
            return at + 1 if data[at] == _QUOTE else _UNSURE
        point, length = _json_escape(data, at)
        if point == _UNSURE or 0xD800 <= point <= 0xDFFF:  # or half of a surrogate pair
            return _UNSURE
        at += length


@inline
def _after_digits(data: Array, start: int) -> int:
    at = start
    while 0x30 <= data[at] <= 0x39:
        at += 1
    return at if 0 < at - start < _LONGEST_NUMBER else _UNSURE


@inline
def _spells(data: Array, at: int, word: Any) -> bool:
    for offset in range(len(word)):  # noqa: SIM110
        if at + offset >= len(data) or data[at + offset] != word[offset]:
            return False
    return True


_TRUE, _FALSE, _NULL, _HTTP, _WWW, _SLASHES = map(tuple, (b"true", b"false", b"null", b"http", b"www.", b"://"))
_DELETED, _REMOVED = tuple(b"[deleted]"), tuple(b"[removed]")


@inline
def _after_scalar(data: Array, at: int) -> int:
    if data[at] == _QUOTE:
        return _after_string(data, at)
    if _spells(data, at, _TRUE) or _spells(data, at, _NULL):
        return at + 4
    if _spells(data, at, _FALSE):
        return at + 5
    at += data[at] == _MINUS
    at = at + 1 if data[at] == 0x30 else _after_digits(data, at)
    if at != _UNSURE and data[at] == _DOT:
        at = _after_digits(data, at + 1)
    if at != _UNSURE and data[at] | 0x20 == 0x65:
        at = _after_digits(data, at + 1 + (data[at + 1] == _MINUS or data[at + 1] == _PLUS))
    return at


@inline
def _key_number(data: Array, start: int, stop: int, keys: Array, key_starts: Array, likeliest: int) -> int:
    count = len(key_starts) - 1
    for step in range(count):
        key = (likeliest + step) % count
        spelling = keys[key_starts[key] : key_starts[key + 1]]
        if len(spelling) == stop - start and _spells(data, start, spelling):
            return key
    return _UNSURE


@inline
def _after_object(
    data: Array, at: int, keys: Array, key_starts: Array, takes_others: bool, spans: Array, row: int
) -> int:
    """Check one line's object, and note where the values of its own keys lie."""
    if data[at] != _OPEN_BRACE:
        return _UNSURE
    depth = 0
    objects = 0  # a bit for each open level, set unless it is an array
    key = value_start = _UNSURE
    while True:
        if depth and objects & 1:
            stop = _after_string(data, at)
            if stop == _UNSURE or data[_after_spaces(data, stop)] != _COLON:
                return _UNSURE
            if depth == 1:
                key = _key_number(data, at, stop, keys, key_starts, key + 1)
                # With an escape in it, a key may be another spelling of a known one.
                if key == _UNSURE and (not takes_others or _seek(_STRING_MARKS, data, at + 1, stop) < stop - 1):
                    return _UNSURE
            at = _after_spaces(data, _after_spaces(data, stop) + 1)
        if depth == 1:
            value_start = at
        if depth and data[at] == _OPEN_BRACE and not takes_others:
            return _UNSURE
        if data[at] == _OPEN_BRACE or data[at] == _OPEN_BRACKET:
            objects, depth = 2 * objects + (data[at] == _OPEN_BRACE), depth + 1
            at = _after_spaces(data, at + 1)
            if depth > _DEEPEST:
                return _UNSURE
            if data[at] != _CLOSE_BRACE and data[at] != _CLOSE_BRACKET:
                continue
        else:
            at = _after_scalar(data, at)
            if at == _UNSURE:
                return _UNSURE
        while True:  # close the levels that end here
            if depth == 1 and key != _UNSURE:
                spans[key, row, 0], spans[key, row, 1] = value_start, at
            at = _after_spaces(data, at)
            if data[at] == _COMMA:
                break
            if data[at] != (_CLOSE_BRACE if objects & 1 else _CLOSE_BRACKET):
                return _UNSURE
            at, objects, depth = at + 1, objects >> 1, depth - 1
            if not depth:
                return at
        at = _after_spaces(data, at + 1)


@kernel
def find_json_values(
    data: Array, keys: Array, key_starts: Array, roles: Array, takes_others: bool, spans: Out
) -> tuple[int, int]:
    """Write where each key's value starts and stops to spans[key, line]. Gives the numbers of lines and bytes taken.

    The `keys` are spelled with their quotes. A line must have all that are NEEDED, a string for each that is TEXT, and
    none that is BARRED. Only with `takes_others` may it have other keys, or objects inside it.
    """
    taken = 0
    for row in range(spans.shape[1]):
        if taken == len(data):
            return row, taken
        for key in range(len(spans)):
            spans[key, row, 0] = _UNSURE
        at = _after_object(data, _after_spaces(data, taken), keys, key_starts, takes_others, spans, row)
        if at == _UNSURE or data[_after_spaces(data, at)] != _NEWLINE or at - taken > _LONGEST_ROW:
            return row, taken
        for key in range(len(spans)):
            is_absent = spans[key, row, 0] == _UNSURE
            if is_absent != (roles[key] == BARRED) or (roles[key] == TEXT and data[spans[key, row, 0]] != _QUOTE):
                return row, taken
        taken = _after_spaces(data, at) + 1
    return spans.shape[1], taken


@inline
def _write_character(point: int, out: Array, at: int) -> int:
    """In UTF-8."""
    following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
    out[at] = (0xFF80 >> following if following else 0) & 0xFF | point >> 6 * following
    for offset in range(1, following + 1):
        out[at + offset] = 0x80 | (point >> 6 * (following - offset)) & 0x3F
    return at + following + 1


@inline
def _json_escape(data: Array, at: int) -> tuple[int, int]:
    """The character that the escape here stands for, and the escape's length."""
    if data[at + 1] != 0x75:
        return _escaped(data[at + 1]), 2
    point = _hexadecimal(data, at + 2)
    if 0xD800 <= point < 0xDC00 and data[at + 6] == _BACKSLASH and data[at + 7] == 0x75:
        low = _hexadecimal(data, at + 8)
        if 0xDC00 <= low <= 0xDFFF:
            return 0x10000 + ((point - 0xD800) << 10) + low - 0xDC00, 12
    return point, 6


@kernel
def join_cells(data: Array, spans: Array, quoting: int, out: Out) -> int:
    """Write each row's cells, with a line break between them and END_OF_DOCUMENT after them. Gives the length."""
    end = 0
    for row in range(spans.shape[1]):
        for column in range(len(spans)):
            at, stop = spans[column, row, 0], spans[column, row, 1]
            is_quoted = quoting != AS_THEY_STAND and at < stop and data[at] == _QUOTE
            at, stop = at + is_quoted, stop - is_quoted
            while at < stop:
                mark = _seek(_STRING_MARKS, data, at, stop) if is_quoted else stop
                copy_items(out, end, data, at, mark - at)
                end, at = end + mark - at, mark
                if at < stop:
                    point, length = np.int64(data[at]), 1 + (data[at] == _QUOTE)
                    if quoting == FROM_JSON:
                        point, length = _json_escape(data, at)
                    end, at = _write_character(point, out, end), at + length
            out[end] = _END_OF_DOCUMENT if column == len(spans) - 1 else _NEWLINE
            end += 1
    return end


@inline
def _is_word_byte(byte: int) -> bool:
    return 0x61 <= byte | 0x20 <= 0x7A or 0x30 <= byte <= 0x39 or byte == 0x5F


@inline
def _may_be_markup(text: Array, at: int) -> bool:
    """Whether a tag, an entity or a placeholder may begin here."""
    if text[at] == _OPEN_BRACKET:
        return _spells(text, at, _DELETED) or _spells(text, at, _REMOVED)
    if text[at] == 0x3C:
        return _is_word_byte(text[at + 1]) or text[at + 1] in (0x21, 0x2F) or 0x80 <= text[at + 1] < _END_OF_DOCUMENT
    if text[at] != 0x26:
        return False
    at += 1
    while _is_word_byte(text[at]) or text[at] == 0x23:
        at += 1
    return text[at] == 0x3B


@inline
def _link_start(text: Array, mark: int, earliest: int) -> int:
    """Where the link begins that has this colon or dot, or _UNSURE if there is none."""
    if text[mark] == _COLON:
        start = mark - 4 - (mark > earliest and text[mark - 1] == 0x73)
        return start if start >= earliest and _spells(text, mark, _SLASHES) and _spells(text, start, _HTTP) else _UNSURE
    if mark - 3 < earliest or not _spells(text, mark - 3, _WWW):
        return _UNSURE
    at = mark + 1
    while _is_word_byte(text[at]) or text[at] == _MINUS:
        at += 1
    return mark - 3 if at > mark + 1 and text[at] == _DOT and _is_word_byte(text[at + 1]) else _UNSURE


@kernel
def drop_links(text: Array, is_in_links: Array, out: Out, marked: Out) -> tuple[int, int]:
    """Copy the documents with a space in place of each link, as `records.LINK` finds them.

    One that may have tags or entities is copied as it is, and its start and stop in `out` are added to `marked`.
    Gives the length, and the number of those.
    """
    at = end = count = 0
    while at < len(text):
        start, copied, out_start = at, at, end
        while True:
            at = _seek(_MARKUP_MARKS, text, at, len(text))
            if text[at] == _END_OF_DOCUMENT or _may_be_markup(text, at):
                break
            link = _link_start(text, at, copied)
            at += 1
            if link != _UNSURE:
                copy_items(out, end, text, copied, link - copied)
                end += link - copied + 1
                out[end - 1] = _SPACE
                while is_in_links[text[at]] and not _may_be_markup(text, at):
                    at += 1 + (text[at] >= 0x80)
                copied = at
        if text[at] != _END_OF_DOCUMENT:
            at, copied, end = _seek(_DOCUMENT_ENDS, text, at, len(text)), start, out_start
            marked[count, 0], marked[count, 1] = end, end + at - start
            count += 1
        at += 1
        copy_items(out, end, text, copied, at - copied)
        end += at - copied
    return end, count
