"""The head that turns features into quantities, or into fractions of classes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array, Singles
from hsi_rvm.compute.tiles import planar
from hsi_rvm.features.feature_table import FeatureTable
from hsi_rvm.io.grid import Window
from hsi_rvm.io.outputs.product import Product
from hsi_rvm.io.text import one_line
from hsi_rvm.legend import Legend
from hsi_rvm.model.expert import Expert
from hsi_rvm.model.extractor import Extractor, Lines
from hsi_rvm.model.head import Head, Planes
from hsi_rvm.stage import Stage, expect, expect_shape


def nearest_fractions(values: Array) -> Array:
    """The nearest planes (classes, pixels) that are not negative and sum to 1."""
    descending = np.sort(values, axis=0)[::-1]
    counts = np.arange(1, len(values) + 1, dtype=values.dtype)[:, None]
    surplus = ((descending.cumsum(axis=0) - 1) / counts).max(axis=0)
    return np.asarray((values - surplus).clip(0, 1))


@dataclass(frozen=True, eq=False)
class ValueRules(Stage):
    """What the values are, and how their errors vary from pixel to pixel."""

    names: tuple[str, ...]
    fractions: bool
    low: Singles  # each value's bounds
    high: Singles
    growth: float  # of the error's variance, for each unit of remoteness,
    furthest: float  # up to this much
    pure_variance: float  # of a fraction of 0 or 1, beside 0.25 more for a half

    @classmethod
    def name_in_file(cls) -> str:
        return "Quantities"

    def check(self) -> None:
        expect(0 < len(self.names) <= limits.CLASSES, "values")
        expect(min(self.growth, self.furthest, self.pure_variance) >= 0, "deviation")
        for bounds in (self.low, self.high):
            expect_shape(bounds, (len(self.names),), "bounds")

    def bounded(self, values: Array) -> Array:
        if self.fractions:
            return nearest_fractions(values)
        return values.clip(self.low[:, None], self.high[:, None])

    def relative_deviations(self, values: Array, remoteness: Array) -> Array:
        variance = 1 + self.growth * np.minimum(remoteness, self.furthest)
        if self.fractions:
            variance = variance * (values * (1 - values) + self.pure_variance)
        return np.broadcast_to(np.sqrt(variance), values.shape)


@dataclass(frozen=True, eq=False)
class ValueHead(Head):
    quantities: ValueRules
    expert: Expert
    deviation: Singles  # the scale of each value's errors on held-out labels

    def check(self) -> None:
        for each in (self.deviation, self.expert.machine.bias):
            expect_shape(each, (self.width,), "values")

    def check_within(self, classes: int, extractor: Extractor) -> None:
        expect(classes == (self.width if self.quantities.fractions else 0), "classes")

    @property
    def all_experts(self) -> tuple[Expert, ...]:
        return (self.expert,)

    @property
    def width(self) -> int:
        return len(self.quantities.names)

    def names(self, legend: Legend) -> list[str]:
        return list(map(one_line, self.quantities.names))

    def products(self, legend: Legend) -> list[Product]:
        return [
            Product("values", self.names(legend), column_prefix="predicted_", only_where_sure=True),
            Product("uncertainty", self.names(legend), column_prefix="deviation_"),
        ]

    def describe(self) -> list[str]:
        steps = [self.expert.describe()]
        if self.quantities.fractions:
            steps.append("make fractions that sum to 1")
        return steps

    def stream(
        self, lines: Lines, window: Window, ids: Array, wanted: Collection[str]
    ) -> Iterator[Planes]:
        rows, cols = window.within(lines.window)
        for features in islice(lines.features, rows.start, rows.stop):
            yield self._planes(features[:, cols], "uncertainty" in wanted)

    def on_table(self, table: FeatureTable, ids: Array) -> Planes:
        return self.alone(planar(table.features), ids)

    def alone(self, features: Array, ids: Array) -> Planes:
        return self._planes(features, with_uncertainty=True)

    def _planes(self, features: Array, with_uncertainty: bool) -> Planes:
        inputs = self.expert.view(features)
        values = self.quantities.bounded(self.expert.scores(inputs))
        planes = {"values": values, "novelty": self.novelty(features)[None]}
        if with_uncertainty:
            (remoteness,) = self.expert.prototypes(inputs)
            relative = self.quantities.relative_deviations(values, remoteness)
            planes["uncertainty"] = self.deviation[:, None] * relative
        return planes
