"""Kendall's tau-b of one vector x with many sparse rows y, in O(k log m) for a row of k non-zeros.

Let S be concordant minus discordant pairs. A non-zero y[i] against all the coordinates, were they zeros
of y, adds sign(y[i]) * (x's below x[i] - x's above it), which is known beforehand. What remains is to
correct the pairs of two non-zeros: those of one sign count as usual, those of two signs in reverse.
"""

import numpy as np

from popvec.runtime.arrays import Array, Out
from popvec.runtime.intrinsics import unsigned
from popvec.runtime.jit import inline, kernel

_POSITIVE = 1 << 31  # sort keys rise with the float, and pass this at zero


@inline
def _radix_sort(items: Array, count: int, differing: int, bins: Array) -> int:
    """Sort items[:count] by their upper 32 bits, using the room after them. Gives where they end up."""
    source = 0
    target = count
    for shift in range(32, 64, 8):
        if (differing >> (shift - 32)) & 0xFF:  # small counts differ in two bytes at most
            for digit in range(256):
                bins[digit] = 0
            for at in range(source, source + count):
                bins[unsigned((items[unsigned(at)] >> shift) & 0xFF)] += 1
            place = target
            for digit in range(256):
                bins[digit], place = place, place + bins[digit]
            for at in range(source, source + count):
                bin_number = unsigned((items[unsigned(at)] >> shift) & 0xFF)
                items[unsigned(bins[bin_number])] = items[unsigned(at)]
                bins[bin_number] += 1
            source, target = target, source
    return source


@inline
def _add(tree: Array, leaf: int, weight: int) -> None:
    """Add `weight` to a leaf of the tree of counts, and to each node above it."""
    while leaf:
        tree[unsigned(leaf)] += weight
        leaf >>= 1


@inline
def _below_minus_above(tree: Array, leaf: int) -> int:
    """The total weight of the leaves before this one, less that of the leaves after it."""
    below = 0
    equal = tree[unsigned(leaf)]
    while leaf > 1:
        below += tree[unsigned(leaf & ~1)] * (leaf & 1)
        leaf >>= 1
    return 2 * below + equal - tree[1]


@kernel
def tau_b(
    starts: Array, columns: Array, bits: Array, x_ranks: Array, x_balance: Array, x_untied: float,
    tree: Out, items: Out, bins: Out, out: Out,
) -> None:  # fmt: skip
    """Write each row's tau-b with x into `out`.

    `bits` are the rows' float32 values; dense rows have no `columns`. `tree` counts x's ranks, and starts empty.
    """
    width = len(x_ranks)
    leaves = len(tree) // 2
    for row in range(len(out)):
        count = score = some_set = 0
        all_set = -1
        for entry in range(starts[row], starts[row + 1]):
            value = np.int64(bits[unsigned(entry)])
            if value & 0x7FFFFFFF:
                column = columns[unsigned(entry)] if len(columns) else entry - starts[row]
                rank = np.int64(x_ranks[unsigned(column)])
                negative = value >> 31
                key = value ^ (_POSITIVE | (0x7FFFFFFF * negative))
                score += (1 - 2 * negative) * x_balance[unsigned(rank)]
                items[unsigned(count)] = (key << 32) | (leaves + rank)
                some_set |= key
                all_set &= key
                count += 1
        first = _radix_sort(items, count, some_set ^ all_set, bins)
        tied = (width - count) * (width - count - 1) // 2  # the pairs of zeros
        start = first
        stop = first + count
        reversed_yet = False
        while start < stop:
            key = items[start] >> 32
            end = start
            if key & _POSITIVE and not reversed_yet:
                reversed_yet = True
                for at in range(first, start):
                    _add(tree, items[at] & 0xFFFFFFFF, -2)
            while end < stop and items[unsigned(end)] >> 32 == key:
                if start > first:
                    score += _below_minus_above(tree, items[unsigned(end)] & 0xFFFFFFFF)
                end += 1
            for at in range(start, end):
                _add(tree, items[unsigned(at)] & 0xFFFFFFFF, 1)
            tied += (end - start) * (end - start - 1) // 2
            start = end
        # Empty the tree for the next row: all of it if it is small, or else only the paths that were used.
        if len(tree) < 64 * count:
            for node in range(len(tree)):
                tree[node] = 0
        else:
            for at in range(first, stop):
                node = items[at] & 0xFFFFFFFF
                while node:
                    tree[node] = 0
                    node >>= 1
        untied = x_untied * (width * (width - 1) // 2 - tied)
        if untied > 0:
            out[row] = score / np.sqrt(untied)
        else:
            out[row] = 0.0
