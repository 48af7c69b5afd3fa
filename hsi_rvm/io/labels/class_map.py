"""A finished map, read block by block with the ids that a run's classes have."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.regrid import Regridded
from hsi_rvm.io.grid import Window
from hsi_rvm.io.labels.classes import Classes
from hsi_rvm.io.labels.labels import LabelFile, whole_ids
from hsi_rvm.io.labels.rasters import stated_class
from hsi_rvm.io.labels.values import holds_measurements
from hsi_rvm.legend import UNCLASSIFIED, Legend
from hsi_rvm.samples import Samples

Blocks = Iterator[tuple[Window, Array]]  # whole rows, from the top


def _own_ids(raster: Cube) -> Blocks:
    """0 is a class only in a map that names it and has another value for nodata."""
    named = stated_class(raster, 0).name is not None
    lowest = 0 if named and raster.nodata not in (None, 0) else 1
    for window, values, present in Regridded.onto(raster, raster).blocks():
        classified = present & (values >= lowest)
        yield (
            window,
            np.where(
                classified, whole_ids(np.where(classified, values, 0), raster.name), UNCLASSIFIED
            ),
        )


@dataclass(frozen=True, eq=False)
class ClassMap:
    raster: Cube
    legend: Legend  # complete
    own: Array  # the file's ids, ascending from UNCLASSIFIED
    common: Array  # what each becomes

    @classmethod
    def open(cls, raster: Cube, classes: Classes) -> "ClassMap":
        if holds_measurements(raster):
            raise HsiRvmError(
                f"{raster.name} holds amounts, and not whole numbers. Give a class map."
            )
        ids = {
            id_
            for id_ in raster.legend.names
            if stated_class(raster, id_).name and id_ != raster.nodata
        }
        for _, block in _own_ids(raster):
            ids.update(np.unique(block).tolist())
            limits.check(
                len(ids) - 1, limits.CLASSES, f"{raster.name}, classes", "Is it a class map?"
            )
        own = np.array(sorted(ids - {UNCLASSIFIED}), int)
        stated = {id_: stated_class(raster, id_) for id_ in own.tolist()}
        (file,) = classes.add(
            [LabelFile(raster.name, Samples.at(own, own, own), stated, by_id=False)]
        )
        common = file.samples.target
        return cls(
            raster,
            classes.legend.completed(common),
            np.append(UNCLASSIFIED, own),
            np.append(UNCLASSIFIED, common),
        )

    def check_cube(self, cube: Cube | None) -> None:
        if cube and cube.grid.shape != (shape := self.raster.grid.shape):
            raise HsiRvmError(
                f"{cube.name} is {cube.grid.shape}, but the map is {shape}. "
                "Give the map's own cube."
            )

    def blocks(self) -> Blocks:
        for window, block in _own_ids(self.raster):
            same = (self.own == self.common).all()
            yield window, block if same else self.common[np.searchsorted(self.own, block)]


def float_blocks(raster: Cube, onto: Cube) -> Blocks:
    for window, values, present in Regridded.onto(raster, onto).blocks():
        yield window, np.where(present, values, np.nan)


def values_at(blocks: Blocks, samples: Samples) -> Array:
    """The samples are in reading order."""
    parts = []
    for window, values in blocks:
        own = slice(*np.searchsorted(samples.row, [window.top, window.bottom]))
        parts.append(values[samples.row[own] - window.top, samples.col[own]])
    return np.concatenate(parts)
