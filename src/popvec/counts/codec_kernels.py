"""The codec for rows of counts, as docs/format.md describes it: groups of entries, packed to the bit."""

import numpy as np

from popvec.base.arrays import Array, Out
from popvec.base.intrinsics import bit_length, load64, store64, unsigned
from popvec.base.jit import kernel

GROUP = 32
_SIGNED = 0x80
_PACKED_BITS = 56  # what one unaligned 64-bit load holds at any bit offset
_ONE = np.uint64(1)


@kernel
def encode(starts: Array, columns: Array, values: Array, row_starts: Out, data: Out) -> None:
    """Pack the rows into `data`, and write where each begins to `row_starts`.

    A group has two bytes of header, for the widths of its gaps between columns and of its values. The entries follow
    at those widths. Values are zigzag-coded only in a group that has a negative one.
    """
    at = 0
    for row in range(len(starts) - 1):
        row_starts[row] = at
        previous = np.int64(-1)
        for first in range(starts[row], starts[row + 1], GROUP):
            stop = min(first + GROUP, starts[row + 1])
            # The bitwise OR of a group's numbers has as many bits as the largest of them.
            gaps = np.int64(columns[first]) - previous - 1
            magnitudes = np.int64(0)
            signs = np.int64(0)
            for entry in range(first + 1, stop):
                gaps |= np.int64(columns[unsigned(entry)]) - np.int64(columns[unsigned(entry - 1)]) - 1
            for entry in range(first, stop):
                value = values[unsigned(entry)]
                magnitudes |= value ^ (value >> 63)
                signs |= value
            zigzag = np.int64(signs < 0)
            gap_bits = bit_length(np.uint64(gaps))
            value_bits = bit_length(np.uint64(magnitudes)) + zigzag
            data[at] = gap_bits
            data[at + 1] = value_bits | (_SIGNED * zigzag)
            at += 2
            pending = np.uint64(0)  # bits that do not yet fill a byte
            filled = 0
            for entry in range(first, stop):
                column = np.int64(columns[unsigned(entry)])
                value = values[unsigned(entry)]
                gap = np.uint64(column - previous - 1)
                code = np.uint64((value << zigzag) ^ (value >> 63))
                previous = column
                if gap_bits + value_bits > _PACKED_BITS:  # a wide entry: 4 bytes of gap and 8 of value
                    store64(data, at, gap)
                    store64(data, at + 4, code)
                    at += 12
                    continue
                pending |= (gap | (code << np.uint64(gap_bits))) << np.uint64(filled)
                filled += gap_bits + value_bits
                store64(data, at, pending)
                at += filled >> 3
                pending >>= np.uint64(filled & ~7)
                filled &= 7
            at += filled > 0
    row_starts[len(starts) - 1] = at


@kernel
def decode(
    data: Array, row_starts: Array, chosen: Array, starts: Array, renumbered: Array, columns: Out, values: Out
) -> bool:
    """Unpack the chosen rows, with columns passed through `renumbered`. False if the data is malformed."""
    for number in range(len(chosen)):
        at = row_starts[chosen[number]]
        column = np.int64(-1)
        for first in range(starts[number], starts[number + 1], GROUP):
            count = min(GROUP, starts[number + 1] - first)
            if at < 0 or at + 2 > len(data):
                return False
            gap_bits = np.int64(data[at])
            value_bits = np.int64(data[at + 1] & (_SIGNED - 1))
            zigzag = np.uint64(data[at + 1] >= _SIGNED)
            wide = gap_bits + value_bits > _PACKED_BITS
            entry_bits = gap_bits + value_bits
            if wide:
                entry_bits = np.int64(96)
            bit = 8 * (at + 2)
            at += 2 + (count * entry_bits + 7) // 8
            if at + 8 > len(data) or gap_bits > 32:
                return False
            gap_mask = (_ONE << np.uint64(gap_bits)) - _ONE
            value_mask = (_ONE << np.uint64(value_bits & 63)) - _ONE
            for entry in range(first, first + count):
                packed = load64(data, bit >> 3) >> np.uint64(bit & 7)
                if wide:
                    code = load64(data, (bit >> 3) + 4)
                else:
                    code = (packed >> np.uint64(gap_bits)) & value_mask
                column += np.int64(packed & gap_mask) + 1
                if column >= len(renumbered):
                    return False
                columns[unsigned(entry)] = renumbered[unsigned(column)]
                values[unsigned(entry)] = np.int64(code >> zigzag) ^ -np.int64(code & zigzag)
                bit += entry_bits
    return True
