"""Machine operations that kernels of several layers share. LLVM splits those on vectors to fit any processor."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir

from popvec.runtime.arrays import Array
from popvec.runtime.hashing import MIX_FIRST, MIX_SECOND
from popvec.runtime.jit import cgutils, inline, intrinsic, numba

I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
LANES = 16
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


@inline
def mix(value: Any) -> Any:
    """SplitMix64's finaliser on one uint64. It must agree with `hashing.mix`."""
    value = (value ^ (value >> np.uint64(30))) * MIX_FIRST
    value = (value ^ (value >> np.uint64(27))) * MIX_SECOND
    return value ^ (value >> np.uint64(31))


def first_item(context: Any, builder: Any, signature: Any, args: Any, position: int) -> Any:
    """A pointer to the data of the array that is argument `position` of an intrinsic."""
    return context.make_array(signature.args[position])(context, builder, args[position]).data


def spread(builder: Any, value: Any, lanes: int) -> Any:
    """A vector with this value in every lane."""
    vector = builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, I32(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(I32, lanes)([0] * lanes))


def bits_of(builder: Any, truths: Any) -> Any:
    """A vector of up to 64 truth values as the low bits of an int64."""
    bits = builder.bitcast(truths, ir.IntType(truths.type.count))
    return builder.zext(bits, I64)


