"""Extra layers, such as height. They bypass band matching, alignment and whitening."""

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

_FARTHEST = 1e4  # deviations; beyond it, squares could overflow float32


@dataclass(frozen=True, eq=False)
class ExtraLayer(Stage):
    """A raster's bands as channels of unit variance."""

    name: str
    count: int  # of the raster's bands
    used: Integers
    mean: Singles
    matrix: Singles  # (channels, used bands)

    @classmethod
    def of(cls, layer: Cube, values: Array, most_channels: int) -> "ExtraLayer":
        """`values` is a sample (pixels, bands). Many bands give way to principal components."""
        present = np.isfinite(values)
        used = np.flatnonzero(
            layer.bands.good & (present.sum(axis=0) >= present.sum(axis=0).max() / 2)
        )
        values = values[:, used][present[:, used].all(axis=1)].astype(float)
        if not values.size:
            raise HsiRvmError(
                f"{layer.name} has no data where the labels are. Check its place and CRS."
            )
        mean, deviation = values.mean(axis=0), values.std(axis=0)
        matrix = np.diag(1 / np.where(deviation > 1e-7 * np.abs(mean), deviation, np.inf))
        if len(used) > most_channels:
            standard = (values - mean) @ matrix
            axes, variances = leading_components(
                standard.T @ standard / len(standard), None, most_channels
            )
            matrix = axes / np.sqrt(variances.clip(1e-4))[:, None] @ matrix
        return cls(
            layer.stem,
            layer.bands.count,
            used,
            mean.astype("f4"),
            np.array(matrix, "f4", order="C"),
        )

    def check(self) -> None:
        expect_shape(self.used, (None,), "layer")
        expect(0 <= self.used.min() <= self.used.max() < self.count <= limits.BANDS, "layer")
        expect_shape(self.mean, self.used.shape, "layer")
        expect_shape(self.matrix, (None, len(self.used)), "layer")

    def __call__(self, line: Array) -> Array:
        """A line (pixels, bands) to (channels, pixels), with NaN where it has no data."""
        centred = planar(line[:, self.used] - self.mean)
        return affine(self.matrix, np.zeros(len(self.matrix), "f4"), centred).clip(
            -_FARTHEST, _FARTHEST
        )


def in_model_order(needed: Sequence[ExtraLayer], cube: Cube) -> tuple[Cube, ...]:
    """The cube's layers: by name where they bear the model's names, and the rest as given."""
    names = ", ".join(layer.name for layer in needed)
    if len(cube.layers) != len(needed):
        wanted = (
            f"needs --layer for each of: {names}"
            if needed
            else "takes no layers. Leave out --layer"
        )
        raise HsiRvmError(f"{cube.name} has {len(cube.layers)} layers, but the model {wanted}.")
    left, named = list(cube.layers), {}
    for number, layer in enumerate(needed):
        if found := next(
            (each for each in left if name_key(each.stem) == name_key(layer.name)), None
        ):
            named[number] = left.pop(left.index(found))
    ordered = tuple(named.get(number) or left.pop(0) for number in range(len(needed)))
    for layer, given in zip(needed, ordered, strict=True):
        if given.bands.count != layer.count:
            raise HsiRvmError(
                f"{given.name} has {given.bands.count} bands, but the model's layer {layer.name} "
                f"has {layer.count}. Give the layers in this order: {names}."
            )
    return ordered
