"""The head that turns features into classes."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.compute.tiles import planar
from hsi_rvm.features.context import Scales, check_scales, halo_of, smooth
from hsi_rvm.features.feature_table import FeatureTable
from hsi_rvm.io.grid import Window
from hsi_rvm.io.outputs.product import Product
from hsi_rvm.learn.multiclass import SCHEMES, binary_problems, probabilities
from hsi_rvm.legend import Legend
from hsi_rvm.model.blend import Blend, Evidence
from hsi_rvm.model.expert import Expert
from hsi_rvm.model.extractor import Extractor, Lines
from hsi_rvm.model.head import Head, Planes
from hsi_rvm.model.novelty import joint_ambiguity
from hsi_rvm.progress import stop_if_cancelled
from hsi_rvm.stage import expect, expect_shape

_ROWS_AT_ONCE = 2**15
_PROBABILITIES = (1e-7, 1.0)  # digits below these mean nothing, and do not compress


class _Opinion(NamedTuple):
    """One expert's, with the pixels along the last axis of each part."""

    probabilities: Array
    distances: Array  # to its prototypes
    inputs: Array

    def padded(self, start: int, length: int) -> "_Opinion":
        """As a part of a line of this length. What fills the rest is never used."""
        parts = []
        for planes in self:
            whole = np.ones((len(planes), length), np.float32)
            whole[:, start : start + planes.shape[1]] = planes
            parts.append(whole)
        return _Opinion(*parts)


