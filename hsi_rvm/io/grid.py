"""Windows of pixels, and where a raster's pixels lie on the ground."""

import operator
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

import numpy as np
from affine import Affine
from rasterio.crs import CRS
from rasterio.transform import GCPTransformer

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError

LONGITUDE_LATITUDE = CRS.from_epsg(4326)
_PIXELS_AT_ONCE = 2**20


class Window(NamedTuple):
    """Rows from `top` up to `bottom` and columns from `left` up to `right`."""

    top: int
    bottom: int
    left: int
    right: int

    @classmethod
    def given(cls, window: tuple[int, int, int, int]) -> "Window":
        """By a user."""
        try:
            return cls(*map(operator.index, window))
        except TypeError:
            raise HsiRvmError(
                f"The window is {window!r:.80}. Give four whole numbers: top, bottom, left, right."
            ) from None

    @classmethod
    def around(cls, rows: Array, cols: Array) -> "Window":
        """The smallest window that holds these positions."""
        ends = np.floor([rows.min(), rows.max() + 1, cols.min(), cols.max() + 1])
        return cls(*(int(end) for end in ends))

    @property
    def shape(self) -> tuple[int, int]:
        return max(self.bottom - self.top, 0), max(self.right - self.left, 0)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def ranges(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """As rasterio takes a window."""
        return (self.top, self.bottom), (self.left, self.right)

    @property
    def transposed(self) -> "Window":
        return Window(self.left, self.right, self.top, self.bottom)

    def within(self, outer: "Window") -> tuple[slice, slice]:
        """This window's place in an array that covers `outer`."""
        top = self.top - outer.top
        left = self.left - outer.left
        height, width = self.shape
        return slice(top, top + height), slice(left, left + width)

    def grown(self, margin: int) -> "Window":
        top, bottom, left, right = self
        return Window(top - margin, bottom + margin, left - margin, right + margin)

    def clipped(self, bounds: "Window") -> "Window":
        top = max(self.top, bounds.top)
        left = max(self.left, bounds.left)
        return Window(top, min(self.bottom, bounds.bottom), left, min(self.right, bounds.right))

    def holds(self, rows: Array, cols: Array) -> Array:
        return (rows >= self.top) & (rows < self.bottom) & (cols >= self.left) & (cols < self.right)

    @property
    def size(self) -> int:
        return prod(self.shape)

    def local(self, rows: Array, cols: Array) -> tuple[Array, Array]:
        """These positions' places in an array that covers this window."""
        return rows - self.top, cols - self.left


@dataclass(frozen=True, eq=False)
class Grid:
    """A raster's size and georeferencing. With `gcps`, `crs` is theirs."""

    rows: int
    cols: int
    crs: CRS | None = None
    transform: Affine | None = None
    gcps: tuple[Any, ...] = ()
    rpcs: Any = None

    @classmethod
    def of(cls, dataset: Any) -> "Grid":
        """The grid of an open rasterio dataset."""
        rows, cols = dataset.shape
        if not (dataset.transform.is_identity or dataset.transform.is_degenerate):
            return cls(rows, cols, dataset.crs or None, dataset.transform, rpcs=dataset.rpcs)
        gcps, gcp_crs = dataset.gcps
        return cls(rows, cols, dataset.crs or gcp_crs or None, None, tuple(gcps), dataset.rpcs)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.cols

    @property
    def whole(self) -> Window:
        return Window(0, self.rows, 0, self.cols)

    def row_blocks(self) -> list[Window]:
        """Windows of whole rows that cover the grid, each small enough to hold a band of."""
        step = _PIXELS_AT_ONCE // self.cols + 1
        return [
            Window(top, min(top + step, self.rows), 0, self.cols)
            for top in range(0, self.rows, step)
        ]

    @property
    def profile(self) -> dict[str, Any]:
        """The arguments with which rasterio writes this grid."""
        given = {"crs": self.crs, "transform": self.transform, "gcps": self.gcps, "rpcs": self.rpcs}
        if self.gcps and self.crs is None:
            given["crs"] = CRS()
        kept = {key: value for key, value in given.items() if value is not None and value != ()}
        return {"height": self.rows, "width": self.cols, **kept}

    @property
    def is_placed(self) -> bool:
        return self.transform is not None or bool(self.gcps)

    @property
    def has_coordinates(self) -> bool:
        """In some CRS, which may be a local one."""
        return self.is_placed and bool(self.crs)

    @property
    def is_georeferenced(self) -> bool:
        return self.is_placed and is_on_earth(self.crs)

    def to_map(self, rows: Array, cols: Array) -> tuple[Array, Array]:
        """x and y of pixel positions. Without georeferencing, y is minus the row, as in QGIS."""
        if self.gcps:
            with GCPTransformer(list(self.gcps)) as fitted:
                x, y = fitted.xy(rows, cols, offset="ul")
        else:
            x, y = _apply(self.transform or Affine.scale(1, -1), cols, rows)
        return np.asarray(x), np.asarray(y)

    def to_pixels(self, x: Array, y: Array, crs: CRS | None) -> tuple[Array, Array]:
        """Fractional rows and columns of map positions, not finite where they cannot be found.

        A missing CRS is taken to be ours.
        """
        if not self.is_placed:
            return np.abs(y), x
        if crs and self.crs and crs != self.crs:
            x, y = reprojected(x, y, crs, self.crs)
        if self.transform is not None:
            cols, rows = _apply(~self.transform, x, y)
            return rows, cols
        with GCPTransformer(list(self.gcps)) as fitted:
            rows, cols = fitted.rowcol(x, y, op=float)
        return np.asarray(rows), np.asarray(cols)

    def positions_in(self, other: "Grid", rows: Array, cols: Array) -> tuple[Array, Array]:
        """Our pixel positions as the other grid's."""
        return other.to_pixels(*self.to_map(rows, cols), self.crs)

    @property
    def control_points(self) -> Array:
        """(points, 4): row, column, x and y."""
        return np.array([(point.row, point.col, point.x, point.y) for point in self.gcps])

    def lies_on(self, other: "Grid") -> bool:
        """Whether each corner is within a thousandth of a pixel of the other grid's."""
        on_earth = is_on_earth(self.crs)
        if self.is_placed != other.is_placed or on_earth != is_on_earth(other.crs):
            return False
        if self.gcps and other.gcps:
            ours = self.control_points
            theirs = other.control_points
            return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-8, atol=1e-6)
        corners = np.array([[0, 0, self.rows, self.rows], [0, self.cols, 0, self.cols]])
        x, y = self.to_map(*corners)
        found = other.to_pixels(x, y, self.crs if on_earth else None)
        return bool(np.abs(found - corners).max() < 1e-3)

    def pixel_area_in(self, other: "Grid") -> float:
        """How many of the other grid's pixels our middle one covers."""
        middle = np.array(self.shape)[:, None] / 2
        corners = middle + np.array([[0, 1, 0], [0, 0, 1]])
        moved = np.array(self.positions_in(other, *corners))
        sides = moved[:, 1:] - moved[:, :1]
        return float(abs(np.linalg.det(sides)))


def is_on_earth(crs: CRS | None) -> bool:
    """False for no CRS, and for a local one such as a laboratory's."""
    return bool(crs and (crs.is_projected or crs.is_geographic))


def reprojected(x: Array, y: Array, source: CRS, target: CRS) -> tuple[Array, Array]:
    from pyproj import Transformer, exceptions  # unlike GDAL, it fails point by point

    try:
        transformer = Transformer.from_crs(source.to_wkt(), target.to_wkt(), always_xy=True)
        x, y = transformer.transform(x, y)
    except exceptions.ProjError as error:
        raise HsiRvmError(
            f"Coordinates cannot be converted from {crs_name(source)} to {crs_name(target)}. "
            "Check that each file names the CRS that it is really in."
        ) from error
    found = np.isfinite(x) & np.isfinite(y)
    return np.where(found, x, np.nan), np.where(found, y, np.nan)


def _apply(t: Affine, x: Array, y: Array) -> tuple[Array, Array]:
    return t.a * x + t.b * y + t.c, t.d * x + t.e * y + t.f


def crs_name(crs: CRS) -> str:
    authority = crs.to_authority()
    return ":".join(authority) if authority else str(crs.to_wkt().split('"')[1])
