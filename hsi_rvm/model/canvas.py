"""Gathering predictions into the arrays of products."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.io.outputs.product import Product
from hsi_rvm.model.head import Planes

_LEAST_PROBABILITY = 1e-7  # digits below this mean nothing, and do not compress


@dataclass(frozen=True)
class Totals:
    pixels: int = 0  # with data
    summed_confidence: float = 0.0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(self.pixels + other.pixels, self.summed_confidence + other.summed_confidence)


class Canvas:
    """Arrays of some products, which start as nodata and are painted line by line."""

    def __init__(
        self, products: Iterable[Product], shape: tuple[int, ...], min_confidence: float = 0.0
    ) -> None:
        self._arrays = {product.name: product.blank(shape) for product in products}
        self._min_confidence = min_confidence
        self.totals = Totals()

    def paint(self, at: int | slice, valid: Array, planes: Planes) -> None:
        confidence = planes.get("confidence")
        classified = valid
        summed_confidence = 0.0
        if confidence is not None:
            classified = valid & (confidence >= self._min_confidence)
            summed_confidence = float(confidence.sum(where=valid, dtype=float))
        self.totals += Totals(int(np.count_nonzero(valid)), summed_confidence)
        for name, array in self._arrays.items():
            shown = classified if name == "classes" else valid
            np.copyto(array[:, at], planes[name], casting="unsafe", where=shown)

    def finished(self) -> dict[str, Array]:
        """Each product's (bands, *shape)."""
        probabilities = self._arrays.get("probabilities")
        if probabilities is not None:
            probabilities.clip(_LEAST_PROBABILITY, 1, out=probabilities)
        return self._arrays


def bands_last(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """As users get them. A single band has no axis."""
    return {
        name: array[0] if len(array) == 1 else np.moveaxis(array, 0, -1)
        for name, array in arrays.items()
    }
