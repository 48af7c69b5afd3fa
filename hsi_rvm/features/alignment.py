"""Finding without labels the gains, offsets and drift that part a cube from the training scene.

Spectra are paired with their nearest prototypes, and the correction is the Bayesian linear
regression of the residuals on what each kind of change would do to those prototypes. The pairing
discounts what the correction is still unsure of, so it tightens from round to round.
"""

from dataclasses import dataclass

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.features.radiometry import Misfit, Radiometry, cluster_sums, inverse_root
from hsi_rvm.progress import stop_if_cancelled
from hsi_rvm.stage import Stage, expect

# These define the correction for saved models too, so they are part of the model's format.
_HAZE_DECAYS = (0.05, 0.15, 0.4)  # shares of the spectral range
_LONGEST_STEP = 0.3  # in log gain: further than this, the linear model does not hold
_NO_DRIFT = 0.01  # of a band


@dataclass(frozen=True, eq=False)
class Priors(Stage):
    """The deviation expected of each kind of change, and how the correction is searched for."""

    common_gain: float
    smooth_gain: float
    band_gain: float
    smooth_offset: float  # this and the next are shares of the mean level
    haze: float
    drift: float  # in bands
    evidence: float  # a sample counts as this many independent pixels
    rank: int  # of the prototypes in the regression; their own noise would bias the gains
    rounds: int

    def check(self) -> None:
        expect(all(0 < value < 1000 for value in vars(self).values()), "priors")


@dataclass(frozen=True, eq=False)
class Correction:
    """A cube holds gain * (spectrum + drift * slope + blur * curvature) + offset, band by band."""

    gain: Array
    offset: Array
    drift: Array | None = None
    blur: float = 0.0

    @property
    def mixing(self) -> Array | None:
        """The matrix that undoes drift and blur."""
        if self.drift is None:
            return None
        same = np.eye(len(self.gain))
        return np.asarray((same - _slopes(same) * self.drift - _curvatures(same) * self.blur).T)

    def apply(self, spectra: Array) -> Array:
        level: Array = (spectra - self.offset) / self.gain
        if self.drift is None:
            return level
        return np.asarray(level - _slopes(level) * self.drift - _curvatures(level) * self.blur)


# Smooth changes are sums of the first few cosines over the spectral range.
_GAIN_WAVES = 7
_OFFSET_WAVES = 4
_DRIFT_WAVES = 3


def _slopes(spectra: Array) -> Array:
    if spectra.shape[-1] <= 2:
        return np.zeros_like(spectra)
    return np.asarray(np.gradient(spectra, axis=-1))


def _curvatures(spectra: Array) -> Array:
    curvatures = np.zeros_like(spectra)
    curvatures[..., 1:-1] = np.diff(spectra, 2, axis=-1)
    return curvatures


