"""Extra layers, such as height. They bypass band matching, alignment and whitening."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array, Integers, Singles
from hsi_rvm.compute.tiles import affine, planar
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.features.whitening import leading_components
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.legend import name_key
from hsi_rvm.stage import Stage, expect, expect_shape

_USUAL_SPAN = (-3.0, 3.0)  # deviations, for a model that did not keep its own
_SLACK = 0.1  # of the span, at each end
_FLAT = 0.005  # of the span
_FARTHEST = 1e4  # deviations; beyond it, squares could overflow float32


@dataclass(frozen=True, eq=False)
class ExtraLayer(Stage):
    """A raster's bands as channels of unit variance."""

    name: str
    count: int  # of the raster's bands
    used: Integers
    mean: Singles
    matrix: Singles  # (channels, used bands)
    span: Singles | None = None  # (2, channels): their least and most in the training scenes

    @classmethod
    def of(cls, layer: Cube, values: Array, most_channels: int) -> "ExtraLayer":
        """`values` is a sample (pixels, bands). Many bands give way to principal components."""
        present = np.isfinite(values)
        counts = present.sum(axis=0)
        used = np.flatnonzero(layer.bands.good & (counts >= counts.max() / 2))
        complete = present[:, used].all(axis=1)
        values = values[:, used][complete].astype(float)
        if not values.size:
            raise HsiRvmError(
                f"{layer.name} has no data where the labels are. Check its place and CRS."
            )
        mean = values.mean(axis=0)
        deviation = values.std(axis=0)
        varies = deviation > 1e-7 * np.abs(mean)
        matrix = np.diag(1 / np.where(varies, deviation, 1))  # later labels may show it to vary
        if len(used) > most_channels:
            standard = (values - mean) @ matrix
            correlation = standard.T @ standard / len(standard)
            axes, variances = leading_components(correlation, None, most_channels)
            matrix = axes / np.sqrt(variances.clip(1e-4))[:, None] @ matrix
        matrix = np.array(matrix, np.float32, order="C")
        return cls(layer.stem, layer.bands.count, used, mean.astype(np.float32), matrix)

    def check(self) -> None:
        expect_shape(self.used, (None,), "layer")
        expect(0 <= self.used.min() <= self.used.max() < self.count <= limits.BANDS, "layer")
        expect_shape(self.mean, self.used.shape, "layer")
        expect_shape(self.matrix, (None, len(self.used)), "layer")
        expect_shape(self.span, (2, len(self.matrix)), "layer")

    def __call__(self, line: Array) -> Array:
        """A line (pixels, bands) to (channels, pixels), with NaN where it has no data."""
        centred = planar(line[:, self.used] - self.mean)
        no_bias = np.zeros(len(self.matrix), np.float32)
        return affine(self.matrix, no_bias, centred).clip(-_FARTHEST, _FARTHEST)

    def share_outside(self, values: Array) -> float:
        """Of the values (pixels, bands) that have data, those well outside its span."""
        channels = self._with_data(values)
        least, most = self._span
        slack = _SLACK * (most - least) + 1e-3
        is_outside = ((channels < least - slack) | (channels > most + slack)).any(axis=1)
        return float(is_outside.sum() / max(len(channels), 1))

    def is_flat_in(self, values: Array) -> bool:
        """As in much larger units, or in a raster that was never filled."""
        channels = self._with_data(values)
        least, most = self._span
        return len(channels) > 0 and bool((np.ptp(channels, axis=0) < _FLAT * (most - least)).all())

    def is_named_in(self, stem: str) -> bool:
        """As "height" is in "Height_2024"."""
        ours, theirs = (set(re.split(r"[\W_]+", name_key(each))) for each in (self.name, stem))
        return ours <= theirs

    def _with_data(self, values: Array) -> Array:
        """(pixels, channels)"""
        channels = self(values).T
        return np.asarray(channels[np.isfinite(channels).all(axis=1)])

    @property
    def _span(self) -> Array:
        return np.array(_USUAL_SPAN) if self.span is None else self.span


def in_model_order(
    needed: Sequence[ExtraLayer], layers: Sequence[Cube], name: str
) -> tuple[Cube, ...]:
    """The layers of the cube `name`: by name where they bear the model's, and the rest as given."""
    names = ", ".join(layer.name for layer in needed)
    if len(layers) != len(needed):
        wanted = "takes no layers. Leave out --layer"
        if needed:
            wanted = f"needs --layer for each of: {names}"
        raise HsiRvmError(f"{name} has {len(layers)} layers, but the model {wanted}.")
    left = list(layers)
    named = {}
    for number, layer in enumerate(needed):
        namesakes = [each for each in left if name_key(each.stem) == name_key(layer.name)]
        if namesakes:
            named[number] = namesakes[0]
            left.remove(namesakes[0])
    for number, layer in enumerate(needed):
        holding = [each for each in left if layer.is_named_in(each.stem)]
        if len(holding) == 1 and number not in named:
            named[number] = holding[0]
            left.remove(holding[0])
    ordered = tuple(named.get(number) or left.pop(0) for number in range(len(needed)))
    for layer, given in zip(needed, ordered, strict=True):
        if given.bands.count != layer.count:
            raise HsiRvmError(
                f"{given.name} has {given.bands.count} bands, but the model's layer {layer.name} "
                f"has {layer.count}. Give the layers in this order: {names}."
            )
    return ordered


def require_no_layers(needed: Sequence[ExtraLayer], name: str) -> None:
    """For the table `name`, which can have none."""
    in_model_order(needed, (), name)
