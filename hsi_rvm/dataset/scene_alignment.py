"""Letting the labels judge whether a further training scene is to be corrected."""

from typing import NamedTuple

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.features.sensor import BandMatch
from hsi_rvm.learn.kernels import Expansion, Kernel, typical_distance
from hsi_rvm.learn.ridge import fit_ridge
from hsi_rvm.learn.sampling import spread_over
from hsi_rvm.model.scenes import ImageScene
from hsi_rvm.samples import Samples

_LABELS = 200  # of each scene. They are read one by one
_KEPT_ERROR = 0.95  # a correction must leave less than this share of the error


def _read(scene: ImageScene, labelled: Samples) -> tuple[Samples, Array]:
    """Some of the labels that have data, and their stored spectra."""
    some = labelled.take(spread_over(labelled.target, _LABELS, np.random.default_rng(0)))
    strip = scene.stored_at(some)
    valid = scene.source.valid(strip, scene.match.bands)
    return some.take(valid), strip.stored[valid]


def _targets(samples: Samples, taught: Samples) -> Array:
    """A column for each class of `taught`, and then the values in units of its spread."""
    membership = samples.target[:, None] == np.unique(taught.target)
    spread = taught.values.std(axis=0).clip(1e-30)
    return np.hstack([membership, samples.values / spread])


def _smooth_ridge(X: Array, targets: Array) -> Expansion:
    kernel = Kernel.of_gamma("rbf", defaults.PLAIN_EXPERT.gamma / typical_distance(X) ** 2)
    ridge = np.full(len(X), defaults.PLAIN_VALUE_EXPERT.ridge)
    return fit_ridge(kernel, X, targets, ridge, centres=np.arange(len(X)), threads=1)


class Proposal(NamedTuple):
    """A correction that a scene's own spectra call for."""

    first: ImageScene
    number: int
    scene: ImageScene  # without it
    corrected: BandMatch
    description: str

    def helps(self, labelled: Samples) -> bool:
        """Whether it makes the first scene's labels predict this scene's better.

        A quick, smooth kernel ridge stands in for the model. Only classes of both scenes count.
        """
        taught, taught_stored = _read(self.first, labelled.in_scene(0))
        own = labelled.in_scene(self.number)
        of_shared_classes = own.take(np.isin(own.target, taught.target))
        tested, tested_stored = _read(self.scene, of_shared_classes)
        if not len(tested):
            return False

        known = _targets(taught, taught)
        mean = known.mean(axis=0)
        wanted = _targets(tested, taught) - mean
        spectra = self.first.match.apply(taught_stored).astype(float)
        level = np.abs(spectra).mean(axis=0) + 1e-30
        ridge = _smooth_ridge(spectra / level, known - mean)

        def error(match: BandMatch) -> float:
            predicted = ridge.on_rows(match.apply(tested_stored) / level)
            return float(((predicted - wanted) ** 2).mean())

        return error(self.corrected) < _KEPT_ERROR * error(self.scene.match)
