"""The gains, offsets and drift that part a cube from the training scene, and how to undo them."""

from dataclasses import dataclass

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.features.radiometry import Radiometry


def slopes(spectra: Array) -> Array:
    if spectra.shape[-1] <= 2:
        return np.zeros_like(spectra)
    return np.asarray(np.gradient(spectra, axis=-1))


def curvatures(spectra: Array) -> Array:
    second_differences = np.zeros_like(spectra)
    second_differences[..., 1:-1] = np.diff(spectra, 2, axis=-1)
    return second_differences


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
        return np.asarray((same - slopes(same) * self.drift - curvatures(same) * self.blur).T)

    def apply(self, spectra: Array) -> Array:
        level: Array = (spectra - self.offset) / self.gain
        if self.drift is None:
            return level
        return np.asarray(level - slopes(level) * self.drift - curvatures(level) * self.blur)

    def relative_offset(self, scene: Radiometry) -> Array:
        """As a share of the scene's mean level."""
        return np.asarray(self.offset / self.gain / scene.level.mean())


def describe_correction(correction: Correction | None, scene: Radiometry) -> str:
    """What a cube was found to have, against the training scene."""
    if correction is None:
        return "nothing"
    low, high = np.quantile(correction.gain, [0.02, 0.98])
    parts = [f"gain {low:.3g} to {high:.3g}"]
    offset = np.abs(correction.relative_offset(scene)).max()
    if offset >= 0.01:
        parts.append(f"offset up to {offset:.0%}")
    drift = 0 if correction.drift is None else np.abs(correction.drift).max()
    if drift >= 0.02:
        parts.append(f"drift up to {drift:.2f} of a band")
    return ", ".join(parts)
