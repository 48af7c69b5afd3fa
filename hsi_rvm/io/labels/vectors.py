"""Labels from points, lines and polygons."""

from dataclasses import replace

import numpy as np
import shapely

from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.gdal_access import quiet_gdal
from hsi_rvm.io.labels.attributes import RowLabels
from hsi_rvm.io.labels.labels import LabelFile, LabelRequest, shape_groups
from hsi_rvm.io.labels.shapes import cover
from hsi_rvm.io.sources import Source
from hsi_rvm.io.vectors.formats import open_shapes
from hsi_rvm.io.vectors.shapes import ShapeTable
from hsi_rvm.samples import NO_GROUP


def shape_labels(table: ShapeTable, cube: Cube, request: LabelRequest) -> LabelFile:
    labels = RowLabels.read(table.fields, [table.style], request, table.source)
    usable = np.flatnonzero(labels.filled & table.is_drawn)
    with quiet_gdal(table.source):
        shapes = replace(table, shapes=table.shapes[usable]).in_pixels(cube.grid, cube.name)
        placed = ~shapely.is_missing(shapes)
        samples, skipped = cover(shapes[placed], cube.grid, table.source)
    skipped[f"features without a {labels.kind} or shape"] = len(table.shapes) - len(usable)
    skipped["features that cannot be reprojected"] = int((~placed).sum())
    # One feature often holds all the points or polygons of a class. Those are grouped by touch.
    single = shapely.get_num_geometries(table.shapes) == 1
    groups = np.where(single, shape_groups(table.identity, len(single)), NO_GROUP)
    rows = usable[placed][samples.target]
    file = labels.placed(replace(samples, target=rows), groups, skipped)
    all_points = not shapely.get_dimensions(shapes[placed]).any()
    return replace(file, answers=labels.field.lower() == "class" and all_points)


def read_shape_labels(source: Source, cube: Cube, request: LabelRequest) -> LabelFile:
    return shape_labels(open_shapes(source), cube, request)
