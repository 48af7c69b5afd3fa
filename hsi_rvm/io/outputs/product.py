"""What an output holds, and the function that its blocks are written through."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.io.cubes.gdal_access import OUR_TAG
from hsi_rvm.io.grid import Window
from hsi_rvm.io.text import one_line
from hsi_rvm.legend import Legend

TILE = 256
NO_SPACE = "Check the free space on that disk."

Write = Callable[[Window, Array], None]  # the array is (bands, rows, cols)


@dataclass(frozen=True)
class Product:
    """What a model makes of a cube: class ids if it has a legend, else float32 bands."""

    name: str
    band_names: list[str]
    legend: Legend | None = None
    column_prefix: str = ""  # before each band's name, among the results for a table
    tags: Mapping[str, str] = field(default_factory=dict)  # of how it was made
    only_where_sure: bool = False  # it is nodata where a pixel is too novel, or too unsure
    bounds: tuple[float, float] | None = None  # that its values are clipped to

    @property
    def prefixed_tags(self) -> dict[str, str]:
        return {OUR_TAG + key.upper(): one_line(value) for key, value in self.tags.items()}

    @property
    def dtype(self) -> "np.dtype[Any]":
        return np.dtype(np.float32) if self.legend is None else self.legend.dtype

    @property
    def nodata(self) -> float:
        return np.nan if self.legend is None else self.legend.nodata

    @property
    def palette(self) -> Legend | None:
        """The legend, if its ids are small enough to index a table."""
        return self.legend if self.dtype.itemsize <= 2 else None

    @property
    def pixel_bytes(self) -> int:
        return len(self.band_names) * self.dtype.itemsize

    def blank(self, shape: tuple[int, ...]) -> Array:
        """(bands, *shape), all nodata."""
        return np.full((len(self.band_names), *shape), self.nodata, self.dtype)


def into(array: Array) -> Write:
    def write(window: Window, block: Array) -> None:
        array[:, *window.slices] = block

    return write
