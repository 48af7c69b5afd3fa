"""Edge-preserving spatial context, streamed line by line.

A hop averages each pixel with the four that lie `step` away, each weighted by the product of the
links on the straight path to it. A link is near 1 inside a field, small across an edge, and 0 at
nodata. Hops of growing step reach far at little cost, and their halo is exactly the sum of the
steps, so blocks join without seams. Rows and columns are treated alike to the last bit, so a
cube may be scanned along either.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array, Singles
from hsi_rvm.features.hops import hop, link
from hsi_rvm.stage import Stage, expect, expect_shape

Scales = tuple[tuple[int, ...], ...]  # the steps of the hops that lead from each scale to the next
_WIDEST_HALO = 256


def halo_of(scales: Scales) -> int:
    return sum(map(sum, scales))


def weighted_scales(scales: Scales, weights: Sequence[float]) -> Scales:
    """Only the scales that have a weight. The steps of any other lead on to the next."""
    kept = []
    steps: tuple[int, ...] = ()
    for scale, weight in zip(scales, weights, strict=True):
        steps += scale
        if weight:
            kept.append(steps)
            steps = ()
    return tuple(kept)


def check_scales(scales: Scales) -> None:
    steps_fit = all(steps and min(steps) > 0 for steps in scales)
    expect(steps_fit and halo_of(scales) <= _WIDEST_HALO, "smoothing")


class Links(NamedTuple):
    """Planes (lines, pixels) that fill as the lines stream past."""

    along: Array  # to the pixel before, in the same line
    back: Array  # to the same pixel in the line before
    own_weight: float  # of a pixel in its own average

    def lines(self, first: int, stop: int) -> "Links":
        return Links(self.along[first:stop], self.back[first:stop], self.own_weight)


def _hopped(lines: Iterator[Array], links: Links, step: int) -> Iterator[Array]:
    count = len(links.back)
    held = {}  # the lines from `step` behind to `step` ahead, by number
    for at in range(-step, count):
        if at + step < count:
            held[at + step] = next(lines)
        if at >= 0:
            line = held[at]
            # Beyond an edge the path has no weight, so any line will do.
            before = held.pop(at - step, line)
            after = held.get(at + step, line)
            yield hop(before, line, after, *links, at, step)


def smooth(lines: Iterator[Array], links: Links, scales: Scales) -> Iterator[tuple[Array, ...]]:
    """Each line (channels, pixels) at every one of these scales."""
    if not scales:
        return (() for _ in lines)
    finer = []
    for number, steps in enumerate(scales, 1):
        for step in steps:
            lines = _hopped(lines, links, step)
        if number < len(scales):
            lines, copies = fork(lines)
            finer.append(copies)
    return zip(*finer, lines, strict=True)


@dataclass(frozen=True, eq=False)
class Context(Stage):
    """Links neighbours, and adds smoothed copies of the first `channels` to the features."""

    guide: Singles  # weights of the first channels, under which neighbours typically lie 1 apart
    softness: float  # a link falls by e for this much distance beyond the typical
    own_weight: float
    channels: int
    scales: Scales

    def check(self) -> None:
        expect_shape(self.guide, (None,), "guide")
        expect(min(self.softness, self.own_weight, self.channels) > 1e-6, "context")
        check_scales(self.scales)

    def empty_links(self, shape: tuple[int, int]) -> Links:
        return Links(np.zeros(shape, np.float32), np.zeros(shape, np.float32), self.own_weight)

    def stream(self, lines: Iterable[tuple[Array, Array]], links: Links) -> Iterator[list[Array]]:
        """From each line's (channels, valid) to its channels, and then the smoothed copies."""
        plain, copies = fork(self._linked(lines, links))
        smoothed = smooth((line[: self.channels] for line in copies), links, self.scales)
        return ([line, *scales] for scales, line in zip(smoothed, plain, strict=True))

    def _linked(self, lines: Iterable[tuple[Array, Array]], links: Links) -> Iterator[Array]:
        """Pass the lines on, and fill in their links."""
        previous = None
        for at, (line, valid) in enumerate(lines):
            both_valid = valid[1:] & valid[:-1]
            links.along[at, 1:] = link(line, line, 1, both_valid, self.guide, self.softness)
            if previous is not None:
                line_before, valid_before = previous
                both_valid = valid & valid_before
                links.back[at] = link(line, line_before, 0, both_valid, self.guide, self.softness)
            previous = line, valid
            yield line


def fork(lines: Iterator[Array]) -> tuple[Iterator[Array], Iterator[Array]]:
    """As itertools.tee, which would hold on to 57 lines at a time."""
    first: deque[Array] = deque()
    second: deque[Array] = deque()

    def branch(own: deque[Array]) -> Iterator[Array]:
        while True:
            if not own:
                line = next(lines, None)
                if line is None:
                    return
                first.append(line)
                second.append(line)
            yield own.popleft()

    return branch(first), branch(second)
