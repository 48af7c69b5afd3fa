"""Gathering predictions into the arrays of products."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.io.outputs.product import Product
from hsi_rvm.model.head import Planes


@dataclass(frozen=True)
class Totals:
    pixels: int = 0  # with data
    with_confidence: int = 0  # those that were given one
    summed_confidence: float = 0.0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.pixels + other.pixels,
            self.with_confidence + other.with_confidence,
            self.summed_confidence + other.summed_confidence,
        )

    @property
    def mean_confidence(self) -> float | None:
        return self.summed_confidence / self.with_confidence if self.with_confidence else None


class Canvas:
    """Arrays of some products, which start as nodata and are painted line by line."""

    def __init__(
        self, products: Iterable[Product], shape: tuple[int, ...], min_confidence: float = 0.0
    ) -> None:
        self._products = {product.name: product for product in products}
        self._arrays = {name: product.blank(shape) for name, product in self._products.items()}
        self._min_confidence = min_confidence
        self.totals = Totals()

    def paint(self, at: int | slice, valid: Array, planes: Planes) -> None:
        pixels = int(np.count_nonzero(valid))
        totals = Totals(pixels)
        sure = valid
        confidence = planes.get("confidence")
        if confidence is not None:
            totals = Totals(pixels, pixels, float(confidence.sum(where=valid, dtype=float)))
            sure = valid & (confidence >= self._min_confidence)
        self.totals += totals
        for name, product in self._products.items():
            shown = sure if product.only_where_sure else valid
            np.copyto(self._arrays[name][:, at], planes[name], casting="unsafe", where=shown)

    def finished(self) -> dict[str, Array]:
        """Each product's (bands, *shape)."""
        for name, array in self._arrays.items():
            bounds = self._products[name].bounds
            if bounds:
                array.clip(*bounds, out=array)
        return self._arrays


def bands_last(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """As users get them. A single band has no axis."""
    return {
        name: array[0] if len(array) == 1 else np.moveaxis(array, 0, -1)
        for name, array in arrays.items()
    }
