"""Judging from a sample whether a cube is familiar, can be aligned, or is past recognising."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.features.alignment import Correction, Priors, align
from hsi_rvm.features.radiometry import Misfit, Radiometry
from hsi_rvm.stage import Stage, expect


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


class _Corrected(NamedTuple):
    correction: Correction
    misfit: Misfit

    def oddness(self) -> float:
        """The training scene itself lies at a distance of 1, with no bias."""
        return float(abs(np.log(self.misfit.distance)) + self.misfit.bias)


@dataclass(frozen=True, eq=False)
class Judgement:
    likeness: Likeness
    unfamiliar_share: float  # of the sample, after any correction
    correction: Correction | None = None


@dataclass(frozen=True, eq=False)
class Familiarity(Stage):
    """Distances and biases are a `Misfit`'s."""

    scene: Radiometry
    priors: Priors
    least_bias: float
    ground_bias: float  # that other ground gives, when it is all like one prototype
    least_scatter: float
    strange: float  # a distance beyond which the model's own whitening is not to be trusted
    uneven_gain: float  # the most that log gains deviate in a credible correction
    widest_angle: float  # degrees
    radiometric_share: float  # of an unfamiliar cube's difference in mean spectrum

    def check(self) -> None:
        expect(self.strange > 1 and 0 <= self.radiometric_share <= 1, "familiarity")

    def judge(self, spectra: Array, position: Array, may_align: bool = True) -> Judgement:
        """`spectra` is (n, bands), and `position` each band's place in the range, from 0 to 1."""
        raw = self._misfit(spectra)
        if self._plainly_familiar(raw):
            return self._judgement(Likeness.FAMILIAR, raw)
        turned = self._misfit(spectra[:, ::-1])
        if not self._explained(raw) and self._explained(turned) and turned.distance < raw.distance:
            return self._judgement(Likeness.REVERSED, raw)
        best = self._best_correction(spectra, position) if may_align else None
        if best and self._is_radiometric(raw, best.misfit):
            is_near = best.misfit.distance < self.strange
            likeness = Likeness.ALIGNED if is_near else Likeness.UNFAMILIAR
            return self._judgement(likeness, best.misfit, best.correction)
        if raw.distance < self.strange:
            return self._judgement(Likeness.FAMILIAR, raw)
        if self.scene.angle(spectra / self.scene.level) > self.widest_angle:
            return self._judgement(Likeness.UNRECOGNISED, raw)
        rough = self._rough(spectra) if may_align else None
        return self._judgement(Likeness.UNFAMILIAR, raw, rough)

    def is_familiar(self, spectra: Array) -> bool:
        return self._plainly_familiar(self._misfit(spectra))

    def _plainly_familiar(self, misfit: Misfit) -> bool:
        """A wrong gain crowds a cube onto fewer prototypes, which widens its allowance.

        A much lower one makes all of it look like the darkest ground, but for the lack of scatter.
        """
        return self._explained(misfit, 1 / 2) and misfit.scatter > self.least_scatter

    def _explained(self, misfit: Misfit, share: float = 1) -> bool:
        """Near the prototypes, and with no more bias than this share of its allowance."""
        return misfit.distance < self.strange and misfit.bias < share * self._allowance(misfit)

    def _misfit(self, spectra: Array) -> Misfit:
        return self.scene.misfit(spectra / self.scene.level)

    def _allowance(self, misfit: Misfit) -> float:
        """The bias that other ground explains. Little of it averages out in a uniform tile."""
        return max(misfit.scatter, 1) * (self.least_bias + self.ground_bias / misfit.variety)

    def _judgement(
        self, likeness: Likeness, misfit: Misfit, correction: Correction | None = None
    ) -> Judgement:
        return Judgement(likeness, float(np.mean(misfit.distances > 2 * self.strange)), correction)

    def _is_radiometric(self, raw: Misfit, corrected: Misfit) -> bool:
        """Real radiometry leaves little shared misfit once it is corrected."""
        removed = raw.bias - corrected.bias
        share_left = corrected.bias / corrected.distance
        return removed > self._allowance(corrected) and share_left < 1 / 4

    def _brightness(self, spectra: Array) -> float:
        """Against the training scene's."""
        ours = self.scene.shares @ np.linalg.norm(self.scene.prototypes, axis=1)
        theirs = np.linalg.norm(spectra / self.scene.level, axis=1).mean()
        return float(theirs / ours) or 1.0

    def _best_correction(self, spectra: Array, position: Array) -> _Corrected | None:
        """A much darker cube may be darker ground or a lower gain, so both are tried."""
        brightness = self._brightness(spectra)
        starts = []
        if 1 / 8 < brightness < 8:
            starts.append(1.0)
        if not 2 / 3 < brightness < 3 / 2:
            starts.append(brightness)
        credible = []
        for gain in starts:
            correction = align(self.scene, self.priors, spectra, position, gain)
            if np.log(correction.gain).std() < self.uneven_gain:
                credible.append(_Corrected(correction, self._misfit(correction.apply(spectra))))
        return min(credible, key=_Corrected.oddness, default=None)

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
        brightness = self._brightness(spectra)
        certain = brightness / np.clip(brightness, 1 / 2, 2)
        ratios = (X.mean(axis=0) / scene.mean / certain).clip(1 / 4, 4)
        return Correction(certain * ratios**self.radiometric_share, np.zeros(len(ratios)))
