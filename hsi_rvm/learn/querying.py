"""Choosing samples to label: uncertain, typical of many others, and unlike each other."""

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.defaults import LABEL_REACH
from hsi_rvm.learn.kernels import Kernel, typical_distance
from hsi_rvm.learn.multiclass import margins

_SHORTLIST = 4000


def most_useful(
    X: Array, probabilities: Array, labelled: Array, count: int, rng: np.random.Generator
) -> Array:
    """Rows of X, best first: each is doubtful itself, and settles the most remaining doubt.

    A label is taken to settle a sample's doubt in proportion to the kernel between the two.
    """
    doubt = 1 - margins(probabilities) + 1e-6
    kernel = Kernel("rbf", gamma=LABEL_REACH / typical_distance(X) ** 2)
    if len(labelled):
        doubt *= 1 - kernel(labelled, X).max(axis=0) + 1e-6
    # Drawing the shortlist by doubt keeps rare doubtful samples; the weights undo that bias.
    keys = doubt / rng.exponential(size=len(doubt))
    rows = np.argsort(-keys)[:_SHORTLIST]
    threshold = keys[rows[-1]] if len(rows) < len(X) else 0
    left = np.maximum(doubt[rows], threshold).astype(np.float32)
    near = kernel(X[rows], X[rows])
    chosen: list[int] = []
    for _ in range(min(count, len(rows))):
        gains = near @ left * doubt[rows]
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        left *= (1 - near[chosen[-1]]).clip(1e-3)
    return rows[chosen]
