"""Whether a cube's layers hold what those of the training scenes held."""

import logging
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.features.layers import ExtraLayer
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.patches import sample_patches

log = logging.getLogger(__name__)

_PATCHES = 4  # along a side
_MANY = 0.25  # of a layer's values
_FEW = 0.05


def _samples(cube: Cube) -> list[Array]:
    """Each layer's values (pixels, bands), at some pixels where the cube has data."""
    patches = sample_patches(cube, _PATCHES)
    samples = []
    for layer in cube.layers:
        parts = [np.zeros((0, layer.bands.count), np.float32)]
        for window, live in zip(patches.windows, patches.live, strict=True):
            height, width = window.shape
            parts.append(layer.read(window)[live[:height, :width]])
        samples.append(np.concatenate(parts))
    return samples


def check_layers(needed: Sequence[ExtraLayer], cube: Cube, force: bool) -> None:
    """Refuse two layers that would fit if they changed places, and warn of any that does not fit.

    The cube's layers are in the model's order.
    """
    if not needed:
        return
    given = cube.layers
    samples = _samples(cube)
    outside = [layer.share_outside(values) for layer, values in zip(needed, samples, strict=True)]
    for one, other in combinations(range(len(needed)), 2):
        is_suspect = max(outside[one], outside[other]) > _MANY
        if force or not is_suspect or needed[one].count != needed[other].count:
            continue
        swapped = (
            needed[one].share_outside(samples[other]),
            needed[other].share_outside(samples[one]),
        )
        if max(swapped) < _FEW:
            names = ", ".join(layer.name for layer in needed)
            raise HsiRvmError(
                f"{given[one].name} and {given[other].name} seem to be swapped. Give the layers "
                f"in this order: {names}. --force skips this check."
            )
    for layer, raster, values, share in zip(needed, given, samples, outside, strict=True):
        if len(needed) > 1 and raster.files and not layer.is_named_in(raster.stem):
            log.warning("%s is taken for the layer %s, by its order.", raster.name, layer.name)
        if share > _MANY:
            log.warning(
                "%s: %s of it lies outside the range that the layer %s had in training. "
                "Check its units and its zero.",
                raster.name,
                f"{share:.0%}",
                layer.name,
            )
        elif layer.is_flat_in(values):
            log.warning(
                "%s varies far less than the layer %s did in training. Check its units.",
                raster.name,
                layer.name,
            )
