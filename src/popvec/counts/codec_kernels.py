"""The codec for rows of counts, as docs/format.md describes it: groups of entries, packed to the bit."""

from typing import Any

import numpy as np
from llvmlite import ir

from popvec.runtime.arrays import Array, Out
from popvec.runtime.intrinsics import I32, I64, bit_length, first_item, load64, spread, store64, unsigned
from popvec.runtime.jit import inline, intrinsic, kernel, numba

GROUP = 32
_SIGNED = 0x80
_PACKED_BITS = 56  # what one unaligned 64-bit load holds at any bit offset
_PAIRED_BITS = _PACKED_BITS // 2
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


@intrinsic
def _unpack_eight(
    _: Any, data: Any, at: Any, gap_bits: Any, value_bits: Any, previous: Any, columns: Any, values: Any, entry: Any
) -> Any:
    """Unpack eight entries of at most _PAIRED_BITS each from data[at], to `entry` on. Gives the last one's column."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data, columns, values = (first_item(context, builder, signature, args, position) for position in (0, 5, 6))
        _, at, gap_bits, value_bits, previous, _, _, entry = args
        entry_bits = builder.add(gap_bits, value_bits)
        pairs, eight = ir.VectorType(I64, 4), ir.VectorType(I32, 8)

        def lowest(vector: Any, bits: Any) -> Any:
            mask = builder.trunc(builder.sub(builder.shl(I64(1), bits), I64(1)), I32)
            return builder.and_(vector, spread(builder, mask, 8))

        def store(vector: Any, array: Any) -> None:
            builder.store(vector, builder.bitcast(builder.gep(array, [entry]), vector.type.as_pointer()), align=4)

        loaded = pairs(ir.Undefined)
        for pair in range(4):
            byte = builder.add(at, builder.lshr(builder.mul(entry_bits, I64(2 * pair)), I64(3)))
            word = builder.load(builder.bitcast(builder.gep(data, [byte]), I64.as_pointer()), align=1)
            loaded = builder.insert_element(loaded, word, I32(pair))
        widths = spread(builder, entry_bits, 4)
        firsts = builder.lshr(loaded, builder.and_(builder.mul(widths, pairs([0, 2, 4, 6])), pairs([7] * 4)))
        halves = (builder.bitcast(half, eight) for half in (firsts, builder.lshr(firsts, widths)))
        entries = builder.shuffle_vector(*halves, eight([0, 8, 2, 10, 4, 12, 6, 14]))
        codes = builder.lshr(entries, spread(builder, builder.trunc(gap_bits, I32), 8))
        store(builder.zext(lowest(codes, value_bits), ir.VectorType(I64, 8)), values)
        steps = builder.add(lowest(entries, gap_bits), eight([1] * 8))
        for lanes in (1, 2, 4):  # this makes them a running sum
            earlier = builder.shuffle_vector(eight(None), steps, eight(list(range(8 - lanes, 16 - lanes))))
            steps = builder.add(steps, earlier)
        store(builder.add(steps, spread(builder, builder.trunc(previous, I32), 8)), columns)
        return builder.add(previous, builder.zext(builder.extract_element(steps, I32(7)), I64))

    whole = numba.int64
    return whole(data, whole, whole, whole, whole, columns, values, whole), emit


@inline
def decode_row(data: Array, at: int, start: int, stop: int, width: int, columns: Array, values: Array) -> bool:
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
        unpacked = first
        while entry_bits <= _PAIRED_BITS and unpacked + 8 <= last:
            column = _unpack_eight(data, bit >> 3, gap_bits, value_bits, column, columns, values, unpacked)
            bit += 8 * entry_bits
            unpacked += 8
        for entry in range(unpacked, last):
            packed = load64(data, bit >> 3) >> np.uint64(bit & 7)
            column += np.int64(packed & gap_mask) + 1
            columns[unsigned(entry)] = column
            values[unsigned(entry)] = (packed >> np.uint64(gap_bits)) & value_mask
            bit += entry_bits
        if column >= width:
            return False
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
        if not decode_row(data, at, starts[number], starts[number + 1], len(renumbered), columns, values):
            return False
        for entry in range(starts[number], starts[number + 1]):
            columns[unsigned(entry)] = renumbered[columns[unsigned(entry)]]
    return True


@kernel
def add_to_columns(data: Array, offsets: Array, sizes: Array, columns: Out, values: Out, sums: Out) -> bool:
    """Add each entry's absolute value to the sum of its column. `columns` and `values` are room for the longest row."""
    for row in range(len(sizes)):
        if not decode_row(data, offsets[row], np.int64(0), sizes[row], len(sums), columns, values):
            return False
        for entry in range(sizes[row]):
            sums[columns[entry]] += abs(values[entry])
    return True
