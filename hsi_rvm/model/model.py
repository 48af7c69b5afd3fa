"""A trained model, and the one path from a block of pixels to its predictions."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.features.familiarity import Familiarity
from hsi_rvm.features.sensor import Sensor
from hsi_rvm.io.grid import Window
from hsi_rvm.io.text import one_line
from hsi_rvm.legend import Legend, from_hex
from hsi_rvm.model.blend import Prediction
from hsi_rvm.model.class_head import ClassHead
from hsi_rvm.model.extractor import Extractor, MatchedCube
from hsi_rvm.model.value_head import Amounts, ValueHead
from hsi_rvm.stage import Stage, expect, expect_shape


@dataclass(frozen=True, eq=False)
class MapClass(Stage):
    id: int
    name: str
    colour: str

    def check(self) -> None:
        expect(0 <= self.id <= limits.CLASS_ID and from_hex(self.colour), "class")


@dataclass(frozen=True, eq=False)
class Model(Stage):
    """`train` makes one, `load_model` reads one, and `classify` or `predict` applies one."""

    sensor: Sensor
    extractor: Extractor
    head: ClassHead | ValueHead
    classes: tuple[MapClass, ...]  # none for quantities
    familiarity: Familiarity | None = None
    fallback: ClassHead | ValueHead | None = None  # plainer, for a cube that stays unfamiliar
    origin: dict[str, Any] = field(default_factory=dict)

    def check(self) -> None:
        expect_shape(self.extractor.mean, self.sensor.used.shape, "bands")
        if self.familiarity:
            expect_shape(self.familiarity.scene.level, self.sensor.used.shape, "radiometry")
        ids = [each.id for each in self.classes]
        expect(ids == sorted(set(ids)) and len(ids) <= limits.CLASSES, "classes")
        for head in filter(None, (self.head, self.fallback)):
            if isinstance(head, ClassHead):
                expect(head.classes == len(ids) and not self.outputs, "classes")
                expect(self.extractor.context or not head.smoothing, "smoothing")
            else:
                expect(head.outputs == len(self.outputs), "outputs")
                expect(len(ids) == head.outputs * head.quantities.fractions, "classes")
            expect(all(each.view.stop <= self.extractor.size for each in head.experts), "view")

    @cached_property
    def legend(self) -> Legend:
        return Legend(
            {each.id: one_line(each.name) for each in self.classes},
            {each.id: from_hex(each.colour) for each in self.classes},
        )

    @property
    def outputs(self) -> list[str]:
        """The names of its quantities or fractions. A model of classes has none."""
        return (
            list(map(one_line, self.head.quantities.names))
            if isinstance(self.head, ValueHead)
            else []
        )

    @property
    def halo(self) -> int:
        """How far away a pixel can be and still affect another's prediction."""
        return self.head.halo(self.extractor)

    @property
    def relevance_vectors(self) -> int:
        return sum(len(expert.machine.vectors) for expert in self.head.experts)

    def describe(self) -> list[str]:
        """The stages in words."""
        extractor = self.extractor
        first = "part shape from brightness in" if extractor.unit_length else "standardise"
        stages = [f"{first} {len(extractor.mean)} bands"]
        if extractor.whitening is not None:
            stages.append(f"whiten to {extractor.spectral_channels} components")
        stages += [f"add the layer {one_line(layer.name)}" for layer in extractor.layers]
        if extractor.context:
            stages.append(f"spatial context within {self.halo} pixels")
        return stages + self.head.describe()

    def plainer(self) -> "Model":
        """The model for a cube that stays unfamiliar."""
        if self.fallback is None:
            return self
        return replace(self, extractor=self.extractor.without_context(), head=self.fallback)

    def predict(
        self, source: MatchedCube, window: Window, novelty: bool = False
    ) -> Iterator[tuple[Array, Prediction | Amounts]]:
        """Each line of a window given in scan order, and which of its pixels have data.

        It depends on pixels and model alone.
        """
        whole, margin = source.cube.scanned(source.cube.grid.whole), self.head.margin
        lines = self.extractor.lines(
            source, window.grown(margin).clipped(whole), self.halo - margin
        )
        rows, cols = window.within(lines.window)
        predictions: Iterator[Prediction | Amounts] = self.head.stream(lines, rows, cols, novelty)
        for prediction, valid in zip(predictions, lines.valid[rows, cols], strict=True):
            yield valid, prediction
