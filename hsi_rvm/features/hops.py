"""The compiled loops of the spatial context: links between neighbours, and one hop along them."""

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.jit import compiled

_WEAKEST = 1e-6  # a path weaker than this is cut, before it becomes a slow subnormal number
_FARTHEST = 30.0  # beyond the typical distance; a link falls no further
_UP, _DOWN, _LEFT, _RIGHT, _SHARE, _PADDED = range(6)  # the rows of a hop's scratch space


def _squared_gaps_in_numpy(one: Array, other: Array, shift: int, guide: Array, out: Array) -> None:
    gaps = (one[: len(guide), shift:] - other[: len(guide), : len(out)]) * guide[:, None]
    out += (gaps * gaps).sum(axis=0)


@compiled(_squared_gaps_in_numpy, exactly=True)
def _squared_gaps(one: Array, other: Array, shift: int, guide: Array, out: Array) -> None:
    for k in range(len(guide)):
        a, b, weight = one[k, shift:], other[k], guide[k]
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
        strength = links.prod(axis=0) * (len(links) == step)
        return np.asarray(strength * (strength > _WEAKEST))

    up, down = path(back[max(at - step + 1, 1) : at + 1]), path(back[at + 1 : at + step + 1])
    padded = np.pad(along[at], (0, step))
    right = path(np.array([padded[hop:][: len(up)] for hop in range(1, step + 1)]))
    left = np.roll(right, step)
    beside = left * np.roll(line, step, axis=1) + right * np.roll(line, -step, axis=1)
    total = own_weight * line + ((up * before + down * after) + beside)
    out[:] = total / (own_weight + ((up + down) + (left + right)))


@compiled(_hop_in_numpy, exactly=True)
def _hop(
    before: Array, line: Array, after: Array, along: Array, back: Array, own_weight: float,
    at: int, step: int, scratch: Array, out: Array,
) -> None:  # fmt: skip
    size, own, zero = line.shape[1], np.float32(own_weight), np.float32(0)
    for side in range(3):
        path = scratch[_UP if side == 0 else _DOWN if side == 1 else _RIGHT]
        fits = at >= step if side == 0 else at + step < len(back) if side == 1 else True
        length = (size - step if side == 2 else size) if fits else 0
        for n in range(length):
            path[n] = 1
        for hop in range(1, step + 1 if length > 0 else 0):
            links = along[at, hop:] if side == 2 else back[at + hop - step * (side == 0)]
            for n in range(length):
                product = path[n] * links[n]
                path[n] = product if product > np.float32(_WEAKEST) else zero
    up, down, left, right = scratch[_UP], scratch[_DOWN], scratch[_LEFT], scratch[_RIGHT]
    share, behind, shifted = scratch[_SHARE], scratch[_PADDED], scratch[_LEFT, step:]
    middle, ahead = behind[step:], behind[2 * step :]
    for n in range(size - step):
        shifted[n] = right[n]
    for n in range(size):
        share[n] = np.float32(1) / (own + ((up[n] + down[n]) + (left[n] + right[n])))
    for k in range(len(line)):
        source, above, below, target = line[k], before[k], after[k], out[k]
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
    scratch, out = np.zeros((6, line.shape[1] + 2 * step), np.float32), np.empty_like(line)
    _hop(before, line, after, along, back, own_weight, at, step, scratch, out)
    return out
