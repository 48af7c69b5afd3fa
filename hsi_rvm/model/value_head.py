"""The part of a model that turns features into quantities, or into fractions of classes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array, Singles
from hsi_rvm.compute.tiles import planar
from hsi_rvm.features.table import FeatureTable
from hsi_rvm.model.expert import Expert
from hsi_rvm.model.extractor import Extractor, Lines
from hsi_rvm.stage import Stage, expect, expect_shape


class Amounts(NamedTuple):
    values: Array  # (outputs, pixels)
    deviations: Array  # the standard deviation of each value's error
    novelty: Array  # (pixels,)


def nearest_fractions(values: Array) -> Array:
    """The nearest planes (classes, pixels) that are not negative and sum to 1."""
    descending = np.sort(values, axis=0)[::-1]
    counts = np.arange(1, len(values) + 1, dtype=values.dtype)[:, None]
    surplus = ((descending.cumsum(axis=0) - 1) / counts).max(axis=0)
    return np.asarray((values - surplus).clip(0, 1))


@dataclass(frozen=True, eq=False)
class Quantities(Stage):
    """What the outputs are, and how their errors vary from pixel to pixel."""

    names: tuple[str, ...]
    fractions: bool
    low: Singles  # each output's bounds
    high: Singles
    growth: float  # of the error's variance, for each unit of novelty,
    furthest: float  # up to this much
    pure_variance: float  # of a fraction of 0 or 1, beside 0.25 more for a half

    def check(self) -> None:
        expect(0 < len(self.names) <= limits.CLASSES, "outputs")
        expect(min(self.growth, self.furthest, self.pure_variance) >= 0, "deviation")
        for bounds in (self.low, self.high):
            expect_shape(bounds, (len(self.names),), "bounds")

    def bounded(self, values: Array) -> Array:
        if self.fractions:
            return nearest_fractions(values)
        return values.clip(self.low[:, None], self.high[:, None])

    def relative_deviations(self, values: Array, novelty: Array) -> Array:
        variance = 1 + self.growth * np.minimum(novelty, self.furthest)
        if self.fractions:
            variance = variance * (values * (1 - values) + self.pure_variance)
        return np.broadcast_to(np.sqrt(variance), values.shape)


@dataclass(frozen=True, eq=False)
class ValueHead(Stage):
    quantities: Quantities
    expert: Expert
    deviation: Singles  # the scale of each output's errors on held-out labels

    def check(self) -> None:
        for each in (self.deviation, self.expert.machine.bias):
            expect_shape(each, (self.outputs,), "outputs")

    @property
    def outputs(self) -> int:
        return len(self.quantities.names)

    @property
    def experts(self) -> tuple[Expert, ...]:
        return (self.expert,)

    @property
    def margin(self) -> int:
        return 0

    def halo(self, extractor: Extractor) -> int:
        return extractor.halo

    def describe(self) -> list[str]:
        return [
            self.expert.describe(),
            *["make fractions that sum to 1"] * self.quantities.fractions,
        ]

    def stream(self, lines: Lines, rows: slice, cols: slice, novelty: bool) -> Iterator[Amounts]:
        """The prediction for each line of a part of `lines`. Its novelty is 0 unless asked for."""
        wanted = islice(lines.features, rows.start, rows.stop)
        return (self._on_planes(features[:, cols], novelty) for features in wanted)

    def on_table(self, table: FeatureTable) -> Amounts:
        return self._on_planes(planar(table.features), with_novelty=True)

    def _on_planes(self, features: Array, with_novelty: bool) -> Amounts:
        inputs = self.expert.view(features)
        values = self.quantities.bounded(self.expert.outputs(inputs))
        novelty = self.expert.prototypes(inputs)[0] if with_novelty else np.zeros_like(inputs[0])
        relative = self.quantities.relative_deviations(values, novelty)
        return Amounts(values, self.deviation[:, None] * relative, novelty)
