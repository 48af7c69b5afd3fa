"""A cube's materials, and how far each lies from any mixture of the training scene's spectra.

Ground that changes stays among those mixtures, and a sensor's error leaves them.
"""

from typing import NamedTuple

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.features.correction import Correction
from hsi_rvm.features.radiometry import Radiometry, unit_rows
from hsi_rvm.learn.clustering import cluster_means, k_means

_MATERIALS = 12
_COMPONENTS = 8  # that they are clustered by. The rest is mostly noise
_OWN_NOISE = 0.3  # of a pixel's squared distance, the part that no mixture follows
_PROTOTYPES_NOISE = 0.003


def _variety(spectra: Array, shares: Array) -> float:
    """About the angle, in radians, by which they differ from their mean."""
    shapes = unit_rows(spectra)
    gaps = shapes - shares @ shapes
    return float(np.sqrt(shares @ (gaps**2).sum(axis=1)))


class Materials(NamedTuple):
    """Clusters of a sample. Their mean spectra hold little noise."""

    spectra: Array  # (materials, bands)
    counts: Array

    @classmethod
    def of(cls, spectra: Array, scene: Radiometry) -> "Materials":
        """Spectra (n, bands) are in random order."""
        white = scene.whitened(spectra / scene.level)
        centred = white - white.mean(axis=0)
        _, axes = np.linalg.eigh(centred.T @ centred)
        clusters = k_means(centred @ axes[:, -_COMPONENTS:], _MATERIALS)
        return cls(cluster_means(clusters, spectra), np.bincount(clusters))

    @property
    def shares(self) -> Array:
        return np.asarray(self.counts / self.counts.sum())

    @property
    def chance_distances(self) -> Array:
        """How far from the mixtures each may lie through its own noise, and the prototypes'."""
        return np.asarray(_OWN_NOISE / self.counts + _PROTOTYPES_NOISE)

    def distances(self, scene: Radiometry, correction: Correction | None = None) -> Array:
        """Of each from the nearest mixture, once corrected. None is less than chance."""
        spectra = correction.apply(self.spectra) if correction else self.spectra
        return np.asarray(Mixtures.nearest(spectra, scene).distances + self.chance_distances)

    def typical(self, values: Array) -> float:
        """The geometric mean over the pixels, of a value for each material."""
        return float(np.exp(self.shares @ np.log(values)))

    def take(self, index: Array) -> "Materials":
        return Materials(self.spectra[index], self.counts[index])

    def are_several(self, scene: Radiometry) -> bool:
        """A change in one material could be its own. Those of some scenes differ but little."""
        ours = _variety(scene.prototypes, scene.shares)
        least = np.clip(ours / 2, *defaults.PROOF.variety)
        return bool(_variety(self.spectra / scene.level, self.shares) >= least)


class Mixtures(NamedTuple):
    """For each of some spectra, the nearest mixture of a scene's prototypes."""

    fractions: Array  # (spectra, prototypes): they are not negative, and sum to 1
    residuals: Array  # (spectra, bands), whitened

    @classmethod
    def nearest(cls, spectra: Array, scene: Radiometry) -> "Mixtures":
        from scipy.optimize import nnls  # slow to import, and a familiar cube needs none

        prototypes = scene.whitened(scene.prototypes)
        white = scene.whitened(spectra / scene.level)
        fractions = []
        for spectrum in white:
            # With the spectrum as the origin, a row of ones fixes the scale and biases nothing.
            system = np.vstack([(prototypes - spectrum).T, np.ones(len(prototypes))])
            target = np.append(np.zeros(len(spectrum)), 1)
            found, _ = nnls(system, target, maxiter=30 * len(prototypes))
            fractions.append(found / found.sum())
        return cls(np.array(fractions), white - fractions @ prototypes)

    @property
    def distances(self) -> Array:
        """Squared. One pixel of the training scene lies at about 1 from its prototype."""
        return np.asarray((self.residuals**2).sum(axis=1))
