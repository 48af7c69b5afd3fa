"""Which samples touch, and the connected regions that they form."""

import numpy as np

from hsi_rvm.arrays import Array, renumbered
from hsi_rvm.samples import SCENE_GAP, Samples


def touching_pairs(samples: Samples) -> Array:
    """(2, pairs): samples that are neighbours, diagonals included."""
    keys = samples.keys
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    pairs = []
    # From a key to that of the pixel to its right, and of the three below it.
    for step in (1, SCENE_GAP - 1, SCENE_GAP, SCENE_GAP + 1):
        other = np.searchsorted(ordered, ordered + step).clip(max=len(keys) - 1)
        found = ordered[other] == ordered + step
        pairs.append([order[found], order[other[found]]])
    return np.hstack(pairs)


def equal_pairs(values: Array) -> Array:
    """(2, pairs) that chain together the samples with the same value."""
    order = np.argsort(values, kind="stable")
    same = values[order[1:]] == values[order[:-1]]
    return np.array([order[1:][same], order[:-1][same]])


def same_label(samples: Samples, pairs: Array) -> Array:
    """Whether each of the (2, pairs) is of one class, and has the same values."""
    one, other = pairs
    same_values = (samples.values[one] == samples.values[other]).all(axis=1)
    return np.asarray((samples.target[one] == samples.target[other]) & same_values)


def connected(count: int, pairs: Array) -> Array:
    """A number for each set of samples that the pairs join, in order of first appearance."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and classifying needs neither

    edges = np.ones(pairs.shape[1], bool)
    graph = coo_array((edges, tuple(pairs)), shape=(count, count))
    _, numbers = csgraph.connected_components(graph, directed=False)
    return np.asarray(numbers, np.int64)


def regions(samples: Samples) -> Array:
    """A number for each connected region of one class."""
    pairs = touching_pairs(samples)
    alike = samples.target[pairs[0]] == samples.target[pairs[1]]
    return connected(len(samples), pairs[:, alike])


def squares(samples: Samples, side: int) -> Array:
    """A number for each square of the grid that holds samples."""
    cells = Samples.at(samples.row // side, samples.col // side, scene=samples.scene)
    return renumbered(cells.keys)
