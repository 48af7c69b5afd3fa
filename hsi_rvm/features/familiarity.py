"""Judging from a sample whether a cube is familiar, can be aligned, or is past recognising."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.features.correction import Correction
from hsi_rvm.features.materials import Materials
from hsi_rvm.features.proof import proven_correction
from hsi_rvm.features.radiometry import Misfit, Radiometry
from hsi_rvm.stage import Stage, expect

_WILD = 1000  # times a usual spectrum's peak
_A_PART = 0.02  # of a cube


class Likeness(StrEnum):
    """How like the training scene a cube is. The manual calls it the verdict."""

    FAMILIAR = "familiar"
    ALIGNED = "aligned"
    UNFAMILIAR = "unfamiliar"
    REVERSED = "reversed"
    UNRECOGNISED = "unrecognised"

    @property
    def is_good(self) -> bool:
        return self in (Likeness.FAMILIAR, Likeness.ALIGNED)


@dataclass(frozen=True, eq=False)
class Judgement:
    likeness: Likeness
    correction: Correction | None = None
    other_sensor: bool = False  # the model's own whitening is not to be trusted
    noise: float = 1.0  # against the training scene's, where it is clearly more


def _allowance(misfit: Misfit) -> float:
    """The bias that other ground explains. Little of it averages out in a uniform tile."""
    of_ground = defaults.FAMILIARITY.least_bias + defaults.FAMILIARITY.ground_bias / misfit.variety
    return max(misfit.scatter, 1) * of_ground


def _is_explained(misfit: Misfit, share: float = 1) -> bool:
    """Near the prototypes, and with no more bias than this share of its allowance."""
    is_near = misfit.distance < defaults.FAMILIARITY.strange
    return is_near and misfit.bias < share * _allowance(misfit)


def _is_plainly_familiar(misfit: Misfit) -> bool:
    """A wrong gain crowds a cube onto fewer prototypes, which widens its allowance.

    A much lower one makes all of it look like the darkest ground, but for the lack of scatter.
    """
    return _is_explained(misfit, 1 / 2) and misfit.scatter > defaults.FAMILIARITY.least_scatter


def _is_partly_familiar(misfit: Misfit) -> bool:
    best_part = np.quantile(misfit.distances, _A_PART)
    return bool(best_part < defaults.FAMILIARITY.near)


def _is_only_noisier(misfit: Misfit) -> bool:
    return misfit.bias < _allowance(misfit) / 4


def _is_other_sensor(misfit: Misfit) -> bool:
    """Other ground leaves the scatter as it was. More noise alone does harm only later."""
    bounds = defaults.FAMILIARITY
    furthest = bounds.noisiest if _is_only_noisier(misfit) else bounds.strange
    return misfit.scatter > bounds.near and misfit.distance > furthest


def _noise(misfit: Misfit) -> float:
    """Noise scatters spectra in every direction, and a foreign material's texture in a few."""
    least = defaults.FAMILIARITY.near / 2
    if misfit.scatter <= least:
        return 1.0
    variances = np.linalg.eigvalsh(np.atleast_2d(np.cov(misfit.residuals.T, bias=True)))
    scatter = min(float(np.median(variances)) * len(variances), misfit.scatter)
    return float(np.sqrt(scatter)) if scatter > least else 1.0


def _without_wild(spectra: Array) -> Array:
    """A few corrupt values would swamp every mean."""
    peaks = np.abs(spectra).max(axis=1)
    return np.asarray(spectra[peaks <= _WILD * np.quantile(peaks, 0.75)])


@dataclass(frozen=True, eq=False)
class Familiarity(Stage):
    """What a model remembers of its scenes. The rules that judge by it are this release's."""

    scene: Radiometry
    radiometric_share: float  # of the difference in mean spectrum, for another sensor's cube
    of_values: bool = False  # a value, such as moisture, may tint every material as a sensor does

    def check(self) -> None:
        expect(0 <= self.radiometric_share <= 1, "familiarity")

    def judge(
        self, spectra: Array, position: Array, may_align: bool = True, is_proven: bool = False
    ) -> Judgement:
        """`spectra` is (n, bands), and `position` each band's place in the range, from 0 to 1.

        `is_proven` says that some of them are known to need a correction.
        """
        spectra = _without_wild(spectra)
        raw = self._misfit(spectra)
        is_as_bright = 2 / 3 < self.scene.brightness(spectra) < 3 / 2
        if _is_plainly_familiar(raw) and is_as_bright and not is_proven:
            return Judgement(Likeness.FAMILIAR, noise=_noise(raw))
        turned = self._misfit(spectra[:, ::-1])
        if not _is_explained(raw) and _is_explained(turned) and turned.distance < raw.distance:
            return Judgement(Likeness.REVERSED, other_sensor=True)
        proven = None
        if may_align:
            least = defaults.PROOF.least_for_values if self.of_values else 0
            proven = proven_correction(self.scene, spectra, position, least, is_proven)
        if proven:
            corrected = self._misfit(proven.apply(spectra))
            if not _is_other_sensor(corrected):
                return Judgement(Likeness.ALIGNED, proven, noise=_noise(corrected))
            if _is_only_noisier(corrected):  # else the mixtures are no guide to this sensor
                noise = _noise(corrected)
                return Judgement(Likeness.UNFAMILIAR, proven, other_sensor=True, noise=noise)
        return self._without_proof(spectra, raw, may_align)

    def _without_proof(self, spectra: Array, raw: Misfit, may_align: bool) -> Judgement:
        bounds = defaults.FAMILIARITY
        if _is_partly_familiar(raw):
            return Judgement(Likeness.FAMILIAR, noise=_noise(raw))
        angle = self.scene.angle(spectra / self.scene.level)
        if raw.distance > bounds.strange and angle > bounds.widest_angle:
            return Judgement(Likeness.UNRECOGNISED, other_sensor=True)
        # A cube of one foreign material is as far off, and may be as mottled, as another sensor's.
        if not _is_only_noisier(raw):
            materials = Materials.of(spectra, self.scene)
            if not materials.are_several(self.scene):
                return Judgement(Likeness.UNFAMILIAR)
        other_sensor = _is_other_sensor(raw)
        rough = self._rough(spectra) if may_align and other_sensor else None
        return Judgement(Likeness.UNFAMILIAR, rough, other_sensor, _noise(raw))

    def is_familiar(self, spectra: Array) -> bool:
        return _is_plainly_familiar(self._misfit(spectra))

    def _misfit(self, spectra: Array) -> Misfit:
        return self.scene.misfit(spectra / self.scene.level)

    def _rough(self, spectra: Array) -> Correction | None:
        """Gains from the mean spectrum alone, for a cube as varied as the training scene."""
        scene = self.scene
        X = spectra / scene.level
        variation = X.std(axis=0).mean() / np.abs(X.mean(axis=0)).mean()
        our_deviation = np.sqrt(scene.shares @ (scene.prototypes - scene.mean) ** 2).mean()
        our_variation = our_deviation / np.abs(scene.mean).mean()
        if variation < our_variation / 2 or scene.mean.min() <= 0:
            return None
        # Nothing tells here how much of the difference is ground cover, up to a factor of 2.
        brightness = scene.brightness(spectra)
        certain = brightness / np.clip(brightness, 1 / 2, 2)
        ratios = (X.mean(axis=0) / scene.mean / certain).clip(1 / 4, 4)
        return Correction(certain * ratios**self.radiometric_share, np.zeros(len(ratios)))
