"""The one path from pixels, or from the rows of a table, to predictions."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.features.sensor import BandMatch
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.grid import Window
from hsi_rvm.io.outputs.product import Product
from hsi_rvm.legend import Legend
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
        valid = lines.valid[window.within(lines.window)]
        # A line's validity is known only once its planes have been made.
        for line_planes, line_valid in zip(planes, valid, strict=True):
            yield line_valid, line_planes

    def alone(self, stored: Array, valid: Array, match: BandMatch) -> Planes:
        """For stored spectra (spectra, bands) that have no neighbours."""
        return self.head.alone(self.extractor.alone(stored, valid, match), self.ids)
