"""One view of a pixel's features, and the KPCA and RVM that were fitted to it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hsi_rvm.arrays import Array, Integers, Singles
from hsi_rvm.compute.tiles import affine
from hsi_rvm.learn.kernel_loops import pairwise
from hsi_rvm.learn.kernels import Expansion
from hsi_rvm.stage import Stage, expect, expect_shape


@dataclass(frozen=True, eq=False)
class View(Stage):
    """A run of the features, and the metric that they are compared in."""

    first: int
    stop: int
    metric: Singles | None = None  # (inputs, stop - first)

    @classmethod
    def of(cls, metric: Array) -> "View":
        """From a matrix (inputs, all features), of which it keeps the columns that count."""
        counting = np.flatnonzero(metric.any(axis=0))
        first = int(counting[0])
        stop = int(counting[-1]) + 1
        return cls(first, stop, np.array(metric[:, first:stop], np.float32, order="C"))

    def check(self) -> None:
        expect(0 <= self.first < self.stop, "view")
        expect_shape(self.metric, (None, self.stop - self.first), "metric")

    @property
    def size(self) -> int:
        return self.stop - self.first if self.metric is None else len(self.metric)

    def __call__(self, features: Array) -> Array:
        """Planes (features, pixels) to (inputs, pixels)."""
        chosen = np.ascontiguousarray(features[self.first : self.stop])
        if self.metric is None:
            return chosen
        return affine(self.metric, np.zeros(len(self.metric), np.float32), chosen)

    def on_rows(self, features: Array) -> Array:
        """(samples, features) to (samples, inputs)."""
        chosen = features[:, self.first : self.stop]
        return np.ascontiguousarray(chosen if self.metric is None else chosen @ self.metric.T)


@dataclass(frozen=True, eq=False)
class Prototypes(Stage):
    """The inputs of some labelled pixels, in runs: one for each class, or one for all."""

    vectors: Singles  # (prototypes, inputs)
    starts: Integers  # of each run, and then the end of the last
    radius: float

    def check(self) -> None:
        expect_shape(self.vectors, (None, None), "prototypes")
        expect_shape(self.starts, (None,), "prototypes")
        ends_fit = self.starts[0] == 0 and self.starts[-1] == len(self.vectors) > 0
        expect(ends_fit and (np.diff(self.starts) > 0).all(), "prototypes")
        expect(1e-15 < self.radius < 1e15, "radius")

    def __call__(self, inputs: Array) -> Array:
        """Squared distances to the nearest of each run, over the squared radius: (runs, pixels).

        The least of a pixel's is its remoteness, by which blends, confidence and error bars vary.
        """
        distances = self._least(inputs)
        distances *= self.radius**-2
        return distances

    @cached_property
    def _least(self) -> Callable[[Array], Array]:
        return pairwise(self.vectors, starts=self.starts)


@dataclass(frozen=True, eq=False)
class Expert(Stage):
    view: View
    reducer: Expansion | None
    machine: Expansion
    prototypes: Prototypes

    def check(self) -> None:
        inputs = self.view.size
        expect_shape(self.prototypes.vectors, (None, inputs), "prototypes")
        if self.reducer:
            expect_shape(self.reducer.vectors, (None, inputs), "landmarks")
            inputs = len(self.reducer.bias)
        expect_shape(self.machine.vectors, (None, inputs), "relevance vectors")

    def describe(self) -> str:
        rvm = f"{self.machine.kernel.name} RVM ({len(self.machine.vectors)} vectors)"
        if self.reducer is None:
            return rvm
        size = f"{len(self.reducer.bias)} components from {len(self.reducer.vectors)} landmarks"
        return f"{self.reducer.kernel.name} KPCA ({size}) with {rvm}"

    def scores(self, inputs: Array) -> Array:
        """The RVMs' scores (RVMs, pixels) for the view's inputs (inputs, pixels)."""
        components = self.reducer(inputs) if self.reducer else inputs
        return self.machine(components)
