"""Floats as text, and back."""

import numpy as np

from popvec.runtime.arrays import Array, Out
from popvec.runtime.intrinsics import unsigned
from popvec.runtime.jit import inline, kernel

MOST_BYTES = 17  # of one number with the space before it
_POWERS = 10.0 ** np.arange(-60, 61)  # _POWERS[60 + n] is 10 ** n
_SPACE, _MINUS, _PLUS, _POINT, _ZERO, _E = b" -+.0e"


@kernel
def format_rows(rows: Array, out: Out, ends: Out) -> None:
    """Each number after a space, to nine significant digits, which give back the same float32."""
    at = 0
    for row in range(len(rows)):
        for number in rows[row]:
            out[at] = _SPACE
            out[at + 1] = _MINUS  # overwritten unless the number is negative
            at += 1 + (number < 0)
            magnitude = abs(np.float64(number))
            if not 0 < magnitude < np.inf:
                out[at] = _ZERO
                at += 1
                continue
            exponent = -1
            while magnitude >= _POWERS[61 + exponent]:
                exponent += 1
            while magnitude < _POWERS[60 + exponent]:
                exponent -= 1
            digits = np.uint64(magnitude * _POWERS[68 - exponent] + 0.5)
            count = 9
            if digits >= 10**9:
                digits = np.uint64(10**8)
                exponent += 1
            scientific = not -5 < exponent < 9
            whole = exponent + 1  # digits before the point
            if scientific:
                whole = 1
            while count > whole and digits % np.uint64(10) == 0:
                digits //= np.uint64(10)
                count -= 1
            if whole < 1:  # leading zeros are written, as in 0.001
                count += 1 - whole
                whole = 1
            for place in range(count - 1, -1, -1):
                out[unsigned(at + place + (place >= whole))] = np.uint64(_ZERO) + digits % np.uint64(10)
                digits //= np.uint64(10)
            out[at + whole] = _POINT
            at += count + (count > whole)
            if scientific:
                out[at] = _E
                out[at + 1] = _MINUS
                at += 1 + (exponent < 0)
                out[at] = _ZERO + abs(exponent) // 10
                out[at + 1] = _ZERO + abs(exponent) % 10
                at += 2
        ends[row] = at


@inline
def _parse_number(data: Array, at: int, stop: int) -> tuple[float, bool]:
    """The number that fills data[at:stop], and whether one does. "nan" and "inf" both give NaN."""
    negative = data[unsigned(at)] == _MINUS
    at += negative or data[unsigned(at)] == _PLUS
    digits = seen = scale = 0
    after_point = False
    while at < stop:
        digit = np.int64(data[unsigned(at)]) - _ZERO
        if 0 <= digit <= 9:
            seen += 1
            if digits < 10**17:
                digits = 10 * digits + digit
                scale -= after_point
            else:
                scale += not after_point
        elif data[unsigned(at)] == _POINT and not after_point:
            after_point = True
        else:
            break
        at += 1
    if at < stop:
        if not seen:
            letters = (data[at] | 32) << 16 | (data[min(at + 1, stop)] | 32) << 8 | (data[min(at + 2, stop)] | 32)
            return np.nan, letters in (0x6E616E, 0x696E66)  # "nan" and "inf"
        if data[at] | 32 != _E:
            return 0.0, False
        sign = -1 if data[at + 1] == _MINUS else 1
        exponent = 0
        at += 1 + (data[at + 1] == _MINUS or data[at + 1] == _PLUS)
        seen = stop - at
        for place in range(at, stop):
            seen *= _ZERO <= data[place] <= _ZERO + 9
            exponent = min(10 * exponent + data[place] - _ZERO, 999)
        scale += sign * exponent
    if scale < 0:
        magnitude = digits / _POWERS[60 + min(-scale, 60)]
    else:
        magnitude = digits * _POWERS[60 + min(scale, 60)]
    if scale < -60:
        magnitude /= _POWERS[60 + min(-scale - 60, 60)]
    return -magnitude if negative else magnitude, seen > 0


@kernel
def parse_rows(data: Array, line_ends: Array, vectors: Out, words: Out) -> tuple[int, int]:
    """Each line's last fields are its numbers, and the rest is its word: from words[r, 0] to words[r, 1].

    Gives the number of rows, and where the first bad line starts, or -1.
    """
    row = start = 0
    for end in line_ends:
        at = end
        while at > start and data[at - 1] <= _SPACE:
            at -= 1
        if at > start:
            if row == len(vectors):
                return row, start
            for column in range(vectors.shape[1] - 1, -1, -1):
                stop = at
                while at > start and data[unsigned(at - 1)] > _SPACE:
                    at -= 1
                vectors[row, column], is_number = _parse_number(data, at, stop)
                if at <= start + 1 or not is_number:
                    return row, start
                at -= 1
                while at > start + 1 and data[unsigned(at - 1)] <= _SPACE:  # a word may itself be one space
                    at -= 1
            words[row, 0] = start
            words[row, 1] = at
            row += 1
        start = end + 1
    return row, -1
