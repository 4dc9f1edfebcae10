"""Floats as text."""

import numpy as np

from popvec.base.arrays import Array, Out
from popvec.base.intrinsics import unsigned
from popvec.base.jit import kernel

MOST_BYTES = 17  # of one number with the space before it
_POWERS = 10.0 ** np.arange(-60, 61)
_SPACE, _MINUS, _POINT, _ZERO, _E = b" -.0e"


@kernel
def format_rows(rows: Array, out: Out, ends: Out) -> None:
    """Each number after a space, to nine significant digits, which give back the same float32."""
    at = 0
    for row in range(len(rows)):
        for number in rows[row]:
            out[at], out[at + 1] = _SPACE, _MINUS
            at += 1 + (number < 0)
            size = abs(np.float64(number))
            if not 0 < size < np.inf:
                out[at] = _ZERO
                at += 1
                continue
            exponent = -1
            while size >= _POWERS[61 + exponent]:
                exponent += 1
            while size < _POWERS[60 + exponent]:
                exponent -= 1
            digits, count = np.uint64(size * _POWERS[68 - exponent] + 0.5), 9
            if digits >= 10**9:
                digits, exponent = np.uint64(10**8), exponent + 1
            scientific = not -5 < exponent < 9
            whole = 1 if scientific else exponent + 1  # digits before the point
            while count > whole and digits % np.uint64(10) == 0:
                digits, count = digits // np.uint64(10), count - 1
            if whole < 1:
                count, whole = count + 1 - whole, 1
            for place in range(count - 1, -1, -1):
                out[unsigned(at + place + (place >= whole))] = np.uint64(_ZERO) + digits % np.uint64(10)
                digits //= np.uint64(10)
            out[at + whole] = _POINT
            at += count + (count > whole)
            if scientific:
                out[at], out[at + 1] = _E, _MINUS
                at += 1 + (exponent < 0)
                out[at], out[at + 1] = _ZERO + abs(exponent) // 10, _ZERO + abs(exponent) % 10
                at += 2
        ends[row] = at
