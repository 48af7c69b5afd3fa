"""Random walks along the context's links.

Smoothing is a weighted mean of nearby pixels, and a walk through the same hops ends on each with
just its weight. So a few walks from a sample stand in for the smoothing of any model's outputs,
and training can judge that smoothing without going back to the cube.
"""

import numpy as np

from hsi_rvm.arrays import Array

_HEADINGS = np.array([(-1, 0), (1, 0), (0, -1), (0, 1), (0, 0)])  # the last stays put


def _paths(links: Array, lines: Array, places: Array, step: int) -> Array:
    """(2, walks): the product of the links back and on by `step`. links[n] joins n - 1 to n."""
    first = np.array([lines - step, lines])
    strengths = ((first >= 0) & (first + step < len(links))).astype(float)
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
        bounds = np.vstack(
            [_paths(down, rows, cols, step), _paths(across.T, cols, rows, step)]
        ).cumsum(axis=0)
        drawn = chances[..., hop].ravel() * (bounds[-1] + own_weight)
        ends += step * _HEADINGS[(drawn >= bounds).sum(axis=0)]
    return ends.reshape(*chances.shape[:2], 2)