class _Regression:
    """The parameters are a log gain for each band, then the weights of offsets, drifts and blur."""

    def __init__(self, scene: Radiometry, priors: Priors, position: Array) -> None:
        self.scene = scene
        self.priors = priors
        self.bands = len(scene.level)

        # The shapes (bands, shapes) that offsets and drifts may take, each at its prior deviation.
        orders = np.arange(_GAIN_WAVES)
        waves = np.cos(np.pi * np.outer(position, orders)) / (1 + orders / 2)
        haze = np.exp(-np.outer(position, 1 / np.array(_HAZE_DECAYS)))
        shapes = np.hstack([priors.smooth_offset * waves[:, :_OFFSET_WAVES], priors.haze * haze])
        self.offsets = shapes * scene.level.mean()
        self.drifts = priors.drift * waves[:, :_DRIFT_WAVES]

        weighted = scene.prototypes * np.sqrt(scene.shares)[:, None]
        axes = np.linalg.svd(weighted, full_matrices=False).Vh[: priors.rank]
        self.spectra = scene.prototypes @ axes.T @ axes

        # What each parameter but the gains does to each prototype: (prototypes, bands, parameters).
        values = self.spectra * scene.level
        of_offsets = np.broadcast_to(self.offsets, (len(values), *self.offsets.shape))
        of_drifts = _slopes(values)[..., None] * self.drifts
        of_blur = _curvatures(values)[..., None] * priors.drift
        self.effects = (
            np.concatenate([of_offsets, of_drifts, of_blur], axis=2) / scene.level[:, None]
        )
        self.precision = scene.whitening.T @ scene.whitening
        self.weighed_effects = self.precision @ self.effects
        mean_of_others = np.tensordot(scene.shares, self.effects, 1)
        self.mean_effect = np.hstack([np.diag(scene.mean), mean_of_others])

        self.prior = np.eye(self.bands + self.effects.shape[2])
        self.prior[: self.bands, : self.bands] = (
            priors.common_gain**2
            + priors.smooth_gain**2 * waves @ waves.T
            + priors.band_gain**2 * np.eye(self.bands)
        )

    def correction(self, parameters: Array, gain: float) -> Correction:
        ends = np.cumsum([self.bands, self.offsets.shape[1], self.drifts.shape[1]])
        log_gains, offsets, drifts, (blur,) = np.split(parameters, ends)
        return Correction(
            gain=gain * np.exp(log_gains),
            offset=gain * self.offsets @ offsets,
            drift=self.drifts @ drifts,
            blur=float(blur * self.priors.drift),
        )

    def pairing_metric(self, uncertainty: Array) -> Array:
        doubt = self.mean_effect @ uncertainty @ self.mean_effect.T
        return inverse_root(self.scene.covariance / self.bands + doubt)

    def normal_equations(self, misfit: Misfit) -> tuple[Array, Array]:
        """J^T P J and J^T P r, summed over the prototypes with their weights.

        J is never formed, since its part for the gains is diagonal.
        """
        scene = self.scene
        count = len(self.spectra)
        # A cube that is noisier than the training scene tells less.
        trust = self.priors.evidence * self.bands / max(misfit.scatter, 1)
        weights = trust * np.bincount(misfit.clusters, misfit.weights, count) / scene.spreads
        weighted_spectra = self.spectra * weights[:, None]
        weighted_effects = self.effects * weights[:, None, None]
        gains = self.precision * (weighted_spectra.T @ self.spectra)
        across = np.einsum("pb,pbk->bk", weighted_spectra, self.weighed_effects)
        others = np.tensordot(weighted_effects, self.weighed_effects, ((0, 1), (0, 1)))
        curvature = np.block([[gains, across], [across.T, others]])

        summed = cluster_sums(misfit.clusters, misfit.residuals * misfit.weights[:, None], count)
        pulls = trust * summed @ scene.whitening / np.sqrt(scene.spreads)[:, None]  # P r
        on_gains = (self.spectra * pulls).sum(axis=0)
        on_others = np.tensordot(pulls, self.effects, 2)
        return curvature, np.append(on_gains, on_others)


def align(
    scene: Radiometry, priors: Priors, spectra: Array, position: Array, gain: float
) -> Correction:
    """The correction for spectra (n, bands), searched for from a common `gain`.

    `position` is each band's place in the spectral range, from 0 to 1.
    """
    regression = _Regression(scene, priors, position)
    parameters = np.zeros(len(regression.prior))
    uncertainty = regression.prior
    prior_precision = np.linalg.inv(regression.prior)
    for _ in range(priors.rounds):
        stop_if_cancelled()
        corrected = regression.correction(parameters, gain).apply(spectra) / scene.level
        misfit = scene.misfit(corrected, regression.pairing_metric(uncertainty))
        curvature, gradient = regression.normal_equations(misfit)
        posterior = np.linalg.inv(curvature + prior_precision)
        step = posterior @ (gradient - prior_precision @ parameters)
        overshoot = np.abs(step[: regression.bands]).max() / _LONGEST_STEP
        parameters += step / max(overshoot, 1)
        uncertainty = posterior + uncertainty / 10
    found = regression.correction(parameters, gain)
    assert found.drift is not None
    still = max(np.abs(found.drift).max(), abs(found.blur)) < _NO_DRIFT
    return Correction(found.gain, found.offset) if still else found


def describe_correction(correction: Correction | None, scene: Radiometry) -> str:
    """What a cube was found to have, against the training scene."""
    if correction is None:
        return "nothing"
    low, high = np.quantile(correction.gain, [0.02, 0.98])
    parts = [f"gain {low:.3g} to {high:.3g}"]
    offset = np.abs(correction.offset / correction.gain).max() / scene.level.mean()
    if offset >= 0.01:
        parts.append(f"offset up to {offset:.0%}")
    drift = 0 if correction.drift is None else np.abs(correction.drift).max()
    if drift >= 0.02:
        parts.append(f"drift up to {drift:.2f} of a band")
    return ", ".join(parts)
