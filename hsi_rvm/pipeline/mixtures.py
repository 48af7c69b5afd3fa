"""Fractions to learn from, where all labels are pure: synthetic linear mixtures of them."""

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.learn.sampling import members
from hsi_rvm.pipeline import defaults


def mixing_weights(classes: Array, count: int, rng: np.random.Generator) -> Array:
    """(mixtures, spectra): each pure spectrum once, then `count` random mixtures.

    Every class is drawn as often, and may be drawn twice: a pixel can hold two kinds of roof.
    """
    kinds, most = members(classes), len(defaults.MIXTURE_SIZES)
    drawn = np.array([rng.choice(kinds[k]) for k in rng.integers(len(kinds), size=count * most)])
    sizes = rng.choice(most, count, p=defaults.MIXTURE_SIZES) + 1
    amounts = rng.exponential(size=(count, most)) * (np.arange(most) < sizes[:, None])
    weights = np.zeros((count, len(classes)))
    np.add.at(weights, (np.arange(count)[:, None], drawn.reshape(count, most)), amounts)
    return np.vstack([np.eye(len(classes)), weights / weights.sum(axis=1, keepdims=True)])
