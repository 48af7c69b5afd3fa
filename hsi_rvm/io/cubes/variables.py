"""Arrays with named dimensions and attributes, as HDF5, netCDF and xarray hold them, as cubes."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from math import prod
from typing import Any, Protocol

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.io.cubes.spectral_data import Strip
from hsi_rvm.io.grid import Window


class Store(Protocol):
    def open(self) -> AbstractContextManager[Any]:
        """Something that can be sliced like the array."""


@dataclass(frozen=True, eq=False)
class Variable:
    key: str  # its path in the file
    shape: tuple[int, ...]
    dtype: "np.dtype[Any]"
    dimensions: tuple[str, ...]  # in lower case; "" where unnamed
    attributes: Mapping[str, Any]  # by keys in lower case
    store: Store
    chunks: tuple[int, ...] | None = None
    compressed: bool = False

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2].lower()

    @property
    def group(self) -> str:
        return self.key.rpartition("/")[0]

    @property
    def is_list(self) -> bool:
        """Whether it has several values, all along one axis."""
        size = prod(self.shape)
        return size > 1 and size in self.shape

    def values(self) -> Array:
        with self.store.open() as array:
            return np.array(array[...] if self.shape else array[()])

    def number(self, *keys: str) -> float | None:
        """The first of these attributes that is one number."""
        for key in keys:
            found = np.ravel(self.attributes.get(key, []))
            if found.size == 1 and found.dtype.kind in "uif":
                return float(found[0])
        return None


Variables = Mapping[str, Variable]


def coordinate_along(variable: Variable, others: Variables, axis: int) -> Variable | None:
    for each in others.values():
        if each.name == variable.dimensions[axis] and each.shape == (variable.shape[axis],):
            return each
    return None


def text(value: Any) -> str:
    """An attribute or small dataset, which may be bytes, or an array of one string."""
    first = np.ravel(value)[0] if np.size(value) else ""
    return first.decode(errors="replace") if isinstance(first, bytes) else str(first)


@dataclass(frozen=True)
class SlicedReader:
    store: Store
    axes: tuple[int, ...]  # of rows, columns and any bands; others have length 1
    ndim: int
    flipped_rows: int = 0  # the number of rows, if the file has them from south to north

    def strips(self, windows: Iterable[Window]) -> Iterator[Strip]:
        with self.store.open() as array:
            for window in windows:
                yield Strip(self._read(array, window))

    def _read(self, array: Any, window: Window) -> Array:
        if self.flipped_rows:
            top = self.flipped_rows - window.bottom
            bottom = self.flipped_rows - window.top
            window = window._replace(top=top, bottom=bottom)
        wanted = dict(zip(self.axes, (*window.slices, slice(None)), strict=False))
        index = tuple(wanted.get(axis, 0) for axis in range(self.ndim))
        ranks = np.argsort(np.argsort(self.axes))  # our axes' places once the others are gone
        found = np.atleast_3d(np.asarray(array[index]).transpose(ranks))
        return found[::-1] if self.flipped_rows else found