@dataclass(frozen=True, eq=False)
class ClassHead(Head):
    """One or two experts. The first one's probabilities are also smoothed along the links."""

    classes: int
    scheme: str
    experts: tuple[Expert, ...]
    smoothing: Scales
    blend: Blend

    def check(self) -> None:
        expect(2 <= self.classes <= limits.CLASSES, "classes")
        expect(self.scheme in SCHEMES and len(self.experts) in (1, 2), "head")
        check_scales(self.smoothing)
        rvms = len(binary_problems(self.classes, self.scheme))
        for expert in self.experts:
            expect_shape(expert.machine.bias, (rvms,), "scores")
        expect_shape(self.blend.weights, (None, len(self.experts) + len(self.smoothing)), "blend")
        if self.blend.veto:
            expect_shape(self.experts[0].prototypes.starts, (self.classes + 1,), "veto")
        if self._has_context:
            for expert in self.experts:
                expect_shape(expert.prototypes.starts, (self.classes + 1,), "prototypes")

    def check_within(self, classes: int, extractor: Extractor) -> None:
        expect(classes == self.classes, "classes")
        expect(extractor.context or not self.smoothing, "smoothing")

    @property
    def all_experts(self) -> tuple[Expert, ...]:
        return self.experts

    @property
    def margin(self) -> int:
        return halo_of(self.smoothing)

    @property
    def width(self) -> int:
        return max(self.classes, len(self.experts[0].machine.bias))

    def names(self, legend: Legend) -> list[str]:
        return list(legend.names.values())

    def products(self, legend: Legend) -> list[Product]:
        names = self.names(legend)
        return [
            Product("classes", ["class"], legend, only_where_sure=True),
            Product("confidence", ["confidence"]),
            Product("probabilities", names, column_prefix="probability_", bounds=_PROBABILITIES),
        ]

    def describe(self) -> list[str]:
        steps = [" and ".join(expert.describe() for expert in self.experts)]
        if self.blend.weights.shape[1] > 1:
            steps.append("smooth and blend")
        if self.blend.calibration:
            steps.append("calibrate")
        return steps

    def stream(
        self, lines: Lines, window: Window, ids: Array, wanted: Collection[str]
    ) -> Iterator[Planes]:
        rows, cols = window.within(lines.window)
        with_distances = "remoteness" in wanted or self.blend.needs_distances or self._has_context
        waiting: deque[tuple[list[_Opinion], Array]] = deque()  # while the smoothing looks ahead

        def spectral_probabilities() -> Iterator[Array]:
            for at, (features, valid) in enumerate(zip(lines.features, lines.valid, strict=True)):
                if rows.start <= at < rows.stop:
                    opinions = self._on_line(self.experts, features, valid, with_distances)
                    waiting.append((opinions, self._novelty(features, opinions)))
                else:  # a line of the margin only feeds the smoothing
                    opinions = self._on_line(self.experts[:1], features, valid, False)
                yield opinions[0].probabilities

        smoothed_lines = smooth(spectral_probabilities(), lines.links, self.smoothing)
        for smoothed in islice(smoothed_lines, rows.start, rows.stop):
            planes = self._blended(*waiting.popleft(), smoothed, ids)
            yield {name: values[:, cols] for name, values in planes.items()}

    def on_table(self, table: FeatureTable, ids: Array) -> Planes:
        features = planar(table.features)
        opinions = [self._opinion(expert, features) for expert in self.experts]
        smoothed = self._walked(table) if self.smoothing else []
        return self._blended(opinions, self._novelty(features, opinions), smoothed, ids)

    def alone(self, features: Array, ids: Array) -> Planes:
        opinions = [self._opinion(expert, features) for expert in self.experts]
        unchanged = [opinions[0].probabilities] * len(self.smoothing)
        return self._blended(opinions, self._novelty(features, opinions), unchanged, ids)

    @property
    def _has_context(self) -> bool:
        return len(self.experts) > 1

    def _novelty(self, features: Array, opinions: list[_Opinion]) -> Array:
        distances = (opinion.distances for opinion in opinions)
        ambiguities = joint_ambiguity(*distances) if self._has_context else None
        return self.novelty(features, ambiguities)

    def _opinion(self, expert: Expert, features: Array, with_distances: bool = True) -> _Opinion:
        inputs = expert.view(features)
        found = probabilities(expert.scores(inputs), self.classes, self.scheme)
        distances = expert.prototypes(inputs) if with_distances else np.zeros_like(inputs[:1])
        return _Opinion(found.astype(np.float32, copy=False), distances, inputs)

    def _on_line(
        self, experts: tuple[Expert, ...], features: Array, valid: Array, with_distances: bool
    ) -> list[_Opinion]:
        # Flight lines lie askew in their files, so most lines are empty at both ends.
        start = int(valid.argmax())
        stop = len(valid) - int(valid[::-1].argmax()) if valid.any() else 1
        own = features[:, start:stop]
        opinions = [self._opinion(expert, own, with_distances) for expert in experts]
        if stop - start == len(valid):
            return opinions
        return [opinion.padded(start, len(valid)) for opinion in opinions]

    def _walked(self, table: FeatureTable) -> list[Array]:
        """At each scale, the first expert's mean probabilities over the ends of the walks."""
        rows, places = np.unique(table.neighbours, return_inverse=True)
        parts = []
        for part in np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1):
            stop_if_cancelled()
            opinion = self._opinion(self.experts[0], table.store[part].T, with_distances=False)
            parts.append(opinion.probabilities)
        found = np.hstack(parts)
        return [found[:, ends].mean(axis=2) for ends in places.swapaxes(0, 1)]

    def _blended(
        self, opinions: list[_Opinion], novelty: Array, smoothed: Sequence[Array], ids: Array
    ) -> Planes:
        first = opinions[0]
        last = opinions[-1]
        context = last.probabilities if self._has_context else None
        remoteness = last.distances.min(axis=0)
        evidence = Evidence(first.probabilities, smoothed, context, first.distances, remoteness)
        winners, blended = self.blend(evidence)
        return {
            "classes": ids[winners][None],
            "confidence": blended.max(axis=0, keepdims=True).clip(max=1),
            "probabilities": blended,
            "novelty": novelty[None],
            # No products: `suggest` compares pixels by the first, and format 1 judges by the other.
            "inputs": last.inputs,
            "remoteness": remoteness[None],
        }
