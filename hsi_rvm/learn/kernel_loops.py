"""The compiled loop of distances, and of the RBF and wavelet kernels that are built on them."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.jit import compiled
from hsi_rvm.compute.lanes import (
    cos_sin,
    exp_negative,
    fill,
    load,
    minimum,
    not_negative,
    prefetch,
    store,
)
from hsi_rvm.compute.tiles import affine, four_from, multiply_tile, over_tiles

# The product of this many tangents cannot overflow before their cosines scale it back.
_GROUP = 4
# |x - v|^2 is x.x - 2 x.v + v.v, whose rounding grows with gamma v.v. This much of it is borne.
_ROUNDING = {np.dtype(np.float32): 4e-5, np.dtype(np.float64): 1e-10}


def _by_differences(vectors: Array, gamma: float, frequency: float, planes: Array) -> Array:
    """The formula as it is written. It is slow, but keeps its digits however narrow the kernel."""
    values = np.empty((len(vectors), planes.shape[1]))
    for row, vector in zip(values, vectors.astype(float), strict=True):
        gaps = planes - vector[:, None]
        row[:] = np.einsum("ij,ij->j", gaps, gaps)
        if gamma:
            row[:] = np.exp(-np.minimum(row, 700 / gamma) * gamma)
        if frequency:
            row *= np.cos(frequency * gaps).prod(axis=0)
    return values


def _pairwise_in_numpy(
    centre: Array, doubled: Array, _squares: Array, starts: Array, gamma: float, turns: float,
    _tangents: Array, _cosines: Array, weights: Array, bias: Array,
    planes: Array, _scratch: Array, out: Array,
) -> None:  # fmt: skip
    values = _by_differences(doubled / -2, gamma, 2 * np.pi * turns, planes - centre[:, None])
    if len(bias):
        out[:] = weights @ values + bias[:, None]
    else:
        out[:] = np.minimum.reduceat(values, starts[:-1])


@compiled(_pairwise_in_numpy)
def _pairwise(
    centre: Array, doubled: Array, squares: Array, starts: Array, gamma: float, turns: float,
    tangents: Array, cosines: Array, weights: Array, bias: Array,
    planes: Array, scratch: Array, out: Array,
) -> None:  # fmt: skip
    """`scratch` holds a tile of pixels, which become their cosines; their sines; and the values.

    Four vectors, i, j, k and m, are taken at once. Their running sums a, b, c and d then stay in
    registers, and share each load of the tile.
    """
    bands = len(planes)
    count = len(doubled)
    width = scratch.shape[1]
    values = 2 * bands
    for offset in range(0, planes.shape[1], width):
        start = min(offset, planes.shape[1] - width)  # the last tile overlaps
        length = fill(scratch, 0)  # |x|^2
        for n in range(bands):
            x = load(planes, n, start) - centre[n]
            length = length + x * x
            store(scratch, n, 0, x)
            prefetch(planes, n, start + 2 * width)
        for first in range(0, count, 4):  # |x - v|^2 = |x|^2 + |v|^2 - 2 x.v
            i, j, k, m = four_from(first, count)
            a = length + squares[i]
            b = length + squares[j]
            c = length + squares[k]
            d = length + squares[m]
            for n in range(bands):
                x = load(scratch, n, 0)
                a = a + x * doubled[i, n]
                b = b + x * doubled[j, n]
                c = c + x * doubled[k, n]
                d = d + x * doubled[m, n]
            store(scratch, values + i, 0, not_negative(a))
            store(scratch, values + j, 0, not_negative(b))
            store(scratch, values + k, 0, not_negative(c))
            store(scratch, values + m, 0, not_negative(d))
        if gamma:
            for row in range(values, values + count):
                store(scratch, row, 0, exp_negative(load(scratch, row, 0) * gamma))
        if turns:  # times the product of cos(x - v) = cos v (cos x + sin x tan v)
            for n in range(bands):
                cos, sin = cos_sin(load(scratch, n, 0) * turns)
                store(scratch, n, 0, cos)
                store(scratch, bands + n, 0, sin)
            for first in range(0, count, 4):
                i, j, k, m = four_from(first, count)
                a = load(scratch, values + i, 0)
                b = load(scratch, values + j, 0)
                c = load(scratch, values + k, 0)
                d = load(scratch, values + m, 0)
                for group in range(cosines.shape[1]):
                    for n in range(group * _GROUP, min((group + 1) * _GROUP, bands)):
                        x = load(scratch, n, 0)
                        y = load(scratch, bands + n, 0)
                        a = a * (x + y * tangents[i, n])
                        b = b * (x + y * tangents[j, n])
                        c = c * (x + y * tangents[k, n])
                        d = d * (x + y * tangents[m, n])
                    a = a * cosines[i, group]
                    b = b * cosines[j, group]
                    c = c * cosines[k, group]
                    d = d * cosines[m, group]
                store(scratch, values + i, 0, a)
                store(scratch, values + j, 0, b)
                store(scratch, values + k, 0, c)
                store(scratch, values + m, 0, d)
        if len(bias):
            multiply_tile(weights, bias, scratch, values, out, start)
            continue
        for run in range(len(out)):
            least = load(scratch, values + starts[run], 0)
            for row in range(values + starts[run] + 1, values + starts[run + 1]):
                least = minimum(least, load(scratch, row, 0))
            store(out, run, start, least)


def _more_exactly(
    vectors: Array, gamma: float, frequency: float, sums: tuple[Array, Array] | None
) -> Callable[[Array], Array]:
    if vectors.dtype == np.float32:
        finer = pairwise(vectors.astype(float), gamma, frequency)
    else:
        finer = partial(_by_differences, vectors, gamma, frequency)

    def values(planes: Array) -> Array:
        found = finer(planes.astype(float)).astype(planes.dtype)
        return affine(*sums, found) if sums else found

    return values


def pairwise(
    vectors: Array,
    gamma: float = 0.0,
    frequency: float = 0.0,
    starts: Array | None = None,
    sums: tuple[Array, Array] | None = None,
) -> Callable[[Array], Array]:
    """The function from planes (bands, pixels) to a value for each vector, (vectors, pixels).

    That is the squared distance; with `gamma`, the RBF kernel; and with `frequency` too, the
    wavelet kernel. With `starts`, row k is the least over vectors[starts[k] : starts[k + 1]].
    With `sums`, which is weights and a bias, the rows are weights @ values + bias.
    """
    centre = vectors.mean(axis=0)
    precision = np.finfo(vectors.dtype).eps
    centred = np.ascontiguousarray(vectors - centre)
    squares = np.einsum("ij,ij->i", centred, centred)
    if gamma * float(squares.max()) * float(precision) > _ROUNDING[vectors.dtype]:
        return _more_exactly(vectors, gamma, frequency, sums)
    tangents = cosines = centred  # unused without a frequency
    if frequency:  # cos(u - v) = cos v (cos u + sin u tan v), which takes two steps a band
        cos = np.cos(frequency * centred)
        cos[np.abs(cos) < precision / 64] = precision / 64  # below rounding, yet it bounds tan
        tangents = np.sin(frequency * centred) / cos
        cosines = np.multiply.reduceat(cos, np.arange(0, len(centre), _GROUP), axis=1)
    runs = np.arange(len(vectors) + 1) if starts is None else starts
    weights, bias = sums or (centred[:0], centre[:0])  # compiled code takes no None
    turns = frequency / (2 * np.pi)
    arguments = centre, -2 * centred, squares, runs, gamma, turns, tangents, cosines, weights, bias
    rows = len(bias) or len(runs) - 1
    scratch = 2 * len(centre) + len(vectors)
    return lambda planes: over_tiles(_pairwise, planes, rows, scratch, *arguments)
