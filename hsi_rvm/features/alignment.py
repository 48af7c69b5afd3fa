"""Finding without labels the least correction that the ground cannot stand in for.

Each of a cube's materials is paired with the nearest mixture of the training scene's spectra. The
correction is the Bayesian regression of what is left over on what a sensor's errors would do to
that mixture. So a difference that another mixture explains is no evidence, and stays in the cube.
"""

from typing import NamedTuple

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.features.correction import Correction, curvatures, slopes
from hsi_rvm.features.materials import Materials, Mixtures
from hsi_rvm.features.radiometry import Radiometry
from hsi_rvm.progress import stop_if_cancelled

# Smooth changes are sums of the first few cosines over the spectral range.
_GAIN_WAVES = 16
_OFFSET_WAVES = 4
_DRIFT_WAVES = 3
_HAZE_DECAYS = (0.05, 0.15, 0.4)  # shares of the spectral range
_LONGEST_STEP = 0.3  # in log gain: further than this, the linear model does not hold
_NO_DRIFT = 0.01  # of a band
_RANK = 16  # of the prototypes in the regression; their own noise would bias the gains
_EVIDENCE = 0.5  # for each band: all that the materials leave over counts as this many values
# In each round, the distance beyond which a material counts no less. A large error of the sensor
# puts all of them far off at first, but one that stays so, as cloud does, must lose its say.
_LENIENCE = (0.05, 0.15, 0.5, 1.5, 5.0, 15.0)
_STRANGE = 10  # times the distance of the better materials


class Alignment(NamedTuple):
    correction: Correction
    cost: float  # minus twice its log posterior


class _Regression:
    """The parameters are a log gain for each band, then the weights of offsets, drifts and blur."""

    def __init__(self, scene: Radiometry, position: Array, gain: float) -> None:
        self.scene = scene
        self.gain = gain
        self.bands = len(scene.level)
        self.prototypes = scene.whitened(scene.prototypes)

        # The shapes (bands, shapes) that each change may take, each at its prior deviation.
        priors = defaults.PRIORS
        orders = np.arange(_GAIN_WAVES)
        waves = np.cos(np.pi * np.outer(position, orders)) / (1 + orders / 2)
        haze = np.exp(-np.outer(position, 1 / np.array(_HAZE_DECAYS)))
        shapes = np.hstack([priors.smooth_offset * waves[:, :_OFFSET_WAVES], priors.haze * haze])
        self.offsets = shapes * scene.level.mean()
        self.drifts = priors.drift * waves[:, :_DRIFT_WAVES]

        gains = priors.smooth_gain**2 * waves @ waves.T + priors.band_gain**2 * np.eye(self.bands)
        others = self.offsets.shape[1] + self.drifts.shape[1] + 1
        self.prior_precision = np.eye(self.bands + others)
        self.prior_precision[: self.bands, : self.bands] = np.linalg.inv(gains)

        weighted = scene.prototypes * np.sqrt(scene.shares)[:, None]
        axes = np.linalg.svd(weighted, full_matrices=False).Vh[:_RANK]
        self.smooth_spectra = scene.prototypes @ axes.T @ axes * scene.level

    def correction(self, parameters: Array) -> Correction:
        ends = np.cumsum([self.bands, self.offsets.shape[1], self.drifts.shape[1]])
        log_gains, offsets, drifts, (blur,) = np.split(parameters, ends)
        return Correction(
            gain=self.gain * np.exp(log_gains),
            offset=self.gain * self.offsets @ offsets,
            drift=self.drifts @ drifts,
            blur=float(blur * defaults.PRIORS.drift),
        )

    def effects(self, fractions: Array) -> Array:
        """(bands, parameters): what each does to a mixture, that other fractions would not do."""
        spectrum = fractions @ self.smooth_spectra
        of_drifts = slopes(spectrum)[:, None] * self.drifts
        of_blur = curvatures(spectrum)[:, None] * defaults.PRIORS.drift
        of_others = np.hstack([self.offsets, of_drifts, of_blur])
        whitening = self.scene.whitening / self.scene.level
        effects = np.hstack([whitening * spectrum, whitening @ of_others])
        first, *others = self.prototypes[fractions > 0]
        if not others:
            return effects
        ground = np.linalg.qr((others - first).T).Q
        return np.asarray(effects - ground @ (ground.T @ effects))


def _doubts(distances: Array, materials: Materials, lenience: float) -> Array:
    """The variance of each material's evidence, which is its distance, but for `lenience`.

    Those get no lenience that lie much further than the nearest quarter of the cube.
    """
    order = np.argsort(distances)
    quartile = distances[order][np.searchsorted(materials.shares[order].cumsum(), 0.25)]
    strangeness = np.maximum(distances / (_STRANGE * quartile), 1)
    return np.asarray(np.minimum(distances, lenience * strangeness**2))


def align(scene: Radiometry, materials: Materials, position: Array, gain: float) -> Alignment:
    """The correction, expected to lie about a common `gain`.

    `position` is each band's place in the spectral range, from 0 to 1.
    """
    regression = _Regression(scene, position, gain)
    bands = regression.bands
    evidence = _EVIDENCE * bands * materials.shares
    parameters = np.zeros(len(regression.prior_precision))
    for lenience in _LENIENCE:
        stop_if_cancelled()
        corrected = regression.correction(parameters).apply(materials.spectra)
        mixtures = Mixtures.nearest(corrected, scene)
        doubt = _doubts(mixtures.distances + materials.chance_distances, materials, lenience)
        curvature = regression.prior_precision.copy()
        gradient = -curvature @ parameters
        for fractions, residual, weight in zip(*mixtures, evidence / doubt, strict=True):
            effects = regression.effects(fractions)
            curvature += weight * effects.T @ effects
            gradient += weight * effects.T @ residual
        step = np.linalg.solve(curvature, gradient)
        overshoot = np.abs(step[:bands]).max() / _LONGEST_STEP
        parameters += step / max(overshoot, 1)

    found = regression.correction(parameters)
    of_materials = evidence @ np.log(materials.distances(scene, found))
    of_parameters = parameters @ regression.prior_precision @ parameters
    cost = of_materials + of_parameters
    assert found.drift is not None
    if max(np.abs(found.drift).max(), abs(found.blur)) < _NO_DRIFT:
        found = Correction(found.gain, found.offset)
    return Alignment(found, float(cost))
