"""The sample of training labels on which held-out predictions are scored."""

from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.splits import SQUARE_SIDE, Pixels, blocks, cut_dominant, patches
from hsi_rvm.learn.sampling import spread_over, standing_for


def held_out_groups(pixels: Pixels) -> Array:
    """Pixels that leave together: patches of touching labels, and squares of the large ones.

    Single pixels of one polygon would always favour the most smoothing. One class's region, left
    out from among its neighbours of other classes, would be judged too harshly.
    """
    return cut_dominant(pixels, patches(pixels) * len(pixels.ids) + blocks(pixels, SQUARE_SIDE), 3)


class Jury(NamedTuple):
    rows: Array
    targets: Array  # one-hot
    groups: Array
    weights: Array  # under which the sample stands for all labels

    @classmethod
    def draw(cls, classes: Array, groups: Array, size: int, rng: np.random.Generator) -> "Jury":
        rows = spread_over(classes, size, rng)
        targets = np.eye(classes.max() + 1)[classes[rows]]
        weights = standing_for(classes, rows, np.ones(len(classes)))
        # A class with one group is always wrong when held out, which says nothing of the model.
        testable = [len(np.unique(groups[rows][column > 0])) > 1 for column in targets.T]
        if any(testable):
            weights *= targets @ testable
        return cls(rows, targets, groups[rows], weights)
