"""The codec for rows of counts, as docs/format.md describes it: groups of entries, packed to the bit."""

import numpy as np

from popvec.runtime.arrays import Array, Out
from popvec.runtime.intrinsics import bit_length, load64, store64, unsigned
from popvec.runtime.jit import inline, kernel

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


@inline
def decode_row(data: Array, at: int, start: int, stop: int, renumbered: Array, columns: Array, values: Array) -> bool:
    """Unpack the row at data[at] into the entries from `start` to `stop`. False if the data is malformed."""
    column = np.int64(-1)
    for first in range(start, stop, GROUP):
        last = min(first + GROUP, stop)
        if at < 0 or at + 2 > len(data):
            return False
        gap_bits = np.int64(data[unsigned(at)])
        value_bits = np.int64(data[unsigned(at + 1)] & (_SIGNED - 1))
        is_signed = data[unsigned(at + 1)] >= _SIGNED
        entry_bits = gap_bits + value_bits
        is_wide = entry_bits > _PACKED_BITS
        if is_wide:
            entry_bits = np.int64(96)
        first_bit = 8 * (at + 2)
        at += 2 + (((last - first) * entry_bits + 7) >> 3)
        if at + 8 > len(data) or gap_bits > 32:
            return False
        gap_mask = (_ONE << np.uint64(gap_bits)) - _ONE
        value_mask = (_ONE << np.uint64(value_bits & 63)) - _ONE
        bit = first_bit
        for entry in range(first, last):
            packed = load64(data, bit >> 3) >> np.uint64(bit & 7)
            column += np.int64(packed & gap_mask) + 1
            if column >= len(renumbered):
                return False
            columns[unsigned(entry)] = renumbered[unsigned(column)]
            values[unsigned(entry)] = (packed >> np.uint64(gap_bits)) & value_mask
            bit += entry_bits
        if is_wide or is_signed:  # these are rare, so their values are read again here, outside the usual loop
            for entry in range(first, last):
                code = np.uint64(values[unsigned(entry)])
                if is_wide:
                    code = load64(data, (first_bit >> 3) + 12 * (entry - first) + 4)
                zigzag = np.uint64(is_signed)
                values[unsigned(entry)] = np.int64(code >> zigzag) ^ -np.int64(code & zigzag)
    return True


@kernel
def decode(
    data: Array, row_starts: Array, chosen: Array, starts: Array, renumbered: Array, columns: Out, values: Out
) -> bool:
    """Unpack the chosen rows, with columns passed through `renumbered`. False if the data is malformed."""
    for number in range(len(chosen)):
        at = row_starts[chosen[number]]
        if not decode_row(data, at, starts[number], starts[number + 1], renumbered, columns, values):
            return False
    return True


@kernel
def add_to_columns(
    data: Array, offsets: Array, sizes: Array, renumbered: Array, columns: Out, values: Out, sums: Out
) -> bool:
    """Add each entry's absolute value to the sum of its column. The first six arguments are `PackedRows`."""
    for row in range(len(sizes)):
        if not decode_row(data, offsets[row], np.int64(0), sizes[row], renumbered, columns, values):
            return False
        for entry in range(sizes[row]):
            sums[columns[entry]] += abs(values[entry])
    return True
