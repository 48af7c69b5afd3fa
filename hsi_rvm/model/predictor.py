"""The one path from pixels, or from the rows of a table, to predictions."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.features.sensor import BandMatch
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.grid import Window
from hsi_rvm.io.outputs.product import Product
from hsi_rvm.legend import Legend
from hsi_rvm.model.canvas import Cutoffs
from hsi_rvm.model.extractor import Extractor
from hsi_rvm.model.head import NOVELTY, Head, Planes


@dataclass(frozen=True, eq=False)
class Predictor:
    """A model's extractor with its head, or with its fallback."""

    extractor: Extractor
    head: Head
    legend: Legend

    @property
    def halo(self) -> int:
        """How far away a pixel can be and still affect another's prediction."""
        return self.head.halo(self.extractor)

    @property
    def products(self) -> dict[str, Product]:
        products = [*self.head.products(self.legend), NOVELTY]
        return {product.name: product for product in products}

    @property
    def main_products(self) -> list[Product]:
        """The map itself, and how sure it is."""
        return self.head.products(self.legend)[:2]

    @property
    def ids(self) -> Array:
        return np.array(self.legend.ids, int)

    def lines(
        self, cube: Cube, match: BandMatch, window: Window, wanted: Collection[str]
    ) -> Iterator[tuple[Array, Planes]]:
        """For each line of a window given in scan order: which pixels have data, and the planes.

        They depend on the pixels and the model alone, and not on the window.
        """
        margin = self.head.margin
        needed = window.grown(margin).clipped(cube.all_lines)
        lines = self.extractor.lines(cube, match, needed, self.halo - margin)
        planes = self.head.stream(lines, window, self.ids, wanted)
        rows, cols = window.within(lines.window)
        valid = lines.valid[rows, cols]
        gaps = lines.gaps[rows, :, cols]
        # A line's validity is known only once its planes have been made.
        for line_planes, line_valid, line_gaps in zip(planes, valid, gaps, strict=True):
            if self.extractor.layers:
                line_planes["gaps"] = line_gaps
            yield line_valid, line_planes

    def alone(self, stored: Array, valid: Array, match: BandMatch) -> Planes:
        """For stored spectra (spectra, bands) that have no neighbours."""
        return self.head.alone(self.extractor.alone(stored, valid, match), self.ids)

    def cutoffs(self, max_novelty: float | None = None, min_confidence: float = 0.0) -> Cutoffs:
        """Without `max_novelty`, the head's own limit holds."""
        if max_novelty is None:
            max_novelty = self.head.novelty.max_novelty
        if not max_novelty > 0:
            raise HsiRvmError(
                f"max_novelty is {max_novelty}. It must be above 0, or inf to map every pixel."
            )
        return Cutoffs(max_novelty, min_confidence)

    def with_novelty(self, **changes: Any) -> "Predictor":
        novelty = replace(self.head.novelty, **changes)
        return replace(self, head=replace(self.head, novelty=novelty))

    def novelty_of(self, spectra: Array) -> Array | None:
        """Of spectra (n, the model's bands) in its units. None if layers are needed too."""
        if self.extractor.layers or not len(spectra):
            return None
        bands = spectra.shape[1]
        unchanged = BandMatch(np.arange(bands), np.ones(bands), np.zeros(bands))
        (novelty,) = self.alone(spectra, np.ones(len(spectra), bool), unchanged)["novelty"]
        return np.asarray(novelty)

    def for_noise(self, noise: float, spectra: Array) -> "Predictor":
        """For a cube that is this many times as noisy as the training scene, which is no novelty.

        The edge moves out to the best of its `spectra`, but no further than noise could take them.
        """
        novelty = self.head.novelty
        lenient = self.with_novelty(faint_edge=noise * novelty.faint_edge)
        found = lenient.novelty_of(spectra)
        best = 1 if found is None else np.quantile(found, defaults.NOVELTY.known)
        return lenient.with_novelty(edge=novelty.edge * float(np.clip(best, 1, noise)))
