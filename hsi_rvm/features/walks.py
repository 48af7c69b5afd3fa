"""Random walks along the context's links.

Smoothing is a weighted mean of nearby pixels, and a walk through the same hops ends on each with
just its weight. So a few walks from a sample stand in for the smoothing of any model's outputs,
and training can judge that smoothing without going back to the cube.
"""

from dataclasses import dataclass

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.features.context import Links, Scales, halo_of
from hsi_rvm.samples import Samples

_HEADINGS = np.array([(-1, 0), (1, 0), (0, -1), (0, 1), (0, 0)])  # the last stays put
_SETS_OF_CHANCES = 2048  # that the samples share out by lot


def _paths(links: Array, lines: Array, places: Array, step: int) -> Array:
    """(2, walks): the product of the links back and on by `step`. links[n] joins n - 1 to n."""
    first = np.array([lines - step, lines])
    inside = (first >= 0) & (first + step < len(links))
    strengths = inside.astype(float)
    for hop in range(1, step + 1):
        strengths *= links[(first + hop).clip(0, len(links) - 1), places]
    return np.asarray(strengths)


def walk(
    down: Array, across: Array, own_weight: float, starts: Array, steps: Array, chances: Array
) -> Array:
    """Where the walks from `starts` (samples, 2) end, as (samples, walks, 2) rows and columns.

    `down` and `across` are the links to the pixel above and to the left. `chances` is uniform
    numbers (samples, walks, hops). The last hop of a smoothing is the first of its walk.
    """
    ends = np.repeat(starts, chances.shape[1], axis=0)
    for hop, step in reversed(list(enumerate(steps))):
        rows, cols = ends.T
        vertical = _paths(down, rows, cols, step)
        horizontal = _paths(across.T, cols, rows, step)
        bounds = np.vstack([vertical, horizontal]).cumsum(axis=0)
        drawn = chances[..., hop].ravel() * (bounds[-1] + own_weight)
        heading = (drawn >= bounds).sum(axis=0)
        ends += step * _HEADINGS[heading]
    return ends.reshape(*chances.shape[:2], 2)


@dataclass(frozen=True, eq=False)
class Walks:
    """Through which smoothing to walk, and how often from each sample."""

    smoothing: Scales
    count: int
    seed: int

    @property
    def reach(self) -> int:
        return halo_of(self.smoothing)

    def chances(self, samples: Samples) -> Array:
        """Uniform numbers (samples, scales, walks, hops). A pixel always gets the same ones."""
        hops = sum(map(len, self.smoothing))
        shape = _SETS_OF_CHANCES, len(self.smoothing), self.count, hops
        sets = np.random.default_rng(self.seed).random(shape, np.float32)
        return np.asarray(sets[samples.lots(self.seed) % _SETS_OF_CHANCES])

    def ends(self, links: Links, starts: Array, chances: Array, by_column: bool) -> Array:
        """Lines and places (samples, scales, walks, 2), from `starts` (samples, 2) of the same.

        The walks are taken in rows and columns, so they do not depend on how a cube is scanned.
        """
        down = links.along.T if by_column else links.back
        across = links.back.T if by_column else links.along
        axes = [1, 0] if by_column else [0, 1]
        steps: list[int] = []
        ends = []
        for number, scale in enumerate(self.smoothing):
            steps += scale  # a scale is reached through all those before it
            own = chances[:, number]
            ends.append(walk(down, across, links.own_weight, starts[:, axes], np.array(steps), own))
        return np.stack(ends, axis=1)[..., axes]
