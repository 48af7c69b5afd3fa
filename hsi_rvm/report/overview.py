"""A scene and its map, gathered block by block at a size that a page can show."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from hsi_rvm.arrays import Array, divided_up
from hsi_rvm.assess.mapped import AreaTally
from hsi_rvm.io.grid import Grid, Window
from hsi_rvm.io.outputs.product import Product, Write
from hsi_rvm.legend import UNCLASSIFIED, Legend
from hsi_rvm.samples import Samples

_SIDE = 900  # the most pixels on a side of a picture
SHOWN_VALUES = 12
Slices = tuple[slice, slice]


@dataclass(frozen=True)
class Thinning:
    """Pictures show one row and column in `step`."""

    step: int
    shape: tuple[int, int]

    @classmethod
    def to_fit(cls, grid: Grid) -> "Thinning":
        step = divided_up(max(grid.shape), _SIDE)
        return cls(step, (divided_up(grid.rows, step), divided_up(grid.cols, step)))

    def of(self, window: Window) -> tuple[Slices, Slices]:
        """The pixels of a block that are shown, and their place in a picture."""
        step = self.step
        place = Window(*(divided_up(end, step) for end in window))
        first_row = place.top * step - window.top
        first_col = place.left * step - window.left
        return (slice(first_row, None, step), slice(first_col, None, step)), place.slices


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
        self.thinning = Thinning.to_fit(grid)
        self.tally = AreaTally(grid, legend)
        self.products: dict[str, Array] = {}
        self.false_colour: Array | None = None  # (rows, cols, 3), in any units
        self.labelled: Samples | None = None
        self._legend = legend

    def sink(self, product: Product) -> Write:
        """What the blocks of a product are written to."""
        return self._add_map if product.legend else partial(self.add, product.name)

    def _add_map(self, window: Window, block: Array) -> None:
        for rows in Grid(*window.shape).row_blocks():  # a whole block would take much memory
            ids = block[0][rows.slices].astype(np.int64)
            part = window._replace(top=window.top + rows.top, bottom=window.top + rows.bottom)
            self.add_classes(part, np.where(ids == self._legend.nodata, UNCLASSIFIED, ids))

    def add(self, name: str, window: Window, block: Array) -> None:
        block = block[:SHOWN_VALUES]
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

    @property
    def shown_labels(self) -> Samples | None:
        """The labelled pixels of the scene that is shown, if it has any."""
        own = None if self.labelled is None else self.labelled.in_scene(0)
        return own or None
