"""A finished map, read block by block with the ids that a run's classes have."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array, between
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.regrid import Regridded
from hsi_rvm.io.grid import Window
from hsi_rvm.io.labels.labels import LabelFile, whole_ids
from hsi_rvm.io.labels.rasters import has_class_zero, stated_class
from hsi_rvm.io.labels.registry import ClassRegistry
from hsi_rvm.legend import UNCLASSIFIED, Legend
from hsi_rvm.samples import Samples

Blocks = Iterator[tuple[Window, Array]]  # whole rows, from the top


def _own_ids(raster: Cube, lowest: int) -> Blocks:
    """Nodata is unclassified, and so is any value below `lowest`."""
    may_hold_amounts = raster.dtype.kind == "f" or raster.bands.gains[0] != 1
    for window, stored, present in Regridded.onto(raster, raster).blocks():
        if may_hold_amounts:
            values = stored[present] * raster.bands.gains[0] + raster.bands.offsets[0]
            if (values % 1).any():
                raise HsiRvmError(
                    f"{raster.name} holds amounts, and not whole numbers. Give a class map."
                )
        classified = present & (stored >= lowest)
        ids = whole_ids(np.where(classified, stored, 0), raster.name)
        yield window, np.where(classified, ids, UNCLASSIFIED)


def _ids_in(raster: Cube) -> Array:
    """Those that it names or holds, ascending. This takes a pass over the map."""
    named = [id_ for id_ in raster.legend.names if stated_class(raster, id_).name]
    ids = {id_ for id_ in named if id_ != raster.nodata}
    for _, block in _own_ids(raster, lowest=0):
        ids.update(np.unique(block).tolist())
        ids.discard(UNCLASSIFIED)
        limits.check(len(ids), limits.CLASSES, f"{raster.name}, classes", "Is it a class map?")
    if not has_class_zero(raster, ids):
        ids.discard(0)
    return np.array(sorted(ids), int)


@dataclass(frozen=True, eq=False)
class ClassMap:
    raster: Cube
    legend: Legend  # complete
    own: Array  # the file's ids, ascending from UNCLASSIFIED
    common: Array  # what each becomes

    @classmethod
    def open(cls, raster: Cube, registry: ClassRegistry) -> "ClassMap":
        own = _ids_in(raster)
        stated = {id_: stated_class(raster, id_) for id_ in own.tolist()}
        one_of_each = LabelFile(raster.name, Samples.of_rows(own, target=own), stated, by_id=False)
        (registered,) = registry.add([one_of_each])
        common = registered.samples.target
        return cls(
            raster,
            registry.legend.completed(common),
            np.append(UNCLASSIFIED, own),
            np.append(UNCLASSIFIED, common),
        )

    def check_cube(self, cube: Cube | None) -> None:
        shape = self.raster.grid.shape
        if cube and cube.grid.shape != shape:
            raise HsiRvmError(
                f"{cube.name} is {cube.grid.shape}, but the map is {shape}. "
                "Give the map's own cube."
            )

    def blocks(self) -> Blocks:
        renumbers = (self.own != self.common).any()
        for window, block in _own_ids(self.raster, lowest=0 if 0 in self.own else 1):
            yield window, self.common[np.searchsorted(self.own, block)] if renumbers else block


def float_blocks(raster: Cube, onto: Cube) -> Blocks:
    for window, values, present in Regridded.onto(raster, onto).blocks():
        yield window, np.where(present, values, np.nan)


def values_at(blocks: Blocks, samples: Samples) -> Array:
    """The samples are in reading order."""
    parts = []
    for window, values in blocks:
        own = between(samples.row, window.top, window.bottom)
        parts.append(values[window.local(samples.row[own], samples.col[own])])
    return np.concatenate(parts)
