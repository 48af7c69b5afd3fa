"""A sample of a run's scenes in the model's bands, from which its features are fitted."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.features.sensor import BandMatch
from hsi_rvm.features.whitening import SceneStatistics
from hsi_rvm.io.cubes.patches import PATCH_SIDE, PatchSample
from hsi_rvm.io.cubes.spectra_sample import SpectraSample


@dataclass(frozen=True, eq=False)
class SceneSpectra(ABC):
    spectra: Array  # (..., bands), float32, and 0 where not valid
    valid: Array  # (...)

    @staticmethod
    def of(sample: SpectraSample, match: BandMatch) -> "SceneSpectra":
        valid = sample.valid(match.bands)
        with np.errstate(all="ignore"):  # nodata may overflow, and is cleared just below
            spectra = match.apply(sample.stored)
        spectra[~valid] = 0
        return (
            Patches(spectra, valid)
            if isinstance(sample, PatchSample)
            else TableRows(spectra, valid)
        )

    @staticmethod
    def joined(parts: Sequence["SceneSpectra"]) -> "SceneSpectra":
        """Only an image shows the noise that the model will meet, so tables count only alone."""
        parts = [part for part in parts if isinstance(part, Patches)] or parts
        if len(parts) == 1:
            return parts[0]
        spectra = np.concatenate([part.spectra for part in parts])
        valid = np.concatenate([part.valid for part in parts])
        return replace(parts[0], spectra=spectra, valid=valid)

    @property
    def bands(self) -> int:
        return int(self.spectra.shape[-1])

    def drawn(self, count: int) -> Array:
        """At most this many of the valid spectra, in random order."""
        rows = np.random.default_rng(0).permutation(np.flatnonzero(self.valid))[:count]
        return np.asarray(self.spectra.reshape(-1, self.bands)[rows])

    def thinned(self, patches: int) -> Self:
        """An even spread of about as many spectra as this many patches hold, or fewer."""
        step = self.valid.size // (patches * PATCH_SIDE**2) + 1
        return replace(self, spectra=self.spectra[::step], valid=self.valid[::step])

    @abstractmethod
    def statistics(self) -> SceneStatistics: ...


class Patches(SceneSpectra):
    """Of images: `spectra` is (patches, rows, cols, bands)."""

    def statistics(self) -> SceneStatistics:
        return SceneStatistics.of_patches(self.spectra, self.valid)


class TableRows(SceneSpectra):
    """Of tables: `spectra` is (rows, bands)."""

    def statistics(self) -> SceneStatistics:
        return SceneStatistics.of_rows(self.spectra, self.valid)
