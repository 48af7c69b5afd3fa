"""Matrix products over tiles: as many pixels as one `Lanes` value holds, kept in cache.

Every pixel goes through the same operations in the same order, so its result does not depend on
the pixels beside it, on the block size or on the thread count. BLAS does not promise that.
"""

import numpy as np
from numpy.typing import DTypeLike

from hsi_rvm.arrays import Array
from hsi_rvm.compute.jit import compiled
from hsi_rvm.compute.lanes import BYTES, fill, load, store


@compiled
def new_tile(rows: int, like: Array) -> Array:
    """Scratch space (rows, lanes), aligned so that no load straddles two cache lines."""
    width = BYTES // like.itemsize
    space = np.empty((rows + 1) * width, like.dtype)
    skip = (64 - np.int64(space.ctypes.data) % 64) // like.itemsize
    return space[skip : skip + rows * width].reshape(rows, width)


@compiled
def fetch_row(planes: Array, row: int, start: int, tile: Array, slot: int) -> None:
    """Copy planes[row, start:] into tile[slot], with zeros past the last pixel."""
    left = planes.shape[1] - start
    if left >= tile.shape[1]:
        store(tile, slot, 0, load(planes, row, start))
    else:
        store(tile, slot, 0, fill(tile, 0))
        for lane in range(left):
            tile[slot, lane] = planes[row, start + lane]


@compiled
def fetch(planes: Array, start: int, tile: Array) -> None:
    for row in range(len(planes)):
        fetch_row(planes, row, start, tile, row)


@compiled
def deliver(tile: Array, planes: Array, start: int) -> None:
    """The reverse of `fetch`."""
    left = planes.shape[1] - start
    for row in range(len(planes)):
        if left >= tile.shape[1]:
            store(planes, row, start, load(tile, row, 0))
        else:
            for lane in range(left):
                planes[row, start + lane] = tile[row, lane]


@compiled
def four_from(first: int, count: int) -> tuple[int, int, int, int]:
    """Four rows to work on at once. The last row repeats when fewer are left."""
    last = count - 1
    return first, min(first + 1, last), min(first + 2, last), min(first + 3, last)


@compiled
def multiply_tile(weights: Array, bias: Array, tile: Array, out: Array) -> None:
    """out = weights @ tile + bias."""
    for first in range(0, len(weights), 4):
        i, j, k, m = four_from(first, len(weights))
        a, b = fill(tile, bias[i]), fill(tile, bias[j])
        c, d = fill(tile, bias[k]), fill(tile, bias[m])
        for n in range(min(weights.shape[1], len(tile))):
            x = load(tile, n, 0)
            a, b = a + x * weights[i, n], b + x * weights[j, n]
            c, d = c + x * weights[k, n], d + x * weights[m, n]
        store(out, i, 0, a)
        store(out, j, 0, b)
        store(out, k, 0, c)
        store(out, m, 0, d)


@compiled
def affine(weights: Array, bias: Array, planes: Array) -> Array:
    """weights (m, n) @ planes (n, pixels) + bias (m,)."""
    out = np.empty((len(weights), planes.shape[1]), planes.dtype)
    tile, result = new_tile(len(planes), planes), new_tile(len(weights), planes)
    for start in range(0, planes.shape[1], tile.shape[1]):
        fetch(planes, start, tile)
        multiply_tile(weights, bias, tile, result)
        deliver(result, out, start)
    return out


@compiled
def add_lower_products(matrix: Array, columns: int, total: Array) -> None:
    """total += M @ M.T on and below the diagonal, where M is the first `columns` of matrix."""
    size = len(matrix)
    tile, product, zeros = new_tile(columns, matrix), new_tile(size, matrix), np.zeros(size)
    for start in range(0, size, tile.shape[1]):
        width = min(tile.shape[1], size - start)
        for n in range(columns):
            store(tile, n, 0, fill(tile, 0))
            for lane in range(width):
                tile[n, lane] = matrix[start + lane, n]
        multiply_tile(matrix[start:], zeros, tile, product)
        for i in range(start, size):
            target, source = total[i, start : start + width], product[i - start]
            for lane in range(width):
                target[lane] += source[lane]


def planar(samples: Array, dtype: DTypeLike | None = None) -> Array:
    """(samples, features) as contiguous (features, samples)."""
    return np.ascontiguousarray(samples.T, dtype=dtype)
