"""Machine operations that kernels of several layers share."""

from typing import Any

import numpy as np
from llvmlite import ir

from popvec.base.hashing import MIX_FIRST, MIX_SECOND
from popvec.base.jit import cgutils, inline, intrinsic, numba

I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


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
def bit_length(_: Any, value: Any) -> Any:
    """The number of bits up to the highest one, like `int.bit_length`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(I64(64), builder.ctlz(args[0], ir.IntType(1)(0)))

    return numba.int64(numba.uint64), emit


@intrinsic
def unsigned(_: Any, value: Any) -> Any:
    """An index that cannot be negative, which spares Numba's test for counting from the end."""
    return numba.uint64(numba.int64), lambda context, builder, signature, args: args[0]
