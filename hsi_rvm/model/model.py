"""A trained model."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from hsi_rvm import limits
from hsi_rvm.features.familiarity import Familiarity
from hsi_rvm.features.sensor import Sensor
from hsi_rvm.io.opening import as_image, open_cube
from hsi_rvm.io.sources import Source
from hsi_rvm.io.text import one_line, shortened
from hsi_rvm.keywords import checks_keywords
from hsi_rvm.legend import Legend, from_hex
from hsi_rvm.model.class_head import ClassHead
from hsi_rvm.model.extractor import Extractor
from hsi_rvm.model.matched import MatchedModel
from hsi_rvm.model.matcher import Matcher
from hsi_rvm.model.predictor import Predictor
from hsi_rvm.model.value_head import ValueHead
from hsi_rvm.stage import Stage, expect, expect_shape

FOOTPRINT = "label_footprint"  # a key of a model's origin


@dataclass(frozen=True, eq=False)
class MapClass(Stage):
    id: int
    name: str
    colour: str

    def check(self) -> None:
        expect(0 <= self.id <= limits.CLASS_ID and from_hex(self.colour), "class")


@dataclass(frozen=True, eq=False, repr=False)
class Model(Stage):
    """A trained model of classes, quantities or fractions.

    `train` makes one, `save_model` and `load_model` keep it, and `classify` or `predict` maps a
    whole cube with it. `match` makes it ready for any windows of one cube.

    Attributes
    ----------
    names : list of str
        Of the classes or the quantities that it maps.
    legend : Legend
        The classes' `ids`, `names` and `colours`, and the `nodata` value of a map.
    halo : int
        How far away, in pixels, a pixel can be and still affect another's prediction.
    """

    sensor: Sensor
    extractor: Extractor
    head: ClassHead | ValueHead
    classes: tuple[MapClass, ...]  # none for quantities
    familiarity: Familiarity | None = None
    fallback: ClassHead | ValueHead | None = None  # the plain model, for an unfamiliar cube
    origin: dict[str, Any] = field(default_factory=dict)

    def check(self) -> None:
        expect_shape(self.extractor.mean, self.sensor.used.shape, "bands")
        if self.familiarity:
            expect_shape(self.familiarity.scene.level, self.sensor.used.shape, "radiometry")
        ids = [each.id for each in self.classes]
        expect(ids == sorted(set(ids)) and len(ids) <= limits.CLASSES, "classes")
        for predictor in filter(None, (self.predictor, self._fallback_predictor)):
            head = predictor.head
            head.check_within(len(ids), predictor.extractor)
            expect(type(head) is type(self.head) and head.names(self.legend) == self.names, "head")
            views = [head.novelty.view, *(expert.view for expert in head.all_experts)]
            expect(all(view.stop <= predictor.extractor.size for view in views), "view")

    def __repr__(self) -> str:
        names = shortened(self.names)
        return (
            f"<Model of {names}: {len(self.sensor.used)} bands, {self.relevance_vectors} vectors>"
        )

    @cached_property
    def legend(self) -> Legend:
        return Legend(
            {each.id: one_line(each.name) for each in self.classes},
            {each.id: from_hex(each.colour) for each in self.classes},
        )

    @property
    def shown_origin(self) -> dict[str, Any]:
        """How it was made, less what only programs read."""
        return {key: value for key, value in self.origin.items() if key != FOOTPRINT}

    @property
    def names(self) -> list[str]:
        return self.head.names(self.legend)

    @property
    def halo(self) -> int:
        return self.predictor.halo

    @property
    def relevance_vectors(self) -> int:
        return sum(len(expert.machine.vectors) for expert in self.head.all_experts)

    @property
    def predictor(self) -> Predictor:
        return Predictor(self.extractor, self.head, self.legend)

    @property
    def _fallback_predictor(self) -> Predictor | None:
        if self.fallback is None:
            return None
        return Predictor(self.extractor.without_context(), self.fallback, self.legend)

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

    @checks_keywords
    def match(
        self, cube: Source, *, gain: float | None = None, align: bool = True, force: bool = False
    ) -> MatchedModel:
        """Match the model to a cube's bands, units and radiometry, once, from a sample of it.

        Parameters
        ----------
        cube : path, array (rows, cols, bands), xarray object, rasterio dataset or Cube
            For layers, a mask or references, give what `open_cube` returns.
        gain : float, optional
            Multiply the cube by this to reach the model's units, and skip the check of units.
        align : bool
            Correct a cube whose radiometry differs from the training scene's.
        force : bool
            Match even a cube that the model does not recognise.

        Returns
        -------
        MatchedModel
            Its `predict(window)` maps any window of the cube.
        """
        image = as_image(open_cube(cube), "Give it to `classify` or `predict`.")
        return self.matcher(gain, align, force).to_cube(image)

    def matcher(self, gain: float | None, align: bool, force: bool) -> Matcher:
        return Matcher(
            self.sensor,
            self.familiarity,
            self.predictor,
            self._fallback_predictor,
            gain,
            align,
            force,
        )
