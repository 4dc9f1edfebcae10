"""Checking UTF-8 without decoding it."""

from popvec.runtime.arrays import Array
from popvec.runtime.intrinsics import unsigned
from popvec.runtime.jit import kernel
from popvec.text.tokens.tokenise_kernels import STRIDE, passing_over

_ascii_bytes = passing_over(b"")


@kernel
def valid_bytes(data: Array) -> int:
    """The length of the longest start that is whole characters of UTF-8, by table 3-7 of the Unicode Standard."""
    at = 0
    while at < len(data):
        first = data[unsigned(at)]
        if first < 0x80:
            at += _ascii_bytes(data, at) if at + STRIDE <= len(data) else 1
            continue
        size = 2 + (first >= 0xE0) + (first >= 0xF0)
        if first < 0xC2 or first > 0xF4 or at + size > len(data):
            break
        # These bounds rule out overlong forms, surrogates, and what lies past U+10FFFF.
        lowest = 0xA0 if first == 0xE0 else 0x90 if first == 0xF0 else 0x80
        highest = 0x9F if first == 0xED else 0x8F if first == 0xF4 else 0xBF
        is_valid = lowest <= data[unsigned(at + 1)] <= highest
        for offset in range(2, size):
            is_valid &= data[unsigned(at + offset)] & 0xC0 == 0x80
        if not is_valid:
            break
        at += size
    return at