def item_pointer(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Any:
    """A pointer of type `kind` into an intrinsic's first argument, at the index that is its second."""
    return builder.bitcast(builder.gep(first_item(context, builder, signature, args, 0), [args[1]]), kind.as_pointer())


@intrinsic
def load64(_: Any, data: Any, offset: Any) -> Any:
    """Eight bytes from any offset, little-endian."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(item_pointer(context, builder, signature, args, I64), align=1)

    return numba.uint64(data, numba.int64), emit


@intrinsic
def store64(_: Any, data: Any, offset: Any, value: Any) -> Any:
    """Write eight bytes at any offset, little-endian."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], item_pointer(context, builder, signature, args, I64), align=1)

    return numba.void(data, numba.int64, numba.uint64), emit


@intrinsic
def copy_items(_: Any, target: Any, at: Any, source: Any, start: Any, count: Any) -> Any:
    """target[at : at + count] = source[start : start + count], for arrays of one type."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        to = builder.gep(first_item(context, builder, signature, args, 0), [args[1]])
        origin = builder.gep(first_item(context, builder, signature, args, 2), [args[3]])
        cgutils.memcpy(builder, to, origin, args[4])

    return numba.void(target, numba.int64, source, numba.int64, numba.int64), emit


def emit_prefetch(builder: Any, pointer: Any) -> None:
    """Emit the instruction that starts to load a cache line."""
    kind = ir.FunctionType(ir.VoidType(), [I8.as_pointer(), I32, I32, I32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [builder.bitcast(pointer, I8.as_pointer()), I32(0), I32(3), I32(1)])


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to load an item into the cache. An index out of bounds is harmless."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit_prefetch(builder, item_pointer(context, builder, signature, args, I8))

    return numba.void(array, numba.int64), emit


@intrinsic
def trailing_zeros(_: Any, value: Any) -> Any:
    """The number of zero bits below the lowest one, or 64 for zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return numba.int64(numba.uint64), emit


@intrinsic
def bit_count(_: Any, value: Any) -> Any:
    """The number of bits that are set, like `int.bit_count`."""
    return numba.int64(numba.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def bit_length(_: Any, value: Any) -> Any:
    """The number of bits up to the highest one, like `int.bit_length`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(I64(64), builder.ctlz(args[0], ir.IntType(1)(0)))

    return numba.int64(numba.uint64), emit


@intrinsic
def unsigned(_: Any, value: Any) -> Any:
    """An index that cannot be negative, which spares Numba's test for counting from the end."""
    return numba.uint64(numba.int64), lambda context, builder, signature, args: args[0]


def floats_at(context: Any, builder: Any, signature: Any, args: Any, position: int, lanes: int) -> Any:
    """A pointer to a vector of float32. Argument `position` is the array, and the next the vector's number."""
    vectors = ir.VectorType(ir.FloatType(), lanes).as_pointer()
    return builder.gep(
        builder.bitcast(first_item(context, builder, signature, args, position), vectors), [args[position + 1]]
    )


def sum_of_lanes(builder: Any, vector: Any) -> Any:
    """The sum of a vector's lanes. They are added by halves, so that the order is the same on any processor."""
    while vector.type.count > 1:
        half = vector.type.count // 2
        lanes = ir.VectorType(I32, half)
        low, high = (builder.shuffle_vector(vector, vector, lanes(list(range(at, at + half)))) for at in (0, half))
        vector = builder.fadd(low, high)
    return builder.extract_element(vector, I32(0))


def row_operations(lanes: int) -> tuple[Any, Any]:
    """Vector instructions on float32 rows of a fixed width, since LLVM unrolls so short a loop into scalars."""

    @intrinsic
    def add_scaled(_: Any, target: Any, row: Any, source: Any, source_row: Any, factor: Any) -> Any:
        """target[row] += factor * source[source_row]"""

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
            to, origin = (floats_at(context, builder, signature, args, n, lanes) for n in (0, 2))
            term = builder.fmul(builder.load(origin, align=4), spread(builder, args[4], lanes))
            builder.store(builder.fadd(builder.load(to, align=4), term), to, align=4)

        return numba.void(target, numba.int64, source, numba.int64, numba.float32), emit

    @intrinsic
    def clear(_: Any, target: Any, row: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
            to = floats_at(context, builder, signature, args, 0, lanes)
            builder.store(ir.VectorType(ir.FloatType(), lanes)([0.0] * lanes), to, align=4)

        return numba.void(target, numba.int64), emit

    return add_scaled, clear


class TableRows:
    """Emits vector instructions on the rows of the table that is an intrinsic's argument `position`.

    Its width is a multiple of LANES.
    """

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any, position: int = 0) -> None:
        table = context.make_array(signature.args[position])(context, builder, args[position])
        self.builder = builder
        self._first = builder.bitcast(table.data, _FLOATS.as_pointer())
        self._slices = builder.udiv(builder.extract_value(table.shape, 1), I64(LANES))

    def row(self, number: Any) -> Any:
        """A pointer to the row of this number."""
        return self.builder.gep(self._first, [self.builder.mul(number, self._slices)])

    @contextmanager
    def each_slice(self) -> Iterator[Any]:
        """Emit a loop over a row's slices of LANES floats, and give its index."""
        with cgutils.for_range(self.builder, self._slices) as loop:
            yield loop.index

    def load(self, row: Any, at: Any) -> Any:
        """Slice `at` of a row."""
        return self.builder.load(self.builder.gep(row, [at]), align=4)

    def store(self, value: Any, row: Any, at: Any) -> None:
        """Write `value` into slice `at` of a row."""
        self.builder.store(value, self.builder.gep(row, [at]), align=4)

    def plus_product(self, total: Any, left: Any, right: Any) -> Any:
        """total + left * right, as one fused instruction where the processor has it."""
        return self.builder.fadd(total, self.builder.fmul(left, right, flags=["contract"]), flags=["contract"])

    def totals(self, count: int) -> list[Any]:
        """Pointers to `count` accumulators, each of LANES zeros."""
        return [cgutils.alloca_once_value(self.builder, _FLOATS([0.0] * LANES)) for _ in range(count)]

    def add_product(self, total: Any, left: Any, right: Any) -> None:
        """Add left * right to one of the accumulators that `totals` gave."""
        self.builder.store(self.plus_product(self.builder.load(total), left, right), total)


@inline
def fetch_row(table: Array, row: int) -> None:
    """Start to load a whole row into the cache."""
    for lane in range(0, table.shape[1], LANES):
        prefetch(table, row * table.shape[1] + lane)


@intrinsic
def dot_rows(_: Any, left: Any, left_row: Any, right: Any, right_row: Any) -> Any:
    """left[left_row] @ right[right_row], for tables of one width."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first, second = (TableRows(context, builder, signature, args, position) for position in (0, 2))
        (total,), rows = first.totals(1), (first.row(args[1]), second.row(args[3]))
        with first.each_slice() as at:
            first.add_product(total, first.load(rows[0], at), second.load(rows[1], at))
        return sum_of_lanes(builder, builder.load(total))

    return numba.float32(left, numba.int64, right, numba.int64), emit
