"""How much of a map each class takes."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.io.areas import PixelAreas
from hsi_rvm.io.grid import Grid, Window
from hsi_rvm.legend import Legend


class MappedAreas(NamedTuple):
    """In the order of the legend."""

    pixels: Array
    hectares: Array | None


class AreaTally:
    def __init__(self, grid: Grid, legend: Legend) -> None:
        self._grid = grid
        self._ids = np.array(legend.ids)
        self._pixels = np.zeros(len(self._ids), int)
        self._hectares = np.zeros(len(self._ids))

    @cached_property
    def pixel_areas(self) -> PixelAreas | None:
        return PixelAreas.of(self._grid)

    def add(self, window: Window, ids: Array) -> None:
        """`ids` is (rows, cols), and negative where there is no class."""
        classified = ids >= 0
        places = np.searchsorted(self._ids, ids[classified])
        self._pixels += np.bincount(places, minlength=len(self._ids))
        if self.pixel_areas:
            hectares = self.pixel_areas.within(window)[classified]
            self._hectares += np.bincount(places, hectares, len(self._ids))

    def areas(self, legend: Legend) -> MappedAreas:
        """`legend` holds the map's classes, and may hold more."""
        spread = np.array(legend.ids)[:, None] == self._ids
        pixels = spread @ self._pixels
        if self.pixel_areas is None:
            return MappedAreas(pixels, None)
        if self.pixel_areas.hectares.ndim:
            return MappedAreas(pixels, spread @ self._hectares)
        hectares = pixels * self.pixel_areas.hectares  # free of a long sum's rounding
        return MappedAreas(pixels, hectares)
