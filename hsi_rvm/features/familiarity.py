"""Judging from a sample whether a cube is familiar, can be aligned, or is past recognising."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.features.alignment import Correction, Priors, align
from hsi_rvm.features.radiometry import Misfit, Radiometry
from hsi_rvm.stage import Stage, expect


class Verdict(StrEnum):
    FAMILIAR = "familiar"
    ALIGNED = "aligned"
    UNFAMILIAR = "unfamiliar"
    REVERSED = "reversed"
    UNRECOGNISED = "unrecognised"


@dataclass(frozen=True, eq=False)
class Judgement:
    verdict: Verdict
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
            return self._judgement(Verdict.FAMILIAR, raw)
        turned = self._misfit(spectra[:, ::-1])
        if not self._explained(raw) and self._explained(turned) and turned.distance < raw.distance:
            return self._judgement(Verdict.REVERSED, raw)
        if may_align and (best := self._best_correction(spectra, position)):
            correction, aligned = best
            # Real radiometry leaves little shared misfit once it is corrected.
            removed, left = raw.bias - aligned.bias, aligned.bias / aligned.distance
            if removed > self._allowance(aligned) and left < 1 / 4:
                verdict = Verdict.ALIGNED if aligned.distance < self.strange else Verdict.UNFAMILIAR
                return self._judgement(verdict, aligned, correction)
        if raw.distance < self.strange:
            return self._judgement(Verdict.FAMILIAR, raw)
        if self.scene.angle(spectra / self.scene.level) > self.widest_angle:
            return self._judgement(Verdict.UNRECOGNISED, raw)
        return self._judgement(Verdict.UNFAMILIAR, raw, self._rough(spectra) if may_align else None)

    def knows(self, spectra: Array) -> bool:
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
        self, verdict: Verdict, misfit: Misfit, correction: Correction | None = None
    ) -> Judgement:
        return Judgement(verdict, float(np.mean(misfit.distances > 2 * self.strange)), correction)

    def _brightness(self, spectra: Array) -> float:
        ours = self.scene.shares @ np.linalg.norm(self.scene.prototypes, axis=1)
        return float(np.linalg.norm(spectra / self.scene.level, axis=1).mean() / ours) or 1.0

    def _best_correction(self, spectra: Array, position: Array) -> tuple[Correction, Misfit] | None:
        """A much darker cube may be darker ground or a lower gain, so both are tried."""
        brightness = self._brightness(spectra)
        starts = [1.0] * (1 / 8 < brightness < 8) + [brightness] * (not 2 / 3 < brightness < 3 / 2)
        found = [align(self.scene, self.priors, spectra, position, gain) for gain in starts]
        credible = [each for each in found if np.log(each.gain).std() < self.uneven_gain]
        fits = [(each, self._misfit(each.apply(spectra))) for each in credible]
        return min(fits, key=lambda fit: abs(np.log(fit[1].distance)) + fit[1].bias, default=None)

    def _rough(self, spectra: Array) -> Correction | None:
        """Gains from the mean spectrum alone, for a cube as varied as the training scene."""
        scene, X = self.scene, spectra / self.scene.level
        variation = X.std(axis=0).mean() / np.abs(X.mean(axis=0)).mean()
        ours = np.sqrt(scene.shares @ (scene.prototypes - scene.mean) ** 2).mean()
        if variation < ours / np.abs(scene.mean).mean() / 2 or scene.mean.min() <= 0:
            return None
        # Nothing tells here how much of the difference is ground cover, up to a factor of 2.
        brightness = self._brightness(spectra)
        certain = brightness / np.clip(brightness, 1 / 2, 2)
        ratios = (X.mean(axis=0) / scene.mean / certain).clip(1 / 4, 4)
        return Correction(certain * ratios**self.radiometric_share, np.zeros(len(ratios)))
