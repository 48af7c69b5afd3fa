"""Matrix products over tiles: as many pixels as one `Lanes` value holds, kept in cache.

Every pixel goes through the same operations in the same order, so its result does not depend on
the pixels beside it, on the block size or on the thread count. BLAS does not promise that.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from hsi_rvm.arrays import Array
from hsi_rvm.compute.jit import compiled, inner
from hsi_rvm.compute.lanes import BYTES, fill, load, prefetch, store


def over_tiles(
    loop: Callable[..., None], planes: Array, rows: int, scratch: int, *arguments: Any
) -> Array:
    """Call loop(*arguments, planes, scratch, out), for a result of this many `rows`.

    The loop gets at least a tile of pixels, and `scratch` rows of lanes that start a cache line.
    """
    width = BYTES // planes.itemsize
    pixels = planes.shape[1]
    if pixels < width:
        padding = np.zeros((len(planes), width - pixels), planes.dtype)
        planes = np.concatenate([planes, padding], axis=1)
    space = np.empty((scratch + 1) * width, planes.dtype)
    bytes_to_cache_line = -space.ctypes.data % 64
    skip = bytes_to_cache_line // planes.itemsize
    aligned = space[skip : skip + scratch * width].reshape(-1, width)
    out = np.empty((rows, planes.shape[1]), planes.dtype)
    loop(*arguments, np.ascontiguousarray(planes), aligned, out)
    return out if pixels >= width else out[:, :pixels].copy()


@inner
def four_from(first: int, count: int) -> tuple[int, int, int, int]:
    """Four rows to work on at once. The last row repeats when fewer are left."""
    last = count - 1
    return first, min(first + 1, last), min(first + 2, last), min(first + 3, last)


@inner
def multiply_tile(
    weights: Array, bias: Array, tile: Array, first_row: int, out: Array, start: int
) -> None:
    """out[:, start:] = weights @ tile[first_row:] + bias, for one tile of pixels."""
    for first in range(0, len(weights), 4):
        i, j, k, m = four_from(first, len(weights))
        a = fill(tile, bias[i])
        b = fill(tile, bias[j])
        c = fill(tile, bias[k])
        d = fill(tile, bias[m])
        for n in range(weights.shape[1]):
            x = load(tile, first_row + n, 0)
            a = a + x * weights[i, n]
            b = b + x * weights[j, n]
            c = c + x * weights[k, n]
            d = d + x * weights[m, n]
        store(out, i, start, a)
        store(out, j, start, b)
        store(out, k, start, c)
        store(out, m, start, d)


def _multiply_in_numpy(
    weights: Array, bias: Array, planes: Array, _tile: Array, out: Array
) -> None:
    out[:] = weights @ planes + bias[:, None]


@compiled(_multiply_in_numpy)
def _multiply(weights: Array, bias: Array, planes: Array, tile: Array, out: Array) -> None:
    width = tile.shape[1]
    for offset in range(0, planes.shape[1], width):
        start = min(offset, planes.shape[1] - width)  # the last tile overlaps
        for n in range(len(planes)):
            store(tile, n, 0, load(planes, n, start))
            prefetch(planes, n, start + 2 * width)
        multiply_tile(weights, bias, tile, len(tile) - len(planes), out, start)


def affine(weights: Array, bias: Array, planes: Array) -> Array:
    """weights (m, n) @ planes (n, pixels) + bias (m,)."""
    if planes.dtype == np.float64:
        return np.asarray(weights @ planes + bias[:, None])  # only fitting uses them
    return over_tiles(_multiply, planes, len(weights), len(planes), weights, bias)


def planar(samples: Array, dtype: DTypeLike | None = None) -> Array:
    """(samples, features) as contiguous (features, samples)."""
    return np.ascontiguousarray(samples.T, dtype=dtype)
