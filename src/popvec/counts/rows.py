"""Sparse rows, unpacked."""

import functools
from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array, scratch

PIECE = 1 << 19  # entries unpacked at a time, which bounds each thread's buffers
SPARE_ENTRIES = 8  # which the kernels may write past the last, before they know whether those count


class Rows(NamedTuple):
    """Compressed sparse rows: columns rise within a row, and no value is zero."""

    starts: Array  # int64
    columns: Array  # uint32
    values: Array  # int64 for counts, float32 for weights

    @classmethod
    def buffers(cls, name: str, rows: int, entries: int) -> "Rows":
        """Rows to be filled in. They lie in this thread's scratch, and are valid until that name is used again."""
        columns = scratch(f"{name} columns", entries + SPARE_ENTRIES, np.uint32)
        values = scratch(f"{name} values", entries + SPARE_ENTRIES, np.int64)
        return cls(np.zeros(rows + 1, np.int64), columns, values)

    @property
    def sizes(self) -> Array:
        """The number of entries in each row."""
        return np.diff(self.starts)

    def trimmed(self) -> "Rows":
        """The same rows, without the unused ends of their buffers."""
        return Rows(self.starts, self.columns[: self.starts[-1]], self.values[: self.starts[-1]])

    def sum_by_row(self, values: Array) -> Array:
        """Given one value for each entry, the sum for each row."""
        sums = np.zeros(len(self.starts) - 1, values.dtype)
        filled = self.sizes > 0
        sums[filled] = np.add.reduceat(values, self.starts[:-1][filled])
        return sums


@functools.lru_cache(4)
def unchanged_columns(width: int) -> Array:
    """The renumbering that maps each of `width` columns to itself."""
    return np.arange(width, dtype=np.uint32)


def accumulator(width: int, most: float = np.inf) -> tuple[Array, Array, Array]:
    """The `sums`, `marks` and `upper` that `sum_kernels` work in, all zeros.

    Give `most` if every sum is known to lie between 0 and that. Sums that fit in 32 bits take half the cache.
    """
    sum_type: type = np.int64
    if most < 2**32:
        sum_type = np.uint32
    marks = width // 64 + 1
    return (
        scratch("sums", width, sum_type),
        scratch("marks", marks, np.uint64),
        scratch("upper", marks // 64 + 1, np.uint64),
    )


def multiply(left: Rows, right: Rows, width: int, most_entries: int) -> Rows:
    """left @ right, in this thread's scratch."""
    from popvec.counts import sum_kernels

    product = Rows.buffers("product", len(left.starts) - 1, most_entries)
    sums, marks, upper = accumulator(width)
    sum_kernels.multiply(
        left.starts, left.columns, left.values,
        right.starts, right.columns, right.values,
        sums, marks, upper,
        product.starts, product.columns, product.values,
    )  # fmt: skip
    return product.trimmed()
