"""A scene and its map, gathered block by block at a size that a page can show."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.mapped import AreaTally
from hsi_rvm.io.grid import Grid, Window
from hsi_rvm.io.outputs.product import Write
from hsi_rvm.legend import UNCLASSIFIED, Legend
from hsi_rvm.samples import Samples

_SIDE = 900  # the most pixels on a side of a picture
SHOWN_OUTPUTS = 12
Slices = tuple[slice, slice]


@dataclass(frozen=True)
class Thinning:
    """Pictures show one row and column in `step`."""

    step: int
    shape: tuple[int, int]

    @classmethod
    def to_fit(cls, grid: Grid) -> "Thinning":
        step = -(-max(grid.shape) // _SIDE)
        return cls(step, (-(-grid.rows // step), -(-grid.cols // step)))

    def of(self, window: Window) -> tuple[Slices, Slices]:
        """The pixels of a block that are shown, and their place in a picture."""
        step = self.step
        shown = slice(-window.top % step, None, step), slice(-window.left % step, None, step)
        return shown, Window(*(-(-end // step) for end in window)).slices


@dataclass(frozen=True, eq=False)
class Spectra:
    """Of some labelled pixels, in the bands that the model uses."""

    samples: Samples
    values: Array  # (samples, bands)
    bands: Array  # their numbers in the cube, from 0
    wavelengths: Array | None


class Overview:
    """`products` are thinned (bands, rows, cols) by name, with NaN for nodata."""

    def __init__(self, grid: Grid, legend: Legend) -> None:
        self.thinning, self.tally = Thinning.to_fit(grid), AreaTally(grid, legend)
        self.products: dict[str, Array] = {}
        self.false_colour: Array | None = None  # (rows, cols, 3), in any units
        self.labelled: Samples | None = None
        self.applicable_novelty: float | None = None
        self._legend = legend

    def sinks(self, of_values: bool) -> list[tuple[str, Write]]:
        def add_map(window: Window, block: Array) -> None:
            for rows in Grid(*window.shape).row_blocks():  # a whole block would take much memory
                ids = block[0, rows.slices[0]].astype(np.int64)
                part = window._replace(top=window.top + rows.top, bottom=window.top + rows.bottom)
                self.add_classes(part, np.where(ids == self._legend.nodata, UNCLASSIFIED, ids))

        floats = ("values", "uncertainty", "novelty") if of_values else ("confidence", "novelty")
        sinks: list[tuple[str, Write]] = [(name, partial(self.add, name)) for name in floats]
        return sinks if of_values else [*sinks, ("classes", add_map)]

    def add(self, name: str, window: Window, block: Array) -> None:
        block = block[:SHOWN_OUTPUTS]
        if name not in self.products:
            self.products[name] = np.full((len(block), *self.thinning.shape), np.nan, np.float32)
        shown, place = self.thinning.of(window)
        self.products[name][:, *place] = block[:, *shown]

    def add_classes(self, window: Window, ids: Array) -> None:
        """They are kept as places in the map's legend."""
        self.tally.add(window, ids)
        places = np.where(ids == UNCLASSIFIED, np.nan, np.searchsorted(self._legend.ids, ids))
        self.add("classes", window, places[None])

    @property
    def class_ids(self) -> Array:
        places = np.nan_to_num(self.products["classes"][0], nan=-1).astype(int)
        return np.asarray(np.array([*self._legend.ids, UNCLASSIFIED])[places])
