"""Gathering predictions into the arrays of products."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.io.outputs.product import Product
from hsi_rvm.model.head import Planes


class Cutoffs(NamedTuple):
    """A pixel that is past either stays unclassified."""

    max_novelty: float
    min_confidence: float = 0.0


@dataclass
class Totals:
    pixels: int = 0  # with data
    applicable: int = 0  # those within the area of applicability
    too_novel: int = 0
    with_confidence: int = 0  # those that were given one
    summed_confidence: float = 0.0
    gaps: Counter[int] = field(default_factory=Counter)  # pixels that each layer lacks, by number

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(**{name: ours + getattr(other, name) for name, ours in vars(self).items()})

    @property
    def applicable_share(self) -> float | None:
        return self.applicable / self.pixels if self.pixels else None

    @property
    def mean_confidence(self) -> float | None:
        return self.summed_confidence / self.with_confidence if self.with_confidence else None


class Canvas:
    """Arrays of some products, which start as nodata and are painted line by line."""

    def __init__(
        self, products: Iterable[Product], shape: tuple[int, ...], cutoffs: Cutoffs
    ) -> None:
        self._products = {product.name: product for product in products}
        self._arrays = {name: product.blank(shape) for name, product in self._products.items()}
        self._cutoffs = cutoffs
        self.totals = Totals()

    def paint(self, at: int | slice, valid: Array, planes: Planes) -> None:
        totals = self.totals
        novelty = planes["novelty"][0]
        sure = valid & (novelty <= self._cutoffs.max_novelty)
        pixels = int(np.count_nonzero(valid))
        totals.pixels += pixels
        totals.applicable += int(np.count_nonzero(valid & (novelty <= 1)))
        totals.too_novel += pixels - int(np.count_nonzero(sure))
        for number, gap in enumerate(planes.get("gaps", ())):
            if gap.any():
                totals.gaps[number] += int(np.count_nonzero(gap))
        if "confidence" in planes:
            confidence = planes["confidence"][0]
            totals.with_confidence += pixels
            totals.summed_confidence += float(confidence.sum(where=valid, dtype=float))
            sure &= confidence >= self._cutoffs.min_confidence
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
