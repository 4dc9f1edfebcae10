"""Array types and the few array idioms that several layers share."""

import mmap
import threading
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Out = Annotated[Array, "written by the kernel"]

_CACHE_LINE = 64


def starts_of(lengths: Array) -> Array:
    """Where each of several consecutive runs starts, and then where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def spans(total: int, step: int) -> list[slice]:
    """Cut range(total) into slices of `step` items. The last may be shorter."""
    return [slice(start, min(start + step, total)) for start in range(0, total, step)]


def spans_by_size(sizes: Array, most: int, longest: int | None = None) -> list[slice]:
    """Cut items into runs whose sizes add up to `most` or less, of `longest` items at most.

    An item that is larger than `most` is a run by itself.
    """
    starts = starts_of(sizes)
    cuts = [0]
    while cuts[-1] < len(sizes):
        first = cuts[-1]
        stop = max(first + 1, int(np.searchsorted(starts, starts[first] + most, "right")) - 1)
        if longest:
            stop = min(stop, first + longest)
        cuts.append(stop)
    return [slice(*pair) for pair in pairwise(cuts)]


def normalised(vectors: Array) -> Array:
    """Rows of length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return vectors / np.where(lengths > 0, lengths, 1)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Zeros that begin on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % _CACHE_LINE
    return raw[skip : skip + size].view(dtype).reshape(shape)


def release_pages(array: Array) -> None:
    """Let a file-backed array's pages leave this process's resident memory. Its values stay."""
    owner: Any = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        owner.madvise(mmap.MADV_DONTNEED)


_scratch = threading.local()


def scratch(name: str, length: int, dtype: DTypeLike) -> Array:
    """This thread's reusable buffer of that name, since the first touch of fresh memory is slow.

    It holds zeros, or what its last user left, and is good until the thread asks for the same name again.
    """
    size = length * np.dtype(dtype).itemsize
    buffers = _scratch.__dict__
    if name not in buffers or len(buffers[name]) < size:
        buffers.pop(name, None)
        buffers[name] = np.zeros(size + size // 4, np.uint8)
    return buffers[name][:size].view(dtype)


def drop_scratch() -> None:
    """Free every thread's buffers, between stages."""
    global _scratch
    _scratch = threading.local()
