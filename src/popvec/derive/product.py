"""Dense matrices as panels of 16-bit floats, and their product with tiles."""

import numpy as np

from popvec.derive import product_kernels as kernels
from popvec.derive.product_kernels import BLOCK, PANEL
from popvec.derive.tiles import Tiles
from popvec.runtime.arrays import Array, aligned_zeros, scratch


def padded(width: int) -> int:
    """The width, rounded up to a whole number of panels."""
    return -(-width // PANEL) * PANEL


def empty_panels(rows: int, width: int) -> Array:
    """A dense matrix of zeros, laid out as panels."""
    return aligned_zeros((padded(width) // PANEL, rows, PANEL // 2), np.uint32)


def pack(dense: Array, panels: Array, first_row: int = 0) -> None:
    """Round a dense matrix into some rows of `panels`. It must be float32, and a whole number of panels wide."""
    kernels.pack_panels(dense.view(np.uint32), first_row, panels)


def unpack(panels: Array, rows: slice = slice(None)) -> Array:
    """Some rows of the float32 matrix that the panels hold, with its padding."""
    start, stop, _ = rows.indices(panels.shape[1])
    dense = np.empty((stop - start, len(panels) * PANEL), np.float32)
    kernels.unpack_panels(panels, start, dense.view(np.uint32))
    return dense


def multiply(tiles: Tiles, panels: Array, out: Array, first_rows: Array | None = None) -> Array:
    """out = tiles @ panels, as far as `out` is wide. It must be a contiguous array of float32.

    Where the tiles' blocks are not all full, `first_rows` gives the row of the panels at which each begins.
    """
    if first_rows is None:
        first_rows = np.arange(0, panels.shape[1], BLOCK)
    room = scratch("panel sums", len(out) * PANEL + 16, np.float32)
    skip = -room.ctypes.data % 64 // 4  # the floats before the next cache line
    kernels.multiply(*tiles, first_rows, panels, room[skip : skip + len(out) * PANEL], out)
    return out
