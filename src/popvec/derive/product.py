"""Sparse and dense matrices in the layouts that `product_kernels` multiply."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array, aligned_zeros, scratch
from popvec.counts.rows import Rows
from popvec.derive import product_kernels as kernels
from popvec.derive.product_kernels import BLOCK, PANEL


class Tiles(NamedTuple):
    """A sparse matrix cut into blocks of columns. `starts` has a place for each block and, within it, each row."""

    starts: Array
    entries: Array


def blocks_in(columns: int) -> int:
    """How many blocks it takes to hold so many columns."""
    return -(-columns // BLOCK)


def padded(width: int) -> int:
    """The width, rounded up to a whole number of panels."""
    return -(-width // PANEL) * PANEL


def tile(pieces: Iterable[Rows], rows: int, columns: int, most_entries: int, floor: float = 0.0) -> Tiles:
    """Lay out as tiles the entries whose absolute value exceeds `floor`. They lie in this thread's scratch."""
    blocks = blocks_in(columns)
    floor_bits = int(np.float32(floor).view(np.uint32))
    starts = np.zeros(rows * blocks + 1, np.uint32)
    entries = scratch("tiles", most_entries + 1, np.uint32)
    done = 0
    for piece in pieces:
        bits = piece.values.view(np.uint32)
        kernels.tile_rows(piece.starts, piece.columns, bits, floor_bits, blocks, starts[done * blocks :], entries)
        done += len(piece.starts) - 1
    tiles = Tiles(np.empty_like(starts), scratch("tiles by block", int(starts[-1]), np.uint32))
    kernels.order_by_block(starts, entries, rows, *tiles)
    return tiles


def transposed(tiles: Tiles, rows: int, stripes: list[slice]) -> list[Tiles]:
    """Each stripe of columns, as rows. A stripe begins at a block's edge."""
    block_sizes = np.diff(tiles.starts).reshape(-1, rows).sum(axis=1)
    unused = np.empty(len(tiles.entries), np.uint32)
    result = []
    for stripe in stripes:
        first_block = stripe.start // BLOCK
        stripe_size = int(block_sizes[first_block : blocks_in(stripe.stop)].sum())
        entries, unused = np.split(unused, [stripe_size])
        starts = np.empty(stripe.stop - stripe.start + 1, np.uint32)
        cursors = np.empty(BLOCK, np.uint32)
        kernels.transpose_tiles(tiles.starts, tiles.entries, rows, first_block, cursors, starts, entries)
        result.append(Tiles(starts, entries))
    return result


def empty_panels(rows: int, width: int) -> Array:
    """A dense matrix of zeros, laid out as panels."""
    return aligned_zeros((padded(width) // PANEL, rows, PANEL // 2), np.uint32)


def pack(dense: Array, panels: Array) -> None:
    """Round a dense matrix into `panels`. It must be float32, and a whole number of panels wide."""
    for number in range(dense.shape[1] // PANEL):
        kernels.pack_panel(dense.view(np.uint32), number * PANEL, panels[number])


def unpack(panels: Array) -> Array:
    """The float32 matrix that the panels hold, with its padding."""
    dense = np.empty((panels.shape[1], len(panels) * PANEL), np.float32)
    for number, panel in enumerate(panels):
        kernels.unpack_panel(panel, number * PANEL, dense.view(np.uint32))
    return dense


def product(terms: Iterable[tuple[Tiles, Array]], rows: int) -> Array:
    """The sum of tiles @ panel over the terms, in order, in this thread's scratch."""
    room = scratch("panel sums", rows * PANEL + 16, np.float32)
    skip = -room.ctypes.data % 64 // 4  # the floats before the next cache line
    out = room[skip : skip + rows * PANEL].reshape(rows, PANEL)
    out[:] = 0
    for tiles, panel in terms:
        kernels.add_product(tiles.starts, tiles.entries, panel, out)
    return out
