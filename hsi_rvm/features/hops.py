"""The compiled loops of the spatial context: links between neighbours, and one hop along them."""

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.jit import compiled, inner

_WEAKEST = 1e-6  # a path weaker than this is cut, before it becomes a slow subnormal number
_FARTHEST = 30.0  # beyond the typical distance; a link falls no further
_UP, _DOWN, _LEFT, _RIGHT, _SHARE, _PADDED = range(6)  # the rows of a hop's scratch space


def _squared_gaps_in_numpy(one: Array, other: Array, shift: int, guide: Array, out: Array) -> None:
    gaps = (one[: len(guide), shift:] - other[: len(guide), : len(out)]) * guide[:, None]
    out += (gaps * gaps).sum(axis=0)


@compiled(_squared_gaps_in_numpy, exactly=True)
def _squared_gaps(one: Array, other: Array, shift: int, guide: Array, out: Array) -> None:
    for k in range(len(guide)):
        a = one[k, shift:]
        b = other[k]
        weight = guide[k]
        for n in range(len(out)):
            gap = (a[n] - b[n]) * weight
            out[n] += gap * gap


def link(one: Array, other: Array, shift: int, both: Array, guide: Array, softness: float) -> Array:
    """Links between one[:, n + shift] and other[:, n], which are 0 unless `both` have data."""
    squares = np.zeros(len(both), np.float32)
    _squared_gaps(one, other, shift, guide, squares)
    excess = (np.sqrt(squares) - 1).clip(0, _FARTHEST)
    return np.asarray(np.exp(excess / np.float32(-softness)) * both)


def _hop_in_numpy(
    before: Array, line: Array, after: Array, along: Array, back: Array, own_weight: float,
    at: int, step: int, _scratch: Array, out: Array,
) -> None:  # fmt: skip
    def path(links: Array) -> Array:
        if len(links) < step:  # it leaves the image
            return np.zeros(line.shape[1], np.float32)
        strength = links.prod(axis=0)
        return np.where(strength > _WEAKEST, strength, 0)

    up = path(back[max(at - step + 1, 1) : at + 1])
    down = path(back[at + 1 : at + step + 1])
    padded = np.pad(along[at], (0, step))
    right = path(np.array([padded[hop : hop + len(up)] for hop in range(1, step + 1)]))
    left = np.roll(right, step)
    beside = left * np.roll(line, step, axis=1) + right * np.roll(line, -step, axis=1)
    total = own_weight * line + ((up * before + down * after) + beside)
    out[:] = total / (own_weight + ((up + down) + (left + right)))


@inner
def _path(links: Array, first: int, stride: int, step: int, out: Array) -> None:
    """For each pixel, the product of `step` of the flat links, `stride` apart from `first` on."""
    for n in range(len(out)):
        out[n] = 1
    for hop in range(step):
        run = links[first + hop * stride :]
        for n in range(len(out)):
            product = out[n] * run[n]
            out[n] = product if product > np.float32(_WEAKEST) else np.float32(0)


@compiled(_hop_in_numpy, exactly=True)
def _hop(
    before: Array, line: Array, after: Array, along: Array, back: Array, own_weight: float,
    at: int, step: int, scratch: Array, out: Array,
) -> None:  # fmt: skip
    """`scratch` starts as zeros, which is the strength of a path that leaves the image."""
    size = line.shape[1]
    own = np.float32(own_weight)
    up = scratch[_UP]
    down = scratch[_DOWN]
    left = scratch[_LEFT]
    right = scratch[_RIGHT]
    if at >= step:
        _path(back.ravel(), (at - step + 1) * size, size, step, up[:size])
    if at + step < len(back):
        _path(back.ravel(), (at + 1) * size, size, step, down[:size])
    if size > step:
        _path(along.ravel(), at * size + 1, 1, step, right[: size - step])
    shifted = left[step:]
    for n in range(size - step):
        shifted[n] = right[n]
    share = scratch[_SHARE]
    for n in range(size):
        share[n] = np.float32(1) / (own + ((up[n] + down[n]) + (left[n] + right[n])))
    # One padded copy of a channel, seen at three offsets, spares the loop its tests for edges.
    behind = scratch[_PADDED]
    middle = behind[step:]
    ahead = behind[2 * step :]
    for k in range(len(line)):
        source = line[k]
        above = before[k]
        below = after[k]
        target = out[k]
        for n in range(size):
            middle[n] = source[n]
        for n in range(size):
            across = up[n] * above[n] + down[n] * below[n]
            beside = left[n] * behind[n] + right[n] * ahead[n]
            target[n] = (own * source[n] + (across + beside)) * share[n]


def hop(
    before: Array, line: Array, after: Array, along: Array, back: Array, own_weight: float,
    at: int, step: int,
) -> Array:  # fmt: skip
    """Line number `at` (channels, pixels), averaged with the four pixels that lie `step` away."""
    scratch = np.zeros((6, line.shape[1] + 2 * step), np.float32)
    out = np.empty_like(line)
    _hop(before, line, after, along, back, own_weight, at, step, scratch, out)
    return out
