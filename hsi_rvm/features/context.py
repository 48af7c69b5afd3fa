"""Edge-preserving spatial context, streamed line by line.

A hop averages each pixel with the four that lie `step` away, each weighted by the product of the
links on the straight path to it. A link is near 1 inside a field, small across an edge, and 0 at
nodata. Hops of growing step reach far at little cost, and their reach is exactly the sum of the
steps, so blocks join without seams. Rows and columns are treated alike to the last bit, so a
cube may be scanned along either.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.jit import compiled_exactly
from hsi_rvm.features.spectra import neighbour_differences

SCALES = (
    (),
    (1, 2, 1),
    (4, 7, 3, 1),
    (16, 12, 7, 2, 1),
)  # the hops that lead from each scale to the next
VOTE_STEPS = (2, 1)
_OWN_WEIGHT = 0.5
_SOFTNESS = 2.0  # a link falls by e for this many typical distances beyond the first
_WEAKEST = 1e-6  # a path weaker than this is cut, before it becomes a slow subnormal number


class Links(NamedTuple):
    """Planes (lines, pixels) that fill as the lines stream past."""

    along: Array  # to the pixel before, in the same line
    back: Array  # to the same pixel in the line before

    @classmethod
    def empty(cls, shape: tuple[int, int]) -> "Links":
        return cls(np.zeros(shape, np.float32), np.zeros(shape, np.float32))

    def lines(self, first: int, stop: int) -> "Links":
        return Links(self.along[first:stop], self.back[first:stop])


@compiled_exactly
def _link(one: Array, other: Array, shift: int, both: Array, guide: Array, out: Array) -> None:
    """Links between one[:, n + shift] and other[:, n]."""
    for k in range(len(guide)):
        a, b = one[k, shift:], other[k]
        for n in range(len(out)):
            gap = (a[n] - b[n]) * guide[k]
            out[n] += gap * gap
    for n in range(len(out)):
        excess = min(np.sqrt(out[n]) - np.float32(1), np.float32(30))
        strength = np.exp(-excess / np.float32(_SOFTNESS)) if excess > 0 else np.float32(1)
        out[n] = strength if both[n] else np.float32(0)


@compiled_exactly
def _extend(path: Array, links: Array) -> None:
    for n in range(len(path)):
        product = path[n] * links[n]
        path[n] = product if product > np.float32(_WEAKEST) else np.float32(0)


@compiled_exactly
def _blend(
    before: Array, line: Array, after: Array, along: Array, back: Array, at: int, step: int
) -> Array:
    size = line.shape[1]
    inner = max(size - step, 0)
    weights = np.zeros((5, size), np.float32)
    up, down, left, right, share = weights[0], weights[1], weights[2], weights[3], weights[4]
    up[:], down[:], right[:inner] = at >= step, at + step < len(back), 1
    for hop in range(1, step + 1):
        _extend(up, back[max(at - step + hop, 0)])
        _extend(down, back[min(at + hop, len(back) - 1)])
        _extend(right[:inner], along[at, hop:])
    for n in range(inner):
        left[n + step] = right[n]
    own = np.float32(_OWN_WEIGHT)
    for n in range(size):
        share[n] = np.float32(1) / (own + ((up[n] + down[n]) + (left[n] + right[n])))
    out, padded = np.empty_like(line), np.zeros(size + 2 * step, np.float32)
    middle, ahead = padded[step:], padded[2 * step :]
    for k in range(len(line)):
        source, above, below, target = line[k], before[k], after[k], out[k]
        for n in range(size):
            middle[n] = source[n]
        for n in range(size):
            across = up[n] * above[n] + down[n] * below[n]
            beside = left[n] * padded[n] + right[n] * ahead[n]
            target[n] = (own * source[n] + (across + beside)) * share[n]
    return out


def _hop(lines: Iterator[Array], links: Links, step: int) -> Iterator[Array]:
    count, held = len(links.back), {}
    for at in range(-step, count):
        if at + step < count:
            held[at + step] = next(lines)
        if at >= 0:
            line = held[at]
            before, after = held.pop(at - step, line), held.get(at + step, line)
            yield _blend(before, line, after, links.along, links.back, at, step)


def smooth(lines: Iterator[Array], links: Links, steps: Iterable[int]) -> Iterator[Array]:
    for step in steps:
        lines = _hop(lines, links, step)
    return lines


def guide_weights(components: Array, valid: Array, emphasis: Array) -> Array:
    """Weights under which the median distance between neighbours is 1.

    `components` is patches (n, rows, cols, components) of unit noise, which the lines will carry
    multiplied by `emphasis`.
    """
    gaps = neighbour_differences(components, valid)
    distances = np.linalg.norm(gaps, axis=1)
    distances = distances[distances > 1e-3]  # resampling repeats pixels, and repeats say nothing
    typical = np.median(distances) if len(distances) else 1.0
    return np.asarray(1 / (typical * emphasis[: gaps.shape[1]]), np.float32)


@dataclass(frozen=True, eq=False)
class Context:
    guide: Array
    mix: tuple[float, ...]  # the weight of each of SCALES, the unsmoothed first; 0 leaves it out

    @property
    def _scales(self) -> tuple[tuple[int, ...], ...]:
        return SCALES[: np.flatnonzero(self.mix)[-1] + 1]

    @property
    def reach(self) -> int:
        return sum(map(sum, self._scales))

    def stream(
        self, lines: Iterable[tuple[Array, Array]], links: Links
    ) -> Iterator[tuple[Array, ...]]:
        """From each line's (components, valid) to its components at every scale in the mix."""
        current = self._linked(lines, links)
        taps: list[Iterator[Array]] = []
        for steps, weight in zip(self._scales, self.mix, strict=False):
            current = smooth(current, links, steps)
            if weight and len(taps) + 1 < np.count_nonzero(self.mix):
                current, tap = _fork(current)
                taps.append(tap)
        return zip(*taps, current, strict=True)

    def stack(self, scales: tuple[Array, ...]) -> Array:
        out = np.empty((len(scales), *scales[0].shape), np.float32)
        for target, scale, weight in zip(out, scales, filter(None, self.mix), strict=True):
            np.multiply(scale, np.float32(weight), out=target)
        return out.reshape(-1, out.shape[2])

    def _linked(self, lines: Iterable[tuple[Array, Array]], links: Links) -> Iterator[Array]:
        previous = None
        for at, (line, valid) in enumerate(lines):
            _link(line, line, 1, valid[1:] & valid[:-1], self.guide, links.along[at, 1:])
            if previous is not None:
                _link(line, previous[0], 0, valid & previous[1], self.guide, links.back[at])
            previous = line, valid
            yield line


def _fork(lines: Iterator[Array]) -> tuple[Iterator[Array], Iterator[Array]]:
    """As itertools.tee, which would hold on to 57 lines at a time."""
    queues: tuple[deque[Array], deque[Array]] = deque(), deque()

    def branch(own: deque[Array], other: deque[Array]) -> Iterator[Array]:
        while own or (line := next(lines, None)) is not None:
            if own:
                yield own.popleft()
            elif line is not None:
                other.append(line)
                yield line

    return branch(*queues), branch(*queues[::-1])
