"""A map that overstates a class, its truth, and answers to the points drawn from it."""

from pathlib import Path

import numpy as np

from hsi_rvm.io.csv_files import write_columns

RNG = np.random.default_rng(0)
TRUTH = RNG.choice([1, 2, 3, 7], (120, 150), p=[0.5, 0.3, 0.15, 0.05]).astype("u1")
# A third of the pixels are mapped at random, which gives class 7 over twice its area.
MAPPED = np.where(
    RNG.random(TRUTH.shape) < 0.33, RNG.choice([1, 2, 3, 7], TRUTH.shape), TRUTH
).astype("u1")


def answered(points, classes=None, path="answers.csv"):
    classes = TRUTH[points["row"], points["col"]] if classes is None else classes
    write_columns(Path(path), {"class": classes, **points})
    return path
