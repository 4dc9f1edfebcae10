"""Sparse rows, unpacked."""

import functools
from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array, scratch

PIECE = 1 << 19  # entries unpacked at a time, which bounds each thread's buffers


class Rows(NamedTuple):
    """Compressed sparse rows: columns rise within a row, and no value is zero."""

    starts: Array  # int64
    columns: Array  # uint32
    values: Array  # int64 for counts, float32 for weights

    @classmethod
    def buffers(cls, name: str, rows: int, entries: int) -> "Rows":
        """Room in this thread's scratch, good until that name is used again."""
        # The kernels write one entry past the last before they know whether it counts.
        columns = scratch(f"{name} columns", entries + 1, np.uint32)
        values = scratch(f"{name} values", entries + 1, np.int64)
        return cls(np.zeros(rows + 1, np.int64), columns, values)

    @property
    def sizes(self) -> Array:
        return np.diff(self.starts)

    def trimmed(self) -> "Rows":
        return Rows(self.starts, self.columns[: self.starts[-1]], self.values[: self.starts[-1]])

    def sum_by_row(self, values: Array) -> Array:
        """Add up one number for each entry."""
        sums, filled = np.zeros(len(self.starts) - 1, values.dtype), self.sizes > 0
        sums[filled] = np.add.reduceat(values, self.starts[:-1][filled])
        return sums


@functools.lru_cache(4)
def unchanged_columns(width: int) -> Array:
    return np.arange(width, dtype=np.uint32)


def accumulator(width: int, most: float = np.inf) -> tuple[Array, Array, Array]:
    """The zeros that `sum_kernels` work in. Sums known to be from 0 to `most` may take half the cache."""
    marks = width // 64 + 1
    return (
        scratch("sums", width, np.uint32 if most < 2**32 else np.int64),
        scratch("marks", marks, np.uint64),
        scratch("upper", marks // 64 + 1, np.uint64),
    )


def multiply(left: Rows, right: Rows, width: int, most_entries: int) -> Rows:
    """left @ right, in this thread's scratch."""
    from popvec.counts import sum_kernels

    product = Rows.buffers("product", len(left.starts) - 1, most_entries)
    sum_kernels.multiply(*left, *right, *accumulator(width), *product)
    return product.trimmed()
